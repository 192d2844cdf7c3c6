"""What the measured hosts would lose of a result on its way to their model. It never says that a host works."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from debug_server.check.analysis.measured_hosts import Channel, Kind, measured_hosts
from debug_server.check.collect.replies import CallOutput
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import Json
from debug_server.protocol.values import compact_json, descendants, dig, text_at

_KINDS: dict[str, Kind] = {"text": "text", "image": "image", "audio": "audio", "resource_link": "link"}
_NOUNS = {"audio": "sound", "pdf": "PDF", "resource": "embedded resource"}
_LOSSES = {
    "missing": ("drop", "{}"),
    "noted": ("give", "the model a note instead of {}"),
    "base64": ("give", "the model {} as base64 text"),
}
_FIX_BESIDE_STRUCTURED = {
    "text": "Put all that the model needs in `structuredContent` too, or leave `structuredContent` out.",
    "link": "Put the link in `structuredContent` too, or leave `structuredContent` out.",
}
_MOST_BLOCKS = 200


@rule(
    CallOutput,
    "result.lost-in-host",
    "note",
    "Measured with a scripted model: see the host grid in the manual. Other hosts and versions may differ",
    expected="The model gets all of the result.",
    fix="If the model needs it, also describe it as text: in a text block, and in any `structuredContent`.",
    aside=True,
)
def lost_in_host(output: CallOutput) -> Findings:
    # Errors were not measured, and the model never reads the result of a tool that only a view can call.
    if output.is_error or output.call.tool.ui.get("visibility") == ["app"]:
        return
    yield from _lost_blocks(output)
    yield from _cuts(output)
    hosts = [host.name for host in measured_hosts() if host.gives_structured_alone is False]
    if hosts and output.result.get("structuredContent") and output.result.get("content") == []:
        yield f"{_they(hosts, 'give')} the model nothing of this result, because `content` is empty"


def _lost_blocks(output: CallOutput) -> Iterator[Sighting]:
    structured = output.result.get("structuredContent")
    values = [value for _, value in descendants(structured)]
    places: dict[Kind, list[str]] = {}
    for where, block in output.blocks()[:_MOST_BLOCKS]:
        is_for_model = dig(block, "annotations", "audience") != ["user"]
        if (kind := _kind_of(block)) and is_for_model and not _is_repeated(block, values):
            places.setdefault(kind, []).append(where)
    for kind, (first, *more) in places.items():
        what = f"this {_NOUNS.get(kind, kind)} ({first}{f' and {len(more)} more' if more else ''})"
        losers: dict[tuple[str, bool], list[str]] = {}
        for host in measured_hosts():
            treatment = (host.alone if structured is None else host.with_structured).get(kind, "")
            if treatment in _LOSSES:
                is_displaced = host.alone.get(kind) in ("whole", "attachment", "converted")
                losers.setdefault((treatment, is_displaced), []).append(host.name)
        for (treatment, is_displaced), hosts in losers.items():
            verb, rest = _LOSSES[treatment]
            said = f"{_they(hosts, verb)} {rest.format(what)}"
            if is_displaced:
                fix = _FIX_BESIDE_STRUCTURED.get(kind, "Leave `structuredContent` out of this result.")
                yield Sighting(f"{said}, because `structuredContent` is present", fix)
            else:
                yield Sighting(said)


def _kind_of(block: Json) -> Kind | None:
    if block.get("type") != "resource":
        return _KINDS.get(text_at(block, "type"))
    if dig(block, "resource", "blob") is None:
        return "resource"
    # Hosts treat a file by its type, and only this one was measured.
    return "pdf" if dig(block, "resource", "mimeType") == "application/pdf" else None


def _is_repeated(block: Json, structured_values: list[object]) -> bool:
    """Whether `structuredContent` has the block's text, link or data, as it is or parsed."""
    holder = block.get("resource", block)
    said = next((text for key in ("text", "blob", "data", "uri") if (text := text_at(holder, key))), "")
    if not said or structured_values == [None]:
        return not said
    with suppress(ValueError, RecursionError):
        if json.loads(said) in structured_values:
            return True
    return said in structured_values


def _cuts(output: CallOutput) -> Iterator[Sighting]:
    structured = output.result.get("structuredContent")
    sizes: dict[Channel, int] = {
        "text": sum(map(len, output.texts)),
        "structuredContent": len(compact_json(structured)),
    }
    for channel, size in sizes.items():
        hosts = [
            f"{host.name} (from {host.cuts_at[channel]:,})"
            for host in measured_hosts()
            if size >= host.cuts_at.get(channel, size + 1)
            and (channel != "text" or structured is None or host.with_structured.get("text") != "missing")
        ]
        if hosts:
            fix = "Page the data, or move what only the view needs into `_meta`."
            yield Sighting(f"{_they(hosts, 'cut')} {channel} as long as this, {size:,} characters", fix)


def _they(hosts: Iterable[str], verb: str) -> str:
    *others, last = hosts
    return f"{', '.join(others)} and {last} {verb}" if others else f"{last} {verb}s"
