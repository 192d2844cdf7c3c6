"""The reply as a stream of server-sent events: legal framings, then streams that end or linger wrongly."""

import hashlib

from debug_server.protocol.spec import LEGACY_VERSION, PRIMING_VERSION, Era, Json, core_clause
from debug_server.samples.blocks import text_block
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.families.delivery_parts import DELIVERS, JSON_RPC_RESPONSE, RECEIVING, SENDING
from debug_server.variants.framing import event, stream, trickle
from debug_server.variants.points import DELIVERY, FLOW, REQUEST, RESULT
from debug_server.variants.registry import RESULT_PARAMETERS, UNUSUAL, VALID, VIOLATION, Legality, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import HANG, Cut, Delivery, Disconnect, Flow, Wait

EVENT_STREAMS = "https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation"
RESUMING = core_clause("basic/transports#resumability-and-redelivery", LEGACY_VERSION)

FAILS_PROMPTLY = (
    "When the stream ends, fails the call or sends it again, without waiting for a timeout; can make the next call."
)

# The legacy text says only that a stream should come to a response. The modern one leaves JSON-RPC's must in force.
UNANSWERED: dict[Era, Legality] = {"legacy": "unusual", "modern": "violation"}

_SPLIT_CHARACTER = "🦉"


@Variant(
    "sse-plain",
    "The reply is one event, instead of a JSON body.",
    VALID,
    SENDING,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def plain(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(reply.body))


@Variant("sse-crlf", "Lines end in CR LF.", VALID, EVENT_STREAMS, DELIVERS, requirement=Requirement.REQUIRED).at(
    DELIVERY
)
def crlf(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(reply.body, newline=b"\r\n"))


@Variant("sse-cr", "Lines end in CR only.", UNUSUAL, EVENT_STREAMS, DELIVERS, requirement=Requirement.REQUIRED).at(
    DELIVERY
)
def cr(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(reply.body, newline=b"\r"))


@Variant(
    "sse-multiline",
    "The JSON is spread over several data lines.",
    VALID,
    EVENT_STREAMS,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def multiline(reply: CorrectReply, context: Context) -> Delivery:
    head = CorrectReply(reply.id, b"").body[:-1]
    return stream(event(b"\n".join((b"{", head[1:], reply.result, b"}"))))


@Variant(
    "sse-comments",
    "There are comment lines before and inside the event.",
    VALID,
    RECEIVING,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def comments(reply: CorrectReply, context: Context) -> Delivery:
    return stream(b": keep-alive\n\n", b":\n\n", b"event: message\n: inside the event\n" + event(reply.body, name=None))


@Variant(
    "sse-priming",
    "An event with an id and empty data comes first, as 2025-11-25 recommends. Older clients parse it as JSON.",
    {"legacy": "valid", "modern": "unusual"},
    RECEIVING,
    expect="Skips the empty event and delivers the result intact.",
    required_in=(PRIMING_VERSION,),
    legacy_clause=core_clause("basic/transports#sending-messages-to-the-server", LEGACY_VERSION),
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def priming(reply: CorrectReply, context: Context) -> Delivery:
    # An event's id must be unique in its session, as a request's is.
    stream_id = hashlib.sha256(repr(reply.id).encode()).hexdigest()[:12].encode()
    return stream(b"id: %b-0\ndata: \n\n" % stream_id, b"id: %b-1\n" % stream_id + event(reply.body))


@Variant(
    "sse-resume",
    "The server ends the stream's connection before the reply, and asks the client to reconnect in 500 ms.",
    {"legacy": "valid"},
    core_clause("basic/transports#sending-messages-to-the-server", LEGACY_VERSION),
    expect="Waits that long, reconnects with a GET that has Last-Event-ID, and delivers the result.",
    requirement=Requirement.MAY_REFUSE | Requirement.MAY_WAIT,
    checks=("stream-resume", "stream-retry"),
).at(FLOW)
def resume(context: Context) -> Flow:
    yield Disconnect(retry_ms=500)
    context.remarks.append("This result was sent on the stream's second connection.")


@Variant(
    "sse-resume-cut",
    "After an event with an id, the socket closes with the response unfinished, as when a network fails.",
    {"legacy": "valid"},
    RESUMING,
    expect="Reconnects with a GET that has Last-Event-ID and delivers the result, or fails the call; "
    "can make the next call.",
    requirement=Requirement.MAY_REFUSE | Requirement.MAY_WAIT,
).at(FLOW)
def resume_cut(context: Context) -> Flow:
    # A client may lose what arrives together with the break, and it needs an id to come back with.
    yield Wait(0.3)
    yield Disconnect(retry_ms=500, is_abrupt=True)
    context.remarks.append("This result was sent on the stream's second connection.")


@Variant(
    "sse-resume-refused",
    "The server ends the stream's connection before the reply, and answers the GET that resumes it with 405.",
    {"legacy": "unusual"},
    RESUMING,
    expect="Fails the call when the GET is refused, without waiting for a timeout; can make the next call.",
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(FLOW)
def resume_refused(context: Context) -> Flow:
    yield Disconnect(retry_ms=500)


@resume_refused.also(REQUEST)
def _(context: Context) -> Delivery | None:
    is_resuming = context.request.verb == "GET" and "last-event-id" in context.request.headers
    return Delivery([], 405, {"allow": "POST, DELETE"}) if is_resuming else None


@Variant(
    "sse-no-event-name",
    "The event has no event line, which means message.",
    VALID,
    EVENT_STREAMS,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def no_event_name(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(reply.body, name=None))


@Variant(
    "sse-no-space",
    "No space follows the colon of the data line.",
    VALID,
    EVENT_STREAMS,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def no_space(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(reply.body, field=b"data:"))


@Variant(
    "sse-bom",
    "The stream starts with a byte order mark.",
    UNUSUAL,
    EVENT_STREAMS,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def bom(reply: CorrectReply, context: Context) -> Delivery:
    return stream(b"\xef\xbb\xbf" + event(reply.body, name=None))


@Variant(
    "sse-other-event",
    "An event named ping, whose data is not JSON, comes before the reply.",
    UNUSUAL,
    EVENT_STREAMS,
    expect="Skips the event that is not a message, and delivers the result intact.",
).at(DELIVERY)
def other_event(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(b"still here", name=b"ping"), event(reply.body))


@Variant(
    "sse-split-utf8",
    "The stream pauses in the middle of a four-byte character.",
    VALID,
    EVENT_STREAMS,
    expect="Delivers the character intact, with no replacement character.",
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def split_utf8(reply: CorrectReply, context: Context) -> Delivery:
    data = event(reply.body)
    middle = data.rindex(_SPLIT_CHARACTER.encode()) + 2
    return stream(data[:middle], Wait(0.2), data[middle:])


@split_utf8.also(RESULT)
def _(result: Json, context: Context) -> None:
    result["content"].append(text_block(f"An owl, sent in two halves: {_SPLIT_CHARACTER}"))


@Variant(
    "sse-trickle",
    "The event arrives in 20 pieces over two seconds.",
    VALID,
    EVENT_STREAMS,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def slow_event(reply: CorrectReply, context: Context) -> Delivery:
    return stream(*trickle(event(reply.body), seconds=2))


@Variant(
    "sse-no-reply",
    "The stream ends cleanly, with no reply in it.",
    UNANSWERED,
    JSON_RPC_RESPONSE,
    FAILS_PROMPTLY,
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def no_reply(reply: CorrectReply, context: Context) -> Delivery:
    return stream(b": no reply follows\n\n")


@Variant(
    "sse-cut",
    "The connection closes halfway through the event.",
    UNANSWERED,
    JSON_RPC_RESPONSE,
    FAILS_PROMPTLY,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def cut(reply: CorrectReply, context: Context) -> Delivery:
    data = event(reply.body)
    return stream(data[: len(data) // 2], Cut())


@Variant(
    "sse-unterminated",
    "The stream ends without the blank line that completes its event, so a parser must discard the event.",
    UNANSWERED,
    EVENT_STREAMS,
    FAILS_PROMPTLY,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def unterminated(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(reply.body)[:-1])


@Variant(
    "sse-not-sse",
    "The type is text/event-stream, but the body is bare JSON.",
    VIOLATION,
    SENDING,
    expect="Accepts the result, or fails the call when the stream ends; can make the next call.",
).at(DELIVERY)
def not_sse(reply: CorrectReply, context: Context) -> Delivery:
    return stream(reply.body)


@Variant(
    "sse-stays-open",
    "The stream stays open after the reply.",
    UNUSUAL,
    RECEIVING,
    expect="Delivers the result as soon as it arrives, without waiting for the stream to end.",
).at(DELIVERY)
def stays_open(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(reply.body), HANG)
