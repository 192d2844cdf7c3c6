"""What both HTTP transports do with each request: read it, record it, and give it to a variant that intercepts."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Protocol

from starlette.types import Receive, Scope, Send

from debug_server.protocol import jsonrpc
from debug_server.protocol.redaction import mask_headers, mask_query
from debug_server.server import faults
from debug_server.server.call import Backend
from debug_server.server.endpoint import Endpoint
from debug_server.server.exchange import Exchange, Session
from debug_server.server.guard import preflight
from debug_server.server.service import Service
from debug_server.server.transport.response import HttpResponse
from debug_server.server.transport.sse import SseTransport
from debug_server.server.transport.streamable import StreamableTransport
from debug_server.server.transport.uploads import Uploads
from debug_server.variants.context import Incoming
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.steps import RpcError


class Responder(Protocol):
    """Writes the response to a request that has been read and recorded: a backend on our transports, or a relay."""

    def session_of(self, endpoint: Endpoint, request: Incoming) -> Session | None: ...

    def respond(self, exchange: Exchange, response: HttpResponse) -> Awaitable[None]: ...


@dataclass(slots=True)
class _BackendResponder:
    backend: Backend
    streamable: StreamableTransport
    sse: SseTransport

    def session_of(self, endpoint: Endpoint, request: Incoming) -> Session | None:
        return (self.sse if endpoint.transport == "sse" else self.streamable).session_of(request)

    def respond(self, exchange: Exchange, response: HttpResponse) -> Awaitable[None]:
        if exchange.request.verb == "OPTIONS":
            return response.play(preflight(exchange.request.headers))
        transport = self.sse if exchange.endpoint.transport == "sse" else self.streamable
        return transport.respond(self.backend, exchange, response)


class HttpTransports:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._uploads = Uploads(service.limits)
        self._streamable = StreamableTransport(service)
        self._sse = SseTransport(service)

    def responder(self, backend: Backend) -> Responder:
        return _BackendResponder(backend, self._streamable, self._sse)

    async def serve(
        self,
        responder: Responder,
        endpoint: Endpoint,
        headers: dict[str, str],
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        service = self._service
        try:
            upload = await self._uploads.read(headers, receive, "has_arrived" in scope)
        except asyncio.CancelledError:
            # Only a shutdown does this, and uvicorn would print it as a crash.
            return
        body, query = upload.body, scope["query_string"]
        request = Incoming(scope["method"], headers, jsonrpc.parse(body), query.decode("latin-1"), body)
        exchange = service.begin(
            endpoint,
            request,
            body,
            upload.weight,
            responder.session_of(endpoint, request),
            peer=scope["client"][0] if scope.get("client") else "",
            target=scope["path"] + ("?" + mask_query(query).decode("latin-1") if query else ""),
            masked_headers=mask_headers(scope["headers"]),
        )
        exchange.entry.request.lacks_end = not upload.is_whole
        response = HttpResponse(service, exchange, scope, receive, send)
        if request.verb == "GET":
            self._streamable.streams.trace(exchange)
        try:
            if upload.refusal:
                exchange.entry.limit, refusal = upload.refusal
                await response.play(refusal)
            elif not upload.is_whole:
                response.close("left")
            elif request.verb != "OPTIONS" and (early := faults.intercept(service, exchange)):
                await response.play(early)
            else:
                await responder.respond(exchange, response)
        except RpcError as error:
            exchange.entry.error_code, exchange.entry.limit = error.code, error.limit
            request_id = jsonrpc.request_id(request.message)
            await response.play(rpc_refusal(error.status or 400, error.code, error.message, request_id, error.data))
        except asyncio.CancelledError:
            # The caller has left, which the response has recorded, or the server is stopping.
            pass
        finally:
            response.close("stopped")
            service.end(exchange, "stopped")
            self._uploads.release(upload)
