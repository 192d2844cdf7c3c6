"""Where variants act on any backend's exchange: before the request is read, and on the delivery of its reply."""

import orjson

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import Json
from debug_server.server.call import Call
from debug_server.server.exchange import Exchange
from debug_server.server.own_replies import note_error, note_reply
from debug_server.server.service import Service
from debug_server.variants import Variant
from debug_server.variants.context import CorrectReply
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.points import DELIVERY, REPLY, REQUEST, RESULT
from debug_server.variants.steps import CannotHonour, Delivery, RpcError, VariantFailed, Wait


def intercept(service: Service, exchange: Exchange) -> Delivery | None:
    """The answer of a variant that keeps this request from the backend."""
    variant = exchange.endpoint.variant
    change = variant.change(REQUEST) if variant else None
    try:
        return change(service.context(exchange)) if change else None
    except RpcError as error:
        return _refusal(exchange, error)


def rewrite(service: Service, exchange: Exchange, variant: Variant, correct: Delivery) -> Delivery:
    """For a variant at REPLY, and a message of its method."""
    try:
        require_fit(variant, exchange)
        delivery: Delivery = variant.changes[REPLY](correct, service.context(exchange))
    except CannotHonour as unfit:
        return _refusal(exchange, VariantFailed(variant.id, str(unfit).rstrip(".")))
    except RpcError as error:
        return _refusal(exchange, error)
    note_reply(exchange, delivery)
    return delivery


def _refusal(exchange: Exchange, error: RpcError) -> Delivery:
    note_error(exchange.entry, error)
    request_id = jsonrpc.request_id(exchange.request.message)
    status = error.status or (400 if request_id is None else 200)
    return rpc_refusal(status, error.code, error.message, request_id, error.data)


def require_fit(variant: Variant, exchange: Exchange) -> None:
    era, endpoint, method = exchange.entry.era, exchange.endpoint, exchange.request.method
    if era not in variant.legality and not variant.invites_fallback:
        raise CannotHonour(
            f"{variant.id} can occur only in the {next(iter(variant.legality))} era, and this request is {era} "
            f"(protocol {exchange.entry.version})."
        )
    if variant.needs_http and endpoint.transport == "stdio":
        raise CannotHonour(f"{variant.id} needs HTTP, and this server runs on stdio. Start it without --stdio.")
    if variant.needs_stdio and endpoint.transport != "stdio":
        raise CannotHonour(stdio_only(variant))
    if variant.needs_http and (endpoint.transport, variant.transport) == ("sse", "streamable-http"):
        raise CannotHonour(f"{variant.id} needs Streamable HTTP, and this is the HTTP+SSE transport. Use /mcp.")
    if exchange.entry.batch and (DELIVERY in variant.changes or (variant.needs_http and variant.method == method)):
        raise CannotHonour(f"{variant.id} changes a whole response, so it cannot act on one request of a batch.")


def stdio_only(variant: Variant) -> str:
    return f"{variant.id} can occur only on stdio. Have the host start `debug-server --stdio --variant {variant.id}`."


def deliver(call: Call, result: Json | bytes) -> tuple[Delivery, bytes]:
    """The reply that carries the result, and the result as it is in there."""
    exchange = call.exchange
    request_id = exchange.request.message["id"]
    variant = next((each for each in call.variants if DELIVERY in each.changes), None) if call.variants else None
    if variant is None:
        encoded = result if isinstance(result, bytes) else orjson.dumps(result)
        return Delivery(jsonrpc.response(request_id, encoded)), encoded
    require_fit(variant, exchange)
    context = call.variant_context or call.context()
    if not isinstance(result, bytes):
        variant.edit(RESULT, result, context)
        result = orjson.dumps(result)
    delivery = variant.changes[DELIVERY](CorrectReply(request_id, result), context)
    if any(isinstance(step, Wait) for step in delivery.steps):
        call.service.admit_wait(exchange)
    return delivery, note_reply(exchange, delivery) if variant.origin else result
