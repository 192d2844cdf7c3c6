"""Binds ports."""

import errno
import socket
import sys
from contextlib import suppress

from debug_server.settings import SettingError

BACKLOG = 4096

_ATTEMPTS_AT_A_FREE_PORT = 10


def bind(host: str, port: int, flag: str = "--port") -> list[socket.socket]:
    """For loopback, on both of its addresses where the machine has them, since `localhost` may mean either."""
    for _ in range(_ATTEMPTS_AT_A_FREE_PORT if port == 0 else 1):
        listeners = []
        try:
            listeners.append(_listen("127.0.0.1" if host == "localhost" else host, port))
            if host in ("127.0.0.1", "localhost"):
                listeners += _on_ipv6_loopback(port_of(listeners))
            return listeners
        except OSError as error:
            for listener in listeners:
                listener.close()
            if error.errno != errno.EADDRINUSE:
                raise SettingError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    raise SettingError(f"port {port} is taken. Stop what uses it, or choose another with {flag}.")


def _listen(host: str, port: int) -> socket.socket:
    return socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=BACKLOG
    )


def _on_ipv6_loopback(port: int) -> list[socket.socket]:
    try:
        return [_listen("::1", port)]
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise
        return []


def port_of(listeners: list[socket.socket]) -> int:
    return int(listeners[0].getsockname()[1])


def bind_sandbox(host: str, chosen_port: int | None, main_port: int) -> list[socket.socket]:
    """The chosen port; else the one after the main port, or any free one if that is taken."""
    if chosen_port is not None:
        return bind(host, chosen_port, "--sandbox-port")
    try:
        return bind(host, (main_port + 1) % 65_536)
    except SettingError:
        return bind(host, 0)


def allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
