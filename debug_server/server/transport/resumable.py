"""Streams that a legacy client can come back to with `Last-Event-ID`. An event's id is `<stream>-<place in it>`."""

import asyncio
import re
from collections import deque
from collections.abc import Sequence

from debug_server.journal.entries import Traffic
from debug_server.protocol.spec import INVALID_REQUEST, PRIMING_VERSION
from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.server.transport.response import HttpResponse
from debug_server.server.transport.sessions import HttpSession
from debug_server.settings import limit_variable
from debug_server.variants.steps import Delivery, Disconnect, RpcError

_EVENT_ID = re.compile(r"([1-9][0-9]{0,17})-([0-9]{1,18})")
_EVENT_OVERHEAD_BYTES = 400
_RETRY_MS = 1000


class ResumableStreams:
    """Keeps the latest events of all sessions, within one limit."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._by_key: dict[tuple[str, int], ResumableStream] = {}
        # For each event that is kept, oldest first: its stream, its place there and what it is counted as.
        self._kept: deque[tuple[ResumableStream, int, int]] = deque()
        self._bytes = 0

    def open(self, session: HttpSession, entry: Traffic, response: HttpResponse) -> "ResumableStream":
        session.streams_opened += 1
        key = (session.id, session.streams_opened)
        stream = self._by_key[key] = ResumableStream(self, key, entry, response)
        return stream

    def keep(self, stream: "ResumableStream", place: int, event: Sequence[bytes], more_bytes: int) -> None:
        size, most = sum(map(len, event)) + _EVENT_OVERHEAD_BYTES + more_bytes, self.service.limits.replay_bytes
        if size > most:
            return
        stream.events[place] = event
        self._kept.append((stream, place, size))
        self._bytes += size
        while self._bytes > most:
            oldest, place, size = self._kept.popleft()
            self._bytes -= size
            del oldest.events[place]
            self.forget_if_spent(oldest)

    def forget_if_spent(self, stream: "ResumableStream") -> None:
        if stream.has_ended and not stream.events:
            self._by_key.pop(stream.key, None)

    def trace(self, exchange: Exchange) -> None:
        """Notes which call a GET comes back for, whatever answer it is about to get."""
        named, entry = _EVENT_ID.fullmatch(exchange.request.headers.get("last-event-id", "")), exchange.entry
        if named and (stream := self._by_key.get((entry.connection or "", int(named[1])))):
            entry.resumes, entry.variants = stream.entry.seq, stream.entry.variants

    async def resume(self, session: HttpSession, exchange: Exchange, response: HttpResponse) -> bool:
        """False if the request names no event that this session was sent."""
        named = _EVENT_ID.fullmatch(exchange.request.headers.get("last-event-id", ""))
        if not named or int(named[1]) > session.streams_opened:
            return False
        stream, place = self._by_key.get((session.id, int(named[1]))), int(named[2]) + 1
        if stream is None or any(missed not in stream.events for missed in range(place, stream.length)):
            message = f"The events after {named[0]} are no longer kept ({limit_variable('replay_bytes')})."
            raise RpcError(INVALID_REQUEST, message, status=410, limit="replay_bytes")
        exchange.may_echo_secrets = True
        if stream.has_ended and place >= stream.length:
            # How server-sent events say "do not come back".
            await response.play(Delivery([], 204, {}))
        else:
            await stream.continue_on(response, place)
        return True


class ResumableStream:
    def __init__(self, store: ResumableStreams, key: tuple[str, int], entry: Traffic, response: HttpResponse) -> None:
        self.key, self.entry = key, entry
        # By place, as far as they are still kept.
        self.events: dict[int, Sequence[bytes]] = {}
        self.length = 0
        self.has_ended = False
        self._store = store
        # The connection that new events go to, and what lets go of it if it is a GET.
        self._response: HttpResponse | None = response
        self._detached: asyncio.Event | None = None

    async def prime(self, version: str) -> None:
        """Gives the client an id to come back with. A client of an earlier revision would parse it as JSON."""
        if version >= PRIMING_VERSION:
            await self.send([b"retry: %d\ndata: \n\n" % _RETRY_MS])

    async def send(self, event: Sequence[bytes]) -> None:
        place, self.length = self.length, self.length + 1
        event = [b"id: %d-%d\n" % (self.key[1], place), *event]
        # A kept stream keeps its entry in memory too.
        self._store.keep(self, place, event, 0 if place else self.entry.weight + self.entry.response.room)
        if self._response is not None:
            await self._response.send_event(*event)

    async def disconnect(self, step: Disconnect) -> None:
        """Ends the connection, and leaves the stream open."""
        await self.send([b"retry: %d\ndata: \n\n" % step.retry_ms])
        self.entry.retry_ms = step.retry_ms
        if (response := self._response) is not None:
            if step.is_abrupt:
                response.close("cut")
            else:
                await response.end_stream("cut")
            self._detach(response)

    async def finish(self) -> None:
        self.has_ended = True
        if self._response is not None:
            await self._end_on(self._response)

    def release(self) -> None:
        self.has_ended = True
        self._detach(self._response)
        self._store.forget_if_spent(self)

    async def continue_on(self, response: HttpResponse, place: int) -> None:
        if (earlier := self._response) is not None:
            if self._detached is None:
                # The POST, which the client has given up without our noticing. A GET ends itself.
                earlier.close("cut")
            self._detach(earlier)
        await response.start_stream()
        while place < self.length:
            if place not in self.events:
                await response.end_stream("cut")
                return
            await response.send_event(*self.events[place])
            place += 1
        if self.has_ended:
            await self._end_on(response)
            return
        self._detach(self._response)
        self._response, self._detached = response, asyncio.Event()
        await self._detached.wait()
        await response.end_stream("cut")

    async def _end_on(self, response: HttpResponse) -> None:
        await response.end_stream()
        if response.state == "done" and self.entry.state in ("open", "left", "cut"):
            self.entry.state = "done"
            self._store.service.journal.touch(self.entry)

    def _detach(self, response: HttpResponse | None) -> None:
        if response is self._response:
            self._response = None
            if self._detached is not None:
                self._detached.set()
