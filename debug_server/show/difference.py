"""How one response differs from another, line by line, with JSON unfolded and what always differs set aside."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from debug_server.documents import CONFIG_SLOT
from debug_server.names import NO_VARIANT, VIEW_URI
from debug_server.show.in_process import Trip
from debug_server.show.wire_text import JSON_STRING, body_lines, head_lines, shortened, visible
from debug_server.variants import Variant

_CONTEXT = 2
_LONGEST_RUN = {" ": 24, "+": 30, "-": 12}
_MOST_LINES = 120
_LONGEST_LINE = 300
_DEEPEST_INDENT = 20

# JSON may follow an SSE field's name or a byte order mark.
_BEFORE_JSON = re.compile(r'[^{\["<«]{0,60}(?=\[?\{")')
# Tokens are kept as they were written, since a parser would round numbers, undo escapes and merge keys.
_JSON_TOKEN = re.compile(r'\{\}|\[\]|[{}\[\],]|(?:%s|[^"{}\[\],]++)++|"' % JSON_STRING.pattern)  # noqa: UP031
_DOCUMENT = re.compile(rf'("text":)(?="<)({JSON_STRING.pattern})')
_CONFIG = re.compile(re.escape(CONFIG_SLOT).replace(re.escape("{}"), "(.*)"))
_SESSION = "mcp-session-id:"
_INDEX = re.compile(r"\[\d+\]")
_MARKER = re.compile(r"\b([A-Z]+)-[0-9A-F]{6}\b")


class Line(NamedTuple):
    text: str
    # Where in the JSON it is.
    place: str = ""


def difference(before: Trip, after: Trip, variant: Variant) -> list[str]:
    """Lines that start with `-`, `+` or a space, or with `@` for a place. Empty if nothing differs."""
    old, new = _lines(before), _lines(after)
    old_keys, new_keys = ([_without_noise(line, variant) for line in lines] for lines in (old, new))
    shown: list[str] = []
    for hunk in SequenceMatcher(None, old_keys, new_keys, autojunk=len(new) > 2_000).get_grouped_opcodes(_CONTEXT):
        _, old_start, old_end, new_start, _ = next(step for step in hunk if step[0] != "equal")
        shown.append(f"@ {(old[old_start] if old_end > old_start else new[new_start]).place or 'the response'}")
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag != "equal":
                shown += _run("-", old[old_start:old_end])
            shown += _run(" " if tag == "equal" else "+", new[new_start:new_end])
    if len(shown) > _MOST_LINES:
        shown[_MOST_LINES:] = [f"  «{len(shown) - _MOST_LINES:,} more lines of difference left out»"]
    return [visible(shortened(line, _LONGEST_LINE)) for line in shown]


def _run(sign: str, lines: Sequence[Line]) -> list[str]:
    texts, most = [line.text for line in lines], _LONGEST_RUN[sign]
    if len(texts) > most + 2:
        texts[most - 4 : -4] = [f"«{len(texts) - most:,} lines left out»"]
    return [f"{sign} {text}" for text in texts]


def _without_noise(line: Line, variant: Variant) -> str:
    text = line.text.lstrip(" ")
    if text in ("}", "},", "]", "],"):
        # Matched only with a bracket that closes the same thing.
        return text[0] + _INDEX.sub("", line.place).lstrip(".")
    if text.startswith(_SESSION):
        return _SESSION
    # A line as long as padding makes it differs anyway, and is slow to search.
    if len(text) > 10_000:
        return text.removesuffix(",")
    text = text.replace(variant.view_uri, VIEW_URI).replace(f'"variant":"{variant.id}"', f'"variant":"{NO_VARIANT}"')
    return _MARKER.sub(r"\1", text.removesuffix(",") or text)


def _lines(trip: Trip) -> list[Line]:
    true_length = f"content-length: {len(trip.body)}"
    # Later responses only echo the session that the handshake gave.
    head = [text for text in head_lines(trip) if trip.method == "initialize" or not text.startswith(_SESSION)]
    lines = [Line(text, "the head") for text in head if text != true_length]
    return lines + [line for text in body_lines(trip) for line in _unfolded(text)]


def _unfolded(text: str) -> Iterator[Line]:
    start = _BEFORE_JSON.match(text)
    if start is None:
        yield Line(text)
        return
    if start[0]:
        yield Line(start[0])
    # For each open object or array: its own place, and the index of its current item if it is an array.
    open_values: list[tuple[str, int | None]] = []
    pending, depth = "", 0
    for token in (match[0] for match in _JSON_TOKEN.finditer(text, start.end())):
        if token in ("}", "]") and open_values:
            # A comma just before the end is a defect, so it gets a line of its own.
            yield from _value_lines(pending or ",", depth, open_values)
            open_values.pop()
            pending, depth = token, len(open_values)
            continue
        pending += token
        if token in ("{", "[", ","):
            yield from _value_lines(pending, depth, open_values)
            if token != ",":
                open_values.append((_place_of(pending, open_values), 0 if token == "[" else None))
            elif open_values and (index := open_values[-1][1]) is not None:
                open_values[-1] = (open_values[-1][0], index + 1)
            pending, depth = "", len(open_values)
    if pending:
        yield from _value_lines(pending, depth, open_values)


def _place_of(opening: str, open_values: list[tuple[str, int | None]]) -> str:
    if not open_values:
        return ""
    parent, index = open_values[-1]
    step = f"[{index}]" if index is not None else "." + opening.rpartition(":")[0].strip(' "')
    return shortened(parent + step, 100).removeprefix(".")


def _value_lines(text: str, depth: int, open_values: list[tuple[str, int | None]]) -> Iterator[Line]:
    indent, place = "  " * min(depth, _DEEPEST_INDENT), open_values[-1][0] if open_values else ""
    document = _DOCUMENT.match(text)
    if document is None or len(text) < 2_000:
        yield Line(indent + text, place)
        return
    yield Line(f"{indent}{document[1]} «HTML, by line:»", place)
    for line in json.loads(document[2], strict=False).split("\n"):
        if config := _CONFIG.fullmatch(line):
            # The view is always told which variant it belongs to.
            for name, value in json.loads(config[1]).items():
                if name != "variant":
                    yield Line(f"{indent}  {name}: {json.dumps(value)}", "the config in the view's HTML")
        else:
            yield Line(f"{indent}  {line}", "the view's HTML")
