"""HTTP to an address that someone else chose, who must not be able to aim it at this machine or its network."""

import asyncio
import socket
from collections.abc import Collection
from itertools import chain

import httpx2
import psutil

from debug_server.addresses import ip_address, may_fetch
from debug_server.client.http import origin_of, tls_context
from debug_server.client.target import Target


class AddressRefused(httpx2.ConnectError):
    """Nothing was sent."""


class GuardedTransport(httpx2.AsyncBaseTransport):
    """Reaches the origins of the `trusted` URLs, public addresses, and with `allow_private`, private and loopback ones.

    It connects to the address that it checked, so a name that resolves differently the second time gains nothing.
    """

    def __init__(self, *, allow_private: bool = False, trusted: Collection[str] = ()) -> None:
        self._allow_private = allow_private
        self._trusted = {origin_of(httpx2.URL(url)) for url in trusted}
        # A kept connection is found by its address, and could then serve a name that its certificate does not cover.
        self._pool = httpx2.AsyncHTTPTransport(verify=tls_context(), limits=httpx2.Limits(max_keepalive_connections=0))

    @classmethod
    def named_by(cls, target: Target, issuer: str | None = None) -> "GuardedTransport":
        """For the URLs of a server's login. Only a server on this machine may name a private address."""
        return cls(allow_private=target.is_local, trusted=[target.url, *filter(None, [issuer])])

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if origin_of(request.url) in self._trusted:
            return await self._pool.handle_async_request(request)
        *first, last = await self._addresses(request.url)
        for address in first:
            try:
                return await self._send_to(address, request)
            except httpx2.ConnectError:
                continue
        return await self._send_to(last, request)

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def _addresses(self, url: httpx2.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 2**16:
            raise httpx2.InvalidURL("not an http or https URL")
        try:
            found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise httpx2.ConnectError(f"{url.host} has no address") from error
        # IPv4 comes first, since a broken route for IPv6 would use up the whole wait.
        addresses = sorted(dict.fromkeys(str(each[4][0]) for each in found), key=lambda address: ":" in address)
        if not all(may_fetch(address, allow_private=self._allow_private) for address in addresses):
            raise AddressRefused(f"{url.host} is not a public address, so it was not contacted")
        # A machine's own public address reaches ports that its firewall closes to others.
        own = () if self._allow_private else chain.from_iterable(psutil.net_if_addrs().values())
        if {ip_address(each.address) for each in own} & {
            ip_address(each.removeprefix("::ffff:")) for each in addresses
        }:
            raise AddressRefused(f"{url.host} is this machine, so it was not contacted")
        return addresses

    async def _send_to(self, address: str, request: httpx2.Request) -> httpx2.Response:
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
        )
        return await self._pool.handle_async_request(pinned)
