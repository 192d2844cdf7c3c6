"""A host on stdio or HTTP+SSE. It has one two-way connection, so the relay is its client of Streamable HTTP."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from debug_server.protocol import jsonrpc
from debug_server.protocol.headers import mirrored_headers
from debug_server.protocol.spec import JSON_TYPE, Json
from debug_server.protocol.sse import SSE_TYPE
from debug_server.protocol.values import list_at, text_at
from debug_server.relay.carrier import Carrier, refusal
from debug_server.relay.unframing import Unframer, Write
from debug_server.relay.upstream import HeldReply, NoReply, UpstreamRequest
from debug_server.server.exchange import Exchange, Session
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.steps import RpcError

_RETRY_MS = 1000
_LEAST_RETRY_MS = 100
_FAREWELL_SECONDS = 3
_MOST_SCHEMAS = 10_000


class HostConnection:
    def __init__(
        self, carrier: Carrier, write: Write, unasked: Callable[[bytes], Exchange | None], headers: dict[str, str]
    ) -> None:
        """`unasked` may open an entry for a message that belongs to no request, given its start."""
        self.session = Session()
        self.key = secrets.token_hex(16)
        # Set when the server's own two-way connection has ended.
        self.has_ended = asyncio.Event()
        self._carrier, self._upstream, self._write, self._unasked = carrier, carrier.upstream, write, unasked
        self._own_headers = headers | {"accept-encoding": "identity"}
        self._session_headers: dict[str, str] = {}
        self._input_schemas: dict[str, Any] = {}
        self._listening: asyncio.Task[None] | None = None
        # Over HTTP, requests could overtake the handshake that was written before them.
        self._in_order = asyncio.Lock()

    def start(self) -> None:
        if self._upstream.transport == "stdio":
            self._listen()

    async def carry(self, exchange: Exchange) -> None:
        method, is_http = exchange.request.method, self._upstream.transport == "streamable-http"
        if is_http and method in ("initialize", "notifications/initialized"):
            async with self._in_order:
                return await self._carry(exchange)
        if is_http and method:
            async with self._in_order:
                pass
        if is_http and exchange.entry.era == "modern":
            # Modern HTTP has no cancellation but closing the request.
            if method == "notifications/cancelled":
                return self._carrier.witness.note_request(exchange)
            exchange.task = asyncio.current_task()
        return await self._carry(exchange)

    async def close(self) -> None:
        if self._listening:
            self._listening.cancel()
        if "mcp-session-id" in self._session_headers or self._upstream.transport != "streamable-http":
            with suppress(NoReply, TimeoutError):
                async with asyncio.timeout(_FAREWELL_SECONDS):
                    await self._upstream.forward(self._request("DELETE"), HeldReply())

    async def _carry(self, exchange: Exchange) -> None:
        incoming, service = exchange.request, self._carrier.service
        request = self._request("POST", self._headers_for(exchange))
        request.body, request.message = incoming.body, incoming.message
        reply = Unframer(self._upstream, self._write, lambda start: exchange, service)
        try:
            await self._carrier.carry(exchange, request, reply)
            self._learn(exchange, reply)
            if (request_id := jsonrpc.request_id(incoming.message)) is not None:
                await self._resume(reply, exchange)
                if not exchange.is_cancelled:
                    await reply.require_answer(request_id)
            elif reply.status >= 300:
                raise NoReply(f"The server refused the message with HTTP {reply.status}.")
        except NoReply as failure:
            answer = refusal(exchange, failure)
            # Without the relay, the host of a process that ends gets no reply either.
            is_gone = self._upstream.transport == "stdio" and self.has_ended.is_set()
            if jsonrpc.request_id(incoming.message) is not None and not is_gone:
                await reply.play(answer)
        except RpcError as error:
            exchange.entry.error_code, exchange.entry.limit = error.code, error.limit
            if (request_id := jsonrpc.request_id(incoming.message)) is not None:
                await reply.play(rpc_refusal(200, error.code, error.message, request_id))
        finally:
            exchange.task = None

    def _request(self, verb: str, headers: dict[str, str] | None = None) -> UpstreamRequest:
        accept = {"accept": f"{JSON_TYPE}, {SSE_TYPE}" if verb == "POST" else SSE_TYPE}
        own = self._session_headers if headers is None else headers
        return UpstreamRequest(verb, self._own_headers | accept | own, connection=self.key)

    def _headers_for(self, exchange: Exchange) -> dict[str, str]:
        request, headers = exchange.request, {"content-type": JSON_TYPE}
        if exchange.entry.era == "legacy":
            return headers if request.method == "initialize" else headers | self._session_headers
        schema = self._input_schemas.get(exchange.entry.name)
        return (
            headers | _version_header(exchange.entry.version) | mirrored_headers(request.method, request.params, schema)
        )

    def _learn(self, exchange: Exchange, reply: Unframer) -> None:
        method, result = exchange.request.method, (reply.answer or {}).get("result")
        if method == "initialize" and result is not None:
            self._session_headers = _version_header(self.session.version) | reply.session_header
            if self._upstream.transport == "sse":
                self._listen()
        elif method == "notifications/initialized":
            self._listen()
        elif method == "tools/list" and exchange.entry.era == "modern" and len(self._input_schemas) < _MOST_SCHEMAS:
            tools: list[Json] = [tool for tool in list_at(result, "tools") if isinstance(tool, dict)]
            self._input_schemas |= {text_at(tool, "name"): tool.get("inputSchema") for tool in tools}

    async def _resume(self, reply: Unframer, exchange: Exchange) -> None:
        """A legacy server may end a stream early, and expects its client to come back for the rest."""
        while reply.answer is None and reply.last_event_id and reply.status == 200 and not exchange.is_cancelled:
            if exchange.entry.era == "modern":
                return
            await asyncio.sleep(_seconds(reply.retry_ms))
            request = self._request("GET", self._session_headers | {"last-event-id": reply.last_event_id})
            # The server may keep this stream open after the response.
            resumed = asyncio.create_task(self._upstream.forward(request, reply))
            reply.on_answer = resumed.cancel
            try:
                await asyncio.wait([resumed])
            finally:
                resumed.cancel()
            if not resumed.cancelled():
                resumed.result()

    def _listen(self) -> None:
        if self._listening is None or self._listening.done():
            self._listening = asyncio.create_task(self._keep_listening())

    async def _keep_listening(self) -> None:
        reply = Unframer(self._upstream, self._write, self._unasked, self._carrier.service)
        with suppress(NoReply):
            while True:
                resuming = {"last-event-id": reply.last_event_id} if reply.last_event_id else {}
                await self._upstream.forward(self._request("GET", self._session_headers | resuming), reply)
                if self._upstream.transport != "streamable-http" or not reply.is_stream:
                    break
                await asyncio.sleep(_seconds(reply.retry_ms))
        if self._upstream.transport != "streamable-http":
            self.has_ended.set()


def _seconds(retry_ms: int | None) -> float:
    return max(_RETRY_MS if retry_ms is None else retry_ms, _LEAST_RETRY_MS) / 1000


def _version_header(version: str) -> dict[str, str]:
    return {"mcp-protocol-version": version} if version.isascii() and version.isprintable() else {}
