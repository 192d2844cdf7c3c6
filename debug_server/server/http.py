"""MCP over HTTP: takes each request to the SDK transport of its era."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

import anyio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from debug_server.protocol.redaction import mask_headers, mask_query
from debug_server.protocol.spec import INTERNAL_ERROR, INVALID_REQUEST
from debug_server.server.exchange import Endpoint, Exchange
from debug_server.server.guard import cors_headers, preflight
from debug_server.server.legacy import LegacyConnections, Link
from debug_server.server.pace import Pace, pace_of
from debug_server.server.protocol import current_exchange, sdk_server
from debug_server.server.screening import screen
from debug_server.server.service import Service, parse_message
from debug_server.server.stateless import stateless_app
from debug_server.server.uploads import Uploads
from debug_server.server.wire import ReaderStalled, Wire
from debug_server.settings import limit_variable
from debug_server.variants.context import Incoming
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.points import REQUEST
from debug_server.variants.steps import Delivery


class HttpTransport:
    _in_json: ASGIApp
    _in_stream: ASGIApp
    _legacy: LegacyConnections

    def __init__(self, service: Service) -> None:
        self._service = service
        self._server = sdk_server(service, lambda sdk: sdk.request.scope["exchange"])  # type: ignore[union-attr]
        self._uploads = Uploads(service.limits)
        self._open_streams = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with (
            stateless_app(self._server, in_json=True) as self._in_json,
            stateless_app(self._server, in_json=False) as self._in_stream,
            anyio.create_task_group() as tasks,
        ):
            self._legacy = LegacyConnections(self._server, tasks, self._service.limits)
            yield
            self._service.is_stopping = True
            # Or the SDK would spend a second on trying to answer the calls that are left.
            await self._legacy.close_all()
            tasks.cancel_scope.cancel()

    async def serve(
        self, endpoint: Endpoint, headers: dict[str, str], scope: Scope, receive: Receive, send: Send
    ) -> None:
        try:
            upload = await self._uploads.read(headers, receive)
        except asyncio.CancelledError:
            return
        body, query = upload.body, scope["query_string"]
        request = Incoming(scope["method"], headers, parse_message(body), query.decode("latin-1"))
        link = self._legacy.get(headers.get("mcp-session-id", ""))
        exchange = scope["exchange"] = self._service.begin(
            endpoint,
            request,
            body,
            upload.weight,
            link.connection if link else None,
            peer=scope["client"][0] if scope.get("client") else "",
            target=scope["path"] + ("?" + mask_query(query).decode("latin-1") if query else ""),
            masked_headers=mask_headers(scope["headers"]),
        )
        exchange.entry.request.lacks_end = not upload.is_whole
        wire = Wire(self._service, exchange, send, cors_headers(headers))
        pace = pace_of(exchange, self._service.settings)
        exchange.can_stream = pace is Pace.STREAM

        async def respond() -> None:
            if not upload.is_whole and upload.refusal is None:
                return
            refusal = upload.refusal or self._early_answer(exchange, body)
            if refusal is None:
                refusal = await self._through_sdk(exchange, link, scope, _replay(body, receive, wire, exchange), wire)
            if refusal is not None:
                await wire.play(refusal)

        try:
            try:
                await (respond() if pace is Pace.PROMPT else self._while_caller_stays(respond, receive, wire, exchange))
            except* ReaderStalled:
                wire.state = "cut"
            if wire.state == "done" and exchange.handling in ("running", "interrupted"):
                # The SDK closes a legacy stream with no reply when its session ends, and at a shutdown.
                has_ended = link is not None and link.transport.is_terminated and not self._service.is_stopping
                wire.state = "cancelled" if has_ended else "stopped"
        except asyncio.CancelledError:
            # Only a shutdown cancels the task itself, and uvicorn would print it as a crash.
            wire.state = "stopped"
        finally:
            self._service.end(exchange, wire.state)
            exchange.after_handling(partial(self._uploads.release, upload))

    async def _while_caller_stays(
        self, respond: Callable[[], Awaitable[None]], receive: Receive, wire: Wire, exchange: Exchange
    ) -> None:
        if self._open_streams >= (most := self._service.limits.open_streams):
            message = f"{most} slow replies and streams are open, the limit ({limit_variable('open_streams')})."
            await wire.play(rpc_refusal(503, INTERNAL_ERROR, message, exchange.request.message.get("id")))
            return

        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            # uvicorn reports a finished response as a disconnect too, and the SDK may still have work to do.
            if wire.state != "done":
                exchange.caller_left = True
                tasks.cancel_scope.cancel()

        self._open_streams += 1
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(watch)
                await respond()
                tasks.cancel_scope.cancel()
        finally:
            exchange.after_handling(self._free_stream)

    def _free_stream(self) -> None:
        self._open_streams -= 1

    def _early_answer(self, exchange: Exchange, body: bytes) -> Delivery | None:
        """The answer to a request that the SDK is not to see."""
        request, variant = exchange.request, exchange.endpoint.variant
        if request.verb == "OPTIONS":
            return preflight(request.headers)
        change = variant.change(REQUEST) if variant else None
        if change and (delivery := change(self._service.context(exchange, variant))):
            return delivery
        return screen(exchange, body)

    async def _through_sdk(
        self, exchange: Exchange, link: Link | None, scope: Scope, receive: Receive, wire: Wire
    ) -> Delivery | None:
        request = exchange.request
        is_request = bool(request.method) and "id" in request.message
        if exchange.entry.era == "legacy" and request.method == "initialize" and is_request:
            return await self._handshake(exchange, scope, receive, wire)
        if exchange.entry.era == "modern" or link is None:
            current_exchange.set(exchange)
            sdk_app = self._in_stream if exchange.can_stream else self._in_json
            await sdk_app(scope, receive, wire.from_sdk)
            return None
        if not is_request and (ignored := exchange.ignored_cancellation()):
            return ignored
        key = str(request.message["id"]) if is_request else None
        if key in link.open_ids:
            message = "Another request with this id is still open on this session."
            return rpc_refusal(400, INVALID_REQUEST, message, request.message["id"])
        if request.verb == "GET":
            # No stream can be resumed, and the SDK would leave a request for that unanswered.
            _hide_header(scope, b"last-event-id")
        link.open_ids.update([key] if key is not None else [])
        link.connection.open_get_streams += request.verb == "GET"
        try:
            await link.serve(scope, receive, wire.from_sdk, stream=exchange.can_stream)
        finally:
            link.connection.open_get_streams -= request.verb == "GET"
            exchange.after_handling(partial(link.open_ids.discard, key))
        if link.transport.is_terminated:
            await self._legacy.close(link)
        return None

    async def _handshake(self, exchange: Exchange, scope: Scope, receive: Receive, wire: Wire) -> Delivery | None:
        link = await self._legacy.open(min(exchange.request_weight, self._service.limits.request_bytes))
        if link is None:
            limits = self._service.limits
            message = (
                f"Every session is busy. There may be {limits.connections} ({limit_variable('connections')}), "
                f"whose handshakes have {limits.request_bytes:,} bytes in all ({limit_variable('request_bytes')})."
            )
            return rpc_refusal(503, INTERNAL_ERROR, message, exchange.request.message["id"])
        exchange.connection, exchange.entry.connection = link.connection, link.connection.id
        # A handshake starts afresh, even if the client still sends its old session's id.
        _hide_header(scope, b"mcp-session-id")
        try:
            await link.serve(scope, receive, wire.from_sdk, stream=False)
        finally:
            if link.connection.stop_listening is None:
                await self._legacy.close(link)
        return None


def _hide_header(scope: Scope, name: bytes) -> None:
    scope["headers"] = [pair for pair in scope["headers"] if pair[0] != name]


def _replay(body: bytes, receive: Receive, wire: Wire, exchange: Exchange) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        if unread:
            return unread.pop()
        message = await receive()
        exchange.caller_left = message["type"] == "http.disconnect" and wire.state != "done"
        return message

    return replay
