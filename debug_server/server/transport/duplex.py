"""What stdio and HTTP+SSE share: one session, whose messages from the server all travel on one stream."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from debug_server.server.exchange import Exchange
from debug_server.variants.steps import NEXT_MESSAGE, Delivery

# Sends one message, given in pieces.
Write = Callable[[Sequence[bytes]], Awaitable[None]]


@dataclass(slots=True)
class SharedStream:
    """One exchange's use of the stream. What it sends is journalled with its request, a message to a line."""

    exchange: Exchange
    write: Write

    async def open(self) -> None:
        """It is open already."""

    async def send(self, *message: bytes) -> None:
        await self.write(message)
        exchange = self.exchange
        may_hold_secrets = exchange.entry.request.may_hold_secrets or exchange.may_echo_secrets
        for piece in (*message, b"\n"):
            exchange.entry.response.add(piece, may_hold_secrets=may_hold_secrets)

    async def play(self, delivery: Delivery | None) -> None:
        for is_gap, steps in groupby(delivery.steps if delivery else (), lambda step: step == NEXT_MESSAGE):
            if not is_gap:
                await self.send(*[step for step in steps if isinstance(step, bytes)])
