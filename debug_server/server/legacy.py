"""Legacy connections over HTTP: one SDK transport for each, in a bounded table."""

import secrets
from collections import OrderedDict
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup, TaskStatus
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.server.streamable_http import StreamableHTTPServerTransport
from starlette.types import Receive, Scope, Send

from debug_server.server.exchange import Connection
from debug_server.settings import Limits

_reply_in_json: ContextVar[bool] = ContextVar("reply_in_json", default=False)


class _Transport(StreamableHTTPServerTransport):
    """Chooses between a JSON and an SSE reply for each request, where the SDK chooses once for all.

    JSON is more than twice as fast, but only SSE can carry progress or a request to the client.
    """

    @property
    def is_json_response_enabled(self) -> bool:
        return _reply_in_json.get()

    @is_json_response_enabled.setter
    def is_json_response_enabled(self, fixed_choice: bool) -> None:
        """The base class sets this once; the choice for each request overrules it."""


@dataclass(eq=False)
class Link:
    connection: Connection
    transport: _Transport
    # The SDK keeps what the handshake said for as long as the connection lasts.
    handshake_bytes: int
    # The SDK routes replies by request id as text, so two open requests must not share one.
    open_ids: set[str] = field(default_factory=set)
    open_requests: int = 0

    async def serve(self, scope: Scope, receive: Receive, send: Send, *, stream: bool) -> None:
        choice = _reply_in_json.set(not stream)
        self.open_requests += 1
        try:
            await self.transport.handle_request(scope, receive, send)
        finally:
            self.open_requests -= 1
            _reply_in_json.reset(choice)


class LegacyConnections:
    def __init__(self, server: Server[Any], tasks: TaskGroup, limits: Limits) -> None:
        self._server = server
        self._tasks = tasks
        self._limits = limits
        # The most recently used is last.
        self._links: OrderedDict[str, Link] = OrderedDict()
        self._handshake_bytes = 0

    def get(self, session_id: str) -> Link | None:
        if link := self._links.get(session_id):
            self._links.move_to_end(session_id)
        return link

    async def open(self, handshake_bytes: int) -> Link | None:
        """A new connection. At a limit the longest-idle ones make way; None if all are busy."""
        room = self._limits.request_bytes - handshake_bytes
        while len(self._links) >= self._limits.connections or self._handshake_bytes > room:
            idle = next((link for link in self._links.values() if not link.open_requests), None)
            if idle is None:
                return None
            await self.close(idle)
        session_id = secrets.token_hex(16)
        transport = _Transport(session_id, idle_timeout=self._limits.idle_seconds)
        link = Link(Connection(session_id), transport, handshake_bytes)
        self._handshake_bytes += handshake_bytes
        # Counted as busy until its handshake starts, so that it is not the next to make way.
        link.open_requests += 1
        self._links[session_id] = link
        await self._tasks.start(self._run, link)
        link.open_requests -= 1
        return link

    async def close(self, link: Link) -> None:
        if self._links.pop(link.connection.id or "", None):
            self._handshake_bytes -= link.handshake_bytes
        if link.connection.stop_listening is not None:
            link.connection.stop_listening()
        if not link.transport.is_terminated:
            with anyio.CancelScope(shield=True):
                await link.transport.terminate()

    async def close_all(self) -> None:
        for link in list(self._links.values()):
            await self.close(link)

    async def _run(self, link: Link, *, task_status: TaskStatus[None]) -> None:
        async with link.transport.connect() as (reading, writing):
            task_status.started()
            assert link.transport.idle_scope is not None
            try:
                with link.transport.idle_scope:
                    await serve_loop(self._server, reading, writing, lifespan_state={}, session_id=link.connection.id)
            finally:
                await self.close(link)
