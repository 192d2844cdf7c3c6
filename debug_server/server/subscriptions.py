"""How each era's client hears of changes: on a `subscriptions/listen` stream, or on its session's own."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import anyio
from mcp.server.subscriptions import ListenHandler
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, event_matches, event_to_notification
from mcp_types import SubscriptionFilter, SubscriptionsListenRequestParams

from debug_server.protocol.spec import Json
from debug_server.server.call import Call

# Each field of a subscription's filter, and the capability that offers it.
_OFFERED_BY = {
    "toolsListChanged": ("tools", "listChanged"),
    "promptsListChanged": ("prompts", "listChanged"),
    "resourcesListChanged": ("resources", "listChanged"),
    "resourceSubscriptions": ("resources", "subscribe"),
}


async def listen(call: Call, capabilities: Json) -> Json:
    """The SDK would acknowledge all that is asked for, whether or not the server offers it."""
    asked = call.params["notifications"]
    granted = {name: asked.get(name) for name, (feature, flag) in _OFFERED_BY.items() if flag in capabilities[feature]}
    params = SubscriptionsListenRequestParams.model_validate({"notifications": granted})
    handler = ListenHandler(_Bus(call, params.notifications))
    open_subscriptions = call.service.announcer.open_subscriptions
    open_subscriptions.add(handler)
    try:
        closing = await handler(call.sdk, params)
    finally:
        open_subscriptions.remove(handler)
    return call.complete(closing.model_dump(mode="json", by_alias=True, exclude_none=True))


@dataclass(frozen=True)
class _Bus:
    """The SDK's `SubscriptionBus`, for one `subscriptions/listen` request."""

    call: Call
    wanted: SubscriptionFilter

    async def publish(self, event: ServerEvent) -> None:
        self.call.service.announcer.announce(self.call.audience, event)

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        uris = frozenset(self.wanted.resource_subscriptions or ())

        def pass_on(event: ServerEvent) -> bool:
            listener(event)
            return event_matches(self.wanted, uris, event)

        return self.call.service.announcer.listen(self.call.audience, pass_on)


class LegacyListener:
    """Sends change notifications on a legacy connection's own stream, without holding up whoever announced them."""

    def __init__(self, call: Call) -> None:
        self._session = call.sdk.session
        self._connection = call.exchange.connection
        self._sending: dict[ServerEvent, asyncio.Task[None]] = {}

    def __call__(self, event: ServerEvent) -> bool:
        connection = self._connection
        assert connection is not None
        if isinstance(event, ResourceUpdated) and event.uri not in connection.subscribed_uris:
            return False
        if connection.id is not None and not connection.open_get_streams:
            return False
        # One that is still on its way says all that a second would.
        if event not in self._sending:
            self._sending[event] = asyncio.create_task(self._send(event))
        return True

    async def _send(self, event: ServerEvent) -> None:
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            await self._session.send_notification(event_to_notification(event, {}))
        del self._sending[event]
