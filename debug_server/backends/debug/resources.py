"""Listing resources and templates, reading a resource, and subscribing to one."""

import copy

from debug_server.backends.debug.offers import as_offered, listed
from debug_server.backends.debug.view import view_context
from debug_server.backends.debug.view_reports import read_for_view
from debug_server.names import SAMPLE_URI, VARIANT_VIEW_PREFIX, VIEW_URI
from debug_server.protocol.spec import APP_MIME_TYPE, INVALID_PARAMS, LEGACY_RESOURCE_NOT_FOUND, Json
from debug_server.samples import attachments, notes
from debug_server.server.call import Call
from debug_server.server.faults import require_fit
from debug_server.server.messaging import flows
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.points import (
    CONNECTION_POINTS,
    CONTENTS,
    READ_FLOW,
    RESOURCE_LIST,
    RESOURCES,
    TEMPLATES,
    VIEW,
)
from debug_server.variants.steps import CannotHonour, RpcError


async def list_resources(call: Call) -> Json:
    endpoint = call.exchange.endpoint
    with_views = [variant for variant in (*endpoint.gallery, endpoint.variant) if variant and variant.has_own_view]
    sample = {"uri": SAMPLE_URI, "name": "welcome.txt", "description": "A line of text.", "mimeType": "text/plain"}
    listing = listed(RESOURCE_LIST, {"resources": [listed_view(None, call), sample]}, call)
    for variant in with_views:
        listing["resources"].append(listed_view(variant, call))
        variant.edit(RESOURCES, listing, call.context())
    return listing


async def list_templates(call: Call) -> Json:
    template = {
        "uriTemplate": notes.URI_TEMPLATE,
        "name": "sample-note",
        "description": "The notes that results link to, numbered 1 to 3.",
        "mimeType": "text/plain",
    }
    return listed(TEMPLATES, {"resourceTemplates": [template]}, call)


async def read_resource(call: Call) -> Json:
    uri = call.params["uri"]
    if uri == VIEW_URI:
        standing = call.exchange.endpoint.variant
        if standing and standing.has_own_view and CONNECTION_POINTS.isdisjoint(standing.changes):
            # As from a host that has kept an old listing: it gets the good view, and has not met the variant.
            call.exchange.entry.variants = ()
        return view_contents(None, call)
    if variant := variant_of_view(uri):
        try:
            require_fit(variant, call.exchange)
        except CannotHonour as refusal:
            raise RpcError(INVALID_PARAMS, str(refusal)) from None
        call.exchange.entry.variants = (variant.id,)
        if flow := variant.change(READ_FLOW):
            # The reply is late, and still one JSON body.
            call.exchange.channel = None
            await flows.play(flow(call.context()), call)
        return view_contents(variant, call)
    if uri.partition("?")[0] == SAMPLE_URI:
        return as_offered(CONTENTS, call.cacheable({"contents": [notes.welcome() | {"uri": uri}]}), call)
    if sample := notes.note_at(uri) or attachments.attachment_at(uri) or read_for_view(uri, call):
        return call.cacheable({"contents": [sample]})
    code = INVALID_PARAMS if call.is_modern else LEGACY_RESOURCE_NOT_FOUND
    raise RpcError(code, "Resource not found", {"uri": uri})


async def subscribe(call: Call) -> Json:
    """Only the sample ever changes, so no other URI needs remembering."""
    if call.exchange.session is not None and call.params["uri"] == SAMPLE_URI:
        call.exchange.session.subscribed.add(SAMPLE_URI)
    return {}


async def unsubscribe(call: Call) -> Json:
    if call.exchange.session is not None:
        call.exchange.session.subscribed.discard(call.params["uri"])
    return {}


def variant_of_view(uri: str) -> Variant | None:
    variant = CATALOGUE.get(uri.removeprefix(VARIANT_VIEW_PREFIX).removesuffix(".html"))
    return variant if variant and variant.view_uri == uri else None


def view_contents(variant: Variant | None, call: Call) -> Json:
    context = view_context(call, variant)
    item = {"uri": variant.view_uri if variant else VIEW_URI, "mimeType": APP_MIME_TYPE, "text": context.render_view()}
    read = call.cacheable({"contents": [item | _view_meta(call)]})
    if variant is not None:
        variant.edit(VIEW, read, context)
    return read


def listed_view(variant: Variant | None, call: Call) -> Json:
    return {
        "uri": variant.view_uri if variant else VIEW_URI,
        "name": variant.id if variant else "debug-view",
        "description": variant.summary if variant else "Shows everything that the host sends to a view.",
        "mimeType": APP_MIME_TYPE,
    } | _view_meta(call)


def _view_meta(call: Call) -> Json:
    meta = call.service.settings.view_meta
    return {} if meta is None else {"_meta": {"ui": copy.deepcopy(meta)}}
