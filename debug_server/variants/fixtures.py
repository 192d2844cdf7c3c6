"""Tells fixtures from transforms. A transform works on any server's message, and a fixture needs this server's own.

No variant declares which it is: each is tried on the messages of a small server that has nothing of ours.
"""

from functools import cache

import orjson

from debug_server.names import DEBUG_TOOL, VARIANT_VIEW_PREFIX, VIEW_URI
from debug_server.protocol.spec import APP_MIME_TYPE, BATCH_VERSION, LEGACY_VERSION, MODERN_VERSION, Json
from debug_server.variants import transforms
from debug_server.variants.context import Context, Incoming
from debug_server.variants.points import ARGUMENTS, CONTENTS, DELIVERY, HEADERS, REPLY, REQUEST
from debug_server.variants.registry import Variant
from debug_server.variants.steps import CannotHonour, Log, Progress, RpcError, Wait

_RELAYED_POINTS = {REQUEST, REPLY, HEADERS, *(point for points in transforms.POINTS.values() for point in points)}
_VIEW = "ui://shop/stock.html"
_TOOL = {
    "name": "stock",
    "inputSchema": {"type": "object", "properties": {"item": {"type": "string"}}},
    "_meta": {"ui": {"resourceUri": _VIEW}},
}
_FOR_THE_VIEW = {"ui": {"resourceUri": _VIEW, "visibility": ["app"]}}
_RESULTS: dict[str, Json] = {
    "initialize": {"protocolVersion": LEGACY_VERSION, "capabilities": {"tools": {}}},
    "tools/list": {"tools": [_TOOL, _TOOL | {"name": "order", "_meta": _FOR_THE_VIEW}]},
    "tools/call": {"content": [{"type": "text", "text": "3 left"}], "structuredContent": {"left": 3}},
    "resources/list": {"resources": [{"uri": _VIEW, "name": "stock"}]},
    "resources/read": {"contents": [{"uri": _VIEW, "mimeType": APP_MIME_TYPE, "text": "<!doctype html><p>Stock"}]},
    "resources/templates/list": {"resourceTemplates": [{"uriTemplate": "shop://{item}", "name": "item"}]},
    "prompts/list": {"prompts": [{"name": "restock"}]},
    "prompts/get": {"messages": [{"role": "user", "content": {"type": "text", "text": "Restock."}}]},
    "completion/complete": {"completion": {"values": []}},
}
_MODERN_FIELDS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
# A variant that writes the address, or a view's URI, points at something that the proxy does not serve.
_OUR_ADDRESS = "http://own.localhost"
_OUR_NAMES = (f'"{DEBUG_TOOL}"'.encode(), _OUR_ADDRESS.encode(), VIEW_URI.encode(), VARIANT_VIEW_PREFIX.encode())


@cache
def fixture_reason(variant: Variant) -> str | None:
    """Why the variant cannot act on another server's traffic, worded to follow "because". None for a transform."""
    if variant.needs_stdio:
        return "it acts on the process of debug-server's own server on stdio"
    if variant.family == "auth":
        return "it needs debug-server's own login"
    if points := [point.name for point in variant.changes if point not in _RELAYED_POINTS]:
        return f"it needs debug-server's own {points[0]}"
    if variant.origin:
        # It may be written for the user's own server, which the samples here are not like.
        return None
    if variant.arguments:
        return f"it needs a parameter of {DEBUG_TOOL}"
    try:
        has_effect = [_try(variant, method) for method in _RESULTS]
    except CannotHonour as refusal:
        is_misfit = str(refusal).startswith(variant.id)
        return f"it changes a part of {DEBUG_TOOL} that other tools do not have" if is_misfit else str(refusal)
    if any(has_effect) or not {REQUEST, HEADERS, DELIVERY}.isdisjoint(variant.changes):
        return None
    return f"it only chooses what {DEBUG_TOOL} returns"


def _try(variant: Variant, method: str) -> bool:
    """Whether the variant has an effect on this method. Raises `CannotHonour` if it needs what is not there."""
    uri = "shop://tea" if CONTENTS in variant.changes else _VIEW
    params = {"name": "stock", "uri": uri, "argument": {"value": ""}}
    request = Incoming("POST", {}, {"id": 1, "method": method, "params": params})
    if not transforms.acts_on(variant, request):
        return False
    memory: Json = {}
    is_modern = "legacy" not in variant.legality or variant.family == "era"
    version = BATCH_VERSION if variant.family == "era" and DELIVERY in variant.changes else None
    context = Context(
        request,
        "modern" if is_modern else "legacy",
        version or (MODERN_VERSION if is_modern else LEGACY_VERSION),
        {},
        "streamable-http",
        _OUR_ADDRESS,
        "http://shop.example/mcp",
        lambda: memory,
    )
    transforms.relayed(context, variant)
    if ARGUMENTS in variant.changes and context.arguments["contentType"] == "resourceLink":
        raise CannotHonour("it links debug-server's own resources")
    has_flow = _try_flow(variant, context)
    sent = orjson.dumps({"jsonrpc": "2.0", "id": 1, "result": _RESULTS[method] | (_MODERN_FIELDS if is_modern else {})})
    try:
        body = transforms.apply(variant, orjson.loads(sent), sent, context).delivery.body
    except RpcError:
        return True
    if variant.tool == DEBUG_TOOL and any(name in body for name in _OUR_NAMES):
        raise CannotHonour(f"it names {DEBUG_TOOL}, its view or its pages")
    return has_flow or body != sent


def _try_flow(variant: Variant, context: Context) -> bool:
    if (flow := transforms.flow(variant, context)) is None:
        return False
    steps = (isinstance(step, Wait | Progress | Log) for step in flow)
    if not (next(steps, False) and all(steps)):
        raise CannotHonour("it needs debug-server's own session with the host")
    return True
