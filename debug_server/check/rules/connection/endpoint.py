"""How an HTTP endpoint treats GET and browsers."""

from debug_server.check.collect.observed import Visit
from debug_server.check.collect.probes import FOREIGN_ORIGIN, LOCAL_ORIGIN
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.exchange import ClientExchange
from debug_server.client.http import SESSION_HEADER, SSE_TYPE
from debug_server.protocol.spec import LEGACY_VERSION, core_clause

BROWSER_HOSTS = "Hosts that connect from a web page, such as basic-host"


def allows_origin(exchange: ClientExchange) -> bool:
    return exchange.headers.get("access-control-allow-origin") in ("*", LOCAL_ORIGIN)


def lacking(exchange: ClientExchange, header: str, needed: list[str]) -> list[str]:
    listed = {name.strip().lower() for name in exchange.headers.get(header, "").split(",")}
    return [] if "*" in listed else [name for name in needed if name not in listed]


@rule(
    Visit,
    "connection.get",
    "warning",
    core_clause("basic/transports#listening-for-messages-from-the-server", LEGACY_VERSION),
    expected="A GET of the endpoint opens an event stream, or gets 405.",
    fix="Add a GET route that answers 405. Clients log anything else as a failure, and some reconnect forever.",
    aside=True,
)
def get(visit: Visit) -> Findings:
    probe = visit.probes.get("get")
    if not visit.is_open or not probe or not probe.status or probe.status in (401, 403, 405, 409, 429):
        return
    lost_session = probe.status == 404 and visit.lost_sessions
    if not lost_session and not (probe.status == 200 and probe.content_type == SSE_TYPE):
        said = f"{probe.status_line}, {probe.content_type or 'no content type'}"
        # 204 is how the standard for event streams tells a client not to come back.
        yield Sighting(said, severity="note" if probe.status == 204 else None)


@rule(
    Visit,
    "connection.no-cors",
    "note",
    BROWSER_HOSTS,
    expected="The endpoint answers a browser's preflight, if a host in a browser is to reach it.",
    fix="Answer OPTIONS with Access-Control-Allow-Origin for that host's origin. "
    "Hosts that connect from a server need none of this.",
)
def no_cors(visit: Visit) -> Findings:
    preflight = visit.probes.get("preflight")
    if preflight and preflight.status and not (allows_origin(preflight) and preflight.status < 300):
        yield f"a preflight from {LOCAL_ORIGIN} was not allowed: {preflight.status_line}"


@rule(
    Visit,
    "connection.cors-incomplete",
    "warning",
    BROWSER_HOSTS,
    expected="A server that allows an origin also allows MCP's headers, and lets the page read its replies.",
    fix="Add the missing header to that CORS setting, and send Access-Control-Allow-Origin with the POST's reply too.",
)
def cors_incomplete(visit: Visit) -> Findings:
    preflight, post = visit.probes.get("preflight"), visit.probes.get("local-origin")
    if not preflight or not allows_origin(preflight):
        return
    if absent := lacking(preflight, "access-control-allow-headers", preflight.request["headers"]):
        yield f"Access-Control-Allow-Headers lacks {', '.join(absent)}"
    if not post or post.status != 200:
        return
    if not allows_origin(post):
        yield "the reply to a POST has no Access-Control-Allow-Origin"
    elif SESSION_HEADER in visit.hello.headers and lacking(post, "access-control-expose-headers", [SESSION_HEADER]):
        yield f"Access-Control-Expose-Headers lacks {SESSION_HEADER}, so a page cannot keep its session"


@rule(
    Visit,
    "connection.any-origin",
    "warning",
    core_clause("basic/transports/streamable-http#security-%26-endpoint"),
    expected="A server on this machine refuses requests from unknown web pages with 403.",
    fix="Answer 403 to a request whose Origin header is not on your list of allowed origins. "
    "Allow a request that has no Origin.",
    aside=True,
)
def any_origin(visit: Visit) -> Findings:
    if (probe := visit.probes.get("foreign-origin")) and (
        probe.result is not None or (visit.old_transport and probe.status == 200)
    ):
        yield f"a request with Origin: {FOREIGN_ORIGIN} was answered"
