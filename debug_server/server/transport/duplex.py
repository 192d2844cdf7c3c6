"""What stdio and HTTP+SSE share: one session, whose messages from the server all travel on one stream."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from debug_server.server.exchange import Exchange
from debug_server.variants.steps import NEXT_MESSAGE, Delivery

# Sends one message, given in pieces. False if the stream ended first.
Write = Callable[[Sequence[bytes]], Awaitable[bool]]


@dataclass(slots=True)
class SharedStream:
    """One exchange's use of the stream. What it sends is journalled with its request, a message to a line."""

    exchange: Exchange
    write: Write

    async def open(self) -> None:
        """It is open already."""

    async def send(self, *message: bytes) -> None:
        if not await self.write(message):
            # The stream's own entry has whatever part of it did go out.
            self.exchange.entry.response.lacks_end = True
            return
        for piece in (*message, b"\n"):
            self.exchange.record_reply(piece)

    async def play(self, delivery: Delivery | None) -> None:
        for is_gap, steps in groupby(delivery.steps if delivery else (), lambda step: step == NEXT_MESSAGE):
            if not is_gap:
                await self.send(*[step for step in steps if isinstance(step, bytes)])
