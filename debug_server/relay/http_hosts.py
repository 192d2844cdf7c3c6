"""Serves hosts that come by Streamable HTTP or HTTP+SSE."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from debug_server.relay.carrier import Carrier, refusal
from debug_server.relay.connection import HostConnection
from debug_server.relay.upstream import Headers, NoReply, UpstreamRequest
from debug_server.server.endpoint import Endpoint
from debug_server.server.exchange import Exchange, Session
from debug_server.server.guard import cors_headers, preflight
from debug_server.server.transport import sse
from debug_server.server.transport.response import HttpResponse
from debug_server.variants.context import Incoming
from debug_server.variants.points import HEADERS
from debug_server.variants.steps import Delivery, RpcError

# Whatever the server answers, a browser must never render it as a page of our origin.
INERT = {"content-security-policy": "sandbox", "x-content-type-options": "nosniff"}

# A browser sends the cookies of every port of this machine, and a referrer may hold the key.
_OF_THE_BROWSER = ("cookie", "referer")


class HttpHosts:
    def __init__(self, carrier: Carrier) -> None:
        self._carrier = carrier
        # Each lasts as long as its stream, so the limit on open streams bounds them.
        self._streams: dict[str, _Stream] = {}

    def session_of(self, endpoint: Endpoint, request: Incoming) -> Session | None:
        if endpoint.transport != "sse":
            return self._carrier.witness.session_of(endpoint, request)
        return stream.connection.session if (stream := self._streams.get(sse.posted_to(request))) else None

    async def respond(self, exchange: Exchange, response: HttpResponse) -> None:
        request, is_older = exchange.request, exchange.endpoint.transport == "sse"
        exchange.entry.is_relayed = exchange.may_echo_secrets = True
        has_own_cors = is_older or self._carrier.upstream.transport != "streamable-http"
        if request.verb == "OPTIONS" and has_own_cors:
            await response.play(preflight(request.headers))
        elif not is_older:
            await self._forward(exchange, response, has_own_cors)
        elif request.verb == "GET":
            await self._hold_stream(exchange, response)
        elif stream := self._streams.get(sse.posted_to(request)):
            await self._post(stream, exchange, response)
        else:
            await sse.refuse_stray(request, response)

    async def _forward(self, exchange: Exchange, response: HttpResponse, has_own_cors: bool) -> None:
        incoming, session = exchange.request, exchange.session
        headers, added = incoming.headers, cors_headers(incoming.headers) if has_own_cors else {}
        if "sec-fetch-site" in headers or "origin" in headers:
            headers = {name: value for name, value in headers.items() if name not in _OF_THE_BROWSER}
            added |= INERT if "sec-fetch-site" in headers else {}
        if session and session.id and "mcp-session-id" not in headers and self._hides_session(exchange):
            headers = headers | {"mcp-session-id": session.id}
        request = UpstreamRequest(incoming.verb, headers, incoming.body, incoming.query, incoming.message)
        try:
            await self._carrier.carry(exchange, request, _WithHeaders(response, added) if added else response)
        except NoReply as failure:
            answer = refusal(exchange, failure)
            if exchange.entry.status is None:
                await response.play(answer)
        except RpcError:
            if exchange.entry.status is None:
                raise
        response.close("cut")

    def _hides_session(self, exchange: Exchange) -> bool:
        """Whether the variant keeps the session id from the host. The server still needs it."""
        headers = {":status": "200", "mcp-session-id": ""}
        if (variant := exchange.endpoint.variant) and exchange.entry.era == "legacy":
            variant.edit(HEADERS, headers, self._carrier.service.context(exchange))
        return "mcp-session-id" not in headers

    async def _hold_stream(self, exchange: Exchange, response: HttpResponse) -> None:
        self._carrier.service.admit_wait(exchange)
        stream = _Stream(self._carrier, exchange, response)
        key = exchange.entry.connection = stream.connection.session.id = stream.connection.key
        self._streams[key] = stream
        try:
            await sse.open_stream(exchange, response, key)
            stream.connection.start()
            await stream.connection.has_ended.wait()
            await response.end_stream()
        finally:
            del self._streams[key]
            for task in stream.tasks:
                task.cancel()
            await stream.connection.close()

    async def _post(self, stream: "_Stream", exchange: Exchange, response: HttpResponse) -> None:
        # With a channel, the entry stays open after the 202.
        exchange.channel = stream
        await response.play(Delivery([], 202, {}))
        task = asyncio.current_task()
        assert task
        stream.tasks.add(task)
        try:
            await stream.connection.carry(exchange)
        finally:
            stream.tasks.discard(task)
            sse.close_post(self._carrier.service, exchange, stream.opening, stream.response)


class _Stream:
    """The stream of one host on HTTP+SSE."""

    def __init__(self, carrier: Carrier, opening: Exchange, response: HttpResponse) -> None:
        self.opening, self.response = opening.entry, response
        own = {
            name: value for name, value in opening.request.headers.items() if name in ("authorization", "user-agent")
        }
        self.connection = HostConnection(carrier, self._write, lambda start: None, own)
        self.tasks: set[asyncio.Task[object]] = set()

    async def open(self) -> None:
        """It is open already."""

    async def send(self, message: bytes, /) -> None:
        await self._write([message], lambda piece: None)

    async def _write(self, pieces: Iterable[bytes], record: Callable[[bytes], None]) -> None:
        def framed() -> Iterable[bytes]:
            yield b"event: message\ndata: "
            for piece in pieces:
                yield piece.replace(b"\r", b" ")
                record(piece)
            yield b"\n\n"

        await self.response.send_pieces(framed())


@dataclass(slots=True)
class _WithHeaders:
    response: HttpResponse
    added: dict[str, str]

    async def start(self, status: int, headers: Headers) -> None:
        await self.response.start(
            status, [*(pair for pair in headers if pair[0] not in self.added), *self.added.items()]
        )

    async def write(self, chunk: bytes) -> None:
        await self.response.write(chunk)

    async def end(self) -> None:
        await self.response.end()

    async def play(self, delivery: Delivery) -> None:
        await self.response.play(delivery)
