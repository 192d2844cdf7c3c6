"""MCP over standard input and output, a message to a line."""

import asyncio
import os
import stat
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from debug_server.journal.entries import Shutdown, State, Traffic
from debug_server.names import DEFAULT_RUN
from debug_server.pipes import read_some, write_all
from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import INVALID_REQUEST
from debug_server.server import faults, pipeline
from debug_server.server.budget import parsed_size
from debug_server.server.call import Backend
from debug_server.server.endpoint import Endpoint
from debug_server.server.exchange import Exchange, Session
from debug_server.server.service import Service
from debug_server.server.transport.stdio_output import StdioOutput, StdioStream, Streams
from debug_server.settings import limit_variable
from debug_server.variants.context import Incoming
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.points import INPUT_END, START, Point
from debug_server.variants.process_output import Output
from debug_server.variants.steps import Delivery

# How long requests that are still open may take once the input has ended, as with `echo ... | debug-server --stdio`.
_GRACE_SECONDS = 1.5
# Enough for the journal's last lines to be written.
_EXIT_SECONDS = 0.25
_READ_BYTES = 64 * 1024
_JOINED_BYTES = 256 * 1024


async def serve_stdio(service: Service, backend: Backend) -> None:
    loop, input_ended = asyncio.get_running_loop(), asyncio.Event()
    session = StdioSession(service, backend, lambda: service.main_endpoint(DEFAULT_RUN), _OwnStreams())
    await session.start()

    def read_what_is_ready() -> None:
        if data := read_some(0, _READ_BYTES):
            session.feed(data)
        else:
            loop.remove_reader(0)
            input_ended.set()

    # A thread takes half as long again for each call, but the loop cannot wait on a file, or on any input on Windows.
    if sys.platform != "win32" and stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK):
        loop.add_reader(0, read_what_is_ready)
        await input_ended.wait()
    else:
        while data := await asyncio.to_thread(read_some, 0, _READ_BYTES):
            session.feed(data)
    await session.finish(service.announcer.close_subscriptions)


class StdioExchanges:
    """Enters the messages of one process's client in the journal."""

    def __init__(self, service: Service, endpoint: Callable[[], Endpoint], session: Session) -> None:
        self._service, self._endpoint, self._session = service, endpoint, session
        self._last_request: Traffic | None = None

    def begin(self, payload: object, body: bytes) -> Exchange:
        """With no body, it is a message from the server that belongs to no request."""
        request = Incoming("POST", {}, payload, body=body)
        exchange = self._service.begin(self._endpoint(), request, body, parsed_size(body), self._session)
        # One process has one client, whatever its requests call it.
        exchange.caller = "stdio"
        entry, last = exchange.entry, self._last_request
        if body and jsonrpc.request_id(request.message) is not None:
            self._last_request = entry
        elif last is not None and last.era == "modern":
            # Only a request names its version and its client, and there is no header to go by.
            entry.era, entry.version, entry.client = last.era, last.version, last.client
        return exchange


def refuse_long_line(service: Service, exchange: Exchange) -> Delivery:
    exchange.entry.limit, most = "request_bytes", service.limits.request_bytes
    message = f"The line is over {most:,} bytes, the limit ({limit_variable('request_bytes')})."
    return rpc_refusal(413, INVALID_REQUEST, message)


class StdioSession:
    def __init__(
        self, service: Service, backend: Backend, endpoint: Callable[[], Endpoint], streams: Streams, name: str = ""
    ) -> None:
        """`name` tells apart several sessions in one journal."""
        self._service, self._backend, self._endpoint = service, backend, endpoint
        self._output = StdioOutput(service, streams)
        self._session = Session(name or None)
        self._line = bytearray()
        self._tasks: set[asyncio.Task[None]] = set()
        self._relaying: asyncio.Task[None] | None = None
        self._last_call: Traffic | None = None
        self._input_ended: float | None = None
        self._exchanges = StdioExchanges(service, endpoint, self._session)

    async def start(self) -> None:
        """Before any input is read."""
        await self._play(START)

    async def _play(self, point: Point[Callable[[], Output]]) -> None:
        if (variant := self._endpoint().variant) and (change := variant.change(point)):
            await self._output.play(change())

    def feed(self, data: bytes) -> None:
        for piece in data.splitlines(keepends=True):
            # Of a line over the limit, only enough is kept to show that.
            self._line += piece[: self._service.limits.request_bytes + 1 - len(self._line)]
            if piece.endswith(b"\n"):
                self._start_line()

    def _start_line(self) -> None:
        if self._line.isspace():
            # It gets no reply, but it is no message either.
            self._service.end(self._exchanges.begin(None, bytes(self._line)), "done")
        elif self._line:
            task = asyncio.create_task(self._serve(bytes(self._line)))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._line.clear()

    async def finish(self, hurry: Callable[[], None] = lambda: None) -> None:
        """Gives the open requests a moment, once the input has ended."""
        self._input_ended = time.monotonic()
        self._start_line()
        with suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                while self._tasks:
                    hurry()
                    await asyncio.sleep(0.01)
        await self._play(INPUT_END)

    def note_killed(self) -> None:
        if call := self._last_call:
            ended = self._input_ended
            call.shutdown = Shutdown(None if ended is None else round((time.monotonic() - ended) * 1000))
            self._service.journal.touch(call)

    def cancel(self) -> None:
        for task in filter(None, [*self._tasks, self._relaying]):
            task.cancel()

    async def _serve(self, line: bytes) -> None:
        service, most = self._service, self._service.limits.request_bytes
        exchange = self._exchanges.begin(None if len(line) > most else jsonrpc.parse(line), line.rstrip(b"\r\n"))
        if exchange.entry.method == "tools/call":
            self._last_call = exchange.entry
        stream = exchange.channel = StdioStream(exchange, self._output)
        state: State = "stopped"
        try:
            early = refuse_long_line(service, exchange) if len(line) > most else faults.intercept(service, exchange)
            await stream.play(early or await pipeline.dispatch(service, self._backend, exchange))
            if self._session.is_initialized and self._relaying is None:
                self._relaying = asyncio.create_task(self._relay_changes(exchange))
            state = "done"
        finally:
            service.end(exchange, state)

    async def _relay_changes(self, handshake: Exchange) -> None:
        with self._service.announcer.subscribe(handshake.audience) as changes:
            async for change in changes:
                await self._send_unasked(jsonrpc.call(change.method, change.params or None))

    async def _send_unasked(self, message: bytes) -> None:
        """It belongs to no request, so it gets an entry of its own."""
        exchange = self._exchanges.begin(jsonrpc.parse(message), b"")
        await StdioStream(exchange, self._output).send(message)
        self._service.end(exchange, "done")


class _OwnStreams:
    async def stdout(self, pieces: Sequence[bytes]) -> None:
        try:
            for piece in [b"".join(pieces)] if sum(map(len, pieces)) < _JOINED_BYTES else pieces:
                write_all(1, piece)
        except OSError:
            # The host has gone, and there is nobody left to serve.
            os._exit(0)

    async def stderr(self, data: bytes) -> None:
        with suppress(OSError):
            write_all(2, data)

    async def exit(self, status: int) -> None:
        # The loop stands still, so that the end of the input cannot come first and give status 0.
        time.sleep(_EXIT_SECONDS)
        os._exit(status)
