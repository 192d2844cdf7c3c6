"""Applies a variant to another server's message. `fixtures` says which variants can be."""

import copy
import json
from dataclasses import dataclass
from typing import Any, NoReturn

import orjson

from debug_server.names import DEBUG_TOOL
from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import Json
from debug_server.protocol.values import dig, from_base64, list_at, member, text_at
from debug_server.samples.blocks import image_block
from debug_server.samples.pictures import png
from debug_server.variants import points
from debug_server.variants.context import Context, CorrectReply, Incoming
from debug_server.variants.padding import padded
from debug_server.variants.points import (
    ARGUMENTS,
    DELIVERY,
    FLOW,
    LISTING,
    PAGES,
    READ_FLOW,
    REPLY,
    RESULT,
    TOOL,
    VIEW,
    Point,
)
from debug_server.variants.registry import Variant
from debug_server.variants.steps import CannotHonour, Delivery, Flow
from debug_server.variants.uses import get_prompt

# By method, the points that act on its reply.
POINTS: dict[str, tuple[Point[Any], ...]] = {
    "initialize": (points.DISCOVERY,),
    "server/discover": (points.DISCOVERY,),
    "tools/list": (TOOL, LISTING),
    "tools/call": (ARGUMENTS, FLOW, RESULT, DELIVERY),
    "resources/list": (points.RESOURCES, points.RESOURCE_LIST, PAGES),
    "resources/templates/list": (points.TEMPLATES, PAGES),
    "resources/read": (READ_FLOW, VIEW, points.CONTENTS),
    "prompts/list": (points.PROMPTS, PAGES),
    "prompts/get": (points.PROMPT,),
    "completion/complete": (points.COMPLETION,),
}
# What an edit raises when a message lacks the part that it changes.
MISFITS = (LookupError, TypeError, AttributeError, ValueError)

# Those of `debug-tool` that the edits read.
_ARGUMENTS = {"contentType": "text", "multipleBlocks": True, "resultSize": 0, "sizeIn": "text"}
_SAMPLE_DATA = {"seed": 0, "locale": "en_US"}
_RENAMED = "renamed"


@dataclass(frozen=True)
class Changed:
    delivery: Delivery
    # What the delivery carries, as far as it is an ordinary response.
    message: Json
    # False if the variant has chosen between JSON and a stream.
    keeps_framing: bool = True
    # Why nothing was changed.
    reason: str = ""


def relayed(context: Context, variant: Variant) -> Context:
    context.is_relayed, context.render_view, context.variant_ids = True, _no_view, (variant.id,)
    fixed = variant.change(ARGUMENTS)
    context.arguments = _ARGUMENTS | _SAMPLE_DATA | (fixed(context) if fixed else {})
    # So that each call has markers of its own.
    context.arguments["call"] = json.dumps([context.request.params.get(key) for key in ("name", "arguments")])
    return context


def acts_on(variant: Variant, request: Incoming) -> bool:
    if REPLY in variant.changes and variant.method == request.method:
        return True
    if jsonrpc.request_id(request.message) is None:
        return False
    is_renamed = request.method == "tools/call" and request.params.get("name") == variant.tool != DEBUG_TOOL
    return is_renamed or bool(_points(variant, request) or _renamed_prompt(variant, request))


def _points(variant: Variant, request: Incoming) -> list[Point[Any]]:
    """Those of the variant that act on the reply to this request."""

    def fits(point: Point[Any]) -> bool:
        if point is PAGES:
            return any(use.method == request.method for use in variant.uses)
        return request.method != "resources/read" or _is_view(request.params) != (point is points.CONTENTS)

    return [point for point in POINTS.get(request.method, ()) if point in variant.changes and fits(point)]


def _renamed_prompt(variant: Variant, request: Incoming) -> str:
    """The name that the request has for a prompt, if the variant made that name up."""
    holder = {"prompts/get": request.params, "completion/complete": member(request.params, "ref")}.get(request.method)
    name = text_at(holder, "name")
    return name if points.PROMPTS in variant.changes and get_prompt(name) in variant.uses else ""


def flow(variant: Variant, context: Context) -> Flow | None:
    """What happens before the request goes to the server."""
    point = {"tools/call": FLOW, "resources/read": READ_FLOW}.get(context.request.method)
    change = point and variant.change(point)
    return change(context) if change else None


def for_the_server(variant: Variant, context: Context) -> Json | None:
    """The request without what the variant told the host, if it has any of that: a cursor, or a new name."""
    request, params = context.request, dict(context.request.params)
    if not {LISTING, PAGES}.isdisjoint(_points(variant, request)):
        params.pop("cursor", None)
    elif name := _renamed_prompt(variant, request):
        own = {"name": context.recall().get(_RENAMED, name)}
        params |= own if request.method == "prompts/get" else {"ref": params["ref"] | own}
    elif request.method == "tools/call" and params.get("name") == variant.tool != DEBUG_TOOL:
        params["name"] = context.recall().get(_RENAMED, variant.tool)
    return None if params == request.params else request.message | {"params": params}


