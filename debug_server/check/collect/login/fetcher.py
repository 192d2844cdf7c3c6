"""Requests to the URLs that a server names. They never carry the user's headers."""

from collections.abc import Mapping
from contextlib import aclosing

from debug_server.check.collect.login.observed import Fetched
from debug_server.client.exchange import ClientExchange
from debug_server.client.guarded import AddressRefused, GuardedTransport
from debug_server.client.http import HttpTransport
from debug_server.client.target import Target
from debug_server.protocol.spec import JSON_TYPE

MAX_BYTES = 2**20


class Fetcher(HttpTransport):
    def __init__(self, target: Target) -> None:
        issuer = target.login.options.issuer if target.login else None
        bare = Target(url=target.url, timeout=target.timeout, max_bytes=MAX_BYTES)
        super().__init__(bare, pool=GuardedTransport.named_by(target, issuer))

    async def fetch(self, url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None) -> Fetched:
        """A GET, or with a body, a POST. It follows redirects within the URL's origin only."""
        fetched = Fetched(url, exchange := ClientExchange({}))
        sent = {"accept": JSON_TYPE, **(headers or {})}
        async with self._bounded(exchange, self._target.timeout):
            try:
                async with aclosing(await self._open(exchange, "POST" if body else "GET", sent, body, url)) as reply:
                    fetched.body = b"".join([chunk async for chunk in self._chunks(exchange, reply)])
            except AddressRefused:
                fetched.is_withheld = True
                raise
        return fetched

    async def aclose(self) -> None:
        await self._pool.aclose()
