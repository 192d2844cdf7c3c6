"""What a result says about a pin, or about a variant that the call could only show."""

from debug_server.names import MODEL_ONLY_TOOL, NOTICE_KEY
from debug_server.samples.blocks import resource_block, text_block
from debug_server.server.call import Call
from debug_server.server.choice import Choice, how_to_connect
from debug_server.server.resources import view_contents
from debug_server.spec import Json
from debug_server.variants import Variant
from debug_server.variants.points import TOOL, VIEW_POINTS
from debug_server.variants.steps import RpcError

_TO_END_IT = 'To end it, call debug-tool with variant "none" and pin true.'


def add_notices(result: Json, choice: Choice, pinning: bool, call: Call) -> None:
    endpoint = call.exchange.endpoint
    notice: Json = {}
    if pinning:
        notice = _pin_notice(choice.shown, call)
    elif choice.shown is not None:
        notice = _showing_notice(choice.shown, call)
    if not pinning and endpoint.is_pinned and endpoint.variant is not None:
        pinned = f"{endpoint.variant.id} is pinned on this run. {_TO_END_IT}"
        notice = {"variant": endpoint.variant.id, **notice, "text": f"{notice.get('text', '')} {pinned}".strip()}
    if not notice:
        return
    result["content"].insert(0, text_block(notice["text"]))
    meta = result.setdefault("_meta", {})
    meta[NOTICE_KEY] = notice
    if choice.shown is not None:
        meta["ui"] = {"resourceUri": choice.shown.view_uri}
        result["content"] += _embedded_view(choice.shown, call)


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
        "debug-tool again, and a host that has read the changed listing will. A listing that a call changes departs "
        f"from the modern spec. {_TO_END_IT}",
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


def _embedded_view(variant: Variant, call: Call) -> list[Json]:
    """The variant's contents, marked for the user alone so that they need not fill a model's context."""
    try:
        contents = view_contents(variant, call)["contents"]
    except RpcError as error:
        return [text_block(f"Reading {variant.view_uri} fails with error {error.code}: {error.message}")]
    return [
        resource_block(item) | {"annotations": {"audience": ["user"]}}
        if "text" in item or "blob" in item
        else text_block(f"The item {item.get('uri')} has neither text nor blob, so it cannot be embedded.")
        for item in contents
    ]
