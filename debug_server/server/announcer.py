"""Carries change notifications to the clients that they concern."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from debug_server.protocol.spec import Json
from debug_server.variants.steps import Announce, Updated


@dataclass(frozen=True)
class TaskChanged:
    """Equal to any other news of the same task."""

    task_id: str
    method: str = field(default="", compare=False)
    params: Json = field(default_factory=dict, compare=False)


News = Announce | Updated | TaskChanged


@dataclass(frozen=True)
class Audience:
    """The clients of one endpoint of one run; or, with `caller`, one of them."""

    run: str
    path: str
    caller: str | None = None


@dataclass(eq=False)
class Subscription:
    """Yields each notification to send, until it is closed."""

    audience: Audience
    # None for a legacy session, which takes them all, each on only one of its streams.
    wanted: Collection[News] | None
    _pending: list[News] = field(default_factory=list)
    _has_news: asyncio.Event = field(default_factory=asyncio.Event)
    _is_closed: bool = False

    def add(self, news: News) -> None:
        # It says all that an equal one would, which is still waiting.
        self._pending = [*(each for each in self._pending if each != news), news]
        self._has_news.set()

    def close(self) -> None:
        self._is_closed = True
        self._has_news.set()

    def __aiter__(self) -> "Subscription":
        return self

    async def __anext__(self) -> News:
        while not self._pending:
            if self._is_closed:
                raise StopAsyncIteration
            self._has_news.clear()
            await self._has_news.wait()
        return self._pending.pop(0)


class Announcer:
    def __init__(self) -> None:
        # Oldest first.
        self._subscriptions: dict[Subscription, None] = {}

    @contextmanager
    def subscribe(self, who: Audience, wanted: Collection[News] | None = None) -> Iterator[Subscription]:
        subscription = Subscription(who, wanted)
        self._subscriptions[subscription] = None
        try:
            yield subscription
        finally:
            del self._subscriptions[subscription]

    def announce(self, to: Audience, news: News) -> bool:
        """Whether any client was listening for it."""
        listening = {
            each.audience if each.wanted is None else each: each
            for each in self._subscriptions
            if (each.audience.run, each.audience.path) == (to.run, to.path)
            and to.caller in (None, each.audience.caller)
            and (each.wanted is None or news in each.wanted)
        }
        for subscription in listening.values():
            subscription.add(news)
        return bool(listening)

    def close_subscriptions(self) -> None:
        """Each modern one then gets the result which tells its client that the end is deliberate."""
        for subscription in self._subscriptions:
            subscription.close()
