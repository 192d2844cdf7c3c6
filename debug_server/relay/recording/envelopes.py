"""Finds the ids and progress tokens in a recorded reply. It parses nothing, since a reply may be huge, or no JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from debug_server.protocol.spec import SUBSCRIPTION_ID_KEY, Json
from debug_server.protocol.values import ABSENT, dig

_LONGEST_MATCH = 2048
_GAP = rb"(?:\s|data:){0,40}+"
_MEMBER = rb'"(id|method|progressToken|%b)"%b:%b("(?:[^"\\\n]|\\.){0,400}+"|-?\d[\d.eE+-]{0,60}+)' % (
    re.escape(SUBSCRIPTION_ID_KEY).replace("/", r"\\?/").encode(),
    _GAP,
    _GAP,
)
_IN_BODY = re.compile(_MEMBER)
_IN_STREAM = re.compile(_MEMBER + rb"|\n\r?\n|\r\r")
_MOST_EDITS_IN_AN_EVENT = 1000


class Edit(NamedTuple):
    """These bytes of the body are replaced."""

    start: int
    end: int
    new: bytes
    # If a request to the client ends here, its id.
    question: object = ABSENT


class Renaming:
    """By what the recorded request had, what the new one has. A token that it lacks is ABSENT."""

    def __init__(self, recorded: list[Json], new: list[Json]) -> None:
        self.ids: dict[object, object] = {}
        self.tokens: dict[object, object] = {}
        for old, now in zip(recorded, new, strict=False):
            if "method" in old and type(old.get("id")) in (str, int) and old["id"] != now.get("id", old["id"]):
                # A server that turns a number into a string does so again.
                self.ids |= {str(old["id"]): str(now["id"]), old["id"]: now["id"]}
            before, after = (dig(each, "params", "_meta", "progressToken") for each in (old, now))
            if type(before) in (str, int) and before != after:
                self.tokens[before] = after


def edits(chunks: Iterable[bytes], renaming: Renaming, *, is_stream: bool) -> Iterator[Edit]:
    """In the order of the body."""
    if not (is_stream or renaming.ids):
        return
    event = _Event(0)
    for start, end, depth, name, value in _members(chunks, _IN_STREAM if is_stream else _IN_BODY):
        if not name:
            yield from event.edits(end)
            event = _Event(end)
        elif (name, depth) == (b"method", 1):
            event.has_method = is_stream
        elif (name, depth) == (b"id", 1):
            event.own_id = value
            event.add(event.new_ids, start, end, renaming.ids.get(value, ABSENT))
        elif (name, depth) == (b"progressToken", 2) and value in renaming.tokens:
            event.is_unasked = is_stream and renaming.tokens[value] is ABSENT
            event.add(event.others, start, end, renaming.tokens[value])
        elif name.endswith(b"subscriptionId") and depth == 3:
            event.add(event.others, start, end, renaming.ids.get(value, ABSENT))
    yield from event.edits(None)


class _Event:
    """Or a whole body that is no stream."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.own_id: object = ABSENT
        self.has_method = self.is_unasked = False
        self.new_ids: list[Edit] = []
        self.others: list[Edit] = []

    def add(self, found: list[Edit], start: int, end: int, new: object) -> None:
        if new is not ABSENT and len(found) < _MOST_EDITS_IN_AN_EVENT:
            found.append(Edit(start, end, json.dumps(new).encode()))

    def edits(self, end: int | None) -> list[Edit]:
        if not self.has_method:
            return sorted(self.new_ids + self.others)
        if end is not None and self.own_id is not ABSENT:
            return [*self.others, Edit(end, end, b"", self.own_id)]
        return [Edit(self.start, end, b"")] if self.is_unasked and end is not None else self.others


def _members(chunks: Iterable[bytes], pattern: re.Pattern[bytes]) -> Iterator[tuple[int, int, int, bytes, object]]:
    """The place, depth, name and value of each member that the pattern finds. The end of an event has no name."""
    nesting, rest, offset = _Nesting(), b"", 0
    for chunk, is_last in _with_end(chunks):
        data, read = rest + chunk, 0
        # A match that starts later may go on in the next chunk.
        limit = len(data) if is_last else max(len(data) - _LONGEST_MATCH, 0)
        if limit < _LONGEST_MATCH and not is_last:
            rest = data
            continue
        for match in pattern.finditer(data):
            if match.start() >= limit:
                break
            if match[1] is None:
                nesting, read = _Nesting(), match.end()
                yield offset + match.start(), offset + read, 0, b"", None
                continue
            nesting.read(data[read : match.start()])
            if not nesting.is_in_string and nesting.depth <= 3:
                with suppress(ValueError):
                    yield offset + match.start(2), offset + match.end(2), nesting.depth, match[1], json.loads(match[2])
            nesting.read(match[0])
            read = match.end()
        nesting.read(data[read:limit])
        read = max(read, limit)
        rest, offset = data[read:], offset + read


def _with_end(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    yield from ((chunk, False) for chunk in chunks)
    yield b"", True


class _Nesting:
    """How many objects are open. Arrays do not count, so a batch's messages are as deep as a single one."""

    def __init__(self) -> None:
        self.depth = 0
        self.is_in_string = self._is_escaped = False

    def read(self, data: bytes) -> None:
        if not data:
            return
        data = data[self._is_escaped :].replace(b"\\\\", b"")
        self._is_escaped = data.endswith(b"\\")
        parts = data.replace(b'\\"', b"").split(b'"')
        outside = b"".join(parts[self.is_in_string :: 2])
        self.depth += outside.count(b"{") - outside.count(b"}")
        self.is_in_string ^= len(parts) % 2 == 0
