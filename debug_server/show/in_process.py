"""Drives the real application over ASGI, with no socket and no waiting, and records what it writes."""

import asyncio
import gzip
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import orjson
from starlette.types import Message

from debug_server.backends.debug.backend import DEBUG
from debug_server.journal.entries import Traffic
from debug_server.protocol import sse
from debug_server.protocol.spec import Json
from debug_server.server.app import App
from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.settings import Settings
from debug_server.variants import Variant
from debug_server.variants.context import Context
from debug_server.variants.steps import SSE_TYPE, Wait

Answer = Callable[[Json], Coroutine[Any, Any, None]]

# Nothing really sleeps here, so a response that takes this long is waiting for what will never come.
_PATIENCE_SECONDS = 10
_MOST_WAITS = 500
# Enough turns of the event loop for a message to pass through the SDK's queues.
_TURNS_TO_SETTLE = 25


class AwaitAnswer:
    """The server has asked the client something, and goes on when it has the answer."""


@dataclass(eq=False)
class Trip:
    """One request, and all that came back."""

    verb: str
    url: str
    headers: dict[str, str]
    message: Json | None = None

    status: int | None = None
    response_headers: list[tuple[str, str]] = field(default_factory=list)
    seconds_before_head: float = 0
    parts: list[bytes | Wait | AwaitAnswer] = field(default_factory=list)
    # "done", "cut" by the server, or still "open" when we left.
    ending: str = "open"

    @property
    def method(self) -> str:
        return str((self.message or {}).get("method", ""))

    @property
    def request_body(self) -> bytes:
        return b"" if self.message is None else orjson.dumps(self.message)

    def header(self, name: str) -> str:
        return dict(self.response_headers).get(name, "")

    @property
    def body(self) -> bytes:
        return b"".join(part for part in self.parts if isinstance(part, bytes))

    @property
    def seconds(self) -> float:
        return self.seconds_before_head + sum(part.seconds for part in self.parts if isinstance(part, Wait))

    @property
    def unpacked(self) -> bytes | None:
        """The body, if it was sent compressed and is whole."""
        with suppress(OSError, EOFError):
            return gzip.decompress(self.body) if self.header("content-encoding") == "gzip" else None
        return None

    @cached_property
    def result(self) -> Json:
        """What a lenient client would take as the result; empty if there is none."""
        body = self.unpacked or self.body
        messages = _events(body) if self.header("content-type").startswith(SSE_TYPE) else [_parse(body)]
        results = (message.get("result") for message in messages)
        return next((result for result in results if isinstance(result, dict)), {})


