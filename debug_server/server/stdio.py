"""MCP over standard input and output. The SDK's stdio transport reads and writes through `Pipe`."""

import os
import signal
import sys
from collections.abc import AsyncIterator
from typing import Any, Self

import anyio
import anyio.to_thread
from anyio.abc import TaskGroup
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from debug_server.journal.entries import State
from debug_server.names import DEFAULT_RUN
from debug_server.server.budget import parsed_size
from debug_server.server.exchange import Connection, Exchange
from debug_server.server.protocol import sdk_server
from debug_server.server.service import Service, parse_message
from debug_server.settings import limit_variable
from debug_server.spec import INVALID_REQUEST, PARSE_ERROR, Json
from debug_server.variants.context import Incoming, member
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.points import REQUEST
from debug_server.variants.steps import Delivery, Wait

# How long requests that are still open may take once the input has ended, as with `echo ... | debug-server --stdio`.
_GRACE_SECONDS = 1.5


async def serve_stdio(service: Service) -> None:
    # A thread is blocked on the input, so the usual clean exit would wait for a line that never comes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    async with anyio.create_task_group() as tasks:
        pipe: Any = Pipe(service, tasks)
        server = sdk_server(service, pipe.exchange_of)
        async with stdio_server(pipe, pipe) as (reading, writing):
            await server.run(reading, _Outbox(pipe, writing), server.create_initialization_options())
        tasks.cancel_scope.cancel()


class Pipe:
    def __init__(self, service: Service, tasks: TaskGroup) -> None:
        self._service = service
        self._tasks = tasks
        self._connection = Connection()
        self._open: dict[object, Exchange] = {}

    def exchange_of(self, sdk: ServerRequestContext[Any, Any]) -> Exchange:
        return self._open[sdk.request_id]

    async def __aiter__(self) -> AsyncIterator[str]:
        most = self._service.limits.request_bytes
        while line := await anyio.to_thread.run_sync(_read_line, most, abandon_on_cancel=True):
            if line.strip() and self._admit(line, too_large=len(line) > most):
                yield line.decode()
        with anyio.move_on_after(_GRACE_SECONDS):
            while self._open:
                await anyio.sleep(0.01)

    def _admit(self, line: bytes, *, too_large: bool) -> bool:
        """Opens the line's exchange, and says whether the SDK should see it."""
        request = Incoming("POST", {}, {} if too_large else parse_message(line))
        endpoint = self._service.main_endpoint(DEFAULT_RUN)
        exchange = self._service.begin(endpoint, request, line.rstrip(b"\r\n"), parsed_size(line), self._connection)
        # One process has one client, whatever its requests call it.
        exchange.caller = "stdio"
        if answer := self._early_answer(exchange, too_large):
            self._tasks.start_soon(self._play, exchange, answer)
            return False
        if request.method and (request_id := _id_of(request.message)) is not None:
            self._open[request_id] = exchange
        else:
            self._service.end(exchange, "done")
        if request.method == "notifications/cancelled":
            self._tasks.start_soon(self._end_if_cancelled, _id_of(member(request.message, "params"), "requestId"))
        return True

    def _early_answer(self, exchange: Exchange, too_large: bool) -> Delivery | None:
        request, variant = exchange.request, exchange.endpoint.variant
        if too_large:
            most = self._service.limits.request_bytes
            message = f"The line is over {most:,} bytes, the limit ({limit_variable('request_bytes')})."
            return rpc_refusal(413, INVALID_REQUEST, message)
        if not request.message:
            return rpc_refusal(400, PARSE_ERROR, "Each line must be one JSON-RPC object, in UTF-8 with no BOM.")
        if request.method and "id" in request.message and _id_of(request.message) is None:
            return rpc_refusal(400, INVALID_REQUEST, "A request's id must be a string or a whole number.")
        if request.method and _id_of(request.message) in self._open:
            return rpc_refusal(400, INVALID_REQUEST, "Another request with this id is still open.")
        if ignored := exchange.ignored_cancellation():
            return ignored
        change = variant.change(REQUEST) if variant else None
        return change(self._service.context(exchange, variant)) if change else None

    async def _end_if_cancelled(self, request_id: object) -> None:
        """The SDK writes no reply to a request that it has cancelled, so nothing else would end its exchange."""
        exchange = self._open.get(request_id)
        while exchange is not None and self._open.get(request_id) is exchange:
            await anyio.sleep(0.02)
            if exchange.entry.state == "cancelled":
                self._open.pop(request_id, None)
                self._service.end(exchange, "cancelled")

    async def write(self, text: str, related_id: object = None) -> None:
        line = text.encode().removesuffix(b"\n")
        message = parse_message(line)
        exchange = None if "method" in message else self._open.pop(_id_of(message), None)
        if exchange is None:
            self._write_aside(line, message, self._open.get(related_id))
        elif exchange.delivery is not None:
            self._tasks.start_soon(self._play, exchange, exchange.delivery)
        else:
            await self._play(exchange, Delivery(exchange.spliced(line)))

    async def flush(self) -> None:
        """Each write is flushed as it is made."""

    def _write_aside(self, line: bytes, message: Json, exchange: Exchange | None) -> None:
        """A notification or a request of ours. It is journalled with the request that it is part of, or by itself."""
        alone = exchange is None
        if exchange is None:
            endpoint = self._service.main_endpoint(DEFAULT_RUN)
            exchange = self._service.begin(endpoint, Incoming("POST", {}, message), b"", 0, self._connection)
        _emit(exchange, line + b"\n")
        if alone:
            self._service.end(exchange, "done")

    async def _play(self, exchange: Exchange, delivery: Delivery) -> None:
        state: State = "stopped"
        try:
            for step in delivery.steps:
                if isinstance(step, Wait):
                    await self._service.pause(step.seconds)
                elif isinstance(step, bytes):
                    _emit(exchange, step)
            if exchange.entry.response.size:
                _emit(exchange, b"\n")
            state = "done"
        finally:
            self._service.end(exchange, state)


class _Outbox:
    """Hands the SDK's messages to the pipe with the request that each belongs to, which its own writer leaves out."""

    def __init__(self, pipe: Pipe, sdk_stream: Any) -> None:
        self._pipe = pipe
        self._sdk_stream = sdk_stream

    async def send(self, item: SessionMessage, /) -> None:
        text = item.message.model_dump_json(by_alias=True, exclude_unset=True)
        await self._pipe.write(text, getattr(item.metadata, "related_request_id", None))

    async def aclose(self) -> None:
        await self._sdk_stream.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()


def _read_line(most: int) -> bytes:
    """The next line. Of one over the limit, only enough is kept to show that."""
    line = rest = sys.stdin.buffer.readline(most + 1)
    while len(line) > most and rest and not rest.endswith(b"\n"):
        rest = sys.stdin.buffer.readline(most)
    return line


def _emit(exchange: Exchange, data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        if data.endswith(b"\n"):
            sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The host has gone, and there is nobody left to serve.
        os._exit(0)
    exchange.entry.response.add(data)


def _id_of(message: Json, key: str = "id") -> str | int | None:
    value = message.get(key)
    return value if type(value) in (str, int) else None
