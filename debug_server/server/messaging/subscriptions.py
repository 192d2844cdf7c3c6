"""`subscriptions/listen`: how a modern client hears of changes."""

from collections.abc import Callable, Iterable
from typing import Any

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import SUBSCRIPTION_ID_KEY, Json
from debug_server.protocol.values import member
from debug_server.server.announcer import News
from debug_server.server.call import Call
from debug_server.variants.steps import Announce, Updated

# Each field of a subscription's filter: the capability that offers it, and the news that its value asks for.
_FILTERS: dict[str, tuple[str, str, Callable[[Any], Iterable[News]]]] = {
    "toolsListChanged": ("tools", "listChanged", lambda _: [Announce("tools")]),
    "promptsListChanged": ("prompts", "listChanged", lambda _: [Announce("prompts")]),
    "resourcesListChanged": ("resources", "listChanged", lambda _: [Announce("resources")]),
    "resourceSubscriptions": ("resources", "subscribe", lambda uris: map(Updated, uris)),
}


async def listen(call: Call, capabilities: Json) -> Json:
    exchange, asked = call.exchange, call.params["notifications"]
    granted = {
        name: asked[name]
        for name, (feature, flag, _) in _FILTERS.items()
        if asked.get(name) and flag in member(capabilities, feature)
    }
    channel, stamp = exchange.channel, {"_meta": {SUBSCRIPTION_ID_KEY: exchange.request.message["id"]}}
    assert channel is not None
    call.service.admit_wait(exchange)
    wanted = {news for name, value in granted.items() for news in _FILTERS[name][2](value)}
    with call.service.announcer.subscribe(exchange.audience, wanted) as changes:
        await channel.send(jsonrpc.call("notifications/subscriptions/acknowledged", stamp | {"notifications": granted}))
        async for change in changes:
            exchange.entry.note_sent(change.method)
            await channel.send(jsonrpc.call(change.method, stamp | change.params))
    return call.complete({"_meta": {SUBSCRIPTION_ID_KEY: jsonrpc.id_fragment(exchange.request.message["id"])}})
