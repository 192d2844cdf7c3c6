"""The JSON-RPC envelope."""

from typing import Any

from debug_server.check.collect.observed import MAX_DEPTH
from debug_server.check.collect.replies import SeenReply
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.http import SSE_TYPE
from debug_server.protocol.spec import (
    LEGACY_RESOURCE_NOT_FOUND,
    MISSING_CAPABILITY,
    UNSUPPORTED_VERSION,
    Json,
    core_clause,
)
from debug_server.protocol.values import NUMBER, dig, field_problems, shown

MESSAGES = core_clause("basic#messages")
RESPONSES = core_clause("basic#responses")

_CACHEABLE = (
    "server/discover",
    "tools/list",
    "resources/list",
    "resources/read",
    "resources/templates/list",
    "prompts/list",
)
_MAY_ASK_FOR_INPUT = ("tools/call", "resources/read", "prompts/get")
# The reserved codes below the last one that is defined, and the two that were retired.
_FORBIDDEN_CODES = (*range(-32099, UNSUPPORTED_VERSION), LEGACY_RESOURCE_NOT_FOUND, -32042)


def _strays(reply: SeenReply) -> list[Any]:
    # The body of an HTTP error need not be a message, and that of a notification's reply has a rule of its own.
    return [] if reply.exchange.failure == "status" or "id" not in reply.exchange.request else reply.exchange.strays


def _answers_notification(reply: SeenReply, stray: Any) -> bool:
    """On a shared stream, a response with no id that comes just after `notifications/initialized` is meant for it."""
    exchange, visit = reply.exchange, reply.visit
    is_next = visit.era == "legacy" and any(exchange is each for each in [visit.hello, *visit.tools.pages[:1]])
    return is_next and not exchange.status and exchange.response is not None and not dig(stray, "id")


def _is_response(value: Any) -> bool:
    return isinstance(value, dict) and ("result" in value or "error" in value)


def _is_repeat(reply: SeenReply, stray: Any) -> bool:
    """Whether it answers a request that has had its response. Ids count up from 1."""
    got, latest = dig(stray, "id"), reply.exchange.request.get("id", 0)
    return type(got) is int and 0 < got <= latest and reply.exchange.response is not None


def _modern_result(reply: SeenReply) -> Json | None:
    return reply.exchange.result if reply.visit.era == "modern" else None


@rule(
    SeenReply,
    "rpc.id",
    "error",
    RESPONSES,
    expected="A response has its request's id, of the same type.",
    fix="Copy the id from the request unchanged.",
)
def wrong_id(reply: SeenReply) -> Findings:
    wanted = dig(reply.exchange.request, "id")
    for stray in filter(_is_response, _strays(reply)):
        got = dig(stray, "id")
        if not _is_repeat(reply, stray) and not _answers_notification(reply, stray):
            note = ", the same except for its type" if str(got) == str(wanted) else ""
            said = f"the request's id was {shown(wanted)} and a response's was {shown(got)}{note}: {shown(stray)}"
            yield Sighting(said, severity="warning" if reply.exchange.response else None)


@rule(
    SeenReply,
    "rpc.answered-notification",
    "error",
    core_clause("basic#notifications"),
    expected="A notification gets no response, not even an error.",
    fix="Write nothing for a message that has no `id`, such as notifications/initialized, even if it has no handler.",
)
def answered_notification(reply: SeenReply) -> Findings:
    for stray in filter(_is_response, _strays(reply)):
        if _answers_notification(reply, stray):
            yield Sighting(f"it was answered with {shown(stray)}", subject="notifications/initialized")


@rule(
    SeenReply,
    "rpc.batch",
    "warning",
    "Only 2025-03-26 has batches, and the Python SDK's client reads none",
    expected="Each message is sent by itself, and not in an array.",
    fix="Send each message as a body, a line or an event of its own.",
)
def batch(reply: SeenReply) -> Findings:
    if reply.exchange.batched:
        yield "messages were sent in an array, which is legal in this version"


@rule(
    SeenReply,
    "rpc.duplicate",
    "warning",
    RESPONSES,
    expected="A request gets one response.",
    fix="Send the response in one place: a handler either sends it or returns it, and is registered once.",
    aside=True,
)
def duplicate(reply: SeenReply) -> Findings:
    for stray in filter(_is_response, _strays(reply)):
        if _is_repeat(reply, stray):
            yield f"a second response with id {stray['id']}"


@rule(
    SeenReply,
    "rpc.not-a-message",
    "error",
    MESSAGES,
    expected="Each JSON value that the server sends is one JSON-RPC message.",
    fix='Send {"jsonrpc": "2.0", "id": ..., "result": ...} by itself: not in an array, and not the bare result. '
    "Send logs to stderr.",
)
def not_a_message(reply: SeenReply) -> Findings:
    for stray in _strays(reply):
        if isinstance(stray, list):
            yield f"a batch, which only 2025-03-26 has: {shown(stray)}"
        elif isinstance(stray, str) and stray.lstrip().startswith("{"):
            yield Sighting(
                f"JSON inside a string: {shown(stray)}", "Serialize the message once: return the object itself."
            )
        elif dig(stray, "statusCode") and dig(stray, "body"):
            fix = "Turn on the gateway's proxy integration, so that it sends only `body` as the reply."
            yield Sighting(f"a cloud function's envelope: {shown(stray)}", fix)
        elif not _is_response(stray):
            yield shown(stray)


