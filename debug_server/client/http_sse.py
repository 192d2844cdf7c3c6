"""The HTTP+SSE transport of 2024-11-05: a GET stream carries every reply, and names the URL to post to."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

import httpx2

from debug_server.client.channel import Channel
from debug_server.client.exchange import EXCERPT_BYTES, ClientExchange, Listener
from debug_server.client.http import HttpTransport, origin_of
from debug_server.client.target import Target
from debug_server.protocol.spec import Json
from debug_server.protocol.sse import Decoder, SseEvent


class HttpSseTransport(Channel):
    def __init__(self, target: Target, http: HttpTransport, listener: Listener | None = None) -> None:
        super().__init__(target, listener)
        # The GET, up to its `endpoint` event.
        self.opening = ClientExchange({})
        # The data of that event, and the URL that messages are posted to.
        self.announced: str | None = None
        self.endpoint = ""
        self._http = http
        self._decoder = Decoder()
        self._answers: list[Json] = []
        self._has_opened = asyncio.Event()
        self._reader: asyncio.Task[None] | None = None

    async def open(self, timeout: float) -> bool:
        """Whether the URL serves this transport."""
        self._reader = asyncio.create_task(self._read())
        try:
            await asyncio.wait_for(self._has_opened.wait(), timeout)
        except TimeoutError:
            self.opening.fail("timeout", f"no `endpoint` event in {timeout:g} s")
        return self.announced is not None

    async def close(self) -> None:
        if self._reader:
            self._reader.cancel()
            await asyncio.wait([self._reader])

    async def _transmit(self, exchange: ClientExchange, headers: Mapping[str, str]) -> None:
        exchange.post = post = await self._http.post(self.endpoint, exchange.request, headers)
        if post.failure or (post.response and not (post.status or 0) < 300):
            exchange.status, exchange.status_line, exchange.headers = post.status, post.status_line, post.headers
            exchange.response, exchange.others = exchange.response or post.response, post.others
            exchange.count(post.body_start)
            exchange.fail(post.failure or "status", post.detail)
            if waiting := self._waiting.get(exchange.request.get("id")):
                waiting[1].set()

    def _write(self, message: Json) -> None:
        self._answers.append(message)

    def _describe_wait(self, exchange: ClientExchange) -> None:
        if exchange.failure:
            exchange.note_framing(self._decoder)

    async def _read(self) -> None:
        async with self._http.listening(self.opening) as chunks:
            async for chunk in chunks:
                if self.announced is None:
                    self.opening.count(chunk)
                for event in self._decoder.feed(chunk):
                    await self._take(event)
                if not self._is_within_limit(self._decoder.pending_bytes):
                    break
                # Data that is always ready would otherwise keep deadlines from being noticed.
                await asyncio.sleep(0)
        self._has_opened.set()
        if not self._ended:
            self._end("cut", f"the event stream ended{f': {self.opening.detail}' if self.opening.detail else ''}")

    async def _take(self, event: SseEvent) -> None:
        if event.name == "endpoint" and self.announced is None:
            self._accept_endpoint(event.data[: 20 * EXCERPT_BYTES].decode(errors="replace").strip())
        elif event.name != "message":
            self._latest.note_ignored(event)
        elif self.announced is not None:
            self._latest.largest_event = max(self._latest.largest_event, len(event.data))
            self._receive(event.data)
        while self._answers:
            await self._http.post(self.endpoint, self._answers.pop(0), {}, self._target.timeout)

    def _accept_endpoint(self, announced: str) -> None:
        self.announced = announced
        stream = httpx2.URL(self.opening.redirects[-1] if self.opening.redirects else self._target.url)
        with suppress(httpx2.InvalidURL, ValueError):
            # The user's headers must not go to another origin, and the official clients refuse one too.
            if origin_of(endpoint := stream.join(announced)) == origin_of(stream):
                self.endpoint = str(endpoint)
        if not self.endpoint:
            self._end("redirect", f"the `endpoint` event names another origin, {announced}, which was not contacted")
        self._has_opened.set()
