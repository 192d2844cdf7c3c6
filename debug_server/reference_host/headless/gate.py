"""The browser's only way to the network: a SOCKS5 proxy that decides on each connection by its real address.

Redirects, WebSockets, workers and nested frames all need a connection, and the browser resolves no name itself.
"""

import asyncio
import ipaddress
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field

import psutil

from debug_server.addresses import ip_address, is_loopback, reaches_this_machine

Endpoint = tuple[str, int]

OFFLINE = "--offline was given"
PRIVATE = "a remote server's view may not reach this machine or a private address"
UNDECLARED = "the view does not declare it"

_CONNECT_SECONDS = 5
# These hold an IPv4 address in their last 32 bits: NAT64, and the old compatible form.
_CARRY_IPV4 = (ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96"))


class Refused(Exception):
    """The gate does not allow the connection. The message says why."""


def is_public(address: str) -> bool:
    number = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(number, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(int(number) & 0xFFFFFFFF) if any(number in net for net in _CARRY_IPV4) else None
        if inner := number.ipv4_mapped or number.sixtofour or carried:
            return is_public(str(inner))
        if number.is_site_local:
            return False
    own = {each.address for interface in psutil.net_if_addrs().values() for each in interface}
    return number.is_global and not number.is_multicast and str(number) not in own


@dataclass
class Gate:
    # The reference host's own two ports, which are always open.
    own: tuple[Endpoint, ...]
    # Whether the view may want this host and port. It keeps the browser's own traffic in.
    is_declared: Callable[[str, int], bool]
    offline: bool = False
    public_only: bool = True
    # The server itself. If the user named it by a private IP address, its own assets may still load.
    server: Endpoint | None = None
    refused: dict[Endpoint, str] = field(default_factory=dict)
    failed: dict[Endpoint, str] = field(default_factory=dict)

    async def addresses(self, host: str, port: int) -> list[str]:
        """Where a connection may go. Raises Refused, or OSError if the name does not resolve."""
        if (host, port) in self.own:
            return [host]
        if self.offline:
            raise Refused(OFFLINE)
        if not self.is_declared(host, port):
            raise Refused(UNDECLARED)
        # Browsers send every name under .localhost to this machine, whatever the resolver says.
        name = "localhost" if is_loopback(host) and not ip_address(host) else host
        found = await asyncio.get_running_loop().getaddrinfo(name, port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
        is_server = (host, port) == self.server and ip_address(host) and not reaches_this_machine(host)
        if self.public_only and not is_server and not all(map(is_public, addresses)):
            raise Refused(PRIVATE)
        return addresses

    @asynccontextmanager
    async def listening(self, address: str) -> AsyncIterator[str]:
        """Gives the proxy's URL."""
        tasks: set[asyncio.Task[None]] = set()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            tasks.add(task := asyncio.create_task(self._serve(reader, writer)))
            task.add_done_callback(tasks.discard)

        with closing(await asyncio.start_server(accept, address, 0)) as server:
            try:
                yield f"socks5://{address}:{server.sockets[0].getsockname()[1]}"
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, ValueError):
            far = await self._connect(await _read_request(reader, writer))
            writer.write(bytes([5, 0 if far else 5, 0, 1]) + bytes(6))
            if far:
                with closing(far[1]):
                    await asyncio.gather(_pipe(reader, far[1]), _pipe(far[0], writer))

    async def _connect(self, endpoint: Endpoint) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                *others, last = await self.addresses(*endpoint)
                # By number, so that a name cannot give another address between the decision and the connection.
                for address in others:
                    with suppress(OSError):
                        return await asyncio.wait_for(asyncio.open_connection(address, endpoint[1]), 1)
                return await asyncio.open_connection(last, endpoint[1])
        except Refused as why:
            self.refused[endpoint] = str(why)
        except (socket.gaierror, UnicodeError):
            self.failed[endpoint] = "its name does not resolve"
        except ConnectionRefusedError:
            self.failed[endpoint] = "nothing listens there"
        except OSError:
            self.failed[endpoint] = "no connection could be made"
        return None


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Endpoint:
    """RFC 1928, as Chromium speaks it: no login, and every host as a name."""
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(b"\x05\x00")
    *start, length = await reader.readexactly(5)
    if start != [5, 1, 0, 3]:
        raise ValueError("not a request to connect to a name")
    host = (await reader.readexactly(length)).decode("ascii").strip("[]").lower()
    return host, int.from_bytes(await reader.readexactly(2))


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(2**16):
            writer.write(chunk)
            await writer.drain()