class _Service(Service):
    """Notes each wait in place of sleeping, and each method whose answer rests on earlier requests."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.current: Trip | None = None
        self.gives_up = asyncio.Event()
        self.stateful_methods: set[str] = set()
        self.is_waiting = asyncio.Event()

    async def pause(self, seconds: float) -> None:
        """What was sent before the wait is recorded before it."""
        trip, seconds, is_first = self.current, min(seconds, self.limits.wait_seconds), not self.is_waiting.is_set()
        assert trip is not None
        self.is_waiting.set()
        # The first wait leaves time for a whole request, which may cancel this one.
        await _settle(8 if is_first else 1)
        if trip.status is None:
            trip.seconds_before_head += seconds
        else:
            trip.parts.append(Wait(seconds))
        if len(trip.parts) > 2 * _MOST_WAITS:
            self.gives_up.set()

    def context(self, exchange: Exchange) -> Context:
        context = super().context(exchange)
        recall = context.recall

        def noting_recall() -> Json:
            self.stateful_methods.add(exchange.request.method)
            return recall()

        context.recall = noting_recall
        return context


class Stage:
    """A server of its own, which shares nothing with a running one."""

    def __init__(self, address: str, on_main_endpoint: Variant | None) -> None:
        self.address = address
        self._service = _Service(Settings(public_url=address))
        self._service.fixed_variant = on_main_endpoint
        self._app = App(self._service, {"": DEBUG})

    @property
    def stateful_methods(self) -> set[str]:
        return self._service.stateful_methods

    @property
    def has_refused(self) -> bool:
        """Whether a call was told that the variant cannot be honoured."""
        entries = (entry for run in self._service.journal.runs.values() for entry in run.entries)
        return any(isinstance(entry, Traffic) and entry.outcome == "refused" for entry in entries)

    @classmethod
    @asynccontextmanager
    async def running(cls, address: str, on_main_endpoint: Variant | None = None) -> AsyncIterator["Stage"]:
        yield cls(address, on_main_endpoint)

    async def send(self, trip: Trip, answer: Answer | None = None) -> None:
        """Runs the trip to its end. `answer` is given each request that the server makes on the way."""
        outer = self._service.current, self._service.gives_up
        leave = asyncio.Event()
        self._service.current, self._service.gives_up = trip, leave
        timer = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, leave.set)
        try:
            await self._serve(trip, leave, answer)
        finally:
            timer.cancel()
            self._service.current, self._service.gives_up = outer

    async def interrupt(self, trip: Trip, interruption: Trip) -> None:
        """Sends the interruption as soon as the server waits in its answer to the trip."""
        self._service.is_waiting.clear()

        async def cut_in() -> None:
            await self._service.is_waiting.wait()
            await self._serve(interruption, asyncio.Event(), None)

        async with asyncio.TaskGroup() as tasks:
            cutting_in = tasks.create_task(cut_in())
            await self.send(trip)
            cutting_in.cancel()

    @asynccontextmanager
    async def holding(self, trip: Trip) -> AsyncIterator[None]:
        """Keeps a stream open for the length of the block."""
        leave = asyncio.Event()
        self._service.current = trip
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._serve(trip, leave, None))
            await _settle(4)
            yield
            await _settle(4)
            leave.set()

    async def _serve(self, trip: Trip, leave: asyncio.Event, answer: Answer | None) -> None:
        unread = [{"type": "http.request", "body": trip.request_body}]

        async def receive() -> Message:
            if unread:
                return unread.pop()
            await leave.wait()
            return {"type": "http.disconnect"}

        async def send(message: Message) -> None:
            if leave.is_set():
                return
            if message["type"] == "http.response.start":
                _record_head(trip, message)
                return
            if data := bytes(message.get("body", b"")):
                trip.parts.append(data)
            if not message.get("more_body"):
                trip.ending = "done"
                leave.set()
            elif answer and b'"method"' in data:
                for event in _events(data):
                    if "id" in event and "method" in event:
                        trip.parts.append(AwaitAnswer())
                        answers.create_task(answer(event))

        async with asyncio.TaskGroup() as answers:
            await self._app(self._scope(trip), receive, send)
        if not leave.is_set():
            trip.ending = "cut"

    def _scope(self, trip: Trip) -> dict[str, Any]:
        path, _, query = trip.url.removeprefix(self.address).partition("?")
        return {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.3"},
            "http_version": "1.1",
            "scheme": urlsplit(self.address).scheme,
            "method": trip.verb,
            "path": path,
            "query_string": query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in trip.headers.items()],
            "client": ("127.0.0.1", 0),
        }


def _record_head(trip: Trip, start: Message) -> None:
    trip.status = start["status"]
    trip.response_headers = [(name.decode(), value.decode("latin-1")) for name, value in start["headers"]]
    # The one header that the HTTP server adds.
    trip.response_headers.insert(0, ("date", "«the time»"))


async def _settle(times: int = 1) -> None:
    for _ in range(times * _TURNS_TO_SETTLE):
        await asyncio.sleep(0)


def _events(stream: bytes) -> list[Json]:
    return [_parse(event.data) for event in sse.decode(stream)]


def _parse(data: bytes) -> Json:
    try:
        message = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}
