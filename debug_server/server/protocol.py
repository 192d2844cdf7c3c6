"""The SDK's server, with our handlers behind it. The SDK validates, negotiates and frames; we give the results."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

import anyio
import orjson
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from debug_server.backends import conformance
from debug_server.backends.debug import resources, tools, tour
from debug_server.protocol.spec import (
    APP_MIME_TYPE,
    APPS_EXTENSION,
    INTERNAL_ERROR,
    INVALID_REQUEST,
    MODERN_VERSION,
    Json,
)
from debug_server.server import subscriptions
from debug_server.server.call import SERVER_INFO, Call, Handler
from debug_server.server.exchange import STAND_IN, Exchange
from debug_server.server.rounds import InputRequired
from debug_server.server.service import Service
from debug_server.server.validation import is_valid_in_this_era
from debug_server.variants.points import DISCOVERY
from debug_server.variants.steps import CannotHonour, RpcError

# The SDK asks for a tool's schema by name alone, in the task of the request.
current_exchange: ContextVar[Exchange] = ContextVar("current_exchange")

_INSTRUCTIONS = "A test server. Call debug-tool to get a result of a chosen shape; all of its data is made up."
_GALLERY_INSTRUCTIONS = "A test server. Each tool gives a result of one shape; all of its data is made up."


async def _discover(call: Call) -> Json:
    discovery = {"supportedVersions": [MODERN_VERSION], **_offer(call)}
    return _as_discovered(call.cacheable(discovery), call)


async def _listen(call: Call) -> Json:
    return await subscriptions.listen(call, _offer(call)["capabilities"])


async def _set_log_level(call: Call) -> Json:
    if call.exchange.connection is not None:
        call.exchange.connection.log_level = call.params["level"]
    return {}


HANDLERS: Mapping[str, Handler] = {
    "server/discover": _discover,
    "subscriptions/listen": _listen,
    "logging/setLevel": _set_log_level,
    "tools/list": tools.list_tools,
    "tools/call": tools.call_tool,
    "resources/list": resources.list_resources,
    "resources/templates/list": resources.list_templates,
    "resources/read": resources.read_resource,
    "prompts/list": tour.list_prompts,
    "prompts/get": tour.get_prompt,
}
_CONFORMANCE_HANDLERS = {**HANDLERS, **conformance.HANDLERS}
_NEVER_PAGED = frozenset({"resources/list", "resources/templates/list", "prompts/list"})


def sdk_server(service: Service, exchange_of: Callable[[ServerRequestContext[Any, Any]], Exchange]) -> Server[Any]:
    async def dispatch(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        if ctx.request_id is None:
            return await call_next(ctx)
        exchange = exchange_of(ctx)
        if exchange.caller_left:
            raise MCPError(INVALID_REQUEST, "The caller left before the request was begun.")
        entry, interrupted = exchange.entry, False
        exchange.handling = "running"
        try:
            return await _answer(Call(service, exchange, ctx), call_next)
        except (RpcError, MCPError) as error:
            entry.problem = f"error {error.code}"
            raise MCPError(error.code, error.message, error.data) from None
        except anyio.get_cancelled_exc_class():
            interrupted = True
            # Otherwise the cause is the caller's leaving or a shutdown, and the transport records those.
            has_session = exchange.connection is not None and not (entry.era == "modern" and entry.verb)
            if entry.state in ("open", "left") and has_session and not service.is_stopping:
                entry.state = "cancelled"
                service.journal.touch(entry)
            raise
        finally:
            exchange.end_handling(interrupted=interrupted)

    def input_schema(name: str) -> Json | None:
        exchange = current_exchange.get()
        if exchange.endpoint.is_conformance:
            return conformance.tools.input_schema(name)
        return tools.schema_for_header_check(service, exchange, name)

    server: Server[Any] = Server(
        SERVER_INFO["name"],
        version=SERVER_INFO["version"],
        get_tool_input_schema=input_schema,
    )
    server.middleware[:] = [dispatch]
    return server


async def _answer(call: Call, call_next: CallNext) -> HandlerResult:
    sdk = call.sdk
    if sdk.method == "initialize" and is_valid_in_this_era(call):
        return _initialize(call, await call_next(sdk))
    handler = (_CONFORMANCE_HANDLERS if call.exchange.endpoint.is_conformance else HANDLERS).get(sdk.method)
    if handler is None or not is_valid_in_this_era(call):
        return await call_next(sdk)
    if sdk.method in _NEVER_PAGED:
        tools.refuse_cursor(call)
    sent = call.service.sent.open(call.exchange)
    try:
        result = await handler(call)
    except InputRequired as unfinished:
        result = call.complete(unfinished.result)
    call.exchange.result = result if isinstance(result, bytes) else orjson.dumps(result)
    if not call.exchange.reserved_bytes:
        try:
            call.service.reserve(call.exchange, len(call.exchange.result))
        except CannotHonour as refusal:
            call.exchange.result = call.exchange.delivery = None
            raise RpcError(INTERNAL_ERROR, str(refusal)) from None
    call.service.sent.close(sent, call.exchange.result)
    return STAND_IN


def _initialize(call: Call, negotiated: HandlerResult) -> Json:
    assert isinstance(negotiated, dict)
    exchange = call.exchange
    result = _as_discovered(negotiated | _offer(call), call)
    if (connection := exchange.connection) is not None:
        connection.client, connection.version = exchange.entry.client, result["protocolVersion"]
        connection.capabilities = exchange.capabilities
        if connection.stop_listening is None:
            connection.stop_listening = call.service.announcer.listen(call.audience, subscriptions.LegacyListener(call))
    return result


def _offer(call: Call) -> Json:
    if call.exchange.endpoint.is_conformance:
        return {"capabilities": conformance.capabilities(), "instructions": conformance.INSTRUCTIONS}
    instructions = _GALLERY_INSTRUCTIONS if call.exchange.endpoint.gallery else _INSTRUCTIONS
    return {"capabilities": _capabilities(), "instructions": instructions}


def _capabilities() -> Json:
    return {
        "tools": {"listChanged": True},
        "resources": {"listChanged": True},
        "prompts": {},
        "logging": {},
        "extensions": {APPS_EXTENSION: {"mimeTypes": [APP_MIME_TYPE]}},
    }


def _as_discovered(result: Json, call: Call) -> Json:
    if variant := call.exchange.endpoint.variant:
        variant.edit(DISCOVERY, result, call.context(variant))
    return result
