"""Whether a reply arrived at all."""

import re

from debug_server.check.collect.replies import SeenReply, failed
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.check.rules.connection.advice import fix_for_exit, is_still_up
from debug_server.protocol.spec import LEGACY_VERSION, core_clause
from debug_server.protocol.values import dig

TRANSPORTS = core_clause("basic/transports")

_TLS_FIXES = {
    "WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE": "This port has no TLS. Start the URL with http://, or turn TLS on.",
    "has expired": "Renew the certificate.",
    "mismatch": "Use the host name that the certificate is for, or get one for this name.",
}
_OF_THE_HANDSHAKE = (
    "connection.buffered",
    "connection.not-on-stdio",
    "connection.one-session",
    "connection.sse-endpoint",
    "connection.stdio-framing",
    "connection.unflushed",
    "settings.missing-file",
    "settings.shell-variable",
)
_OF_BAD_BYTES = (
    "connection.encoding",
    "connection.not-json",
    "connection.sse-framing",
    "connection.stdio-framing",
    "connection.stdout-noise",
)


def _causes(reply: SeenReply) -> tuple[str, ...]:
    """The rules that can explain a missing response, given what this exchange shows."""
    exchange = reply.exchange
    evidence = {
        _OF_BAD_BYTES: exchange.garbled or exchange.unfinished or exchange.ignored,
        ("rpc.id", "rpc.not-a-message"): exchange.strays,
        ("connection.resume",): exchange.resumption,
        ("rpc.undeclared-request",): any(dig(other, "id") and dig(other, "method") for other in exchange.others),
        _OF_THE_HANDSHAKE: exchange is reply.visit.hello,
    }
    return tuple(cause for causes, is_shown in evidence.items() if is_shown for cause in causes)


@rule(
    SeenReply,
    "connection.unreachable",
    "error",
    TRANSPORTS,
    expected="The server accepts a connection, or its command starts.",
    fix="Start the server, and use the host name and port that it prints: localhost may mean ::1 and not "
    "127.0.0.1. In a container, it must listen on 0.0.0.0 and the port must be published.",
)
def unreachable(reply: SeenReply) -> Findings:
    fix = ""
    if reply.target.command:
        fix = (
            "Give the program's full path, or put it on PATH. "
            "Write the command as separate words, not in one pair of quotes."
        )
    elif re.search("resolution|not known|getaddrinfo|No address", reply.exchange.detail):
        fix = "Fix the host name, which DNS does not know. A tunnel gets a new one each time that it starts."
    return [Sighting(said, fix) for said in failed(reply, "unreachable")]


@rule(
    SeenReply,
    "connection.tls",
    "error",
    TRANSPORTS,
    expected="An https:// URL answers with TLS and a certificate that this machine trusts.",
    fix="Use http:// if the server has no TLS. Otherwise serve the full certificate chain for this name, "
    "or give your own CA file in SSL_CERT_FILE.",
)
def tls(reply: SeenReply) -> Findings:
    fix = next((fix for words, fix in _TLS_FIXES.items() if re.search(words, reply.exchange.detail)), "")
    return [Sighting(said, fix) for said in failed(reply, "tls")]


@rule(
    SeenReply,
    "connection.timeout",
    "error",
    core_clause("basic/lifecycle#timeouts", LEGACY_VERSION),
    expected="Each request gets a response in time.",
    fix="Make each path through the handler send a response, and turn off buffering in any proxy. "
    "If the server is only slow, raise --timeout.",
)
def timeout(reply: SeenReply) -> Findings:
    exchange, visit = reply.exchange, reply.visit
    if exchange.failure != "timeout":
        return
    if reply.stage == "result" and any(dig(other, "method") == "notifications/progress" for other in exchange.others):
        yield Sighting(
            exchange.summary, "The tool was still reporting progress. Raise --timeout to see its result.", "warning"
        )
        return
    fix = ""
    if "id" not in exchange.request:
        fix = "Answer a message that has no id at once, with 202 and an empty body."
    elif exchange is visit.hello and (again := visit.probes.get("open-input")) and again.response:
        fix = "Only the first start was slow. Install the server ahead of time, so that it downloads nothing to start."
    elif exchange is visit.hello and reply.target.command:
        fix = (
            "Start the stdio transport before any slow work, and ask for nothing on the terminal: give npx -y, "
            "and docker run -i. If the server is only slow to start, raise --timeout."
        )
    elif is_still_up(reply) or (reply.target.command and visit.is_open):
        fix = f"Make each path through the {exchange.method} handler respond. If it is only slow, raise --timeout."
    elif is_still_up(reply) is False:
        fix = f"The whole server stopped answering. Move blocking work in {exchange.method} off the event loop."
    yield Sighting(exchange.summary, fix, caused_by=_causes(reply))


@rule(
    SeenReply,
    "connection.too-large",
    "error",
    "This checker's limit of 32 MiB for one reply",
    expected="A reply ends, and is small enough for a host.",
    fix="End the stream after the response. Page long lists, and return a link instead of a large file.",
)
def too_large(reply: SeenReply) -> Findings:
    return failed(reply, "too-large")


@rule(
    SeenReply,
    "connection.cut",
    "error",
    TRANSPORTS,
    expected="The connection, or the process, stays up until the response is complete.",
    fix="Catch exceptions in the handler, and end the reply properly. "
    "Make Content-Length count bytes, not characters, and raise the timeout of any proxy.",
)
def cut(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    if exchange.failure != "cut":
        return
    fix = ""
    if reply.target.command:
        fix = fix_for_exit(exchange)
    elif is_still_up(reply) is False:
        fix = f"The server went down at {exchange.method}. Catch the failure in that handler, and answer with an error."
    elif exchange is reply.visit.hello and not exchange.status and reply.target.url.startswith("http:"):
        fix = "Start the URL with https:// if this port has TLS. In a container, make the server listen on 0.0.0.0."
    yield Sighting(exchange.summary, fix, caused_by=_OF_THE_HANDSHAKE if exchange is reply.visit.hello else ())


@rule(
    SeenReply,
    "connection.no-response",
    "error",
    core_clause("basic/transports/streamable-http#receiving-messages"),
    expected="The reply to a request contains its response.",
    fix="Send the response before ending the reply: await the handler, and answer 202 only to a message with no id.",
)
def no_response(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    # A malformed or misaddressed response has a rule of its own.
    explained = exchange.not_json or exchange.strays or exchange.body_start.lstrip().startswith(b"{")
    return [] if explained else [Sighting(said, caused_by=_causes(reply)) for said in failed(reply, "no-response")]
