"""Carries change notifications to the clients that they concern."""

from collections.abc import Callable
from dataclasses import dataclass

from mcp.server.subscriptions import ListenHandler
from mcp.shared.subscriptions import ServerEvent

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
        self.open_subscriptions: set[ListenHandler] = set()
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

    def close_subscriptions(self) -> None:
        """Each then gets the result which tells its client that the end is deliberate."""
        for subscription in self.open_subscriptions:
            subscription.close()
