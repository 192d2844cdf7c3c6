"""What a server sends beside a response, or after it."""

from itertools import pairwise
from typing import Any

from debug_server.check.collect.observed import ELICITATION
from debug_server.check.collect.replies import SeenReply
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import LEGACY_VERSION, LOG_LEVEL_KEY, LOG_LEVELS, Json, core_clause
from debug_server.protocol.values import ABSENT, NUMBER, dig, object_at, shown, text_at

_FOR_SUBSCRIBERS = (
    "notifications/tools/list_changed",
    "notifications/prompts/list_changed",
    "notifications/resources/list_changed",
    "notifications/resources/updated",
)


def _sent(reply: SeenReply, method: str) -> list[Json]:
    return [object_at(other, "params") for other in reply.exchange.others if dig(other, "method") == method]


def _meta(reply: SeenReply) -> Json:
    return object_at(reply.exchange.request, "params", "_meta")


def _if_legacy(reply: SeenReply, page: str) -> str:
    return core_clause(page, LEGACY_VERSION) if reply.visit.era == "legacy" else ""


def _is_declared(reply: SeenReply, request: Any) -> bool:
    """Our own client declares forms together with Apps, and nothing else."""
    if (declared := reply.visit.host_capabilities) is not None:
        return "id" not in reply.visit.hello.request or text_at(request, "method").partition("/")[0] in declared
    is_form = dig(request, "method") == ELICITATION and dig(request, "params", "mode") in (ABSENT, "form")
    return is_form and reply.visit.apps


@rule(
    SeenReply,
    "rpc.undeclared-request",
    "error",
    core_clause("basic/patterns/mrtr"),
    expected="A server asks a client only for what the client declared that it can do.",
    fix="Check the client's capabilities before asking for elicitation, sampling or roots. "
    "In 2026-07-28, send no request at all: return input_required, or error -32021.",
)
def undeclared_request(reply: SeenReply) -> Findings:
    is_modern = reply.visit.era == "modern"
    for other in reply.exchange.others:
        method = text_at(other, "method")
        if method and "id" in other and (is_modern or not (method == "ping" or _is_declared(reply, other))):
            clause = _if_legacy(reply, "basic/lifecycle#operation")
            yield Sighting(f"the server sent the request {shown(method)}", clause=clause)
    for request in object_at(reply.exchange.result, "inputRequests").values() if is_modern else ():
        if not _is_declared(reply, request):
            yield f"inputRequests asks for {shown(dig(request, 'method'))}"


@rule(
    SeenReply,
    "rpc.unasked-notification",
    "warning",
    core_clause("basic/patterns/subscriptions"),
    expected="In 2026-07-28, a change notification goes only to a client that asked for it with "
    "`subscriptions/listen`.",
    fix="Send it on the streams of those subscriptions, and not to the caller.",
    aside=True,
)
def unasked_notification(reply: SeenReply) -> Findings:
    if reply.visit.era == "modern":
        yield from (f"{method} was sent with no subscription" for method in _FOR_SUBSCRIBERS if _sent(reply, method))


@rule(
    SeenReply,
    "rpc.progress",
    "warning",
    core_clause("basic/patterns/progress"),
    expected="Progress carries the token of a request that is still open, and a number that increases each time.",
    fix="Copy `_meta.progressToken` from the request, count work done across all of the call's steps, "
    "and send the last update before the result.",
    aside=True,
)
def progress(reply: SeenReply) -> Findings:
    updates, given = _sent(reply, "notifications/progress"), _meta(reply).get("progressToken")
    values = [dig(update, "progress") for update in updates]
    if tokens := [token for update in updates if (token := dig(update, "progressToken")) != given or given is None]:
        yield f"progressToken is {shown(tokens[0])}, which this request never gave"
    elif any(type(value) not in NUMBER for value in values) or any(a >= b for a, b in pairwise(values)):
        yield f"progress went {', '.join(map(shown, values[:10]))}"


@rule(
    SeenReply,
    "rpc.logging",
    "warning",
    core_clause("server/utilities/logging"),
    expected="A server that sends log messages declares `logging`, and in 2026-07-28 sends them only when asked.",
    fix="Declare the `logging` capability, and honour the request's logLevel; or log to stderr. "
    "The Python SDK's MCPServer does not declare it, so use the logging module there instead of ctx.info().",
    aside=True,
)
def logging(reply: SeenReply) -> Findings:
    if not reply.visit.is_open or not _sent(reply, "notifications/message"):
        return
    if reply.visit.era == "modern" and LOG_LEVEL_KEY not in _meta(reply):
        yield "notifications/message was sent for a request that set no log level"
    elif "logging" not in reply.visit.capabilities:
        yield "notifications/message was sent, and the capabilities have no `logging`"


@rule(
    SeenReply,
    "rpc.after-cancel",
    "warning",
    core_clause("basic/transports/stdio#cancellation"),
    expected="A request that the client has cancelled gets no result.",
    fix="Stop the work on notifications/cancelled, and send nothing more for that request.",
    aside=True,
)
def after_cancel(reply: SeenReply) -> Findings:
    # A warning, since the two messages may have crossed.
    # One whose line only lacked its end was not sent late.
    if reply.visit.is_open and "result" in (reply.exchange.late_response or {}) and not reply.exchange.unfinished:
        clause = _if_legacy(reply, "basic/utilities/cancellation#behavior-requirements")
        yield Sighting("the request timed out and was cancelled, and then its result arrived", clause=clause)


@rule(
    SeenReply,
    "rpc.log-message",
    "warning",
    core_clause("server/utilities/logging#log-levels"),
    expected=f"A log message has `data`, and a `level` that is one of {', '.join(LOG_LEVELS)}.",
    fix='Send, for example, {"level": "warning", "data": "..."}. The official SDKs drop any other message.',
    aside=True,
)
def log_message(reply: SeenReply) -> Findings:
    problems = (
        f"level is {shown(dig(params, 'level'))}" if params.get("level") not in LOG_LEVELS else "data is absent"
        for params in _sent(reply, "notifications/message")
        if params.get("level") not in LOG_LEVELS or "data" not in params
    )
    return dict.fromkeys(problems)
