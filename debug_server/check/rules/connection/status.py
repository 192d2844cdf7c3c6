"""HTTP statuses and redirects."""

from urllib.parse import urlsplit

from debug_server.check.collect.replies import (
    SeenReply,
    failed,
    has_lost_session,
    is_html,
    is_http_trouble,
    lacks_capability,
)
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.check.rules.connection.advice import fix_for_status, use_working_url
from debug_server.protocol.spec import LEGACY_VERSION, core_clause

SENDING = core_clause("basic/transports/streamable-http#sending-messages")


@rule(
    SeenReply,
    "connection.redirect",
    "error",
    SENDING,
    expected="The MCP endpoint answers the POST itself.",
    fix="Answer the POST at this URL, with no redirect. If the redirect leads to a login page, answer 401 instead.",
    caused_by=("connection.sse-endpoint",),
)
def redirect(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    if exchange.failure != "redirect":
        return
    here, there = urlsplit(reply.target.url), urlsplit(exchange.redirects[-1] if exchange.redirects else "")
    meanwhile = f" Until then, give hosts {reply.visit.working_url}, which answers." if reply.visit.working_url else ""
    behind_proxy = (
        "Serve this path with no redirect, or make the server trust its proxy's X-Forwarded-Proto and Host "
        "(for uvicorn, --forwarded-allow-ips)."
    )
    if (here.scheme, there.scheme) == ("https", "http"):
        said = f"the redirect to {there.geturl()} drops TLS, so hosts refuse it or send their token unencrypted"
        yield Sighting(said, behind_proxy + meanwhile)
    elif (here.scheme, there.scheme, here.hostname) == ("http", "https", there.hostname):
        yield Sighting(exchange.summary, f"Give hosts {there.geturl()}, and check that URL.")
    elif here.netloc != there.netloc and here.path.rstrip("/") == there.path.rstrip("/") and meanwhile:
        yield Sighting(exchange.summary, behind_proxy + meanwhile)
    else:
        yield Sighting(exchange.summary, use_working_url(reply))


@rule(
    SeenReply,
    "connection.redirected",
    "warning",
    "Clients that follow no redirect of a POST, as httpx by default",
    expected="The URL that hosts are given needs no redirect.",
    fix="Give hosts the final URL, or serve the path both with and without a trailing slash.",
)
def redirected(reply: SeenReply) -> Findings:
    if reply.exchange.redirects and reply.exchange.failure != "redirect":
        yield Sighting(f"redirected to {reply.exchange.redirects[-1]}", subject=reply.target.label)


@rule(
    SeenReply,
    "connection.http-status",
    "error",
    SENDING,
    expected="A request is answered with HTTP 200, or refused with a JSON-RPC error that has its id.",
    fix="Answer a request with HTTP 200 and a result, or with a JSON-RPC error that has its id. "
    "For a method with no handler, that is -32601.",
)
def http_status(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    is_trouble = is_http_trouble(exchange) or (exchange.result is not None and (exchange.status or 0) >= 300)
    if (
        not (exchange.failure == "status" or is_trouble)
        or exchange.status in (401, 403)
        or lacks_capability(reply.visit, exchange)
    ):
        return
    causes: tuple[str, ...] = ("connection.host-header",)
    if exchange is reply.visit.hello:
        causes += ("connection.one-session", "connection.sse-endpoint", "connection.buffered", "discovery.needs-apps")
    elif has_lost_session(reply.visit, exchange):
        causes += ("connection.session-lost",)
    yield Sighting(exchange.summary, fix_for_status(reply), caused_by=causes)


@rule(
    SeenReply,
    "connection.web-page",
    "error",
    SENDING,
    expected="The URL is an MCP endpoint, not a web page.",
    fix="Use the endpoint's own path, usually /mcp. "
    "A front end's catch-all route, a login page or a tunnel's warning page may be answering instead.",
)
def web_page(reply: SeenReply) -> Findings:
    if is_html(reply):
        yield from (Sighting(said, use_working_url(reply)) for said in failed(reply, "content-type", "not-json"))


@rule(
    SeenReply,
    "connection.notification-status",
    "error",
    core_clause("basic/transports#sending-messages-to-the-server", LEGACY_VERSION),
    expected="An accepted notification gets HTTP 202 and no body.",
    fix="Answer a message that has no id with 202 and an empty body. "
    "A handler that returns None or {} sends 200 and a body, so return an empty response with that status.",
)
def notification_status(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    if "id" in exchange.request or not exchange.status or exchange.failure:
        return
    if exchange.size and exchange.status != 202:
        # A client may read the body as a message, and give up on the handshake when it is none.
        yield exchange.summary
    elif exchange.status != 202 or exchange.size:
        yield Sighting(exchange.summary, severity="warning", aside=exchange.status != 200)
