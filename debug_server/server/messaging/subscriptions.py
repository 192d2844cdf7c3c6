"""`subscriptions/listen`: how a modern client hears of changes."""

from collections.abc import Callable, Iterable
from typing import Any

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import SUBSCRIPTION_ID_KEY, Json
from debug_server.protocol.tasks import declares_tasks
from debug_server.protocol.values import list_at, member
from debug_server.server.announcer import News, TaskChanged
from debug_server.server.call import Call
from debug_server.server.tasks.store import Owner
from debug_server.server.tasks.wire import lacks_extension
from debug_server.variants.steps import Announce, Updated

# Each field of a subscription's filter: the capability that offers it, and the news that its value asks for.
_FILTERS: dict[str, tuple[str, str, Callable[[Any], Iterable[News]]]] = {
    "toolsListChanged": ("tools", "listChanged", lambda _: [Announce("tools")]),
    "promptsListChanged": ("prompts", "listChanged", lambda _: [Announce("prompts")]),
    "resourcesListChanged": ("resources", "listChanged", lambda _: [Announce("resources")]),
    "resourceSubscriptions": ("resources", "subscribe", lambda uris: map(Updated, uris)),
}


def _notifying_tasks(call: Call) -> list[str]:
    """Of the tasks that the client asks to hear of, those that are its own and send notifications."""
    asked = list_at(call.params, "notifications", "taskIds")
    if asked and not declares_tasks(call.exchange.capabilities, "modern"):
        raise lacks_extension("Listening to taskIds")
    tasks = (call.service.tasks.get(each, Owner.of(call.exchange)) for each in asked if isinstance(each, str))
    return [task.id for task in tasks if task and task.plan.notifies]


async def listen(call: Call, capabilities: Json) -> Json:
    exchange, asked = call.exchange, call.params["notifications"]
    granted = {
        name: asked[name]
        for name, (feature, flag, _) in _FILTERS.items()
        if asked.get(name) and flag in member(capabilities, feature)
    }
    task_ids = _notifying_tasks(call)
    channel, stamp = exchange.channel, {"_meta": {SUBSCRIPTION_ID_KEY: exchange.request.message["id"]}}
    assert channel is not None
    call.service.admit_wait(exchange)
    wanted = {news for name, value in granted.items() for news in _FILTERS[name][2](value)}
    if task_ids:
        granted["taskIds"] = task_ids
        wanted |= set(map(TaskChanged, task_ids))
    with call.service.announcer.subscribe(exchange.audience, wanted) as changes:
        await channel.send(jsonrpc.call("notifications/subscriptions/acknowledged", stamp | {"notifications": granted}))
        async for change in changes:
            exchange.entry.note_sent(change.method)
            await channel.send(jsonrpc.call(change.method, stamp | change.params))
    return call.complete({"_meta": {SUBSCRIPTION_ID_KEY: jsonrpc.id_fragment(exchange.request.message["id"])}})
