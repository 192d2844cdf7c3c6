"""`subscriptions/listen`: how a modern client hears of changes."""

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import SUBSCRIPTION_ID_KEY, Json
from debug_server.protocol.values import member
from debug_server.server.call import Call

# Each field of a subscription's filter: the capability that offers it, and the notification that it asks for.
_FILTERS = {
    "toolsListChanged": ("tools", "listChanged", "notifications/tools/list_changed"),
    "promptsListChanged": ("prompts", "listChanged", "notifications/prompts/list_changed"),
    "resourcesListChanged": ("resources", "listChanged", "notifications/resources/list_changed"),
    "resourceSubscriptions": ("resources", "subscribe", "notifications/resources/updated"),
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
    with call.service.announcer.subscribe(exchange.audience, {_FILTERS[name][2] for name in granted}) as changes:
        await channel.send(jsonrpc.call("notifications/subscriptions/acknowledged", stamp | {"notifications": granted}))
        async for method in changes:
            exchange.entry.note_sent(method)
            await channel.send(jsonrpc.call(method, stamp))
    return call.complete({"_meta": {SUBSCRIPTION_ID_KEY: jsonrpc.id_fragment(exchange.request.message["id"])}})
