"""Serves a host that has started the relay as its server on stdio."""

import asyncio
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from debug_server.names import DEFAULT_RUN
from debug_server.pipes import read_some, write_all
from debug_server.protocol import jsonrpc
from debug_server.relay.carrier import Carrier
from debug_server.relay.connection import HostConnection
from debug_server.relay.messages import Lines, Message, TooLarge
from debug_server.server import faults
from debug_server.server.exchange import Exchange
from debug_server.server.transport.duplex import SharedStream
from debug_server.server.transport.stdio import StdioExchanges, refuse_long_line

# How long open requests may take once the input has ended, as with `echo ... | debug-server proxy --stdio`.
_GRACE_SECONDS = 10
_READ_BYTES = 64 * 1024


class StdioHost:
    def __init__(self, carrier: Carrier) -> None:
        self._service = carrier.service
        self._connection = HostConnection(carrier, self._write, lambda start: self._begin(jsonrpc.parse(start)), {})
        self._lines = Lines()
        self._tasks: dict[asyncio.Task[None], str] = {}
        self._input_ended = asyncio.Event()
        endpoint = partial(self._service.main_endpoint, DEFAULT_RUN)
        self._exchanges = StdioExchanges(self._service, endpoint, self._connection.session)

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
        try:
            if early := (refuse_long_line if is_too_long else faults.intercept)(self._service, exchange):
                await SharedStream(exchange, self._write_own).play(early)
            else:
                await self._connection.carry(exchange)
            is_unanswered = exchange.entry.error_code is not None and not exchange.entry.response.size
            self._service.journal.close(exchange.entry, "cut" if is_unanswered else "done")
        finally:
            self._service.end(exchange, "stopped")

    def _begin(self, payload: object, body: bytes = b"") -> Exchange:
        exchange = self._exchanges.begin(payload, body)
        exchange.entry.is_relayed = exchange.may_echo_secrets = True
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
