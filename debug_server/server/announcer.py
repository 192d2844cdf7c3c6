"""Carries change notifications to the clients that they concern."""

from collections.abc import Callable
from dataclasses import dataclass

from mcp.shared.subscriptions import ServerEvent, event_matches
from mcp_types import SubscriptionFilter

# Says whether it passed the event on to its client.
Listener = Callable[[ServerEvent], bool]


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

    def announce(self, to: Audience, event: ServerEvent) -> bool:
        """Whether any client was listening for it."""
        passed_on = [
            listener(event)
            for who, listener in list(self._listeners.values())
            if (who.run, who.path) == (to.run, to.path) and to.caller in (None, who.caller)
        ]
        return any(passed_on)


@dataclass(frozen=True)
class AudienceBus:
    """The SDK's `SubscriptionBus`, for one `subscriptions/listen` request."""

    announcer: Announcer
    audience: Audience
    wanted: SubscriptionFilter

    async def publish(self, event: ServerEvent) -> None:
        self.announcer.announce(self.audience, event)

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        uris = frozenset(self.wanted.resource_subscriptions or ())

        def pass_on(event: ServerEvent) -> bool:
            listener(event)
            return event_matches(self.wanted, uris, event)

        return self.announcer.listen(self.audience, pass_on)
