"""Binds ports, and runs uvicorn on them until a signal says to stop."""

import errno
import logging
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from debug_server.server.coalescing import CoalescingProtocol
from debug_server.settings import SettingError

# uvicorn reports a deliberate cut and a prompt shutdown as errors.
_EXPECTED = ("ASGI callable returned without", "Cancel %s running task")
_MOST_HEAD_BYTES = 256 * 1024


def bind(host: str, port: int, flag: str = "--port") -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SettingError(f"port {port} is taken. Stop what uses it, or choose another with {flag}.") from None
        raise SettingError(f"cannot listen on {host} port {port}: {error.strerror}") from None


def port_of(listener: socket.socket) -> int:
    return int(listener.getsockname()[1])


def bind_sandbox(host: str, chosen_port: int | None, main_port: int) -> socket.socket:
    """The chosen port; else the one after the main port, or any free one if that is taken."""
    if chosen_port is not None:
        return bind(host, chosen_port, "--sandbox-port")
    try:
        return bind(host, (main_port + 1) % 65_536)
    except SettingError:
        return bind(host, 0)


def by_port(main_app: ASGIApp, second: socket.socket, second_app: ASGIApp) -> ASGIApp:
    second_port = port_of(second)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        is_second = scope["type"] == "http" and scope["server"][1] == second_port
        await (second_app if is_second else main_app)(scope, receive, send)

    return route


class _Protocol(CoalescingProtocol):
    """httptools keeps a request's head, or its trailers, however long they grow."""

    _head_bytes = 0

    def data_received(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > _MOST_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The request's headers are over {_MOST_HEAD_BYTES:,} bytes, the limit.")

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None], on_stop: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready
        self._on_stop = on_stop

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # The application's lifespan ends only after its connections have been cut.
        self._on_stop()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: object) -> None:
        """Stops without raising the signal again, so that the exit status is 0."""
        self.should_exit = True


def run(
    app: ASGIApp, listeners: list[socket.socket], on_ready: Callable[[], None], on_stop: Callable[[], None]
) -> None:
    _allow_many_sockets()
    logging.getLogger("uvicorn.error").addFilter(lambda record: not str(record.msg).startswith(_EXPECTED))
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        lifespan="on",
        http=_Protocol,
        ws="none",
        backlog=4096,
        # Without these the journal holds every header that was sent, and a request always gets the same bytes.
        server_header=False,
        date_header=False,
        # The peer's address must stay the socket's own, since access to the journal rests on it.
        proxy_headers=False,
        # Longer than the idle time of common clients, so that they never reuse a connection as we close it.
        timeout_keep_alive=95,
        timeout_graceful_shutdown=0.3,  # type: ignore[arg-type]
    )
    _Server(config, on_ready, on_stop).run(listeners)


def _allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