@rule(
    SeenReply,
    "rpc.version",
    "error",
    MESSAGES,
    expected='Each message has "jsonrpc": "2.0".',
    fix='Add "jsonrpc": "2.0", as a string. The official SDKs drop a message without it, and then time out.',
)
def version(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    messages = [exchange.response, *(other for other in exchange.others if dig(other, "method"))]
    wrong = [dig(message, "jsonrpc") for message in messages if message and dig(message, "jsonrpc") != "2.0"]
    return [f"jsonrpc is {shown(value)}" for value in wrong[:1]]


@rule(
    SeenReply,
    "rpc.result-or-error",
    "error",
    RESPONSES,
    expected="A response has either `result` or `error`.",
    fix="Leave the other key out altogether, also where it would be null.",
)
def result_or_error(reply: SeenReply) -> Findings:
    if (response := reply.exchange.response) is None:
        return
    if "result" in response and "error" in response:
        yield f"both; error is {shown(response['error'])}"
    elif not _is_response(response):
        yield f"neither: {shown(response)}"


@rule(
    SeenReply,
    "rpc.extra-key",
    "warning",
    "The TypeScript SDK drops a response with any other key, and then times out",
    expected="A response has only `jsonrpc`, `id`, and `result` or `error`.",
    fix="Move anything else into the result's `_meta`.",
)
def extra_key(reply: SeenReply) -> Findings:
    response = reply.exchange.response or {}
    if _is_response(response) and (
        extra := [key for key in response if key not in ("jsonrpc", "id", "result", "error")]
    ):
        yield f"it also has {shown(extra)}"


@rule(
    SeenReply,
    "rpc.result-not-object",
    "error",
    core_clause("basic#result-responses"),
    expected="`result` is an object.",
    fix="Return an object from the handler. "
    "A null usually means a missing `return`, and a string means that it was serialized twice.",
)
def result_not_object(reply: SeenReply) -> Findings:
    response = reply.exchange.response or {}
    if "result" in response and "error" not in response and reply.exchange.result is None:
        yield f"result is {shown(response['result'])}"


@rule(
    SeenReply,
    "rpc.error-shape",
    "error",
    core_clause("basic#error-responses"),
    expected="`error` has an integer `code` and a string `message`.",
    fix='Send {"code": -32603, "message": "what went wrong"}, with any details under `data`.',
)
def error_shape(reply: SeenReply) -> Findings:
    response = reply.exchange.response or {}
    if "error" in response and "result" not in response:
        yield from field_problems(response["error"], "error", {"code": int, "message": str})


@rule(
    SeenReply,
    "rpc.error-code",
    "warning",
    core_clause("basic#error-codes"),
    expected="In 2026-07-28, a server uses no retired error code, and none that is reserved and undefined.",
    fix="Use -32602 for an unknown resource. Choose your own codes outside -32768 to -32000.",
    aside=True,
)
def error_code(reply: SeenReply) -> Findings:
    code = dig(reply.exchange.error, "code")
    if reply.visit.era == "modern" and reply.visit.is_open and code in _FORBIDDEN_CODES:
        yield f"error code {code}"


@rule(
    SeenReply,
    "rpc.result-type",
    "error",
    core_clause("basic#resulttype"),
    expected='In 2026-07-28, each result has `resultType`: "complete", or "input_required" if it asks for more.',
    fix='Add "resultType": "complete" to the result.',
)
def result_type(reply: SeenReply) -> Findings:
    allowed = ["complete", *(["input_required"] if reply.exchange.method in _MAY_ASK_FOR_INPUT else [])]
    # `result.unasked-task` judges whether the client allowed one.
    allowed += ["task"] if reply.exchange.method == "tools/call" else []
    if (result := _modern_result(reply)) is not None and result.get("resultType") not in allowed:
        yield f"resultType is {shown(dig(result, 'resultType'))}"


@rule(
    SeenReply,
    "rpc.cache-hints",
    "error",
    core_clause("server/utilities/caching#cacheable-results"),
    expected="In 2026-07-28, discovery, listings and reads carry `ttlMs` and `cacheScope`.",
    fix='Add "ttlMs": 0 and "cacheScope": "private" to the result, which is always safe.',
)
def cache_hints(reply: SeenReply) -> Findings:
    result = _modern_result(reply)
    if result is None or reply.exchange.method not in _CACHEABLE or result.get("resultType") == "input_required":
        return
    ttl, scope = dig(result, "ttlMs"), dig(result, "cacheScope")
    if type(ttl) not in NUMBER or ttl < 0 or ttl % 1 or scope not in ("public", "private"):
        yield f"ttlMs is {shown(ttl)} and cacheScope is {shown(scope)}"


@rule(
    SeenReply,
    "rpc.missing-capability",
    "warning",
    core_clause("basic#meta"),
    expected=f"Error {MISSING_CAPABILITY} names what is missing in `data.requiredCapabilities`, over HTTP with 400.",
    fix='Send, for example, "data": {"requiredCapabilities": {"elicitation": {}}}, with HTTP 400.',
    aside=True,
)
def missing_capability(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    if reply.visit.era == "modern" and dig(exchange.error, "code") == MISSING_CAPABILITY:
        yield from field_problems(dig(exchange.error, "data"), "error.data", {"requiredCapabilities": dict})
        # A stream has its status before the handler can fail.
        if exchange.status not in (None, 400) and exchange.content_type != SSE_TYPE:
            yield f"the error was sent with {exchange.status_line}"


@rule(
    SeenReply,
    "rpc.deep-nesting",
    "warning",
    "Rust's serde_json has a default limit of 128 levels, as this checker does",
    expected=f"A message is nested at most {MAX_DEPTH} levels deep.",
    fix="Flatten the data, as a list of nodes that name their parents.",
)
def deep_nesting(reply: SeenReply) -> Findings:
    if any(exchange is reply.exchange for exchange in reply.visit.too_deep):
        yield f"nested more than {MAX_DEPTH} levels deep; deeper levels were not checked"
