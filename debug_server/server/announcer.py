"""Carries change notifications to the clients that they concern."""

from collections.abc import Callable
from dataclasses import dataclass

from mcp.shared.subscriptions import ServerEvent

Listener = Callable[[ServerEvent], None]


@dataclass(frozen=True)
class Audience:
    """The clients of one endpoint of one run; or, with `caller`, one of them."""

    run: str
    path: str
    caller: str | None = None


class Announcer:
    def __init__(self) -> None:
        self._listeners: dict[object, tuple[Audience, Listener]] = {}

    def listen(self, who: Audience, listener: Listener) -> Callable[[], None]:
        key = object()
        self._listeners[key] = (who, listener)

        def stop() -> None:
            self._listeners.pop(key, None)

        return stop

    def announce(self, to: Audience, event: ServerEvent) -> None:
        for who, listener in list(self._listeners.values()):
            if (who.run, who.path) == (to.run, to.path) and to.caller in (None, who.caller):
                listener(event)


@dataclass(frozen=True)
class AudienceBus:
    """The SDK's `SubscriptionBus`, for one audience."""

    announcer: Announcer
    audience: Audience

    async def publish(self, event: ServerEvent) -> None:
        self.announcer.announce(self.audience, event)

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        return self.announcer.listen(self.audience, listener)
