"""Takes the server's place. The host page gets what the server said before, so it sees just what was judged.

The server is contacted, or started, again only when a view asks for more.
"""

import asyncio
import json
from collections.abc import Mapping

from debug_server.client.connection import ClientConnection
from debug_server.client.target import Target
from debug_server.protocol.spec import INTERNAL_ERROR, METHOD_NOT_FOUND, Era, Json
from debug_server.protocol.values import text_at
from debug_server.reference_host.headless.calls import Calls
from debug_server.reference_host.headless.mount import ViewRun
from debug_server.relay.upstream import ReplyWriter, UpstreamRequest

# A tool call gets this many times the timeout for one reply.
_CALL_TIMEOUTS = 3


class StandIn:
    def __init__(self, target: Target) -> None:
        self.calls = Calls(ViewRun())
        self.era: Era = "modern"
        # Results by method, and for `resources/read`, by URI.
        self.known: Mapping[str, Json] = {}
        self._target = target
        self._connections: dict[Era, tuple[ClientConnection, asyncio.Task[None]]] = {}

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter, tab_id: str) -> None:
        if "id" not in request.message or not request.method:
            await reply.start(202 if request.verb == "POST" else 405, [])
            return await reply.end()
        answer = await self._answer(request.method, request.params)
        await reply.start(200, [("content-type", "application/json")])
        await reply.write(json.dumps({"jsonrpc": "2.0", "id": request.message["id"], **answer}).encode())
        return await reply.end()

    async def status(self, tab_id: str, seen_lines: int) -> Json:
        return {}

    async def leave(self, tab_id: str) -> None:
        """The connection outlasts a page, for the next view."""

    async def close(self) -> None:
        for connection, opening in self._connections.values():
            opening.cancel()
            await asyncio.wait([opening])
            await connection.aclose()

    async def _answer(self, method: str, params: Json) -> Json:
        if method == "tools/call":
            return await self.calls.answer(params, self._ask)
        if method in ("subscriptions/listen", "logging/setLevel"):
            return {"error": {"code": METHOD_NOT_FOUND, "message": "No server is listening here."}}
        key = text_at(params, "uri") if method == "resources/read" else method
        if key in self.known:
            return {"result": self.known[key]}
        reply = await self._ask(method, params)
        self.calls.mount.got_own_data |= self.calls.mount.handshake != "none" and "result" in (reply or {})
        return reply or {"error": {"code": INTERNAL_ERROR, "message": "The server accepted no new connection."}}

    async def _ask(self, method: str, params: Json) -> Json | None:
        if self._target.recording:
            return None
        calls = self.calls
        calls.in_flight += 1
        try:
            if self.era not in self._connections:
                connection = ClientConnection(self._target, self.era)
                self._connections[self.era] = connection, asyncio.create_task(_open(connection))
            connection, opening = self._connections[self.era]
            await asyncio.shield(opening)
            if not connection.is_open:
                return None
            exchange = await connection.request(method, params, timeout=self._target.timeout * _CALL_TIMEOUTS)
        finally:
            calls.in_flight -= 1
        if exchange.result is not None:
            return {"result": exchange.result}
        return {"error": exchange.error or {"code": INTERNAL_ERROR, "message": exchange.summary}}


async def _open(connection: ClientConnection) -> None:
    await connection.open()
    if connection.is_open and connection.era == "modern" and connection.target.url:
        # A call's headers depend on its tool's schema.
        await connection.request("tools/list")
