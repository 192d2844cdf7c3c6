"""Writes one HTTP response. Every byte of an MCP reply leaves through here, and is journalled as it goes."""

from collections.abc import Sequence

import anyio
import anyio.lowlevel
from mcp.server.streamable_http import REQUEST_CANCELLED
from starlette.types import Message, Send

from debug_server.journal.entries import State
from debug_server.protocol.redaction import mask_headers
from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.variants.points import HEADERS
from debug_server.variants.steps import SSE_TYPE, Cut, Delivery, Wait

Headers = list[tuple[bytes, bytes]]

_SLICE_BYTES = 256 * 1024
_CANCELLED = b'"error":{"code":%d,' % REQUEST_CANCELLED


class ReaderStalled(Exception):
    """The caller has stopped reading, and holds a large reply in memory."""


class Wire:
    def __init__(self, service: Service, exchange: Exchange, send: Send, cors: Headers) -> None:
        # How the exchange ends if nothing more is written.
        self.state: State = "left"
        self._service = service
        self._exchange = exchange
        self._send = send
        self._cors = cors
        self._held_head: Message | None = None

    async def from_sdk(self, message: Message) -> None:
        """The ASGI `send` that the SDK writes to."""
        if self._exchange.caller_left:
            return
        if message["type"] == "http.response.start":
            if b"content-length" in dict(message["headers"]):
                # The length changes when the result is spliced in.
                self._held_head = message
            else:
                # uvicorn alone decides this header, so the journal must not hold the SDK's wish for it.
                await self._start(message["status"], [pair for pair in message["headers"] if pair[0] != b"connection"])
            return
        data, head = message.get("body", b""), self._held_head
        pieces = self._exchange.spliced(data)
        if head is not None:
            if len(pieces) > 1 and self._exchange.delivery is not None:
                await self.play(self._exchange.delivery)
                return
            length = (b"content-length", b"%d" % sum(map(len, pieces)))
            await self._start(head["status"], [length if pair[0] == length[0] else pair for pair in head["headers"]])
        elif self._exchange.handling == "interrupted" and _CANCELLED in data:
            # The spec asks for no reply to a cancelled request, and a stream can end without one.
            pieces = []
        await self._write(pieces, last=not message.get("more_body"))

    async def play(self, delivery: Delivery) -> None:
        headers = dict(delivery.headers)
        whole = [step for step in delivery.steps if isinstance(step, bytes)]
        is_plain = len(whole) == len(delivery.steps) and not headers.get("content-type", "").startswith(SSE_TYPE)
        if is_plain and delivery.status != 204:
            headers.setdefault("content-length", str(sum(map(len, whole))))
        head: Headers | None = _encoded(headers)
        for step in [*delivery.steps, None]:
            if isinstance(step, Wait):
                await self._service.pause(step.seconds)
                continue
            if head is not None:
                await self._start(delivery.status, head)
                head = None
            if isinstance(step, Cut):
                self.state = "cut"
                return
            await self._write([step or b""], last=step is None)

    async def _start(self, status: int, headers: Headers) -> None:
        headers += self._cors
        variant = self._exchange.endpoint.variant
        if variant is not None and HEADERS in variant.changes:
            fields = {name.decode(): value.decode("latin-1") for name, value in headers}
            fields[":status"] = str(status)
            variant.edit(HEADERS, fields, self._service.context(self._exchange, variant))
            status = int(fields.pop(":status"))
            headers = _encoded(fields)
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
        self._exchange.entry.status = status
        self._exchange.entry.response_headers = mask_headers(headers)

    async def _write(self, pieces: Sequence[bytes], *, last: bool) -> None:
        if sum(map(len, pieces)) <= _SLICE_BYTES and not self._exchange.reserved_bytes:
            await self._write_slice(b"".join(pieces), last=last)
            return
        # In slices, so that the socket's buffer never holds a second copy of a large reply.
        for piece in pieces:
            for start in range(0, len(piece), _SLICE_BYTES):
                await self._write_patiently(piece[start : start + _SLICE_BYTES], last=False)
                # Lets other requests run, and lets the caller's leaving be noticed.
                await anyio.lowlevel.checkpoint()
        if last:
            await self._write_patiently(b"", last=True)

    async def _write_patiently(self, data: bytes, *, last: bool) -> None:
        with anyio.move_on_after(self._service.limits.stall_seconds) as patience:
            await self._write_slice(data, last=last)
        if patience.cancelled_caught:
            raise ReaderStalled

    async def _write_slice(self, data: bytes, *, last: bool) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})
        entry = self._exchange.entry
        if entry.verb == "HEAD":
            # uvicorn sends no body.
            data = b""
        # A reply can hold a secret only by echoing the client.
        entry.response.add(data, may_hold_secrets=entry.request.may_hold_secrets or self._exchange.may_echo_secrets)
        if last:
            self.state = "done"
        else:
            self._service.journal.touch(entry)


def _encoded(headers: dict[str, str]) -> Headers:
    return [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
