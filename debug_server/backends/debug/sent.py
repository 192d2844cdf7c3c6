"""The latest calls of `debug-tool`, kept whole so that a view can ask what was sent. Nothing is read until one does."""

import json
import re
import time
from collections import deque
from functools import cached_property
from itertools import islice

from debug_server.host_checks.observations import Clues
from debug_server.journal.entries import Traffic
from debug_server.protocol.outline import Outline, checksum, outline
from debug_server.protocol.spec import Json
from debug_server.server.exchange import Exchange
from debug_server.settings import Limits
from debug_server.variants.context import member

MARKER = re.compile(r"\b[A-Z]{3,12}-[0-9A-F]{6}\b")

_MOST_CALLS = 1_000
_MOST_CANDIDATES = 100
_MARKED_BYTES = 64 * 1024
_SAME_MOMENT_SECONDS = 30


class Sent:
    def __init__(self, entry: Traffic, arguments: Json) -> None:
        self.entry = entry
        self.arguments = arguments
        self.result = b""
        # The mount that this call was last laid to.
        self.mount: str | None = None
        self.charged = 0

    @property
    def is_raw(self) -> bool:
        return bool(self.arguments.get("rawResult"))

    def has_input(self, digest: str | None) -> bool:
        return self.input_outline is not None and self.input_outline[0] == digest

    @cached_property
    def input_outline(self) -> Outline | None:
        return outline(self.arguments)

    @property
    def result_outline(self) -> Outline | None:
        return self._result_outline if self.result else None

    @cached_property
    def _result_outline(self) -> Outline | None:
        try:
            # Unlike orjson, this keeps big integers and lone surrogates.
            return outline(json.loads(self.result))
        except (ValueError, RecursionError):
            return None

    def marker_digests(self) -> set[str]:
        ends = self.result[:_MARKED_BYTES] + b" " + self.result[_MARKED_BYTES:][-_MARKED_BYTES:]
        return {f"{checksum(marker):x}" for marker in MARKER.findall(ends.decode(errors="ignore"))}


class SentCalls:
    """As many bytes as the journal may hold, and always the newest call."""

    def __init__(self, limits: Limits) -> None:
        self._most_bytes = limits.journal_bytes
        self._calls: deque[Sent] = deque()
        self._bytes = 0

    def open(self, exchange: Exchange) -> Sent | None:
        entry = exchange.entry
        if entry.method != "tools/call" or not exchange.endpoint.is_debug_tool(entry.name):
            return None
        sent = Sent(entry, member(exchange.request.params, "arguments"))
        self._calls.append(sent)
        self._charge(sent, exchange.request_weight)
        return sent

    def close(self, sent: Sent | None, result: bytes) -> None:
        if sent is not None and sent.charged:
            sent.result = result
            self._charge(sent, len(result))

    def at(self, run: str, seq: str) -> Sent | None:
        """The call that has this place in the journal."""
        return next((sent for sent in self._calls if (sent.entry.run, str(sent.entry.seq)) == (run, seq)), None)

    def of_caller(self, caller: Traffic) -> list[Sent]:
        """The latest calls of this client on this endpoint, newest first."""
        place = (caller.run, caller.endpoint, caller.client)
        own = (
            sent for sent in reversed(self._calls) if (sent.entry.run, sent.entry.endpoint, sent.entry.client) == place
        )
        return list(islice(own, _MOST_CANDIDATES))

    def find(self, caller: Traffic, clues: Clues) -> Sent | None:
        """The call that a view was mounted for, if its clues single one out."""
        calls = [sent for sent in self.of_caller(caller) if _may_be(sent, clues)]
        # Another session may be another copy of the host, making the same call with the same id.
        calls = [
            sent for sent in calls if sent.entry.connection == caller.connection and _has_clue(sent, clues)
        ] or calls
        best = max(
            calls, key=lambda sent: (_likeness(sent, clues), sent.mount == clues.mount, not sent.mount), default=None
        )
        if best is not None and not _has_clue(best, clues):
            best = _by_time(calls, clues)
        # A raw result is the user's own data, and anyone can give a client's name or guess an id.
        if best is None or (best.is_raw and not best.has_input(clues.input)):
            return None
        best.mount = clues.mount
        return best

    def _charge(self, sent: Sent, size: int) -> None:
        sent.charged += size
        self._bytes += size
        while len(self._calls) > _MOST_CALLS or (self._bytes > self._most_bytes and len(self._calls) > 1):
            oldest = self._calls.popleft()
            self._bytes -= oldest.charged
            oldest.charged = 0


def _may_be(sent: Sent, clues: Clues) -> bool:
    if clues.is_of_side_tool:
        return False
    # A view hears only of the call that the host repeats with the input.
    if b'"resultType":"input_required"' in sent.result[:200]:
        return False
    if clues.has_result and not sent.result:
        return False
    ours = sent.marker_digests() if clues.markers else set()
    return not ours or not ours.isdisjoint(clues.markers)


def _by_time(calls: list[Sent], clues: Clues) -> Sent | None:
    """The one free call made as the view was mounted; among several, the one with its id."""
    mounted_at = time.time() - clues.seconds
    near = [
        sent
        for sent in calls
        if sent.mount == clues.mount
        or (sent.mount is None and abs(sent.entry.started - mounted_at) < _SAME_MOMENT_SECONDS)
    ]
    near = [sent for sent in near if _likeness(sent, clues)[-1]] or near
    return near[0] if len(near) == 1 else None


def _has_clue(sent: Sent, clues: Clues) -> bool:
    return any(_likeness(sent, clues)[:-1])


def _likeness(sent: Sent, clues: Clues) -> tuple[bool, ...]:
    """The strongest clue first. An id is the weakest, since ids start again with each connection."""
    has_markers = bool(clues.markers) and bool(sent.marker_digests())
    has_input = sent.has_input(clues.input)
    is_tool = clues.tool == sent.entry.name
    return has_markers, has_input and is_tool, has_input, is_tool and clues.id == str(sent.entry.request_id)
