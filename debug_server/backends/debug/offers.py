"""Lets the endpoint's variant change a reply about prompts or resources."""

from debug_server.protocol.spec import Json
from debug_server.server.call import Call
from debug_server.variants.points import PAGES, Edit, Point


def as_offered(point: Point[Edit], result: Json, call: Call) -> Json:
    if variant := call.exchange.endpoint.variant:
        variant.edit(point, result, call.context())
    return result


def listed(point: Point[Edit], items: Json, call: Call) -> Json:
    listing = as_offered(point, call.cacheable(items), call)
    variant = call.exchange.endpoint.variant
    if variant and PAGES in variant.changes and any(use.method == call.exchange.request.method for use in variant.uses):
        as_offered(PAGES, listing, call)
    else:
        call.refuse_cursor()
    call.exchange.entry.next_cursor = listing.get("nextCursor")
    return listing
