"""Tells from a request, before the SDK reads it, what its reply will need from the transport."""

from enum import Enum, auto

from debug_server.backends.debug.resources import variant_of_view
from debug_server.names import LOG_TOOL, REPORT_TOOL
from debug_server.server.exchange import Exchange
from debug_server.settings import Settings
from debug_server.variants import CATALOGUE
from debug_server.variants.context import member
from debug_server.variants.points import DELIVERY, FLOW
from debug_server.variants.steps import SSE_TYPE

_MAY_JUDGE = frozenset({LOG_TOOL, REPORT_TOOL})


class Pace(Enum):
    # One small JSON body, at once.
    PROMPT = auto()
    # One body, but late, large or oddly delivered: the caller may leave first.
    SLOW = auto()
    # A stream, which can carry notifications and requests.
    STREAM = auto()


def pace_of(exchange: Exchange, settings: Settings) -> Pace:
    request, endpoint = exchange.request, exchange.endpoint
    if request.verb == "GET":
        return Pace.STREAM
    # The user's own view may have any size.
    if request.method == "resources/read" and (settings.view or variant_of_view(exchange.entry.name)):
        return Pace.SLOW
    if request.method != "tools/call":
        if request.method == "subscriptions/listen" or (endpoint.is_conformance and request.method == "prompts/get"):
            return _streamed_if_accepted(exchange)
        return Pace.SLOW if endpoint.variant else Pace.PROMPT

    arguments = member(request.params, "arguments")
    asked = arguments.get("variant")
    variants = (endpoint.variant_of(exchange.entry.name), CATALOGUE.get(str(asked).strip().lower()) if asked else None)
    points = {point for variant in variants if variant for point in variant.changes}
    # SSE would have to reframe a raw result's line breaks, and a delivery variant writes the whole response itself.
    if arguments.get("rawResult") or DELIVERY in points:
        return Pace.SLOW
    if arguments.get("delayMs") or FLOW in points or endpoint.is_conformance:
        return _streamed_if_accepted(exchange)
    return Pace.SLOW if points or arguments.get("resultSize") or exchange.entry.name in _MAY_JUDGE else Pace.PROMPT


def _streamed_if_accepted(exchange: Exchange) -> Pace:
    accepted = exchange.request.headers.get("accept", "").lower()
    return Pace.STREAM if SSE_TYPE in accepted or "*/*" in accepted or "text/*" in accepted else Pace.SLOW
