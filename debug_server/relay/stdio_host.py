"""Serves a host that has started the relay as its server on stdio."""

import asyncio
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

from debug_server.names import DEFAULT_RUN
from debug_server.pipes import read_some, write_all
from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import INVALID_REQUEST
from debug_server.relay.carrier import Carrier
from debug_server.relay.connection import HostConnection
from debug_server.relay.messages import Lines, Message, TooLarge
from debug_server.server import faults
from debug_server.server.budget import parsed_size
from debug_server.server.exchange import Exchange
from debug_server.server.transport.duplex import SharedStream
from debug_server.settings import limit_variable
from debug_server.variants.context import Incoming
from debug_server.variants.framing import rpc_refusal

# How long open requests may take once the input has ended, as with `echo ... | debug-server proxy --stdio`.
_GRACE_SECONDS = 10
_READ_BYTES = 64 * 1024


class StdioHost:
    def __init__(self, carrier: Carrier) -> None:
        self._service = carrier.service
        self._connection = HostConnection(carrier, self._write, self._begin_unasked, {})
        self._lines = Lines()
        self._tasks: dict[asyncio.Task[None], str] = {}
        self._input_ended = asyncio.Event()
        self._last_request: Exchange | None = None

    async def serve(self) -> bool:
        """Until the input or the server ends. False if the server did."""
        self._connection.start()
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        endings = [asyncio.create_task(each.wait()) for each in (self._input_ended, self._connection.has_ended)]
        try:
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            if calls := [task for task, method in self._tasks.items() if method != "subscriptions/listen"]:
                await asyncio.wait(calls, timeout=_GRACE_SECONDS)
            return self._input_ended.is_set()
        finally:
            for task in (*endings, *self._tasks):
                task.cancel()
            await self._connection.close()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        """In a thread, since the loop cannot wait on every kind of input. It reads no faster than lines are taken."""
        with suppress(RuntimeError, asyncio.CancelledError, TooLarge):
            while data := read_some(0, _READ_BYTES):
                asyncio.run_coroutine_threadsafe(self._feed(data), loop).result()
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(self._end_input)

    async def _feed(self, data: bytes) -> None:
        for line in self._lines.feed(data):
            self._start(line)

    def _end_input(self) -> None:
        self._start(self._lines.rest)
        self._input_ended.set()

    def _start(self, line: Message) -> None:
        is_too_long = line.size > self._service.limits.request_bytes
        body = b"[]" if is_too_long else b"".join(line.pieces())
        line.close()
        if not body.strip():
            return
        exchange = self._begin(None if is_too_long else jsonrpc.parse(body), body)
        task = asyncio.create_task(self._serve(exchange, is_too_long))
        self._tasks[task] = exchange.request.method
        task.add_done_callback(self._tasks.pop)

    async def _serve(self, exchange: Exchange, is_too_long: bool) -> None:
        exchange.may_echo_secrets = True
        try:
            if is_too_long:
                exchange.entry.limit, most = "request_bytes", self._service.limits.request_bytes
                message = f"The line is over {most:,} bytes, the limit ({limit_variable('request_bytes')})."
                await SharedStream(exchange, self._write_own).play(rpc_refusal(413, INVALID_REQUEST, message))
            elif early := faults.intercept(self._service, exchange):
                await SharedStream(exchange, self._write_own).play(early)
            else:
                await self._connection.carry(exchange)
            is_unanswered = exchange.entry.error_code is not None and not exchange.entry.response.size
            self._service.journal.close(exchange.entry, "cut" if is_unanswered else "done")
        finally:
            self._service.end(exchange, "stopped")

    def _begin(self, payload: object, body: bytes) -> Exchange:
        request, endpoint = Incoming("POST", {}, payload, body=body), self._service.main_endpoint(DEFAULT_RUN)
        exchange = self._service.begin(endpoint, request, body, parsed_size(body), self._connection.session)
        entry, last = exchange.entry, self._last_request
        exchange.caller, entry.is_relayed = "stdio", True
        if body and jsonrpc.request_id(request.message) is not None:
            self._last_request = exchange
        elif last is not None and last.entry.era == "modern":
            # Only a request names its version and its client.
            entry.era, entry.version, entry.client = last.entry.era, last.entry.version, last.entry.client
        return exchange

    def _begin_unasked(self, start: bytes) -> Exchange:
        exchange = self._begin(jsonrpc.parse(start), b"")
        exchange.may_echo_secrets = True
        return exchange

    async def _write_own(self, pieces: Iterable[bytes]) -> bool:
        await self._write(pieces, lambda piece: None)
        return True

    async def _write(self, pieces: Iterable[bytes], record: Callable[[bytes], None]) -> None:
        """Blocks while the host does not read, which holds the server back as a pipe would."""
        last = b""
        try:
            for piece in pieces:
                write_all(1, last)
                record(last := piece)
            write_all(1, last + b"\n")
        except OSError:
            self._input_ended.set()
