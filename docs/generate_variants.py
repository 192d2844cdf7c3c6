"""Writes variants.md from the registry: `python docs/generate_variants.py`."""

import re
from collections import Counter
from pathlib import Path

from debug_server.variants import CATALOGUE, FAMILIES, Variant

PAGE = Path(__file__).with_name("variants.md")

TOPICS = {
    "result": "What `tools/call` returns",
    "error": "Tool errors and JSON-RPC errors",
    "size": "Large results, views and listings",
    "schema": "The tool's input and output schemas",
    "tool": "The listing: visibility, names and pages",
    "view": "The `ui://` resource and its link",
    "bridge": "How the view behaves towards its host",
    "rpc": "The JSON-RPC envelope",
    "sse": "The framing and the end of an event stream",
    "http": "The HTTP response and the connection",
    "era": "Version negotiation and fallback",
    "flow": "What happens during a call",
}

OPENING = """\
<!-- Generated from the registry by `python docs/generate_variants.py`. Do not edit. -->

# The catalogue of variants

A variant is one named way to answer: **valid**, **unusual** but legal, or a **violation** of the spec in one respect.
Legality can differ between the legacy era (protocol 2024-11-05 to 2025-11-25) and the modern one (2026-07-28).
Where only one era is named, the variant cannot occur in the other.

| Use | How a host meets the variant |
|---|---|
| (always) | Connect it to `/variant/<id>/mcp`, or start the server with `--variant <id>`. |
| call | On `/mcp`, call `debug-tool` with `{"variant": "<id>"}`. |
| pin | On `/mcp`, call `debug-tool` with `{"variant": "<id>", "pin": true}`, then call it again. |
| gallery | Connect it to `/gallery/<family>/mcp`, and call the tool named `<id>`. |
| HTTP only | It cannot be served with `--stdio`. |

[`debug-server show <id>`](show.md) prints a variant's exact exchange, and the [dashboard](dashboard.md) shows it too.
"""


def page() -> str:
    sizes = Counter(variant.family for variant in CATALOGUE.values())
    lines = [OPENING, f"There are {len(CATALOGUE)} variants.\n", "| Family | Variants | Topic |", "|---|---|---|"]
    lines += [f"| [{family}](#{family}) | {sizes[family]} | {TOPICS[family]} |" for family in FAMILIES]
    for family in FAMILIES:
        lines += [f"\n## {family}\n", f"{TOPICS[family]}.\n"]
        lines += ["| Id | What is sent | Legality | What a good host does | Use |", "|---|---|---|---|---|"]
        lines += [_row(variant) for variant in CATALOGUE.values() if variant.family == family]
    return "\n".join(lines) + "\n"


def _row(variant: Variant) -> str:
    by_era = variant.legality
    is_alike = by_era.get("legacy") == by_era.get("modern")
    legality = by_era["modern"] if is_alike else ", ".join(f"{era}: {word}" for era, word in by_era.items())
    clause = f"[spec]({variant.clause})" if variant.clause.startswith("https://") else variant.clause
    uses = {
        "call": variant.scope == "call",
        "pin": variant.can_pin,
        "gallery": variant.in_gallery,
        "HTTP only": variant.needs_http,
    }
    use = ", ".join(name for name, applies in uses.items() if applies)
    cells = (f"`{variant.id}`", _plain(variant.summary), f"{legality} ({clause})", _plain(variant.expect), use)
    return f"| {' | '.join(cells)} |"


def _plain(text: str) -> str:
    """Escapes what Markdown would take for markup. An underscore inside a word is none."""
    return re.sub(r"[\\`*<>\[\]|$&~]|\b_|_\b", r"\\\g<0>", text)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
