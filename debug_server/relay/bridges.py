"""Gives each session of a host its own connection to a server on stdio or HTTP+SSE, as the host would have."""

import asyncio
import secrets
from collections.abc import Callable

from debug_server.protocol.spec import VERSION_KEY, Transport
from debug_server.protocol.values import member
from debug_server.relay.bridge import Bridge
from debug_server.relay.upstream import NoReply, ReplyWriter, UpstreamRequest

MOST_CONNECTIONS = 16

# The modern era has no sessions, so its requests share one connection.
_SHARED = ""


class Bridges:
    def __init__(self, transport: Transport, make: Callable[[UpstreamRequest], Bridge]) -> None:
        self.transport = transport
        self._make = make
        # By the host's connection or session. The one that was used last comes last.
        self._by_key: dict[str, Bridge] = {}
        self._latest_session = _SHARED
        self._closing: set[asyncio.Task[None]] = set()

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter) -> None:
        key = self._key_of(request)
        if request.verb not in ("GET", "POST", "DELETE") or (key == _SHARED and request.verb != "POST"):
            await reply.start(405, [("allow", "POST"), ("content-length", "0")])
        elif request.verb == "DELETE":
            if bridge := self._by_key.pop(key, None):
                await bridge.close("the host ended the session")
            await reply.start(200, [("content-length", "0")])
        else:
            return await self.bridge_for(request, key).forward(request, reply)
        return await reply.end()

    def bridge_for(self, request: UpstreamRequest, key: str = _SHARED) -> Bridge:
        bridge = self._by_key.pop(key, None)
        if bridge and bridge.ending and key == _SHARED:
            self._close_soon(bridge)
            bridge = None
        if bridge is None:
            bridge = self._take_unused(request) or self._new(request)
            if key != _SHARED and not request.connection:
                bridge.headers.append(("mcp-session-id", key))
                self._latest_session = key
        self._by_key[key] = bridge
        return bridge

    async def close(self) -> None:
        while self._by_key:
            self._close_soon(self._by_key.popitem()[1], "the proxy has stopped")
        await asyncio.gather(*self._closing)

    def _key_of(self, request: UpstreamRequest) -> str:
        if request.connection:
            return request.connection
        if request.method == "initialize":
            return secrets.token_hex(16)
        if VERSION_KEY in member(request.params, "_meta"):
            return _SHARED
        if (session := request.headers.get("mcp-session-id")) is None:
            return self._latest_session if request.verb == "POST" and self._is_live(self._latest_session) else _SHARED
        if not (session and self._is_live(session)):
            reason = self._by_key[session].ending if session in self._by_key else "the proxy does not know it"
            raise NoReply(f"The session has ended: {reason}. Send initialize.", 404)
        return session

    def _is_live(self, key: str) -> bool:
        return key in self._by_key and not self._by_key[key].ending

    def _take_unused(self, request: UpstreamRequest) -> Bridge | None:
        """A host that tries the modern era first must not leave a second process running."""
        shared = self._by_key.get(_SHARED)
        return self._by_key.pop(_SHARED) if shared and shared.can_open_with(request.method) else None

    def _new(self, request: UpstreamRequest) -> Bridge:
        if len(self._by_key) >= MOST_CONNECTIONS:
            idle = [key for key, bridge in self._by_key.items() if bridge.ending or bridge.is_idle]
            if not idle:
                raise NoReply(f"All {MOST_CONNECTIONS} connections to the server are busy, the limit.", 503)
            oldest = min(idle, key=lambda key: (not self._by_key[key].ending, self._by_key[key].is_listened_to))
            self._close_soon(self._by_key.pop(oldest), f"the proxy keeps at most {MOST_CONNECTIONS} connections")
        return self._make(request)

    def _close_soon(self, bridge: Bridge, reason: str = "") -> None:
        task = asyncio.create_task(bridge.close(reason))
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
