"""Runs an application on uvicorn. No other module knows uvicorn's inside, which is why its version has a bound."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any, cast

import httptools
import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from debug_server.journal.terminal import say_lines
from debug_server.server.runtime.sockets import BACKLOG, allow_many_sockets, port_of
from debug_server.settings import Limits, limit_variable

# Each application, with the sockets of its one port.
Sites = Mapping[ASGIApp, list[socket.socket]]

# uvicorn reports a deliberate cut and a prompt shutdown as errors.
_EXPECTED = ("ASGI callable returned without", "Cancel %s running task")
_MOST_HEAD_BYTES = 256 * 1024
_MOST_HELD_BYTES = 32 * 1024
# Longer than the idle time of common clients, so that they never reuse a connection as we close it.
_KEEP_ALIVE_SECONDS = 95
_TICKS_A_SECOND = 10


class _Coalescing:
    """Holds small writes until the loop's next turn, so that a response leaves in one system call.

    uvicorn writes the head and the body apart, and each at once, which costs a quarter of a small call.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._held = b""

    def write(self, data: bytes) -> None:
        if len(self._held) + len(data) > _MOST_HELD_BYTES:
            self._release(data)
            return
        if not self._held:
            self._loop.call_soon(self._release)
        self._held += data

    def close(self) -> None:
        self._release()
        self._transport.close()

    def _release(self, more: bytes = b"") -> None:
        data, self._held = self._held + more, b""
        if data and not self._transport.is_closing():
            self._transport.write(data)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._transport, name)
        setattr(self, name, value)
        return value


class _Protocol(HttpToolsProtocol):
    # When the connection began to wait for a request's head, or for the rest of one.
    waiting_since: float | None = None
    # When it was first seen to be closing. That waits until the peer has read all that was written.
    closing_since: float | None = None
    # When its last response ended, until the next request has its head.
    idle_since: float | None = None
    _head_bytes = 0
    # The headers of a request that is being read a second time, without its `Upgrade`.
    _headers_as_sent: list[tuple[bytes, bytes]] | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _Coalescing(transport, self.loop)))
        self.waiting_since = time.monotonic()

    def data_received(self, data: bytes | memoryview) -> None:
        # httptools keeps a request's head, or its trailers, however long they grow.
        self._head_bytes += len(data)
        while data and not self.transport.is_closing():
            try:
                self.parser.feed_data(data)
                break
            except httptools.HttpParserUpgrade as upgrade:
                data = self._without_upgrade() + data[upgrade.args[0] :]
            except httptools.HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
        if self._head_bytes > _MOST_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The request's headers are over {_MOST_HEAD_BYTES:,} bytes, the limit.")

    def _without_upgrade(self) -> bytes:
        """Java's client offers `h2c` with each request. We decline, but httptools would skip the request's body."""
        start = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        self._headers_as_sent = self.headers
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
        return b"\r\n".join([start, *(b": ".join(pair) for pair in self.headers if pair[0] != b"upgrade"), b"", b""])

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.waiting_since = time.monotonic()

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade():
            if self._headers_as_sent is not None or self.parser.get_method() == b"CONNECT":
                raise httptools.HttpParserError("This is not a proxy")
            return
        if self._headers_as_sent is not None:
            self.headers[:], self._headers_as_sent = self._headers_as_sent, None
        self._head_bytes, self.waiting_since, self.idle_since = 0, None, None
        super().on_headers_complete()
        cycle = self.cycle
        if not cycle.keep_alive:
            cycle.default_headers = [*cycle.default_headers, (b"connection", b"close")]
        # The journal shows these too.
        cast(Scope, self.scope)["server_headers"] = cycle.default_headers
        if self.scope["http_version"] == "1.0":
            cycle.send = partial(_send_unchunked, cycle, cycle.send)  # type: ignore[method-assign]

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self.waiting_since = None
            cast(Scope, self.scope)["has_arrived"] = True
            super().on_message_complete()

    def on_response_complete(self) -> None:
        if self.cycle.more_body and self.waiting_since is None:
            # It was refused before its body had been read.
            self.waiting_since = time.monotonic()
        if self.pipeline or self.transport.is_closing():
            super().on_response_complete()
        else:
            # uvicorn would set a timer, and cancel it at the next request.
            self.flow.resume_reading()
            self.idle_since = time.monotonic()

    def end_if_stalled(self, now: float, seconds: int) -> None:
        if self.transport.is_closing():
            self.closing_since = self.closing_since or now
            if now - self.closing_since > seconds:
                self.transport.abort()
        elif self.waiting_since is not None:
            if now - self.waiting_since > seconds:
                self._give_up(seconds)
        elif self.idle_since is not None and now - self.idle_since > _KEEP_ALIVE_SECONDS:
            self.transport.close()

    def _give_up(self, seconds: int) -> None:
        if self.cycle is not None and not self.cycle.response_complete:
            return
        if self._head_bytes:
            reason = f"The request's headers took over {seconds} s, the limit ({limit_variable('stall_seconds')})."
            head = f"HTTP/1.1 408 Request Timeout\r\ncontent-length: {len(reason)}\r\nconnection: close\r\n\r\n"
            self.transport.write((head + reason).encode())
        self.transport.close()


async def _send_unchunked(cycle: RequestResponseCycle, send: Callable[[Any], Awaitable[None]], message: Any) -> None:
    """HTTP/1.0 has no chunks: a body of unknown length ends with its connection."""
    cycle.chunked_encoding = False
    cycle.expected_content_length = len(message.get("body", b""))
    await send(message)


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_cancelled = record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError)
        if not (is_cancelled or str(record.msg).startswith(_EXPECTED)):
            say_lines(self.format(record))


class _Server(uvicorn.Server):
    def __init__(self, sites: Sites, limits: Limits) -> None:
        by_port = {port_of(listeners): app for app, listeners in sites.items()}

        async def route(scope: Scope, receive: Receive, send: Send) -> None:
            await by_port[scope["server"][1]](scope, receive, send)

        logging.getLogger("uvicorn").handlers = [_Log()]
        logging.getLogger("uvicorn").propagate = False
        config = uvicorn.Config(
            route,
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="off",
            http=_Protocol,
            ws="none",
            backlog=BACKLOG,
            server_header=False,
            # The peer's address must stay the socket's own.
            proxy_headers=False,
            timeout_graceful_shutdown=0,
        )
        super().__init__(config)
        self.listeners = [listener for listeners in sites.values() for listener in listeners]
        self.is_ready = asyncio.Event()
        self._stall_seconds = limits.stall_seconds

    async def on_tick(self, counter: int) -> bool:
        should_exit = await super().on_tick(counter)
        self.is_ready.set()
        if counter % _TICKS_A_SECOND == 0:
            now = time.monotonic()
            for connection in list(cast(set[_Protocol], self.server_state.connections)):
                connection.end_if_stalled(now, self._stall_seconds)
        return should_exit

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the command that runs this server."""
        yield


@asynccontextmanager
async def serving(sites: Sites, limits: Limits) -> AsyncIterator[None]:
    """Serves for the length of the block. Requests that are open a tenth of a second after that are cancelled."""
    allow_many_sockets()
    server = _Server(sites, limits)
    running = asyncio.create_task(server.serve(server.listeners))
    running.add_done_callback(lambda _: server.is_ready.set())
    try:
        await server.is_ready.wait()
        if not running.done():
            yield
    finally:
        server.should_exit = True
        await running
