"""Writes a server's reply to the host page, without the credentials that the page must never get."""

from collections.abc import Mapping

from starlette.types import Send

from debug_server.client.target import Target
from debug_server.protocol.compression import CannotDecompress
from debug_server.protocol.redaction import HIDDEN
from debug_server.protocol.values import dig
from debug_server.relay.bridge import EVENT_START
from debug_server.relay.carrier import REFUSAL_HEADERS
from debug_server.relay.http_hosts import INERT as NEVER_A_PAGE
from debug_server.relay.messages import Message
from debug_server.relay.reader import decompressor_for
from debug_server.relay.upstream import Headers, NoReply

INERT = NEVER_A_PAGE | {"cache-control": "no-store"}

_TO_PAGE = ("content-type", "mcp-session-id", "retry-after")


async def refuse(send: Send, status: int, reason: str) -> None:
    """Marked as the relay's own words, so that the page does not put them down to the server."""
    await _start(send, status, {"content-type": "text/plain; charset=utf-8", **REFUSAL_HEADERS})
    await send({"type": "http.response.body", "body": reason.encode(errors="replace")})


class PageReply:
    def __init__(self, send: Send, target: Target, method: str) -> None:
        self.status = 0
        self._send, self._target = send, target
        # A view may need a credential that a server on stdio was given, in order to work.
        self._spares_result = bool(target.command) and method in ("resources/read", "tools/call")
        self._decompressor = decompressor_for(())
        self._held = bytearray()

    async def start(self, status: int, headers: Headers) -> None:
        self.status, self._decompressor = status, decompressor_for(headers)
        await _start(self._send, status, {name: value for name, value in headers if name in _TO_PAGE})

    async def write(self, chunk: bytes) -> None:
        try:
            chunk = self._decompressor.up_to(chunk, self._target.max_bytes) if self._decompressor else chunk
        except CannotDecompress as error:
            raise NoReply(f"the reply cannot be read: {error}") from None
        if len(self._held) + len(chunk) > self._target.max_bytes:
            raise NoReply("the reply is too large")
        if self._target.secrets:
            # Whole lines at a time, since a secret may straddle two chunks but never holds a line break.
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
            if not end:
                self._held += chunk
                return
            chunk, self._held = self._hidden(bytes(self._held) + chunk[:end]), bytearray(chunk[end:])
        await self._send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def end(self) -> None:
        await self._send({"type": "http.response.body", "body": self._hidden(bytes(self._held))})

    def _hidden(self, data: bytes) -> bytes:
        """Only what we added is hidden: the view must get the server's own data as it was sent."""
        text = self._target.secrets.hide_echoes(data.decode(errors="surrogateescape"), in_code=self.status < 300)
        if self._spares_result and HIDDEN in text:
            result = dig(Message(data.removeprefix(EVENT_START)).value(), "result")
            if isinstance(result, dict) and not result.get("isError"):
                return data
        return text.encode(errors="surrogateescape")


async def _start(send: Send, status: int, headers: Mapping[str, str]) -> None:
    fields = [(name.encode(), value.encode("latin-1")) for name, value in {**headers, **INERT}.items()]
    await send({"type": "http.response.start", "status": status, "headers": fields})
