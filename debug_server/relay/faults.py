"""Plays a variant on another server's reply. Only the response waits; what comes before it is passed on."""

from dataclasses import replace
from itertools import takewhile
from typing import Protocol

from debug_server.client.exchange import response_id
from debug_server.journal.terminal import say
from debug_server.protocol import jsonrpc
from debug_server.protocol.headers import mirrored_headers
from debug_server.protocol.redaction import mask_name
from debug_server.protocol.spec import INTERNAL_ERROR, Json
from debug_server.protocol.sse import SSE_TYPE, SseEvent
from debug_server.relay.messages import Message, is_event_stream, objects_in
from debug_server.relay.reader import ReplyReader
from debug_server.relay.upstream import Headers, ReplyWriter, UpstreamRequest
from debug_server.relay.witness import Witness
from debug_server.samples.blocks import text_block
from debug_server.server import kernel
from debug_server.server.call import Call
from debug_server.server.exchange import Exchange
from debug_server.server.faults import require_fit, rewrite
from debug_server.server.messaging import flows
from debug_server.server.own_replies import note_error
from debug_server.server.service import Service
from debug_server.settings import MIB
from debug_server.variants import Variant, transforms
from debug_server.variants.framing import STREAM_HEADERS, event, rpc_refusal
from debug_server.variants.points import DELIVERY, REPLY
from debug_server.variants.steps import NEXT_MESSAGE, CannotHonour, Delivery, RpcError
from debug_server.variants.transforms import Changed

_MOST_BYTES = 32 * MIB
_REASON_LENGTH = 500
# These describe the body, which is replaced.
_OF_THE_BODY = ("content-", "etag", "date", "x-accel-buffering")


class HostReply(ReplyWriter, Protocol):
    async def play(self, delivery: Delivery) -> None:
        """Sends a response of our own."""


