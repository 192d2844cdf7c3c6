"""What keeps a host out: a login, a list of allowed names, or a firewall."""

import re
from urllib.parse import urlsplit

from debug_server.check.collect.as_claude import CLAUDE_AGENT
from debug_server.check.collect.observed import Visit
from debug_server.check.collect.replies import SeenReply
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.exchange import ClientExchange
from debug_server.protocol.spec import LEGACY_VERSION, core_clause
from debug_server.protocol.values import dig, list_at, shown, text_at

AUTHORIZATION = core_clause("basic/authorization")

_BAD_HOST = re.compile(rb"invalid host|host[^\n]{0,80} not allowed|disallowedhost", re.IGNORECASE)


def refuses_host(exchange: ClientExchange) -> bool:
    return exchange.status == 421 or (exchange.status in (400, 403) and bool(_BAD_HOST.search(exchange.body_start)))


@rule(
    SeenReply,
    "connection.login",
    "error",
    AUTHORIZATION,
    expected="The server accepts the request's credentials.",
    fix="Pass a valid token: --header 'Authorization: Bearer TOKEN'. "
    "If the server needs no login, allow this client in its firewall.",
    caused_by=("settings.variable", "settings.ignored-key"),
)
def login(reply: SeenReply) -> Findings:
    if reply.exchange.status in (401, 403) and not refuses_host(reply.exchange):
        challenge = reply.exchange.headers.get("www-authenticate")
        told = f"WWW-Authenticate: {challenge}" if challenge else "no WWW-Authenticate header"
        yield f"{reply.exchange.summary}; {told}"


@rule(
    SeenReply,
    "connection.login-discovery",
    "warning",
    core_clause("basic/authorization", LEGACY_VERSION),
    expected="A 401 leads a host to metadata that names this endpoint and its authorization server.",
    fix='Send WWW-Authenticate: Bearer resource_metadata="URL" with the 401, and serve the metadata at that URL. '
    "A server that takes only a fixed key can ignore this.",
)
def login_discovery(reply: SeenReply) -> Findings:
    hello, metadata = reply.exchange, reply.visit.probes.get("login-metadata")
    if hello is not reply.visit.hello or hello.status != 401:
        return
    if "www-authenticate" not in hello.headers:
        yield "the 401 has no WWW-Authenticate header, so some hosts never start a login"
    if not metadata:
        return
    document = metadata.others[0] if metadata.others and not metadata.failure else None
    url = urlsplit(reply.target.url)._replace(query="", fragment="").geturl()
    if not isinstance(document, dict):
        yield Sighting(f"the metadata that the 401 names got {metadata.summary}", "Serve it as JSON, with no login.")
    elif text_at(document, "resource") != url:
        said = f"the metadata's resource is {shown(dig(document, 'resource'))}, not {url}"
        yield Sighting(said, "Set `resource` to the URL that hosts are given, character for character.")
    elif not list_at(document, "authorization_servers"):
        yield Sighting("the metadata names no authorization server", "List its issuer URL in `authorization_servers`.")


@rule(
    SeenReply,
    "connection.host-header",
    "error",
    core_clause("basic/transports/streamable-http#security-%26-endpoint"),
    expected="The server accepts the host name in its own URL.",
    fix="Add the URL's host name to the server's allowed hosts: allowed_hosts in the Python SDK, allowedHosts in "
    "the TypeScript SDK and in Vite. Or have the tunnel rewrite the Host header.",
)
def host_header(reply: SeenReply) -> Findings:
    if refuses_host(reply.exchange):
        yield f"Host: {urlsplit(reply.target.url).netloc} got {reply.exchange.summary}"


@rule(
    Visit,
    "connection.agent-blocked",
    "warning",
    f"Claude connects with the User-Agent {CLAUDE_AGENT}",
    expected="The server treats a host's User-Agent like any other.",
    fix=f"Allow {CLAUDE_AGENT} on this path in the firewall or the bot protection. "
    "If it is already allowed from Anthropic's addresses, ignore this.",
)
def agent_blocked(visit: Visit) -> Findings:
    if (probe := visit.probes.get("as-claude")) and probe.status in (403, 406, 418, 451):
        ours = visit.hello.status_line or "an answer"
        yield f"{probe.method} gets {ours}, and with User-Agent: {CLAUDE_AGENT} it gets {probe.summary}"
