"""MCP over standard input and output: each line opens an exchange, and the SDK gets those that are messages."""

import os
import signal
import sys
from functools import partial

import anyio
import anyio.to_thread
from anyio.abc import ObjectSendStream, TaskGroup
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp_types import JSONRPCMessage, JSONRPCRequest, jsonrpc_message_adapter
from pydantic import ValidationError

from debug_server.journal.entries import State, Traffic
from debug_server.names import DEFAULT_RUN
from debug_server.protocol.spec import INVALID_REQUEST, PARSE_ERROR, Json
from debug_server.server.budget import parsed_size
from debug_server.server.exchange import Connection, Exchange
from debug_server.server.protocol import sdk_server
from debug_server.server.screening import batch_refusal
from debug_server.server.service import Service, parse_message
from debug_server.settings import limit_variable
from debug_server.variants.context import Incoming
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.points import REQUEST
from debug_server.variants.steps import Delivery, Wait

# How long requests that are still open may take once the input has ended, as with `echo ... | debug-server --stdio`.
_GRACE_SECONDS = 1.5


async def serve_stdio(service: Service) -> None:
    # A thread is blocked on the input, so the usual clean exit would wait for a line that never comes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server = sdk_server(service, lambda sdk: sdk.request)  # type: ignore[arg-type, return-value]
    to_sdk, from_host = anyio.create_memory_object_stream[SessionMessage | Exception]()
    async with anyio.create_task_group() as tasks:
        pipe = Pipe(service, tasks)
        tasks.start_soon(pipe.read, to_sdk)
        await server.run(from_host, pipe, server.create_initialization_options())
        tasks.cancel_scope.cancel()


class Pipe(ObjectSendStream[SessionMessage]):
    """The SDK writes to this. Its own stdio transport would not say which request a message belongs to."""

    def __init__(self, service: Service, tasks: TaskGroup) -> None:
        self._service = service
        self._tasks = tasks
        self._connection = Connection()
        self._open: dict[object, Exchange] = {}
        self._last_request: Traffic | None = None

    async def read(self, to_sdk: ObjectSendStream[SessionMessage | Exception]) -> None:
        most = self._service.limits.request_bytes
        async with to_sdk:
            while line := await anyio.to_thread.run_sync(_read_line, most, abandon_on_cancel=True):
                if line.strip() and (message := self._admit(line, too_large=len(line) > most)):
                    await to_sdk.send(message)
            with anyio.move_on_after(_GRACE_SECONDS):
                while self._open:
                    self._service.announcer.close_subscriptions()
                    await anyio.sleep(0.01)

    def _admit(self, line: bytes, *, too_large: bool) -> SessionMessage | None:
        """Opens the line's exchange, and gives its message unless the SDK is not to see it."""
        exchange = self._begin({} if too_large else parse_message(line), line.rstrip(b"\r\n"))
        message = self._too_large() if too_large else _validated(line, exchange.request)
        if not isinstance(message, Delivery):
            message = self._early_answer(exchange) or message
        if isinstance(message, Delivery):
            self._tasks.start_soon(self._play, exchange, message)
            return None
        if not isinstance(message, JSONRPCRequest):
            self._service.end(exchange, "done")
            return SessionMessage(message)
        self._open[message.id] = exchange
        on_cancel = partial(self._end_cancelled, message.id)
        return SessionMessage(message, ServerMessageMetadata(request_context=exchange, on_request_unanswered=on_cancel))

    def _begin(self, message: Json, body: bytes) -> Exchange:
        request = Incoming("POST", {}, message)
        endpoint = self._service.main_endpoint(DEFAULT_RUN)
        exchange = self._service.begin(endpoint, request, body, parsed_size(body), self._connection)
        # One process has one client, whatever its requests call it.
        exchange.caller = "stdio"
        entry, last = exchange.entry, self._last_request
        if _request_id(request) is not None:
            self._last_request = entry
        elif last is not None and last.era == "modern":
            # Only a request names its version and its client, and there is no header to go by.
            entry.era, entry.version, entry.client = last.era, last.version, last.client
        return exchange

    def _too_large(self) -> Delivery:
        most = self._service.limits.request_bytes
        message = f"The line is over {most:,} bytes, the limit ({limit_variable('request_bytes')})."
        return rpc_refusal(413, INVALID_REQUEST, message)

    def _early_answer(self, exchange: Exchange) -> Delivery | None:
        variant = exchange.endpoint.variant
        if _request_id(exchange.request) in self._open:
            return rpc_refusal(400, INVALID_REQUEST, "Another request with this id is still open.")
        if ignored := exchange.ignored_cancellation():
            return ignored
        change = variant.change(REQUEST) if variant else None
        return change(self._service.context(exchange, variant)) if change else None

    async def _end_cancelled(self, request_id: object) -> None:
        self._service.end(self._open.pop(request_id), "cancelled")

    async def send(self, item: SessionMessage, /) -> None:
        line = item.message.model_dump_json(by_alias=True, exclude_unset=True).encode()
        message = parse_message(line)
        if "method" in message:
            self._write_aside(line, message, self._open.get(getattr(item.metadata, "related_request_id", None)))
            return
        exchange = self._open.pop(message["id"])
        await self._play(exchange, exchange.delivery or Delivery(exchange.spliced(line)))

    async def aclose(self) -> None:
        """The output stays open until the process ends."""

    def _write_aside(self, line: bytes, message: Json, request: Exchange | None) -> None:
        """A notification or a request of ours. It is journalled with the request that it is part of, or by itself."""
        exchange = request or self._begin(message, b"")
        _emit(exchange, line + b"\n")
        if request is None:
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


def _validated(line: bytes, request: Incoming) -> JSONRPCMessage | Delivery:
    """The line's message, or the refusal that says why it is none."""
    request_id = _request_id(request)
    if request.message.keys() >= {"method", "id"} and request_id is None:
        return rpc_refusal(400, INVALID_REQUEST, "A request's id must be a string or a whole number.")
    try:
        return jsonrpc_message_adapter.validate_json(line, by_name=False)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            return rpc_refusal(400, PARSE_ERROR, "Each line must be JSON, in UTF-8 with no BOM.")
        return batch_refusal(line) or rpc_refusal(
            400, INVALID_REQUEST, "Each line must be one JSON-RPC 2.0 message.", request_id
        )


def _request_id(request: Incoming) -> str | int | None:
    value = request.message.get("id")
    return value if "method" in request.message and type(value) in (str, int) else None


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