class Fault:
    """The writer of the server's reply. It is also the channel of a flow."""

    def __init__(self, call: Call, variant: Variant, witness: Witness, host: HostReply) -> None:
        self._call, self._exchange, self._variant = call, call.exchange, variant
        self._witness, self._host = witness, host
        self._context = transforms.relayed(call.context(), variant)
        self._headers: Headers = ()
        self._reader: ReplyReader | None = None
        self._response: tuple[SseEvent, Json] | None = None
        # True once the host has a stream open, and if the server's reply is passed on as it is.
        self._is_streaming = self._is_passing = False
        self._is_whole = False
        # It writes the whole HTTP response, so that nothing may go before.
        self._must_be_alone = variant.needs_http and not {DELIVERY, REPLY}.isdisjoint(variant.changes)
        self._is_rewritten = REPLY in variant.changes and variant.method == call.exchange.request.method
        self._is_notification = "id" not in call.exchange.request.message
        self._status = 200

    @classmethod
    def on(cls, service: Service, witness: Witness, exchange: Exchange, host: HostReply) -> "Fault | None":
        variant, request = exchange.endpoint.variant, exchange.request
        if variant is None or not transforms.acts_on(variant, request):
            return None
        return cls(Call(service, exchange), variant, witness, host)

    async def before(self, request: UpstreamRequest) -> UpstreamRequest | None:
        """The request for the server. None if it is over without that: refused, or cancelled during a flow."""
        exchange = self._exchange
        try:
            if request.method in ("tools/call", "resources/read"):
                require_fit(self._variant, exchange)
            if flow := transforms.flow(self._variant, self._context):
                exchange.channel, channel = self if request.method == "tools/call" else None, exchange.channel
                try:
                    await flows.play(
                        (step for step in takewhile(lambda _: not exchange.is_cancelled, flow)), self._call
                    )
                finally:
                    exchange.channel = channel
        except CannotHonour as refusal:
            await self._deliver(self._refusal(str(refusal)))
            return None
        if exchange.is_cancelled:
            await self.open()
            await self._host.end()
            return None
        headers = request.headers | {"accept-encoding": "identity"}
        if message := transforms.for_the_server(self._variant, self._context):
            if "mcp-name" in headers:
                headers |= mirrored_headers(request.method, message["params"], None)
            return replace(request, headers=headers, message=message, body=transforms.encode(message))
        return replace(request, headers=headers)

    async def start(self, status: int, headers: Headers) -> None:
        self._status, self._headers = status, headers
        if (status >= 300 if self._is_notification else status != 200) and not self._is_streaming:
            self._is_passing = True
            self._note(f"{self._variant.id} was not applied: the server answered {status}.")
            return await self._host.start(status, headers)
        self._reader = ReplyReader(headers, self._witness.budget, _MOST_BYTES)
        return None

    async def write(self, chunk: bytes) -> None:
        if self._reader is None:
            return await self._host.write(chunk)
        for each in self._reader.feed(chunk):
            await self._take(each)
        return None

    async def end(self) -> None:
        self._is_whole = True
        if self._reader is None:
            return await self._host.end()
        for each in self._reader.finish():
            await self._take(each)
        return None

    async def open(self) -> None:
        if not self._is_streaming:
            self._is_streaming = True
            await self._host.start(200, [*STREAM_HEADERS.items(), *self._kept_headers().items()])

    async def send(self, message: bytes, /) -> None:
        await self._pass_on(SseEvent(message))

    async def after(self) -> None:
        if self._is_passing:
            return
        if self._is_notification:
            await self._deliver(self._rewritten(Delivery([], self._status, {})))
        elif self._response is None and self._reader and self._reader.gap:
            await self._deliver(self._refusal(f"{self._variant.id} cannot change this reply: {self._reader.gap}."))
        elif self._response is None:
            self._note(f"{self._variant.id} was not applied: the server's reply had no response to change.")
            await self.open()
            if self._is_whole:
                await self._host.end()
        else:
            await self._deliver(self._changed())

    def release(self) -> None:
        if self._reader:
            self._reader.release()

    async def _take(self, each: SseEvent) -> None:
        if self._is_notification:
            return
        message = next(iter(objects_in(Message(each.data).value())), {}) if each.name == "message" else {}
        if self._response is None and response_id(message) == self._exchange.request.message.get("id", self):
            self._response = each, message
        elif not self._must_be_alone or self._is_streaming or (each.data and ("id" in message or not message)):
            await self._pass_on(each)
        elif each.data:
            self._note(f"{self._variant.id} writes the whole response, so the server's notifications were left out.")

    async def _pass_on(self, each: SseEvent) -> None:
        await self.open()
        own_id = f"id: {each.id}\n".encode() if each.id else b""
        name = None if each.name == "message" else each.name.encode()
        await self._host.write(own_id + event(each.data.replace(b"\r", b" "), name=name))

    def _changed(self) -> Delivery:
        exchange, variant = self._exchange, self._variant
        assert self._response
        sent, message = self._response
        try:
            if self._must_be_alone and self._is_streaming:
                raise CannotHonour(f"{variant.id} writes the whole response, and the server asked a question first.")
            if self._is_rewritten:
                delivery = self._rewritten(Delivery([sent.data]))
                body = delivery.body
                changed = Changed(delivery, next(iter(objects_in(Message(body).value())), {}), not variant.needs_http)
            else:
                changed = transforms.apply(variant, message, sent.data, self._context)
        except CannotHonour as refusal:
            return self._refusal(str(refusal))
        except RpcError as error:
            note_error(exchange.entry, error)
            status = error.status or (kernel.modern_status(error.code) if self._call.is_modern else 200)
            return rpc_refusal(status, error.code, error.message, message.get("id"), error.data)
        if exchange.entry.outcome != "variant-failed":
            self._witness.note_message(exchange, changed.message)
        if changed.reason:
            self._note(changed.reason)
        keeps_stream = is_event_stream(self._headers) and exchange.endpoint.transport == "streamable-http"
        if keeps_stream and changed.keeps_framing:
            return Delivery(_as_events(changed.delivery), headers=STREAM_HEADERS)
        return changed.delivery

    def _rewritten(self, correct: Delivery) -> Delivery:
        return rewrite(self._call.service, self._exchange, self._variant, correct)

    def _refusal(self, reason: str) -> Delivery:
        self._note(reason)
        entry, request_id = self._exchange.entry, self._exchange.request.message.get("id")
        if entry.method != "tools/call" or request_id is None:
            entry.error_code = INTERNAL_ERROR
            return rpc_refusal(200, INTERNAL_ERROR, f"debug-server: {reason}", request_id)
        entry.outcome = "refused"
        result = self._call.complete({"content": [text_block(f"debug-server: {reason}")], "isError": True})
        return Delivery(jsonrpc.response(request_id, transforms.encode(result)))

    async def _deliver(self, delivery: Delivery) -> None:
        if not self._is_streaming or self._exchange.endpoint.transport != "streamable-http":
            return await self._host.play(replace(delivery, headers=self._kept_headers() | delivery.headers))
        for piece in _as_events(delivery):
            await self._host.write(piece)
        return await self._host.end()

    def _kept_headers(self) -> dict[str, str]:
        return {name: value for name, value in self._headers if not name.startswith((*_OF_THE_BODY, "cache-control"))}

    def _note(self, reason: str) -> None:
        entry = self._exchange.entry
        entry.reason = mask_name(reason, _REASON_LENGTH)
        if self._variant.origin:
            # Its author may be watching the terminal alone.
            say(entry.reason)


def _as_events(delivery: Delivery) -> list[bytes]:
    pieces = [chunk for chunk in delivery.chunks if chunk != NEXT_MESSAGE]
    if delivery.headers.get("content-type") == SSE_TYPE:
        return pieces
    return [event(b"".join(pieces).replace(b"\r", b" "))]
