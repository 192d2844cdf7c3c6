"""Writes one HTTP response. Every byte of an MCP reply leaves through here, and is journalled as it goes."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress

from starlette.types import Receive, Scope, Send

from debug_server.journal.entries import State
from debug_server.protocol import jsonrpc
from debug_server.protocol.compression import coding_in
from debug_server.protocol.redaction import mask_headers
from debug_server.protocol.sse import SSE_TYPE
from debug_server.server.announcer import Subscription
from debug_server.server.exchange import Exchange
from debug_server.server.guard import cors_headers
from debug_server.server.service import Service
from debug_server.variants.framing import STREAM_HEADERS, event_pieces
from debug_server.variants.points import HEADERS
from debug_server.variants.steps import Cut, Delivery, Wait

_SLICE_BYTES = 256 * 1024
# So much of a response fits in the socket's buffers, so writing it needs no timer.
_UNTIMED_BYTES = 32 * 1024
_KEEP_ALIVE_SECONDS = 15


class HttpResponse:
    __slots__ = (
        "_events", "_exchange", "_receive", "_scope", "_send", "_service", "_task", "_watcher", "headers", "state",
    )  # fmt: skip

    def __init__(self, service: Service, exchange: Exchange, scope: Scope, receive: Receive, send: Send) -> None:
        self.state: State = "open"
        # Sent beside those of the delivery.
        self.headers: dict[str, str] = {}
        self._service, self._exchange = service, exchange
        self._scope, self._receive, self._send = scope, receive, send
        # Held while an event is written, once the response is a stream of ours.
        self._events: asyncio.Lock | None = None
        loop = asyncio.get_running_loop()
        self._task = asyncio.current_task(loop)
        # Most replies are over before the loop's next turn, and need no task to watch the caller.
        self._watcher: asyncio.Handle | asyncio.Task[None] = loop.call_soon(self._start_watching)

    @property
    def is_stream(self) -> bool:
        return self._events is not None

    @property
    def is_writing_event(self) -> bool:
        return self._events is not None and self._events.locked()

    def close(self, state: State) -> None:
        """Nothing more is written. The first state that is given holds."""
        if self.state == "open":
            self.state = state
            self._watcher.cancel()
            del self._watcher
            # After a 202 of the HTTP+SSE transport, the reply is still to come.
            if state != "done" or self._exchange.channel is None or self._exchange.endpoint.transport != "sse":
                self._service.journal.close(self._exchange.entry, state)

    async def play(self, delivery: Delivery) -> None:
        steps, headers = delivery.steps, delivery.headers
        whole = [step for step in steps if isinstance(step, bytes)]
        if len(whole) == len(steps) and not headers.get("content-type", "").startswith(SSE_TYPE):
            length = {} if delivery.status == 204 else {"content-length": str(sum(map(len, whole)))}
            await self._start(delivery.status, headers | length)
            await self._write(whole, last=True)
            return
        for step in [*steps, None]:
            if self.state != "open":
                return
            if isinstance(step, Wait):
                await self._service.pause(step.seconds)
                continue
            if self._exchange.entry.status is None:
                await self._start(delivery.status, headers)
            if isinstance(step, Cut):
                self.close("cut")
            else:
                await self._write([step or b""], last=step is None)

    async def start(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        """Another server's head, with nothing added. `write` and `end` send its body."""
        fields, repeats = dict[str, str](), []
        for name, value in headers:
            if name in fields:
                repeats.append((name, value))
            elif name != "date":
                fields[name] = value
        self._exchange.entry.response.coding = coding_in(fields.get("content-encoding", ""))
        await self._start(status, fields, repeats)

    async def write(self, chunk: bytes) -> None:
        await self._write([chunk], last=False)

    async def end(self) -> None:
        await self._write([], last=True)

    async def start_stream(self) -> None:
        self._events = asyncio.Lock()
        async with self._events:
            await self._start(200, STREAM_HEADERS)

    async def send_event(self, *pieces: bytes) -> None:
        assert self._events is not None
        async with self._events:
            await self._write(pieces, last=False)

    async def send_pieces(self, event: Iterable[bytes]) -> None:
        """One event that is too large to hold."""
        assert self._events is not None
        async with self._events:
            for piece in event:
                await self.write(piece)

    async def relay(self, changes: Subscription) -> None:
        """Sends each change notification as an event, until the subscription is closed."""
        async for change in changes:
            self._exchange.entry.note_sent(change.method)
            await self.send_event(*event_pieces([jsonrpc.call(change.method, change.params or None)]))

    async def end_stream(self, state: State = "done") -> None:
        assert self._events is not None
        async with self._events:
            await self._write([], last=True, ending=state)

    async def _start(self, status: int, fields: dict[str, str], repeats: list[tuple[str, str]] | None = None) -> None:
        """Only a relayed head has `repeats`."""
        if self.state != "open":
            return
        exchange = self._exchange
        if repeats is None:
            fields = fields | self.headers | cors_headers(exchange.request.headers)
        variant = exchange.endpoint.variant
        if variant is not None and HEADERS in variant.changes:
            fields[":status"] = str(status)
            variant.edit(HEADERS, fields, self._service.context(exchange))
            status = int(fields.pop(":status"))
        has_body = status not in (204, 304) and exchange.request.verb != "HEAD"
        if "content-length" not in fields and has_body and self._scope["http_version"] == "1.1":
            fields["transfer-encoding"] = "chunked"
        headers = [(name.encode(), value.encode("latin-1")) for name, value in fields.items()]
        if repeats:
            headers += [(name.encode(), value.encode("latin-1")) for name, value in repeats if name in fields]
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
        exchange.entry.status = status
        exchange.entry.response_headers = mask_headers([*self._scope.get("server_headers", ()), *headers])

    async def _write(self, pieces: Sequence[bytes], *, last: bool, ending: State = "done") -> None:
        size, sent = sum(map(len, pieces)), self._exchange.entry.response.size
        cannot_wait = size + sent <= _UNTIMED_BYTES or (last and not sent and size <= _SLICE_BYTES)
        if cannot_wait and not self._exchange.reserved_bytes:
            await self._write_slice(b"".join(pieces), last=last)
        else:
            await self._write_patiently(pieces, last=last)
        if last:
            self.close(ending)

    async def _write_patiently(self, pieces: Sequence[bytes], *, last: bool) -> None:
        """In slices, so that the socket's buffer never holds a second copy of a large reply."""
        is_large = sum(map(len, pieces)) > _SLICE_BYTES
        try:
            for piece in pieces if is_large else [b"".join(pieces)]:
                for start in range(0, len(piece), _SLICE_BYTES):
                    async with asyncio.timeout(self._service.limits.stall_seconds):
                        await self._write_slice(piece[start : start + _SLICE_BYTES], last=False)
                    if is_large:
                        # Lets other requests run, and lets the caller's leaving be noticed.
                        await asyncio.sleep(0)
            if last:
                async with asyncio.timeout(self._service.limits.stall_seconds):
                    await self._write_slice(b"", last=True)
        except TimeoutError:
            self._lose_caller("cut")

    async def _write_slice(self, data: bytes, *, last: bool) -> None:
        if self.state != "open":
            return
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})
        entry = self._exchange.entry
        # In reply to HEAD, uvicorn sends no body.
        if data and entry.verb != "HEAD":
            self._exchange.record_reply(data)
        if not last:
            self._service.journal.touch(entry)

    def _start_watching(self) -> None:
        self._watcher = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        """Notices the caller's leaving, and keeps a quiet stream from looking dead to a proxy."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
                    if (await self._receive())["type"] == "http.disconnect":
                        break
            if self.is_stream and not self.is_writing_event:
                await self.send_event(b": ping\n\n")
        self._lose_caller("left")

    def _lose_caller(self, state: State) -> None:
        self.close(state)
        self._exchange.is_abandoned = not self.is_stream
        # In a session, leaving does not cancel a call.
        if self._exchange.task is None and self._task is not None:
            self._task.cancel()
