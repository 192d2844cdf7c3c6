"""Whether a reply can be read as JSON."""

import codecs
import re

from debug_server.check.collect.replies import SeenReply, failed, is_html
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.http import SSE_TYPE
from debug_server.protocol.spec import JSON_TYPE, core_clause

_ENDS_EARLY = re.compile(r"\((?:Unterminated string|Expecting ',' delimiter)")
SENDING = core_clause("basic/transports/streamable-http#sending-messages")


@rule(
    SeenReply,
    "connection.content-type",
    "error",
    SENDING,
    expected=f"A response is {JSON_TYPE} or {SSE_TYPE}, and its body is what the type says.",
    fix=f"Send one JSON object as {JSON_TYPE}, or `data:` lines, each event ended by a blank line, as {SSE_TYPE}.",
)
def content_type(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    if not is_html(reply):
        yield from failed(reply, "content-type")
    if exchange.content_type == SSE_TYPE and exchange.failure and exchange.body_start.lstrip().startswith(b"{"):
        yield f"bare JSON labelled as an event stream; {exchange.summary}"


@rule(
    SeenReply,
    "connection.not-json",
    "error",
    core_clause("basic#messages"),
    expected="Each message is JSON.",
    fix="Build messages with a JSON library, with NaN and Infinity turned off, and print nothing else into the reply.",
    caused_by=("connection.encoding", "connection.sse-framing"),
)
def not_json(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    if not exchange.not_json or exchange.failure == "status" or is_html(reply) or "id" not in exchange.request:
        return
    # On stdout, only what starts like a message was meant as one.
    if reply.target.url or (exchange.garbled.startswith(b'{"jsonrpc"') and "(Extra data" not in exchange.not_json):
        head = ", ".join(filter(None, [exchange.status_line, exchange.content_type]))
        said = "; ".join(filter(None, [head, exchange.not_json]))
        if exchange.garbled.startswith((b"data:", b"event:")):
            yield Sighting(said, f"The body is an event stream. Label it {SSE_TYPE}, or send only the JSON.")
        elif exchange.garbled.startswith(b"\x1f\x8b"):
            yield Sighting(said, "The body is gzip. Send Content-Encoding: gzip with it, and compress it only once.")
        elif str(exchange.size) == exchange.headers.get("content-length") and _ENDS_EARLY.search(exchange.not_json):
            yield Sighting(
                said, "If the body is cut short, make Content-Length count its UTF-8 bytes, not its characters."
            )
        else:
            yield said


@rule(
    SeenReply,
    "connection.bom",
    "error",
    "https://www.rfc-editor.org/rfc/rfc8259#section-8.1",
    expected="JSON is sent with no byte order mark.",
    fix="Write UTF-8 without one: in .NET, new UTF8Encoding(false); in Python, utf-8 and not utf-8-sig.",
)
def bom(reply: SeenReply) -> Findings:
    if reply.exchange.body_start.startswith(codecs.BOM_UTF8) and reply.exchange.content_type != SSE_TYPE:
        yield "the message starts with the bytes EF BB BF"


@rule(
    SeenReply,
    "connection.encoding",
    "error",
    core_clause("basic/transports"),
    expected="Messages are encoded in UTF-8.",
    fix='Encode the body as UTF-8, and say "charset=utf-8" if the framework picks an encoding from Content-Type.',
)
def encoding(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    fix = (
        'Set stdout to UTF-8. In Python: sys.stdout.reconfigure(encoding="utf-8"), or PYTHONUTF8=1. '
        "In .NET or PowerShell: Console.OutputEncoding. In Java: -Dstdout.encoding=UTF-8."
    )
    if b"{\0" in (exchange.garbled or exchange.unfinished)[:6]:
        said = "the output is UTF-16"
    elif exchange.not_utf8 and exchange.failure != "status":
        said = f"not UTF-8, and perhaps a Windows code page: {exchange.not_utf8}"
    else:
        return
    yield Sighting(said, fix, subject="stdout") if reply.target.command else said
