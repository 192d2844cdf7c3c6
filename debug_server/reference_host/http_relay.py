"""Passes the page's requests to a URL and its replies back, as they come."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing

import httpx2

from debug_server.client.exchange import Exchange
from debug_server.client.http import SESSION_HEADER, HttpTransport
from debug_server.client.target import Target
from debug_server.reference_host.relay import Reply

_TO_TARGET = re.compile("accept|content-type|last-event-id|mcp-.*")
_TO_PAGE = ("content-type", SESSION_HEADER, "retry-after")
# The page keeps the deadlines. This one only ends a stream that was forgotten.
_LONGEST_SECONDS = 24 * 3600


class HttpRelay(HttpTransport):
    async def forward(self, method: str, headers: Mapping[str, str], body: bytes, reply: Reply) -> None:
        passed = {name: value for name, value in headers.items() if _TO_TARGET.fullmatch(name)}
        exchange, started = Exchange({}), False
        async with (
            self._bounded(exchange, _LONGEST_SECONDS),
            aclosing(await self._open(exchange, method, passed, body or None)) as response,
        ):
            started = True
            await self._pass_on(response, reply)
        if not started:
            await reply.refuse(502, f"No reply from {self._target.label}: {self._target.redact(exchange.detail)}")

    async def _pass_on(self, response: httpx2.Response, reply: Reply) -> None:
        await reply.start(
            response.status_code, {name: response.headers[name] for name in _TO_PAGE if name in response.headers}
        )
        chunks = response.aiter_bytes()
        async for chunk in _redacted(chunks, self._target, response.is_success) if self._target.secrets else chunks:
            await reply.write(chunk)
        await reply.end()


async def _redacted(chunks: AsyncIterator[bytes], target: Target, is_success: bool) -> AsyncIterator[bytes]:
    """Whole lines at a time, since a secret may straddle two chunks but never holds a line break."""

    def hide(data: bytes) -> bytes:
        # Only what we added is hidden: the view must get the server's own data as it was sent.
        text = target.secrets.hide_echoes(data.decode(errors="surrogateescape"), in_code=is_success)
        return text.encode(errors="surrogateescape")

    held = bytearray()
    async for chunk in chunks:
        if end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1:
            yield hide(bytes(held) + chunk[:end])
            held.clear()
        held += chunk[end:]
        if len(held) > target.max_bytes:
            raise httpx2.ReadError("the reply is too large")
    yield hide(bytes(held))
