"""Whether a reply arrived at all."""

import codecs
from urllib.parse import urlsplit

from debug_server.check.collect.replies import Reply, is_http_trouble
from debug_server.check.rule import Findings, Seen, rule
from debug_server.client.http import JSON_TYPE, SSE_TYPE
from debug_server.protocol.spec import LEGACY_VERSION, core_clause
from debug_server.protocol.values import dig

TRANSPORTS = core_clause("basic/transports")
SENDING = core_clause("basic/transports/streamable-http#sending-messages")
RECEIVING = core_clause("basic/transports/streamable-http#receiving-messages")

_PYTHON_EVENT_LIMIT = 2**20


def _failed(reply: Reply, *failures: str) -> list[str]:
    return [reply.exchange.summary] if reply.exchange.failure in failures else []


def _is_html(reply: Reply) -> bool:
    return reply.exchange.body_start.lstrip().lower().startswith((b"<!doctype html", b"<html", b"<head", b"<body"))


@rule(
    Reply,
    "connection.unreachable",
    "error",
    TRANSPORTS,
    expected="The server accepts a connection, or its command starts.",
    fix="Start the server, and compare the host name and port with those that it prints. "
    "In a container, it must listen on 0.0.0.0 and the port must be published.",
)
def unreachable(reply: Reply) -> Findings:
    fix = (
        "Give the program's full path, or put it on PATH. "
        "Write the command as separate words, not in one pair of quotes."
    )
    return [Seen(said, fix if reply.target.command else "") for said in _failed(reply, "unreachable")]


@rule(
    Reply,
    "connection.tls",
    "error",
    TRANSPORTS,
    expected="An https:// URL answers with TLS and a certificate that this machine trusts.",
    fix="Use http:// if the server has no TLS. Otherwise serve the full certificate chain for this name, "
    "or name your own authority's file in SSL_CERT_FILE.",
)
def tls(reply: Reply) -> Findings:
    return _failed(reply, "tls")


@rule(
    Reply,
    "connection.timeout",
    "error",
    core_clause("basic/lifecycle#timeouts", LEGACY_VERSION),
    expected="Each request gets a response in time.",
    fix="Make each path through the handler send a response, and turn off buffering in any proxy. "
    "On stdio, end each message with a newline and flush. If the server is only slow, raise --timeout.",
    caused_by=("rpc.id", "rpc.not-a-message", "connection.stdout-noise", "connection.content-type"),
)
def timeout(reply: Reply) -> Findings:
    if reply.stage == "result" and any(
        dig(other, "method") == "notifications/progress" for other in reply.exchange.others
    ):
        fix = "The tool was still reporting progress. Raise --timeout to see its result."
        return [Seen(said, fix, "warning") for said in _failed(reply, "timeout")]
    return _failed(reply, "timeout")


@rule(
    Reply,
    "connection.too-large",
    "error",
    "This checker's limit of 32 MiB for one reply",
    expected="A reply ends, at a size that a host can hold.",
    fix="End the stream after the response. Page long lists, and return a link in place of a large file.",
)
def too_large(reply: Reply) -> Findings:
    return _failed(reply, "too-large")


@rule(
    Reply,
    "connection.cut",
    "error",
    TRANSPORTS,
    expected="The connection, or the process, lasts until the response is complete.",
    fix="Look for a crash in the server's log. Over HTTP, also check that Content-Length counts bytes, "
    "that no proxy ends the request early, and that the URL's scheme is right.",
)
def cut(reply: Reply) -> Findings:
    fix = (
        "Run the command by hand and mend what it reports. "
        "It must keep running and serve on stdio, which may need a flag."
    )
    return [Seen(said, fix if reply.target.command else "") for said in _failed(reply, "cut")]


@rule(
    Reply,
    "connection.redirect",
    "error",
    SENDING,
    expected="The MCP endpoint answers the POST itself.",
    fix="Give hosts the final URL, and check that one. If it is a login page, answer 401 instead.",
)
def redirect(reply: Reply) -> Findings:
    return _failed(reply, "redirect")


@rule(
    Reply,
    "connection.redirected",
    "warning",
    "Clients that follow no redirect of a POST, as httpx by default",
    expected="The URL that hosts are given needs no redirect.",
    fix="Give hosts the final URL, or serve the path both with and without its last slash.",
)
def redirected(reply: Reply) -> Findings:
    if reply.exchange.redirects and reply.exchange.failure != "redirect":
        yield Seen(f"redirected to {reply.exchange.redirects[-1]}", subject=reply.target.label)


@rule(
    Reply,
    "connection.login",
    "error",
    core_clause("basic/authorization"),
    expected="The server accepts the request's credentials.",
    fix="Pass a valid token: --header 'Authorization: Bearer TOKEN'. "
    "A 403 can also mean that the server does not allow this Host header.",
)
def login(reply: Reply) -> Findings:
    if reply.exchange.status in (401, 403):
        challenge = reply.exchange.headers.get("www-authenticate")
        told = f"WWW-Authenticate: {challenge}" if challenge else "no WWW-Authenticate header"
        yield f"{reply.exchange.summary}; {told}"


