"""The HTTP+SSE transport of 2024-11-05: a GET opens the session's stream, and each POST is answered on it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from debug_server.journal.entries import Traffic
from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import INVALID_REQUEST
from debug_server.server import pipeline
from debug_server.server.call import Backend
from debug_server.server.exchange import Exchange, Session
from debug_server.server.service import Service
from debug_server.server.transport import prechecks
from debug_server.server.transport.duplex import SharedStream
from debug_server.server.transport.response import HttpResponse
from debug_server.variants.context import Incoming
from debug_server.variants.framing import event, event_pieces, rpc_refusal
from debug_server.variants.steps import RpcError

_PARAMETER = "stream"


@dataclass(slots=True, eq=False, kw_only=True)
class _SseSession(Session):
    opening: Exchange
    response: HttpResponse

    async def write(self, message: Sequence[bytes]) -> bool:
        await self.response.send_event(*event_pieces(message))
        return self.response.state == "open"


class SseTransport:
    def __init__(self, service: Service) -> None:
        self._service = service
        # Each lasts as long as its stream, so the limit on open streams bounds them.
        self._sessions: dict[str, _SseSession] = {}

    def session_of(self, request: Incoming) -> Session | None:
        return self._sessions.get(posted_to(request))

    async def respond(self, backend: Backend, exchange: Exchange, response: HttpResponse) -> None:
        request, session = exchange.request, exchange.session
        if request.verb == "GET":
            await self._hold_stream(exchange, response)
        elif isinstance(session, _SseSession):
            prechecks.check_content_type(request)
            await self._answer(backend, session, exchange, response)
        else:
            await refuse_stray(request, response)

    async def _hold_stream(self, exchange: Exchange, response: HttpResponse) -> None:
        prechecks.check_get(exchange.request)
        self._service.admit_wait(exchange)
        session_id = exchange.entry.connection = secrets.token_hex(16)
        session = self._sessions[session_id] = _SseSession(session_id, opening=exchange, response=response)
        # It carries the replies to every request of the session.
        exchange.may_echo_secrets = True
        try:
            with self._service.announcer.subscribe(exchange.audience) as changes:
                await open_stream(exchange, response, session_id)
                await response.relay(changes)
            await response.end_stream("stopped")
        finally:
            del self._sessions[session_id]
            session.end_calls("left" if response.state == "left" else "stopped")

    async def _answer(self, backend: Backend, session: _SseSession, exchange: Exchange, response: HttpResponse) -> None:
        request = exchange.request
        wants_reply = jsonrpc.request_id(request.message) is not None or isinstance(request.payload, jsonrpc.Batch)
        if wants_reply and session.response.is_writing_event:
            # Replies queue behind a stream that is not being read.
            self._service.admit_wait(exchange)
        stream = exchange.channel = SharedStream(exchange, session.write)
        await response.play(pipeline.ACCEPTED)
        try:
            await stream.play(await pipeline.dispatch(self._service, backend, exchange))
        finally:
            close_post(self._service, exchange, session.opening.entry, session.response)


def posted_to(request: Incoming) -> str:
    """The id of the session that a POST names."""
    return parse_qs(request.query).get(_PARAMETER, [""])[-1] if request.verb == "POST" else ""


async def open_stream(exchange: Exchange, response: HttpResponse, session_id: str) -> None:
    await response.start_stream()
    address = f"{urlsplit(exchange.endpoint.url).path}?{_PARAMETER}={session_id}"
    await response.send_event(event(address.encode(), name=b"endpoint"))


async def refuse_stray(request: Incoming, response: HttpResponse) -> None:
    """For a request that neither opens a stream nor belongs to one."""
    if posted_to(request):
        raise RpcError(INVALID_REQUEST, "The session ended with its stream. Open a new one by GET.", status=404)
    message = "This endpoint has the older HTTP+SSE transport. Open its stream by GET."
    await response.play(rpc_refusal(405, INVALID_REQUEST, message, headers={"allow": "GET"}))


def close_post(service: Service, post: Exchange, opening: Traffic, stream: HttpResponse) -> None:
    if post.request.method == "initialize" and post.session:
        # The stream was opened before the client gave its name.
        opening.client, opening.version = post.session.client, post.session.version
        service.journal.touch(opening)
    service.journal.close(post.entry, "done" if stream.state == "open" else stream.state)
