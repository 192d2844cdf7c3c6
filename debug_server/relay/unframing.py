"""Takes the messages out of a reply of Streamable HTTP, for a host that has no HTTP around them."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from itertools import groupby

from debug_server.client.exchange import excerpt
from debug_server.protocol import jsonrpc
from debug_server.protocol.jsonrpc import RequestId
from debug_server.protocol.spec import Json
from debug_server.protocol.values import dig
from debug_server.relay.bridge import EVENT_END, EVENT_START
from debug_server.relay.messages import Events, Lines, Message, TooLarge, is_event_stream, objects_in, on_one_line
from debug_server.relay.upstream import Headers, NoReply, Upstream, header
from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.variants.steps import NEXT_MESSAGE, Delivery, Wait

# Sends one message, which comes in pieces, and gives each piece to the callback once it is out.
Write = Callable[[Iterable[bytes], Callable[[bytes], None]], Awaitable[None]]


class Unframer:
    """It may be started again, for a stream that resumes."""

    def __init__(
        self, upstream: Upstream, write: Write, owner: Callable[[bytes], Exchange | None], service: Service
    ) -> None:
        """`owner` gives the exchange to record a message under, given its start."""
        self.status, self.is_stream = 0, False
        self.session_header: dict[str, str] = {}
        self.last_event_id = ""
        self.retry_ms: int | None = None
        # What was sent that is no notification or request; empty if it was not JSON.
        self.answer: Json | None = None
        self.on_answer: Callable[[], object] = lambda: None
        self._upstream, self._write, self._owner, self._service = upstream, write, owner, service
        self._events, self._lines, self._body = Events(), Lines(EVENT_START, EVENT_END), Message()

    async def start(self, status: int, headers: Headers) -> None:
        self.status, self.is_stream = status, status == 200 and is_event_stream(headers)
        if session := header(headers, "mcp-session-id"):
            self.session_header = {"mcp-session-id": session}
        self._events, self._body = Events(), Message()

    async def write(self, chunk: bytes) -> None:
        try:
            if not self.is_stream:
                self._body.add(chunk)
            elif self._upstream.transport == "stdio":
                # A decoder of events would drop a CR, and an empty line.
                for line in self._lines.feed(chunk):
                    await self._send(line, is_verbatim=True)
            else:
                await self._take_events(chunk)
        except TooLarge as error:
            raise NoReply(f"The server's reply was dropped: {error}.") from None

    async def end(self) -> None:
        if self._body.size and self.status == 200:
            await self._send(self._body)

    async def play(self, delivery: Delivery) -> None:
        self.answer, self.status = {}, 200
        self.session_header |= {name: value for name, value in delivery.headers.items() if name == "mcp-session-id"}
        for step in delivery.steps:
            if isinstance(step, Wait):
                await self._service.pause(step.seconds)
        for is_gap, steps in groupby(delivery.steps, lambda step: step == NEXT_MESSAGE):
            if not is_gap:
                await self._send(Message(b"".join(step for step in steps if isinstance(step, bytes))))

    async def require_answer(self, request_id: RequestId) -> None:
        """An HTTP status cannot reach this host, so it gets the error in the body, or else one that says it."""
        if self.answer is not None:
            return
        body = next(self._body.pieces()) if self.status >= 300 else b""
        refused = next(iter(objects_in(Message(body).value())), {})
        if type(code := dig(refused, "error", "code")) is int:
            said, data = str(dig(refused, "error", "message")), dig(refused, "error", "data")
            own = body if refused.get("id") == request_id else jsonrpc.error_response(request_id, code, said, data)
            await self._send(Message(own))
        elif self.status >= 300:
            raise NoReply(f"The server answered with HTTP {self.status}: {excerpt(body) or 'no body'}")
        else:
            raise NoReply(f"The server's reply (HTTP {self.status}) ended with no response to the request.")

    async def _take_events(self, chunk: bytes) -> None:
        for name, message in self._events.feed(chunk):
            if name == "message" and message.size:
                await self._send(message)
        decoder = self._events.decoder
        if decoder.last_event_id.isascii() and decoder.last_event_id.isprintable():
            self.last_event_id = decoder.last_event_id or self.last_event_id
        self.retry_ms = self.retry_ms if decoder.retry_ms is None else decoder.retry_ms

    async def _send(self, message: Message, is_verbatim: bool = False) -> None:
        with closing(message):
            first = next(iter(objects_in(message.value())), {})
            exchange = self._owner(next(message.pieces()))
            record = exchange.record_reply if exchange else lambda piece: None
            await self._write(message.pieces() if is_verbatim else map(on_one_line, message.pieces()), record)
        if exchange:
            exchange.record_reply(b"\n")
            self._service.journal.touch(exchange.entry)
            if not exchange.request.body:
                self._service.end(exchange, "done")
        if "method" not in first:
            self.answer = first
            self.on_answer()
