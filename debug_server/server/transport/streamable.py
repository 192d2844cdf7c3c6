"""Streamable HTTP, in both eras."""

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import REQUEST_CANCELLED
from debug_server.protocol.sse import SSE_TYPE
from debug_server.server import pipeline
from debug_server.server.call import Backend
from debug_server.server.exchange import Exchange, Session
from debug_server.server.service import Service
from debug_server.server.transport import prechecks
from debug_server.server.transport.response import HttpResponse
from debug_server.server.transport.resumable import ResumableStream, ResumableStreams
from debug_server.server.transport.sessions import HttpSession, Sessions
from debug_server.variants.context import Incoming
from debug_server.variants.framing import event_pieces, rpc_refusal
from debug_server.variants.steps import CannotHonour, Delivery, Disconnect


class StreamableTransport:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._sessions = Sessions(service.limits)
        self.streams = ResumableStreams(service)

    def session_of(self, request: Incoming) -> Session | None:
        # A handshake starts afresh, even if the client still sends its old session's id.
        return None if request.method == "initialize" else self._sessions.get(request.headers.get("mcp-session-id"))

    async def respond(self, backend: Backend, exchange: Exchange, response: HttpResponse) -> None:
        request = exchange.request
        if exchange.entry.era == "modern":
            exchange.session = None
        elif request.method == "initialize" and jsonrpc.request_id(request.message) is not None:
            prechecks.check_post(request)
            await self._handshake(backend, exchange, response)
            return
        if refusal := prechecks.refusal(exchange):
            await response.play(refusal)
        elif not isinstance(session := exchange.session, HttpSession):
            await self._answer(backend, exchange, response)
        else:
            response.headers["mcp-session-id"] = session.id
            session.open_requests += 1
            try:
                if request.verb == "POST":
                    await self._answer(backend, exchange, response)
                elif request.verb == "GET":
                    await self._listen(session, exchange, response)
                else:
                    self._sessions.close(session)
                    await response.play(Delivery([], 200, {}))
            finally:
                session.rest()

    async def _handshake(self, backend: Backend, exchange: Exchange, response: HttpResponse) -> None:
        session = exchange.session = self._sessions.open(exchange.request_weight)
        exchange.entry.connection = session.id
        try:
            delivery = await pipeline.dispatch(self._service, backend, exchange)
        finally:
            session.rest()
        if session.is_initialized:
            response.headers["mcp-session-id"] = session.id
        else:
            self._sessions.close(session)
        assert delivery is not None
        await response.play(delivery)

    async def _answer(self, backend: Backend, exchange: Exchange, response: HttpResponse) -> None:
        """One JSON body, unless something is sent or awaited before the reply."""
        stream = (
            ReplyStream(self.streams, exchange, response) if prechecks.accepts(exchange.request, SSE_TYPE) else None
        )
        exchange.channel = stream
        try:
            delivery = await pipeline.dispatch(self._service, backend, exchange)
            if stream is not None and (response.is_stream or delivery is None):
                await stream.finish(delivery)
            elif delivery is None:
                # The spec asks for no reply to a cancelled request, but a JSON response needs a body.
                request_id = jsonrpc.request_id(exchange.request.message)
                await response.play(rpc_refusal(200, REQUEST_CANCELLED, "The request was cancelled.", request_id))
            else:
                await response.play(delivery)
        finally:
            if stream is not None:
                stream.release()

    async def _listen(self, session: HttpSession, exchange: Exchange, response: HttpResponse) -> None:
        prechecks.check_get(exchange.request)
        self._service.admit_wait(exchange)
        if await self.streams.resume(session, exchange, response):
            return
        with self._service.announcer.subscribe(exchange.audience) as changes:
            session.subscriptions.add(changes)
            try:
                await response.start_stream()
                await response.relay(changes)
            finally:
                session.subscriptions.remove(changes)
        await response.end_stream("done" if session.has_ended else "stopped")


class ReplyStream:
    """Turns the response to a POST into a stream of events, when the first is sent. A session's can be resumed."""

    __slots__ = ("_exchange", "_response", "_resumable", "_streams")

    def __init__(self, streams: ResumableStreams, exchange: Exchange, response: HttpResponse) -> None:
        self._streams, self._exchange, self._response = streams, exchange, response
        self._resumable: ResumableStream | None = None

    async def open(self) -> None:
        if self._response.is_stream:
            return
        await self._response.start_stream()
        if isinstance(session := self._exchange.session, HttpSession) and self._response.state == "open":
            self._resumable = self._streams.open(session, self._exchange.entry, self._response)
            await self._resumable.prime(session.version)

    async def send(self, *message: bytes) -> None:
        await self.open()
        if self._resumable is None:
            await self._response.send_event(*event_pieces(message))
        else:
            await self._resumable.send(event_pieces(message))

    async def disconnect(self, step: Disconnect) -> None:
        await self.open()
        if self._resumable is None:
            raise CannotHonour("The client has disconnected.")
        await self._resumable.disconnect(step)

    async def finish(self, reply: Delivery | None) -> None:
        if reply is not None:
            await self.send(*reply.chunks)
        elif not self._response.is_stream:
            await self._response.start_stream()
        if self._resumable is None:
            await self._response.end_stream()
        else:
            await self._resumable.finish()

    def release(self) -> None:
        if self._resumable is not None:
            self._resumable.release()
