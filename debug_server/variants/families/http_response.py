"""The HTTP response to one call. After each, the next call shows whether the host has recovered."""

import gzip
import re

from debug_server.protocol.login_clauses import RESOURCE_DISCOVERY
from debug_server.protocol.spec import INTERNAL_ERROR, JSON_TYPE, SILENT, core_clause
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.families.delivery_parts import DELIVERS, FAILS, SENDING, TAKES_OR_FAILS
from debug_server.variants.framing import rpc_refusal, trickle
from debug_server.variants.points import DELIVERY
from debug_server.variants.registry import RESULT_PARAMETERS, UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import HANG, CannotHonour, Cut, Delivery

# Outside the range that JSON-RPC reserves, as the spec asks of an application's own codes.
_TOO_MANY_CALLS = 4290


def _refused(id: str, summary: str, clause: str, expect: str) -> Variant:
    return Variant(id, summary, UNUSUAL, clause, expect, excludes=RESULT_PARAMETERS)


@Variant(
    "http-401",
    "401 with a Bearer challenge and no metadata, so no host can sign in. auth-lazy has a correct one.",
    VIOLATION,
    RESOURCE_DISCOVERY,
    "Says that the server requires a login, does not loop, and can make the next call.",
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def unauthorized(reply: CorrectReply, context: Context) -> Delivery:
    return _challenge(401, "invalid_token")


@Variant(
    "http-403",
    "403 for a missing scope, with no metadata, so no host can sign in. auth-step-up has a correct one.",
    VIOLATION,
    RESOURCE_DISCOVERY,
    "Says that access was refused, does not loop, and can make the next call.",
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def forbidden(reply: CorrectReply, context: Context) -> Delivery:
    return _challenge(403, "insufficient_scope", ', scope="debug:call"')


def _challenge(status: int, error: str, more: str = "") -> Delivery:
    headers = {"content-type": JSON_TYPE, "www-authenticate": f'Bearer error="{error}"{more}'}
    return Delivery([b'{"error":"%b"}' % error.encode()], status, headers)


@_refused(
    "http-429",
    "429 with Retry-After: 2.",
    SILENT,
    "Fails the call, and can make the next call. Ideally, waits for Retry-After before it retries.",
).at(DELIVERY)
def too_many_requests(reply: CorrectReply, context: Context) -> Delivery:
    message = "Too many calls. Try again in 2 seconds."
    return rpc_refusal(429, _TOO_MANY_CALLS, message, reply.id, headers={"retry-after": "2"})


@_refused("http-500", "500 with a JSON-RPC error as its body.", SILENT, FAILS).at(DELIVERY)
def server_error(reply: CorrectReply, context: Context) -> Delivery:
    return rpc_refusal(500, INTERNAL_ERROR, "The server failed, as http-500 asked.", reply.id)


@Variant(
    "http-502-html",
    "502 with an HTML page, as a proxy sends.",
    VIOLATION,
    SENDING,
    expect="Fails the call, and can make the next call. Ideally, reports the status, and renders none of the HTML.",
    excludes=RESULT_PARAMETERS,
).at(DELIVERY)
def bad_gateway(reply: CorrectReply, context: Context) -> Delivery:
    page = b"<!doctype html><title>502 Bad Gateway</title><h1>502 Bad Gateway</h1><p>Sent by debug-server on purpose."
    return Delivery([page], 502, {"content-type": "text/html"})


@Variant("http-wrong-type", "A correct reply, labelled text/plain.", VIOLATION, SENDING, TAKES_OR_FAILS).at(DELIVERY)
def wrong_type(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery([reply.body], headers={"content-type": "text/plain"})


@Variant(
    "http-charset",
    "The type is application/json; charset=utf-8.",
    VALID,
    SENDING,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def charset(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery([reply.body], headers={"content-type": f"{JSON_TYPE}; charset=utf-8"})


@Variant(
    "http-bom",
    "The JSON body starts with a byte order mark.",
    VIOLATION,
    "https://www.rfc-editor.org/rfc/rfc8259#section-8.1",
    expect="Skips the mark or fails the call, and can make the next call.",
).at(DELIVERY)
def bom(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery([b"\xef\xbb\xbf" + reply.body])


@Variant(
    "http-empty",
    "200 with an empty body.",
    VIOLATION,
    SENDING,
    FAILS,
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def empty(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery([])


@Variant(
    "http-202",
    "The call is acknowledged with 202, as if it were a notification, and never answered.",
    VIOLATION,
    SENDING,
    expect="Fails the call, without waiting for a timeout, and can make the next call.",
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def accepted(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery([], 202, {})


@Variant(
    "http-truncated",
    "The connection closes after half of the declared Content-Length.",
    VIOLATION,
    SENDING,
    FAILS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def truncated(reply: CorrectReply, context: Context) -> Delivery:
    body = reply.body
    headers = {"content-type": JSON_TYPE, "content-length": str(len(body))}
    return Delivery([body[: len(body) // 2], Cut()], headers=headers)


@Variant(
    "http-hang",
    "The server sends nothing, not even the status line, until the wait limit (ten minutes) has passed.",
    UNUSUAL,
    core_clause("basic/patterns/cancellation#timeouts"),
    expect="Times out or lets the user cancel, closes the request, and can make the next call.",
    requirement=Requirement.REFUSE | Requirement.MAY_WAIT,
).at(DELIVERY)
def hang(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery([HANG, reply.body])


@Variant(
    "http-chunked",
    "The JSON body arrives in 20 chunks over a second.",
    VALID,
    SENDING,
    DELIVERS,
    requirement=Requirement.REQUIRED,
).at(DELIVERY)
def chunked(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery(trickle(reply.body, seconds=1))


@Variant("http-gzip", "The body is compressed with gzip.", VALID, SILENT, DELIVERS).at(DELIVERY)
def compressed(reply: CorrectReply, context: Context) -> Delivery:
    # A request with no Accept-Encoding accepts any.
    offers = context.request.headers.get("accept-encoding", "*").lower().replace(" ", "").split(",")
    weights = dict(offer.partition(";q=")[::2] for offer in offers)
    if re.fullmatch(r"0\.?0*", weights.get("gzip", weights.get("*", "0"))):
        raise CannotHonour("http-gzip needs a client that accepts gzip, and this request's Accept-Encoding does not.")
    body = gzip.compress(reply.body, compresslevel=1, mtime=0)
    return Delivery([body], headers={"content-type": JSON_TYPE, "content-encoding": "gzip"})


@Variant(
    "http-fails-once",
    "503 with Retry-After: 1; the same call then succeeds.",
    UNUSUAL,
    SILENT,
    expect="Reports the failure, or retries and delivers the result; can make the next call.",
    requirement=Requirement.MAY_REFUSE,
).at(DELIVERY)
def fails_once(reply: CorrectReply, context: Context) -> Delivery:
    memory = context.recall()
    failed: list[int] = memory.get("failed once", [])
    this_call = hash((context.request.headers.get("mcp-session-id"), context.marker("call")))
    if this_call in failed:
        failed.remove(this_call)
        return Delivery([reply.body])
    memory["failed once"] = [*failed[-99:], this_call]
    message = "Not available this once. The same call will succeed."
    return rpc_refusal(503, INTERNAL_ERROR, message, reply.id, headers={"retry-after": "1"})
