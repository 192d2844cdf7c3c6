"""Passes the page's requests to a URL and its replies back, as they come."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from urllib.parse import urlsplit

import httpx2

from debug_server.client.exchange import ClientExchange
from debug_server.client.http import SESSION_HEADER, HttpTransport
from debug_server.client.target import Target
from debug_server.protocol.spec import Json
from debug_server.reference_host.relay import RelayResponse

_TO_TARGET = re.compile("accept|content-type|last-event-id|mcp-.*")
_TO_PAGE = ("content-type", SESSION_HEADER, "retry-after")
# The page keeps the deadlines. This one only ends a stream that was forgotten.
_LONGEST_SECONDS = 24 * 3600
_PROBE_SECONDS = 1.0


class HttpRelay(HttpTransport):
    _was_unreachable = False
    _stopped = ""
    _probed_at = 0.0

    async def forward(self, method: str, headers: Mapping[str, str], body: bytes, reply: RelayResponse) -> None:
        passed = {name: value for name, value in headers.items() if _TO_TARGET.fullmatch(name)}
        exchange, started = ClientExchange({}), False
        async with (
            self._bounded(exchange, _LONGEST_SECONDS),
            aclosing(await self._open(exchange, method, passed, body or None)) as response,
        ):
            started, self._was_unreachable, self._stopped = True, False, ""
            await self._pass_on(response, reply)
        if not started:
            self._was_unreachable = exchange.failure == "unreachable"
            await reply.refuse(502, f"No reply from {self._target.label}: {self._target.redact(exchange.detail)}")

    async def status(self, tab_id: str, seen_lines: int) -> Json:
        """Tries only the port, which leaves nothing in a log. A remote server is tried only while it is down."""
        is_followed = self._was_unreachable or (self._target.is_local and self._target.url.startswith("http:"))
        if is_followed and time.monotonic() - self._probed_at > _PROBE_SECONDS:
            self._probed_at = time.monotonic()
            await self._try_port()
        return {"stopped": self._stopped}

    async def leave(self, tab_id: str) -> None:
        """The page ends its own session."""

    async def _try_port(self) -> None:
        url = urlsplit(self._target.url)
        port = url.port or (443 if url.scheme == "https" else 80)
        try:
            _, writer = await asyncio.wait_for(asyncio.open_connection(url.hostname, port), _PROBE_SECONDS)
        except TimeoutError:
            return
        except (OSError, UnicodeError):
            self._was_unreachable, self._stopped = True, f"nothing answers on port {port} of {url.hostname}"
        else:
            writer.close()
            self._was_unreachable, self._stopped = False, ""

    async def _pass_on(self, response: httpx2.Response, reply: RelayResponse) -> None:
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