def apply(variant: Variant, response: Json, as_sent: bytes, context: Context) -> Changed:
    """Raises `CannotHonour` and `RpcError`."""
    result, request_id = response.get("result"), context.request.message["id"]
    if not isinstance(result, dict) or result.get("resultType", "complete") != "complete" or "task" in result:
        return Changed(
            Delivery([as_sent]), response, reason=f"{variant.id} was not applied: there was no final result."
        )
    before = encode(result)
    try:
        encoded = _edited(variant, result, context)
        reply = CorrectReply(request_id, encoded)
        if context.request.method == "tools/call" and (deliver := variant.change(DELIVERY)):
            return Changed(deliver(reply, context), response, keeps_framing=False)
    except MISFITS as misfit:
        raise CannotHonour(f"{variant.id} does not fit this result ({type(misfit).__name__}: {misfit}).") from None
    if encoded == before:
        is_used = context.request.method in ("tools/call", "resources/read")
        has_acted = (is_used and (flow(variant, context) or TOOL in variant.changes)) or _renamed_prompt(
            variant, context.request
        )
        return Changed(Delivery([as_sent]), response, reason="" if has_acted else f"{variant.id} changed nothing here.")
    return Changed(Delivery([reply.body]), response)


def encode(value: Json) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        # A very large integer, half a surrogate pair or deep nesting.
        return json.dumps(value, separators=(",", ":")).encode()


def _edited(variant: Variant, result: Json, context: Context) -> bytes:
    if offers := [point for point in _points(variant, context.request) if point in points.OFFER_POINTS]:
        _edit_offer(variant, offers, result, context)
    match context.request.method:
        case "tools/call":
            return _call_result(variant, result, context)
        case "tools/list":
            _edit_listing(variant, result, context)
        case "resources/list" if points.RESOURCES in variant.changes:
            result["resources"] = [kept for each in result["resources"] for kept in _as_listed(variant, each, context)]
        case "resources/read" if VIEW in _points(variant, context.request):
            view = result["contents"][0]
            if "text" not in view:
                view["text"] = (from_base64(view.pop("blob")) or b"").decode()
            variant.edit(VIEW, result, context)
        case "initialize" | "server/discover":
            variant.edit(points.DISCOVERY, result, context)
    return encode(result)


def _call_result(variant: Variant, result: Json, context: Context) -> bytes:
    """The parameters that the variant would set on `debug-tool` are made true of this result."""
    wanted = context.arguments
    if wanted.get("includeStructuredContent") is False:
        result.pop("structuredContent", None)
    elif "includeStructuredContent" in variant.excludes and DELIVERY not in variant.changes:
        result.setdefault("structuredContent", {})
    if wanted.get("includeMeta") is False:
        # What the protocol itself keeps there is no data.
        result["_meta"] = {key: value for key, value in member(result, "_meta").items() if key.startswith("io.model")}
        if not result["_meta"]:
            del result["_meta"]
    if wanted.get("simulateError"):
        result["isError"] = True
    if wanted["contentType"] == "image" and not (variant.is_about_blocks and RESULT in variant.changes):
        others = list_at(result, "content") if wanted["multipleBlocks"] else []
        result["content"] = [image_block(png(context.marker("image"))), *others]
    variant.edit(RESULT, result, context)
    encoded = encode(result)
    return padded(result, context) if wanted["resultSize"] > len(encoded) + 500 else encoded


def _edit_listing(variant: Variant, listing: Json, context: Context) -> None:
    tools = listing["tools"]
    is_renaming = variant.tool != DEBUG_TOOL
    if is_renaming and "cursor" not in context.request.params:
        context.recall()[_RENAMED] = tools[0]["name"]
    for index, tool in enumerate(tools if TOOL in variant.changes else ()):
        if is_renaming and tool.get("name") != context.recall().get(_RENAMED):
            continue
        if not (variant.family == "view" or variant.view_tries) or dig(tool, "_meta", "ui", "resourceUri"):
            edited = copy.deepcopy(tool)
            variant.edit(TOOL, edited, context)
            tools[index] = edited
    if LISTING in variant.changes:
        _require_one_page(variant, listing)
        variant.edit(LISTING, listing, context)


def _edit_offer(variant: Variant, offers: list[Point[Any]], result: Json, context: Context) -> None:
    """The last item of a list stands for the sample."""
    if PAGES in offers:
        _require_one_page(variant, result)
    names = [text_at(each, "name") for each in list_at(result, "prompts")]
    try:
        for point in offers:
            variant.edit(point, result, context)
    except IndexError:
        raise CannotHonour(f"{variant.id} needs an item to change, and the server's reply has none.") from None
    if points.PROMPTS in offers and names and names[-1] != text_at(result["prompts"][-1], "name"):
        context.recall()[_RENAMED] = names[-1]


def _require_one_page(variant: Variant, listing: Json) -> None:
    if listing.get("nextCursor") is not None:
        raise CannotHonour(f"{variant.id} needs a listing of one page, and this server's has several.")


def _as_listed(variant: Variant, resource: Json, context: Context) -> list[Json]:
    alone = {"resources": [resource]}
    if _is_view(resource):
        variant.edit(points.RESOURCES, alone, context)
    return alone["resources"]


def _is_view(holder: Json) -> bool:
    return text_at(holder, "uri").startswith("ui://")


def _no_view(**config: object) -> NoReturn:
    raise CannotHonour("it serves debug-server's own view")
