"""What the two relays share. A relay carries the host page's MCP traffic to one target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from starlette.types import Send

from debug_server.protocol.spec import Json

# The page names its tab in this.
TAB_HEADER = "debug-server-tab"
# Whatever the target answers, a browser must never render it as a page of our origin.
INERT = {"content-security-policy": "sandbox", "x-content-type-options": "nosniff", "cache-control": "no-store"}


@dataclass(frozen=True)
class RelayResponse:
    """The response to the page, sent as it comes. One that is never ended reaches the page as a cut."""

    send: Send

    async def start(self, status: int, headers: Mapping[str, str]) -> None:
        fields = [(name.encode(), value.encode()) for name, value in {**headers, **INERT}.items()]
        await self.send({"type": "http.response.start", "status": status, "headers": fields})

    async def write(self, chunk: bytes) -> None:
        await self.send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def end(self) -> None:
        await self.send({"type": "http.response.body"})

    async def refuse(self, status: int, reason: str) -> None:
        """Marked as the relay's own words, so that the page does not put them down to the server."""
        await self.start(status, {"content-type": "text/plain; charset=utf-8", "debug-server-relay": "refusal"})
        await self.write(reason.encode(errors="replace"))
        await self.end()


class Relay(Protocol):
    async def forward(self, method: str, headers: Mapping[str, str], body: bytes, reply: RelayResponse) -> None:
        """Is cancelled when the page closes the request."""

    async def status(self, tab_id: str, seen_lines: int) -> Json:
        """`stopped` says why the server is gone, `outdated` names a changed file, and `output` is what it printed."""

    async def leave(self, tab_id: str) -> None:
        """The tab has been closed."""

    async def close(self) -> None: ...
