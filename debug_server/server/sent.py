"""The latest tool calls, kept whole so that a view can ask what was sent. Nothing is read until one does."""

import json
import re
import time
from collections import deque
from collections.abc import Mapping
from functools import cached_property
from itertools import islice

from debug_server.host_checks.observations import PATIENCE_SECONDS, PROBE_EVENT, REPORT_EVENT, Clues
from debug_server.host_checks.requests import variants_of
from debug_server.journal.entries import Traffic
from debug_server.journal.shares import Shares
from debug_server.names import REPORT_TOOL
from debug_server.protocol.outline import Outline, checksum, fields_of, outline
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.server.exchange import Exchange
from debug_server.settings import MIB, Limits
from debug_server.variants.context import Context
from debug_server.variants.points import FLOW

MARKER = re.compile(r"\b[A-Z]{3,12}-[0-9A-F]{6}\b")

_MOST_CALLS = 1_000
_MOST_CANDIDATES = 100
_MOST_SIDE_CALLS = 100
_SIDE_CALL_BYTES = 64 * 1024
_MARKED_BYTES = 64 * 1024
_SAME_MOMENT_SECONDS = 30


class Sent:
    def __init__(self, entry: Traffic, params: Json) -> None:
        self.entry = entry
        self.arguments = member(params, "arguments")
        self._has_answers = "inputResponses" in params or "requestState" in params
        self.result = b""
        # By channel, those that were made for this call. A picture's is drawn, and a variant may leave one out.
        self._markers: Mapping[str, str] = {}
        # The mount that this call was last laid to.
        self.mount: str | None = None
        # The mount and the number of the later call that it was found to be.
        self.later: tuple[str, int] | None = None
        # The mount that made this call, which so cannot be the call that opened it.
        self.made_by: str | None = None
        self.charged = 0

    @property
    def is_raw(self) -> bool:
        return bool(self.arguments.get("rawResult"))

    @property
    def is_free(self) -> bool:
        return self.mount is None and self.later is None

    def has_input(self, digest: str | None) -> bool:
        return self.input_outline is not None and self.input_outline[0] == digest

    def is_known_to(self, caller: Traffic, clues: Clues) -> bool:
        """Whether the outlines tell the caller nothing that another supplied. A marker depends on every argument."""
        if not caller.verb or (caller.connection and caller.connection == self.entry.connection):
            return True
        if self.result and self._quotes_client:
            return self.has_content(clues.content)
        return self.has_input(clues.input) or not self.marker_digests().isdisjoint(clues.markers)

    @property
    def _quotes_client(self) -> bool:
        """A result may repeat a person's answer to a question, which the arguments do not give away."""
        return (
            self.entry.name == REPORT_TOOL
            or self._has_answers
            or self.entry.task is not None
            or (self.entry.era == "legacy" and any(FLOW in variant.changes for variant in variants_of(self.entry)))
        )

    def has_content(self, digest: str | None) -> bool:
        return digest is not None and fields_of(self.result_outline).get("content", [None])[0] == digest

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

    def finish(self, result: bytes, context: Context | None) -> None:
        self.result = result
        if context is not None:
            self._markers = context.markers

    def markers(self) -> set[str]:
        """Those that are written in the result. A raw result has the ones that its caller copied into it."""
        ends = self.result[:_MARKED_BYTES] + b" " + self.result[_MARKED_BYTES:][-_MARKED_BYTES:]
        if self.is_raw:
            return set(MARKER.findall(ends.decode(errors="ignore")))
        return {marker for marker in self._markers.values() if marker.encode() in ends}

    def marker_digests(self) -> set[str]:
        return {f"{checksum(marker):x}" for marker in self.markers()}


