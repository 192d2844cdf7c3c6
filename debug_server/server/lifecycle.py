"""The methods that every backend gets from the pipeline: the handshake, discovery, subscriptions and log levels."""

from collections.abc import Awaitable, Callable, Mapping

from debug_server.protocol.spec import VERSIONS, Json
from debug_server.server import kernel
from debug_server.server.call import Call
from debug_server.server.messaging import subscriptions
from debug_server.variants.points import DISCOVERY


async def _initialize(call: Call, introduction: Json) -> Json:
    exchange = call.exchange
    result = _as_discovered(await kernel.answer(exchange) | introduction, call)
    if (session := exchange.session) is not None:
        session.client, session.version = exchange.entry.client, result["protocolVersion"]
        session.capabilities, session.is_initialized = exchange.capabilities, True
    return result


async def _discover(call: Call, introduction: Json) -> Json:
    return _as_discovered(call.cacheable({"supportedVersions": list(VERSIONS), **introduction}), call)


async def _listen(call: Call, introduction: Json) -> Json:
    return await subscriptions.listen(call, (await _discover(call, introduction))["capabilities"])


async def _set_log_level(call: Call, introduction: Json) -> Json:
    if call.exchange.session is not None:
        call.exchange.session.log_level = call.params["level"]
    return {}


def _as_discovered(result: Json, call: Call) -> Json:
    if variant := call.exchange.endpoint.variant:
        variant.edit(DISCOVERY, result, call.context())
    return result


HANDLERS: Mapping[str, Callable[[Call, Json], Awaitable[Json]]] = {
    "initialize": _initialize,
    "server/discover": _discover,
    "subscriptions/listen": _listen,
    "logging/setLevel": _set_log_level,
}
