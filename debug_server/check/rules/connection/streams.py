"""Event streams: their framing, resuming them, and the HTTP+SSE transport."""

from collections import Counter
from urllib.parse import urlsplit

from debug_server.check.collect.observed import Visit
from debug_server.check.collect.replies import SeenReply
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.exchange import excerpt
from debug_server.protocol.spec import JSON_TYPE, LEGACY_VERSION, core_clause
from debug_server.protocol.sse import SSE_TYPE
from debug_server.protocol.values import counted, shown

RECEIVING = core_clause("basic/transports/streamable-http#receiving-messages")
RESUMING = core_clause("basic/transports#resumability-and-redelivery", LEGACY_VERSION)
OLD_TRANSPORT = core_clause("basic/transports#http-with-sse", "2024-11-05")

_PYTHON_EVENT_LIMIT = 2**20
_UNBUFFER = "turn off buffering and compression for event streams in any proxy: for nginx, send X-Accel-Buffering: no"


@rule(
    SeenReply,
    "connection.sse-framing",
    "error",
    "https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation",
    expected="In an event stream, a message follows `data:`, in an event named `message` that a blank line ends.",
    fix="Write `data: `, the JSON-RPC message on one line, and two newlines. "
    "Send a failure as a JSON-RPC error in the same way.",
    caused_by=("connection.content-type",),
)
def sse_framing(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    if not reply.target.url or exchange.failure not in ("timeout", "no-response", "not-json"):
        return
    if exchange.ignored.startswith(b"event:"):
        said = f"the response is under `{excerpt(exchange.ignored)}`, which clients skip"
        yield Sighting(said, "Name the event `message`, or leave out the `event:` line.")
    elif exchange.unfinished:
        escaped = "; its newlines are a backslash and an n" if exchange.unfinished.endswith(b"\\n\\n") else ""
        yield Sighting(
            f"no blank line ends the event {excerpt(exchange.unfinished)}{escaped}", "End it with two newlines."
        )
    elif exchange.ignored.strip():
        yield f"a line has no `data:` before it, so clients skip it: {excerpt(exchange.ignored)}"


@rule(
    SeenReply,
    "connection.buffered",
    "error",
    RECEIVING,
    expected="Each event reaches the client when it is written.",
    fix=f"Flush after each event, and {_UNBUFFER}.",
)
def buffered(reply: SeenReply) -> Findings:
    exchange, plain = reply.exchange, reply.visit.probes.get("uncompressed")
    if exchange.failure == "timeout" and exchange is reply.visit.hello and plain and plain.response:
        yield Sighting(
            f"with Content-Encoding: {exchange.headers['content-encoding']} nothing arrives, and without it all does",
            f"Leave {SSE_TYPE} out of the compression middleware, which buffers small events.",
        )
    elif exchange is reply.visit.hello and (old := reply.visit.old_transport) and not old.opening.size:
        yield "a POST is refused, as on HTTP+SSE, and a GET stays open and sends nothing"


@rule(
    SeenReply,
    "connection.resume",
    "error",
    RESUMING,
    expected="A server that ends a stream early, after an event id, sends the rest on a GET with Last-Event-ID.",
    fix="Store each event with its id, and on a GET with Last-Event-ID send the later ones and the response. "
    "Or keep the first stream open until the response.",
)
def resume(reply: SeenReply) -> Findings:
    exchange, get = reply.exchange, reply.exchange.resumption
    # After a broken connection, a server is free not to resume.
    if get and exchange.failure in ("timeout", "no-response") and not (exchange.strays or exchange.not_json):
        empty = exchange.resumptions - bool(get.failure) if len(exchange.event_ids) <= 1 else 0
        said = [f"{counted(empty, 'GET')} got an empty stream"] if empty else []
        said += [f"{'the next' if empty else 'a GET'} got {get.status_line}"] if get.failure else []
        if get.failure or empty > 1 or exchange.failure == "no-response":
            got = ", and ".join(said) or "no response arrived"
            yield f"the stream ended before the response; with Last-Event-ID, {got}"


@rule(
    Visit,
    "connection.event-id",
    "warning",
    RESUMING,
    expected="No two events of a session have the same id.",
    fix="Build each id from the stream's own id and a counter. Or send no ids, if the server cannot resume a stream.",
    aside=True,
)
def event_id(visit: Visit) -> Findings:
    exchanges = [*visit.handshake, *visit.tools.pages, *visit.resources.pages, *(call.exchange for call in visit.calls)]
    if visit.era == "legacy" and not visit.lost_sessions:
        for repeated, count in Counter(each for exchange in exchanges for each in exchange.event_ids).most_common(1):
            if count > 1:
                yield f"{count} events have the id {shown(repeated, 12)}, so a client cannot say where to resume"


@rule(
    SeenReply,
    "connection.stream-open",
    "warning",
    RECEIVING,
    expected="The response ends its event stream.",
    fix="Close the stream after the response. "
    "Each open stream uses a connection, and a browser has six for each origin.",
    aside=True,
)
def stream_open(reply: SeenReply) -> Findings:
    # The official SDKs keep a resumed stream open, as they do any GET.
    if reply.exchange.lingered and not reply.exchange.resumptions:
        yield "the stream was still open a second after the response"


@rule(
    SeenReply,
    "connection.large-event",
    "warning",
    "The Python SDK's client refuses an event over 1 MiB by default",
    expected="One server-sent event is at most 1 MiB.",
    fix=f"Answer large requests as {JSON_TYPE}, or make the reply smaller.",
)
def large_event(reply: SeenReply) -> Findings:
    if reply.exchange.largest_event > _PYTHON_EVENT_LIMIT:
        yield f"an event of {reply.exchange.largest_event:,} bytes"


@rule(
    Visit,
    "connection.old-transport",
    "warning",
    core_clause("basic/transports/streamable-http#backward-compatibility"),
    expected="The server speaks Streamable HTTP. Not every host falls back to the deprecated HTTP+SSE.",
    fix="Also serve Streamable HTTP, usually at /mcp, and give hosts that URL. "
    'Until then, set the transport to "sse" in the host.',
)
def old_transport(visit: Visit) -> Findings:
    if visit.old_transport and visit.old_transport.endpoint is not None:
        yield "the URL speaks only the HTTP+SSE transport of 2024-11-05"


@rule(
    SeenReply,
    "connection.sse-endpoint",
    "error",
    OLD_TRANSPORT,
    expected="On HTTP+SSE, the `endpoint` event names a URL on the same origin that accepts the client's messages, "
    "and their responses arrive on the stream.",
    fix="Open the stream with `event: endpoint`, and the bare path of the POST route as its data.",
)
def sse_endpoint(reply: SeenReply) -> Findings:
    exchange, visit, post = reply.exchange, reply.visit, reply.exchange.post
    if not (old := visit.old_transport) or exchange is not visit.hello or exchange.response:
        return
    if old.endpoint is None:
        if old.opening.size:
            yield f"the stream has no `endpoint` event; it starts {excerpt(old.opening.body_start)}"
        return
    named = f"the `endpoint` event names {shown(old.endpoint.partition('?')[0])}"
    if not post:
        yield Sighting(
            f"{named}, on another origin", "Send a path with no scheme or host, so that it also works behind a proxy."
        )
    elif visit.working_url:
        path = urlsplit(visit.working_url).path
        yield Sighting(
            f"{named}, where a POST gets {post.status_line}; at {path} it is accepted",
            f"Put the prefix that the server is mounted under into the event: send {path}.",
        )
    elif post.status in (404, 405):
        yield Sighting(
            f"{named}, where a POST gets {post.status_line}", "Name the path of the POST route in that event."
        )
    elif post.response:
        yield Sighting(
            "the response is in the body of the POST, which clients do not read",
            "Answer the POST with 202, and send the response as a `message` event on the stream.",
        )
