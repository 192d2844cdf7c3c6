"""What a result says about a pin, or about a variant that the call could only show."""

from base64 import b64decode
from collections.abc import Callable

import orjson

from debug_server.backends.debug.choice import Choice, how_to_connect
from debug_server.backends.debug.resources import listed_view, view_contents
from debug_server.names import MODEL_ONLY_TOOL, NOTICE_KEY
from debug_server.protocol.spec import Json
from debug_server.samples.blocks import resource_block, text_block
from debug_server.server.call import Call
from debug_server.server.endpoint import TO_END_A_PIN
from debug_server.variants import Variant
from debug_server.variants.points import RESOURCES, TOOL, VIEW_POINTS
from debug_server.variants.steps import RpcError


def add_notices(result: Json, choice: Choice, pinning: bool, call: Call, describe: Callable[[Variant], Json]) -> None:
    """`describe` gives the tool as a variant lists it."""
    endpoint = call.exchange.endpoint
    notice: Json = {}
    if pinning:
        notice = _pin_notice(choice.shown, call)
    elif choice.shown is not None:
        notice = _showing_notice(choice.shown, call)
    if not pinning and endpoint.variant is not None and (pinned := endpoint.pin_reminder):
        notice = {"variant": endpoint.variant.id, **notice, "text": f"{notice.get('text', '')} {pinned}".strip()}
    if not notice:
        return
    result["content"].insert(0, text_block(notice["text"]))
    meta = result.setdefault("_meta", {})
    meta[NOTICE_KEY] = notice
    if choice.shown is not None:
        meta["ui"] = {"resourceUri": choice.shown.view_uri}
        result["content"] += _as_listed(choice.shown, call, describe) + _embedded_view(choice.shown, call)


def _pin_notice(variant: Variant | None, call: Call) -> Json:
    if variant is None:
        ended = call.exchange.endpoint.variant
        text = f"The pin of {ended.id} has ended." if ended else "Nothing was pinned."
        return {"variant": None, "text": f"{text} This run is known-good from the next call on."}
    minutes = call.service.limits.pin_seconds / 60
    return {
        "variant": variant.id,
        "text": f"{variant.id} is now pinned, for everyone on the run {call.exchange.endpoint.run!r}, for "
        f"{minutes:g} minutes. The host chose its view before this call, so it has not mounted the variant: call "
        "debug-tool again, and a host that has read the changed listing will. A listing that a call changes is "
        f"not allowed by the modern spec. {TO_END_A_PIN}",
    }


def _showing_notice(variant: Variant, call: Call) -> Json:
    mounted = call.exchange.endpoint.variant
    view = f"the view of {mounted.id}" if mounted and mounted.has_own_view else "the good view"
    notice = {
        "variant": variant.id,
        "text": f"The host has mounted {view}, if any, not {variant.id}: it chose from the listing, before this call. "
        f"To make it mount that one, call debug-tool with this variant and pin true, then call again; or "
        f"{how_to_connect(variant, call.exchange)}. {variant.id}: {variant.summary}",
    }
    if variant.view_tries:
        # The listed `debug-tool` is not restricted, but this tool always is.
        notice["tryTool"] = MODEL_ONLY_TOOL
    if TOOL not in variant.changes or not VIEW_POINTS.isdisjoint(variant.changes):
        notice["readUri"] = variant.view_uri
    return notice


def _as_listed(variant: Variant, call: Call, describe: Callable[[Variant], Json]) -> list[Json]:
    """What the variant changes in the listings, which neither this result nor a read can carry."""
    lines = []
    if TOOL in variant.changes:
        lines.append(f"Under {variant.id}, tools/list gives the tool {_quote_meta(describe(variant))}.")
    if RESOURCES in variant.changes:
        listing = {"resources": [listed_view(variant, call)]}
        variant.edit(RESOURCES, listing, call.context())
        entry = f"gives the view {_quote_meta(listing['resources'][0])}" if listing["resources"] else "omits the view"
        lines.append(f"Under {variant.id}, resources/list {entry}.")
    return [text_block(line) for line in lines]


def _quote_meta(listed: Json) -> str:
    return f"the _meta {orjson.dumps(listed['_meta']).decode()}" if "_meta" in listed else "no _meta"


def _embedded_view(variant: Variant, call: Call) -> list[Json]:
    """The variant's contents, marked for the user alone so that they need not fill a model's context."""
    try:
        contents = view_contents(variant, call)["contents"]
    except RpcError as error:
        return [text_block(f"Reading {variant.view_uri} fails with error {error.code}: {error.message}")]
    return list(map(_embedded_item, contents)) or [text_block(f"Reading {variant.view_uri} returns no contents.")]


def _embedded_item(item: Json) -> Json:
    """An item that would make the result itself invalid is described instead."""
    if "text" not in item and "blob" not in item:
        return text_block(f"The item {item.get('uri')} has neither text nor blob, so it cannot be embedded.")
    try:
        b64decode(item.get("blob", ""), validate=True)
    except ValueError:
        start = item["blob"][:40]
        return text_block(
            f"The blob of {item.get('uri')} is not base64, so it cannot be embedded. It starts {start!r}."
        )
    return resource_block(item) | {"annotations": {"audience": ["user"]}}