@rule(
    Reply,
    "connection.http-status",
    "error",
    SENDING,
    expected="A request is answered with HTTP 200, or refused with a JSON-RPC error that has its id.",
    fix="Read the log of the server, and of any proxy before it, for this request.",
)
def http_status(reply: Reply) -> Findings:
    exchange = reply.exchange
    is_trouble = is_http_trouble(exchange) or (exchange.result is not None and (exchange.status or 0) >= 300)
    if not (exchange.failure == "status" or is_trouble) or exchange.status in (401, 403):
        return
    fix = ""
    if exchange.status == 429:
        fix = (
            f"The server is limiting the rate (Retry-After: {exchange.headers.get('retry-after', 'absent')}). "
            "Wait, or raise its limit."
        )
    elif exchange.status in (404, 405) and reply.stage == "connection":
        path = urlsplit(reply.target.url).path
        guess = "" if path.endswith("/mcp") else " It is usually /mcp."
        fix = f"No MCP endpoint takes a POST at {path or '/'}. Check the path.{guess}"
    yield Seen(exchange.summary, fix)


@rule(
    Reply,
    "connection.web-page",
    "error",
    SENDING,
    expected="The URL is an MCP endpoint, not a web page.",
    fix="Use the endpoint's own path, usually /mcp. "
    "A front end's catch-all route, a login page or a tunnel's warning page may be answering in its place.",
)
def web_page(reply: Reply) -> Findings:
    return _failed(reply, "content-type", "not-json") if _is_html(reply) else []


@rule(
    Reply,
    "connection.content-type",
    "error",
    SENDING,
    expected=f"A response is {JSON_TYPE} or {SSE_TYPE}, and its body is what the type says.",
    fix=f"Send one JSON object as {JSON_TYPE}, or `data:` lines, each event ended by a blank line, as {SSE_TYPE}.",
)
def content_type(reply: Reply) -> Findings:
    exchange = reply.exchange
    if not _is_html(reply):
        yield from _failed(reply, "content-type")
    if exchange.content_type == SSE_TYPE and exchange.failure and exchange.body_start.lstrip().startswith(b"{"):
        yield f"bare JSON labelled as an event stream; {exchange.summary}"


@rule(
    Reply,
    "connection.not-json",
    "error",
    core_clause("basic#messages"),
    expected="Each message is JSON in UTF-8.",
    fix="Build messages with a JSON library, with NaN and Infinity turned off, and print nothing else into the reply.",
)
def not_json(reply: Reply) -> Findings:
    exchange = reply.exchange
    if reply.target.url and exchange.not_json and exchange.failure != "status" and not _is_html(reply):
        yield f"{exchange.status_line}, {exchange.content_type}; {exchange.not_json}"


@rule(
    Reply,
    "connection.stdout-noise",
    "error",
    core_clause("basic/transports/stdio"),
    expected="A stdio server writes only messages to stdout, each as JSON on one line.",
    fix="Log to stderr: console.error, or print(..., file=sys.stderr). Do not indent messages. "
    "Under npm, add --silent.",
)
def stdout_noise(reply: Reply) -> Findings:
    if reply.target.command and reply.exchange.not_json:
        yield Seen(reply.exchange.not_json, subject="stdout")


@rule(
    Reply,
    "connection.no-response",
    "error",
    RECEIVING,
    expected="The reply to a request holds its response.",
    fix="Send the response before ending the reply. "
    "In an event stream, name the event `message` or nothing, and end it with a blank line.",
)
def no_response(reply: Reply) -> Findings:
    exchange = reply.exchange
    # A malformed or misaddressed response has a rule of its own.
    explained = exchange.not_json or exchange.strays or exchange.body_start.lstrip().startswith(b"{")
    return [] if explained else _failed(reply, "no-response")


@rule(
    Reply,
    "connection.stream-open",
    "warning",
    RECEIVING,
    expected="The response ends its event stream.",
    fix="Close the stream after the response. "
    "Each one left open holds a connection, and a browser has six for each origin.",
    aside=True,
)
def stream_open(reply: Reply) -> Findings:
    if reply.exchange.lingered:
        yield "the stream was still open a second after the response"


@rule(
    Reply,
    "connection.large-event",
    "warning",
    "The Python SDK's client refuses an event over 1 MiB by default",
    expected="One server-sent event is at most 1 MiB.",
    fix=f"Answer large requests as {JSON_TYPE}, or make the reply smaller.",
)
def large_event(reply: Reply) -> Findings:
    if reply.exchange.largest_event > _PYTHON_EVENT_LIMIT:
        yield f"an event of {reply.exchange.largest_event:,} bytes"


@rule(
    Reply,
    "connection.notification-status",
    "warning",
    core_clause("basic/transports#sending-messages-to-the-server", LEGACY_VERSION),
    expected="An accepted notification gets HTTP 202 and no body.",
    fix="Answer a message that has no id with 202 and an empty body.",
    aside=True,
)
def notification_status(reply: Reply) -> Findings:
    exchange = reply.exchange
    was_accepted = "id" not in exchange.request and exchange.status and not exchange.failure
    if was_accepted and (exchange.status != 202 or exchange.size):
        yield exchange.summary


@rule(
    Reply,
    "connection.bom",
    "error",
    "https://www.rfc-editor.org/rfc/rfc8259#section-8.1",
    expected="JSON is sent with no byte order mark.",
    fix="Write UTF-8 without one: in .NET, new UTF8Encoding(false); in Python, utf-8 and not utf-8-sig.",
)
def bom(reply: Reply) -> Findings:
    if reply.exchange.body_start.startswith(codecs.BOM_UTF8) and reply.exchange.content_type != SSE_TYPE:
        yield "the message starts with the bytes EF BB BF"
