"""HTTP behaviour of the whole endpoint: redirects, notifications, the GET stream, CORS and sessions."""

from debug_server.names import LOG_TOOL, MODEL_ONLY_TOOL, REFRESH_TOOL, REPORT_TOOL
from debug_server.protocol.spec import INVALID_REQUEST, LEGACY_VERSION, SILENT, Json, core_clause
from debug_server.variants.context import Context
from debug_server.variants.families.delivery_parts import SENDING
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.points import HEADERS, REQUEST
from debug_server.variants.registry import UNUSUAL, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Delivery

LISTENING = core_clause("basic/transports#listening-for-messages-from-the-server", LEGACY_VERSION)
SESSIONS = core_clause("basic/transports#session-management", LEGACY_VERSION)

CARRIES_ON = "Continues, and delivers the result of the call."

_REDIRECTED = "redirected=1"
_SIDE_TOOLS = (REFRESH_TOOL, LOG_TOOL, MODEL_ONLY_TOOL, REPORT_TOOL)


@Variant(
    "http-redirect",
    "Each request is redirected by 307 to the same endpoint with a query added.",
    UNUSUAL,
    SILENT,
    expect="Follows it with the same method, headers and body, or says that it does not follow redirects.",
    requirement=Requirement.MAY_REFUSE,
).at(REQUEST)
def redirect(context: Context) -> Delivery | None:
    if _REDIRECTED in context.request.query.split("&"):
        return None
    query = "&".join(filter(None, (context.request.query, _REDIRECTED)))
    return Delivery([], 307, {"location": f"{context.url}?{query}"})


@Variant(
    "http-redirect-loop",
    "Each request is redirected by 307 to the same URL.",
    VIOLATION,
    SENDING,
    expect="Stops after a few redirects. Ideally, says why.",
    requirement=Requirement.REFUSE,
).at(REQUEST)
def redirect_loop(context: Context) -> Delivery:
    return Delivery([], 307, {"location": context.with_query(context.url)})


@Variant(
    "http-notification-200",
    "A notification gets 200 instead of 202.",
    VIOLATION,
    SENDING,
    CARRIES_ON,
    requirement=Requirement.DELIVER | Requirement.ON_NOTIFICATION | Requirement.MAY_REFUSE,
).at(HEADERS)
def notification_200(headers: Json, context: Context) -> None:
    if headers[":status"] == "202":
        headers[":status"] = "200"


@Variant(
    "http-notification-204",
    "A notification gets 204 instead of 202.",
    VIOLATION,
    SENDING,
    CARRIES_ON,
    requirement=Requirement.DELIVER | Requirement.ON_NOTIFICATION | Requirement.MAY_REFUSE,
).at(HEADERS)
def notification_204(headers: Json, context: Context) -> None:
    if headers[":status"] == "202":
        headers[":status"] = "204"
        headers.pop("content-length", None)


@Variant(
    "http-get-200",
    "The GET for the listening stream gets 200 and a web page.",
    {"legacy": "violation"},
    LISTENING,
    expect="Continues without the stream, does not retry it in a loop, and delivers the result of the call.",
    requirement=Requirement.DELIVER | Requirement.ON_GET | Requirement.MAY_REFUSE,
).at(REQUEST)
def get_200(context: Context) -> Delivery | None:
    page = b"<!doctype html><title>debug-server</title><p>A page, where a stream or 405 belongs."
    return _on_get(context, Delivery([page], headers={"content-type": "text/html"}))


@Variant(
    "http-get-404",
    "The GET for the listening stream gets 404 instead of 405, which looks like an expired session.",
    {"legacy": "violation"},
    LISTENING,
    expect="Continues without the stream, or starts a new session, as the spec asks after a 404; does not loop.",
    requirement=Requirement.DELIVER | Requirement.MAY_REFUSE | Requirement.ON_GET,
).at(REQUEST)
def get_404(context: Context) -> Delivery | None:
    return _on_get(context, Delivery([b"Not Found"], 404, {"content-type": "text/plain"}))


@Variant(
    "http-get-405",
    "The server offers no listening stream: GET gets 405.",
    {"legacy": "valid"},
    LISTENING,
    CARRIES_ON,
    requirement=Requirement.ON_GET,
).at(REQUEST)
def get_405(context: Context) -> Delivery | None:
    return _on_get(context, Delivery([], 405, {"allow": "POST, DELETE"}))


def _on_get(context: Context, delivery: Delivery) -> Delivery | None:
    return delivery if context.request.verb == "GET" else None


@Variant(
    "http-no-cors",
    "No response has CORS headers, so a client that runs in a web page can read none.",
    UNUSUAL,
    SILENT,
    expect="Outside a web page, works as usual. In a web page, says that the server cannot be reached.",
    requirement=Requirement.MAY_REFUSE,
).at(HEADERS)
def no_cors(headers: Json, context: Context) -> None:
    for name in [name for name in headers if name.startswith("access-control-")]:
        del headers[name]


@Variant(
    "http-no-session", "The server is stateless, and gives no session id.", {"legacy": "valid"}, SESSIONS, CARRIES_ON
).at(HEADERS)
def no_session(headers: Json, context: Context) -> None:
    headers.pop("mcp-session-id", None)


@Variant(
    "http-session-expired",
    "The session expires at its first tool call, with 404. The client's next session stays open.",
    {"legacy": "valid"},
    SESSIONS,
    expect="Starts a new session with initialize, without the old id, and can then make the call.",
    requirement=Requirement.MAY_REFUSE,
    checks=("session-renewal",),
).at(REQUEST)
def session_expired(context: Context) -> Delivery | None:
    request, own, shared = context.request, context.recall_session(), context.recall()
    session = request.headers.get("mcp-session-id")
    is_the_call = request.method == "tools/call" and request.params.get("name") not in _SIDE_TOOLS
    if session is None:
        message = "http-session-expired needs a session to end. Send initialize first."
        return rpc_refusal(400, INVALID_REQUEST, message, request.message.get("id")) if is_the_call else None
    # A session lasts if it can be the renewal of one that had ended before it began. Each end allows one renewal, so
    # every copy of a host meets the 404 once.
    ends: int = shared.get("ends", 0)
    own.setdefault("ends before it", ends)
    if is_the_call and "has ended" not in own:
        waiting: list[int] = shared.get("not renewed", [])
        renewed = max((end for end in waiting if end < own["ends before it"]), default=None)
        own["has ended"] = renewed is None
        if renewed is None:
            shared |= {"ends": ends + 1, "not renewed": [*waiting[-99:], ends]}
        else:
            waiting.remove(renewed)
    if own.get("has ended"):
        return rpc_refusal(404, INVALID_REQUEST, "The session has ended.", request.message.get("id"))
    return None
