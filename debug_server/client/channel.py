"""What stdio and HTTP+SSE share: all replies come on one stream, and are matched to requests by id."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from debug_server.client.exchange import ClientExchange, Failure, Listener, progress_token, response_id, route
from debug_server.client.http import VERSION_HEADER
from debug_server.client.target import Target
from debug_server.protocol.spec import MODERN_VERSION, Json


class Channel(ABC):
    def __init__(self, target: Target, listener: Listener | None = None) -> None:
        self._target = target
        self._listener = listener
        self._waiting: dict[Any, tuple[ClientExchange, asyncio.Event]] = {}
        # Output that answers no request is put down to the request that was sent last.
        self._latest = ClientExchange({})
        # The requests that timed out, by id and by progress token, so that no other is blamed for their late output.
        self._abandoned: dict[Any, ClientExchange] = {}
        self._version = ""
        self._ended: tuple[Failure, str] | None = None

    async def send(self, message: Json, headers: Mapping[str, str], timeout: float) -> ClientExchange:
        self._version = headers.get(VERSION_HEADER, "")
        return await self._exchange(message, timeout, lambda exchange: self._transmit(exchange, headers))

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def _transmit(self, exchange: ClientExchange, headers: Mapping[str, str]) -> None:
        """Sends the exchange's request, or fails the exchange."""

    @abstractmethod
    def _write(self, message: Json) -> None:
        """Sends a message without waiting, such as the answer to a request from the server."""

    @abstractmethod
    def _describe_wait(self, exchange: ClientExchange) -> None:
        """Adds what the transport knows to an exchange whose wait has ended."""

    async def _exchange(
        self, message: Json, timeout: float, transmit: Callable[[ClientExchange], Awaitable[None]]
    ) -> ClientExchange:
        exchange, answered = ClientExchange(message), asyncio.Event()
        if "id" in message:
            self._latest = exchange
            self._waiting[message["id"]] = exchange, answered
        try:
            async with asyncio.timeout(timeout):
                if not self._ended:
                    await transmit(exchange)
                if self._ended:
                    exchange.fail(*self._ended)
                if "id" in message and not exchange.failure:
                    await answered.wait()
        except TimeoutError:
            exchange.fail("timeout", f"no response in {timeout:g} s")
            self._abandoned |= {key: exchange for key in (message.get("id"), progress_token(message)) if key}
        finally:
            self._waiting.pop(message.get("id"), None)
        self._describe_wait(exchange)
        return exchange

    def _receive(self, data: bytes) -> None:
        """One line, or the data of one event."""
        seen = ClientExchange({})
        messages = seen.read(data, self._version) if data.strip() else []
        owner = self._latest
        for message in messages:
            if abandoned := self._abandoned.get(response_id(message)):
                abandoned.late_response, owner = message, seen
            elif progress_token(message) in self._abandoned:
                owner = seen
            else:
                exchange, answered = self._waiting.get(response_id(message), (self._latest, None))
                exchange.take(message)
                if answered:
                    owner = exchange
                    answered.set()
                # A modern client must write no response.
                elif (answer := route(message, self._listener)) and self._version != MODERN_VERSION:
                    self._write(answer)
        owner.count(data)
        owner.garbled, owner.not_json = owner.garbled or seen.garbled, owner.not_json or seen.not_json
        owner.not_utf8, owner.batched = owner.not_utf8 or seen.not_utf8, owner.batched or seen.batched

    def _is_within_limit(self, unfinished_bytes: int) -> bool:
        """Ends the channel if the server has sent too much."""
        limit = self._target.max_bytes
        if unfinished_bytes > limit or self._latest.size > limit * (len(self._waiting) or 1):
            self._end("too-large", f"the output was over {limit / 2**20:g} MiB, and was dropped")
            return False
        return True

    def _end(self, failure: Failure, detail: str) -> None:
        self._ended = failure, detail
        for exchange, answered in self._waiting.values():
            exchange.fail(failure, detail)
            answered.set()