class SentCalls:
    """As many bytes as the journal may hold, and always the newest call."""

    def __init__(self, limits: Limits) -> None:
        self._shares = Shares(_MOST_CALLS, limits.journal_bytes)
        self._by_run: dict[str, deque[Sent]] = {}
        # Small calls of the other tools, kept apart so that a view which polls one pushes out no call of `debug-tool`.
        self._side_calls: deque[Sent] = deque(maxlen=_MOST_SIDE_CALLS)

    def open(self, exchange: Exchange) -> Sent | None:
        entry = exchange.entry
        if entry.method != "tools/call":
            return None
        sent = Sent(entry, exchange.request.params)
        if exchange.endpoint.is_debug_tool(entry.name):
            self._by_run.setdefault(entry.run, deque()).append(sent)
            self._charge(sent, 1, exchange.request_weight)
        elif entry.request.size <= _SIDE_CALL_BYTES and sent.arguments.get("type") not in (PROBE_EVENT, REPORT_EVENT):
            self._side_calls.append(sent)
        return sent

    def close(self, sent: Sent | None, result: bytes, context: Context | None) -> None:
        if sent is not None and len(result) < MIB:
            # orjson's own buffer is several times the size of what it holds.
            result = bytes(memoryview(result))
        if sent is not None and sent.charged:
            sent.finish(result, context)
            self._charge(sent, 0, len(result))
        elif sent is not None and len(result) <= _SIDE_CALL_BYTES:
            sent.result = result

    def finish(self, run: str) -> None:
        """Its calls have been judged, so they are the first to go."""
        self._shares.finish(run)

    def at(self, run: str, seq: str) -> Sent | None:
        """The call that has this place in the journal."""
        return next((sent for sent in self._by_run.get(run, ()) if str(sent.entry.seq) == seq), None)

    def of_run(self, run: str) -> dict[int, Sent]:
        """By their place in the journal."""
        return {sent.entry.seq: sent for sent in self._by_run.get(run, ())}

    def of_caller(self, caller: Traffic) -> list[Sent]:
        """The latest calls of this client on this endpoint, newest first."""
        return _latest_of(caller, self._by_run.get(caller.run, deque()))

    def find(self, caller: Traffic, clues: Clues) -> Sent | None:
        """The call that a view asks about, if its clues single one out."""
        if clues.later:
            return self._find_later(caller, clues)
        calls = [sent for sent in self.of_caller(caller) if _may_be(sent, clues)]
        # Another session may be another copy of the host, making the same call with the same id.
        calls = [
            sent for sent in calls if sent.entry.connection == caller.connection and _has_clue(sent, clues)
        ] or calls
        best = max(
            calls, key=lambda sent: (_likeness(sent, clues), sent.mount == clues.mount, sent.is_free), default=None
        )
        if best is not None and not _has_clue(best, clues):
            best = _by_time(calls, clues)
        # A raw result is the user's own data, and anyone can give a client's name or guess an id.
        if best is None or (best.is_raw and not best.has_input(clues.input)):
            return None
        best.mount = clues.mount
        return best

    def _find_later(self, caller: Traffic, clues: Clues) -> Sent | None:
        """A host may answer a view's call by itself, so an earlier, equal call must not be taken for it."""
        calls = [sent for sent in self.of_caller(caller) if _may_be(sent, clues)]
        if clues.is_own_call:
            calls += _latest_of(caller, self._side_calls)
            calls = [sent for sent in calls if sent.entry.name == clues.tool and (sent.result or not clues.has_result)]
        key, began = (clues.mount, clues.later), time.time() - clues.seconds - PATIENCE_SECONDS

        def fits(sent: Sent) -> bool:
            if sent.later == key:
                return True
            if sent.is_raw and not sent.has_input(clues.input):
                return False
            if _likeness(sent, clues)[0]:
                # The host may deliver a call for a second time.
                return sent.is_free or not clues.is_own_call
            return sent.is_free and sent.has_input(clues.input) and sent.entry.started > began

        def rank(sent: Sent) -> tuple[bool, ...]:
            has_content = sent.has_content(clues.content)
            is_same_session = sent.entry.connection == caller.connection
            return sent.later == key, is_same_session, sent.has_input(clues.input), has_content, sent.is_free

        best = max(filter(fits, calls), key=rank, default=None)
        if best is not None and best.is_free:
            best.later = key
            best.made_by = clues.mount if clues.is_own_call else None
        return best

    def _charge(self, sent: Sent, count: int, size: int) -> None:
        sent.charged += size
        self._shares.charge(sent.entry.run, count, size)
        while self._shares.is_over:
            calls = self._by_run[run := self._shares.next_to_lose()]
            if len(calls) == 1 and calls[0] is sent:
                break
            oldest = calls.popleft()
            self._shares.release(run, oldest.charged)
            oldest.charged = 0
            if not calls:
                del self._by_run[run]


def _latest_of(caller: Traffic, calls: deque[Sent]) -> list[Sent]:
    place = (caller.run, caller.endpoint, caller.client)
    own = (sent for sent in reversed(calls) if (sent.entry.run, sent.entry.endpoint, sent.entry.client) == place)
    return list(islice(own, _MOST_CANDIDATES))


def _may_be(sent: Sent, clues: Clues) -> bool:
    if clues.is_of_side_tool or (sent.made_by == clues.mount and not clues.later):
        return False
    # A view hears only of the call that the host repeats with the input.
    if sent.entry.outcome == "input-required":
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
        if sent.mount == clues.mount or (sent.is_free and abs(sent.entry.started - mounted_at) < _SAME_MOMENT_SECONDS)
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
