"""An httpx transport to the real application, with no socket and no waiting, which records what is written."""

import asyncio
import gzip
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import httpx2
from starlette.types import Message

from debug_server.backends.debug.backend import DEBUG
from debug_server.journal.entries import Traffic
from debug_server.mocks.oauth.app import OAuthServer
from debug_server.names import LOGIN_MOUNT
from debug_server.protocol.spec import Json
from debug_server.server.app import App
from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.settings import Settings, origin_of
from debug_server.variants import Variant
from debug_server.variants.context import Context
from debug_server.variants.steps import Wait

# Enough turns of the event loop for a message to reach the client, and for its answer to come back.
_TURNS_TO_SETTLE = 25


class AwaitAnswer:
    """The server has asked the client something, and goes on when it has the answer."""


@dataclass(eq=False)
class Trip:
    """One request, and all that came back."""

    verb: str
    url: str
    headers: dict[str, str]
    request_body: bytes = b""

    status: int | None = None
    response_headers: list[tuple[str, str]] = field(default_factory=list)
    seconds_before_head: float = 0
    parts: list[bytes | Wait | AwaitAnswer] = field(default_factory=list)
    # "done", "cut" by the server, or still "open" when we left.
    ending: str = "open"

    @cached_property
    def message(self) -> Json:
        return dict(json.loads(self.request_body)) if self.request_body.startswith(b"{") else {}

    @property
    def method(self) -> str:
        return str(self.message.get("method", ""))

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


class _Service(Service):
    """Notes each wait in place of sleeping, and each method whose answer rests on earlier requests."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.trips: dict[asyncio.Task[None] | None, Trip] = {}
        self.stateful_methods: set[str] = set()
        self.is_waiting = asyncio.Event()
        # A task's work has no request of its own. Each of its waits lasts until the client has polled.
        self.polls: asyncio.Queue[None] = asyncio.Queue()

    async def pause(self, seconds: float) -> None:
        if asyncio.current_task() not in self.trips:
            await self.polls.get()
            return
        trip, is_first = self.trips[asyncio.current_task()], not self.is_waiting.is_set()
        self.is_waiting.set()
        # The first wait leaves time for a whole request, which may cancel this one.
        await settle(8 if is_first else 0)
        if trip.status is None:
            trip.seconds_before_head += min(seconds, self.limits.wait_seconds)
        else:
            trip.parts.append(Wait(min(seconds, self.limits.wait_seconds)))

    def context(self, exchange: Exchange) -> Context:
        context = super().context(exchange)
        recall = context.recall

        def noting_recall() -> Json:
            self.stateful_methods.add(exchange.request.method)
            return recall()

        context.recall = noting_recall
        return context


class InProcessServer(httpx2.AsyncBaseTransport):
    """A server of its own, which shares nothing with a running one. `on_trip` gets each request as it starts."""

    def __init__(self, address: str, on_main_endpoint: Variant | None = None) -> None:
        self.address = address
        self.on_trip: Callable[[Trip], None] = lambda trip: None
        self.service = _Service(Settings(public_url=address))
        self.service.fixed_variant = on_main_endpoint
        self._app = App(self.service, {"": DEBUG, LOGIN_MOUNT: DEBUG}, login=OAuthServer(self.service))

    @property
    def has_refused(self) -> bool:
        """Whether a call was told that the variant cannot be honoured."""
        return any(entry.outcome == "refused" for entry in self._traffic)

    @property
    def failure(self) -> str:
        """Why a user's own variant could not act, if so."""
        return next((entry.reason for entry in self._traffic if entry.outcome == "variant-failed"), "")

    @property
    def _traffic(self) -> list[Traffic]:
        return [
            entry for run in self.service.journal.runs.values() for entry in run.entries if isinstance(entry, Traffic)
        ]

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # curl sends its own.
        headers = {name: value for name, value in request.headers.items() if name != "user-agent"}
        self.on_trip(trip := Trip(request.method, str(request.url), headers, request.content))
        stream = self._start(trip)
        await stream.has_head.wait()
        if trip.status is None:
            raise httpx2.RemoteProtocolError("the server closed the connection")
        return httpx2.Response(trip.status, headers=trip.response_headers[1:], stream=stream)

    async def replay(self, trip: Trip) -> None:
        """Fills in the response, with no client to answer anything in it."""
        await self._start(trip).task

    async def aclose(self) -> None:
        for background in self.service.tasks:
            self.service.tasks.forget(background.id)
        tasks = [task for task in self.service.trips if task and task.cancel()]
        await asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, trip: Trip) -> "_ResponseStream":
        stream = _ResponseStream(self._app, trip, self.address)
        self.service.trips[stream.task] = trip
        return stream


class _ResponseStream(httpx2.AsyncByteStream):
    def __init__(self, app: App, trip: Trip, address: str) -> None:
        self.has_head, self._has_left = asyncio.Event(), asyncio.Event()
        self._trip = trip
        self._unread: list[Message] = [{"type": "http.request", "body": trip.request_body}]
        # None is the end.
        self._chunks: asyncio.Queue[bytes | None] = asyncio.Queue()
        path, _, query = trip.url.removeprefix(str(httpx2.URL(address))).removeprefix(origin_of(address)).partition("?")
        headers = [(name.encode(), value.encode()) for name, value in trip.headers.items()]
        scope = {"type": "http", "http_version": "1.1", "method": trip.verb, "path": path, "headers": headers}
        self.task = asyncio.create_task(app(scope | {"query_string": query.encode()}, self._receive, self._send))
        self.task.add_done_callback(lambda _: self._end("cut"))

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (chunk := await self._chunks.get()) is not None:
            yield chunk
        if self._trip.ending == "cut":
            raise httpx2.RemoteProtocolError("the server closed the connection")

    async def aclose(self) -> None:
        self._has_left.set()

    async def _receive(self) -> Message:
        if self._unread:
            return self._unread.pop()
        await self._has_left.wait()
        return {"type": "http.disconnect"}

    async def _send(self, message: Message) -> None:
        trip = self._trip
        if message["type"] == "http.response.start":
            headers = [(name.decode(), value.decode("latin-1")) for name, value in message["headers"]]
            # The one header that the HTTP server adds.
            trip.status, trip.response_headers = message["status"], [("date", "«the time»"), *headers]
            self.has_head.set()
            return
        if data := bytes(message.get("body", b"")):
            trip.parts.append(data)
            self._chunks.put_nowait(data)
        if not message.get("more_body"):
            self._end("done")

    def _end(self, ending: str) -> None:
        if self._trip.ending == "open" and not self._has_left.is_set():
            self._trip.ending = ending
            self._chunks.put_nowait(None)
            self.has_head.set()


async def settle(times: int = 1) -> None:
    for _ in range(times * _TURNS_TO_SETTLE + 1):
        await asyncio.sleep(0)
