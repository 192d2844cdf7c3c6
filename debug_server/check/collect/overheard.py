"""Makes a survey out of the replies that passed through the proxy. Nothing is asked of the server."""

from collections.abc import Sequence
from http import HTTPStatus

from debug_server.check.analysis.links import is_view_uri
from debug_server.check.collect.observed import SeenCall, Survey, View, Visit
from debug_server.check.collect.survey import prune
from debug_server.client.exchange import ClientExchange
from debug_server.protocol.spec import APPS_EXTENSION, ERAS, JSON_TYPE, LEGACY_VERSIONS, Era, Json, Transport
from debug_server.protocol.values import dig, list_at, member, text_at
from debug_server.relay.carrier import REFUSAL_HEADERS
from debug_server.relay.recording.replay import OWN_WORDS
from debug_server.relay.witness import Heard

BATCHES_LEFT_OUT = "requests that were sent in a batch were not checked"

_HANDSHAKES = {"legacy": "initialize", "modern": "server/discover"}
_ASSUMED: Json = {"capabilities": {"tools": {}, "resources": {}}}


def add_overheard(survey: Survey, heard: Sequence[Heard], transport: Transport, noise: bytes) -> None:
    """`heard` is oldest first, and `noise` is a line on the server's stdout that was not JSON."""
    survey.is_overheard = True
    for each in heard:
        if each.entry.method == "batch":
            survey.leave_out("result", BATCHES_LEFT_OUT)
        elif each.reader and each.reader.gap:
            survey.leave_out("result", f"the reply in #{each.entry.seq} was not checked: {each.reader.gap}")
    for era in ERAS:
        own = [each for each in heard if each.entry.era == era and _can_be_judged(each)]
        exchanges = [_exchange(each, transport == "streamable-http") for each in own]
        apps = any(APPS_EXTENSION in member(each.capabilities, "extensions") for each in own)
        if own and (visit := _visit(survey, era, own[-1].entry.version, apps, exchanges)):
            visit.host_capabilities = {name for each in own for name in each.capabilities}
            survey.visits.append(visit)
            if noise:
                visit.hello.read(noise, "")


def _can_be_judged(heard: Heard) -> bool:
    """Not a reply that went unread, a stream that the host may resume, or the 404 of a session that has ended."""
    reader, is_legacy = heard.reader, heard.entry.era == "legacy"
    if heard.entry.method == "batch":
        return False
    if REFUSAL_HEADERS.items() <= set(heard.headers) or (heard.events and OWN_WORDS.encode() in heard.events[-1].data):
        # A replay's own answer to a request that it has no record of.
        return False
    if reader and reader.decoder and reader.decoder.last_event_id and is_legacy and not heard.has_response:
        return False
    return not (reader and reader.gap) and not (heard.status == 404 and heard.entry.connection)


def _exchange(heard: Heard, is_http: bool) -> ClientExchange:
    exchange = ClientExchange(heard.request, seconds=heard.entry.seconds or 0)
    if heard.reader is None:
        exchange.fail("unreachable" if "nothing answers" in heard.failure else "cut", heard.failure)
        return exchange
    if is_http:
        phrase = next((each.phrase for each in HTTPStatus if each == heard.status), "")
        exchange.status, exchange.headers = heard.status, dict(heard.headers)
        exchange.status_line = f"HTTP/1.1 {heard.status} {phrase}".strip()
    decoder = heard.reader.decoder
    for event in heard.events:
        exchange.count(event.data)
        if event.name != "message":
            exchange.note_ignored(event)
        elif event.data and (decoder or exchange.content_type == JSON_TYPE):
            exchange.largest_event = max(exchange.largest_event, len(event.data)) if decoder and is_http else 0
            for message in exchange.read(event.data, heard.entry.version):
                exchange.take(message)
    if heard.status >= 300:
        exchange.fail("status")
    elif "id" in heard.request and exchange.response is None:
        if decoder:
            exchange.note_framing(decoder)
        if not heard.is_whole:
            exchange.fail("cut", "the connection was closed")
        elif decoder:
            exchange.fail("no-response", "the event stream ended with no response to the request")
        elif exchange.not_json:
            exchange.fail("not-json", "the body is not JSON")
        else:
            exchange.fail("content-type" if exchange.size and exchange.content_type != JSON_TYPE else "no-response")
    return exchange


def _visit(survey: Survey, era: Era, version: str, apps: bool, exchanges: list[ClientExchange]) -> Visit | None:
    def sent(method: str) -> list[ClientExchange]:
        return [each for each in exchanges if each.method == method]

    hello = sent(_HANDSHAKES[era])[-1:]
    has_answers = any(each.result is not None for each in exchanges)
    if not (hello or has_answers):
        return None
    # A modern host needs no handshake, and a legacy one may have made it before the proxy started.
    unseen = ClientExchange({"method": _HANDSHAKES[era]}, {"result": _ASSUMED | {"protocolVersion": version}})
    is_open = has_answers and (
        era == "modern" or dig((hello or [unseen])[0].result, "protocolVersion") in LEGACY_VERSIONS
    )
    if not hello and not is_open:
        return None
    # Only for a host with Apps is a closed era taken to be no fault.
    visit = Visit(era, apps or not is_open, hello or [unseen], is_open=is_open)
    visit.handshake += sent("notifications/initialized")
    for exchange in exchanges:
        prune(visit, exchange)
    for listing in visit.listings:
        pages = {
            dig(page.request, "params", "cursor") if _has_cursor(page) else None: page for page in sent(listing.method)
        }
        cursor = None
        # A host may ask for a list that the server never offered.
        is_offered = listing.key.replace("resourceTemplates", "resources") in visit.capabilities
        while (page := pages.pop(cursor, None)) is not None and (is_offered or page.result is not None):
            listing.pages.append(page)
            listing.items += list_at(page.result, listing.key)
            if not isinstance(cursor := dig(page.result, "nextCursor"), str):
                break
    for read in sent("resources/read"):
        uri = text_at(read.request, "params", "uri")
        tools = [tool for tool in visit.described_tools if tool.link and tool.link.uri == uri]
        if tools or is_view_uri(uri):
            visit.views.append(View(survey, visit, uri, read, tools))
    tools_by_name = {tool.subject: tool for tool in reversed(visit.described_tools)}
    for call in sent("tools/call"):
        params = member(call.request, "params")
        is_task = "task" in params or dig(call.result, "resultType") == "task"
        if not is_task and (tool := tools_by_name.get(text_at(params, "name"))):
            visit.calls.append(SeenCall(survey, visit, tool, member(params, "arguments"), [call]))
    return visit


def _has_cursor(page: ClientExchange) -> bool:
    return isinstance(dig(page.request, "params", "cursor"), str)
