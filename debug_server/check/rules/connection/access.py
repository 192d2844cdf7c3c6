"""What keeps a host out: a login, a list of allowed names, or a firewall."""

import re
from urllib.parse import parse_qs, urlsplit

from debug_server.check.collect.as_claude import CLAUDE_AGENT
from debug_server.check.collect.login.observed import RESOURCE, LoginWalk, asks_for_login, result_challenge
from debug_server.check.collect.observed import Visit
from debug_server.check.collect.replies import SeenReply
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.exchange import ClientExchange
from debug_server.client.target import Target
from debug_server.protocol.redaction.names import is_secret_setting
from debug_server.protocol.spec import LEGACY_VERSION, core_clause

AUTHORIZATION = core_clause("basic/authorization")

BLOCKED_STATUSES = (403, 406, 418, 451)

_PASS_A_TOKEN = "Pass a token: --header 'Authorization: Bearer TOKEN'."
_SIGN_IN = "Sign in with --login, or pass a token: --header 'Authorization: Bearer TOKEN'."
_ACCEPT_THE_TOKEN = (
    "Accept the tokens that your authorization server issues: compare their issuer, audience and scopes with what "
    "the server checks. The audience should be the metadata's `resource`."
)
_BAD_HOST = re.compile(rb"invalid host|host[^\n]{0,80} not allowed|disallowedhost", re.IGNORECASE)


def refuses_host(exchange: ClientExchange) -> bool:
    return exchange.status == 421 or (exchange.status in (400, 403) and bool(_BAD_HOST.search(exchange.body_start)))


@rule(
    SeenReply,
    "connection.login",
    "error",
    AUTHORIZATION,
    expected="The server accepts the request's credentials.",
    fix="Sign in with --login, or pass a valid token: --header 'Authorization: Bearer TOKEN'. "
    "If the server needs no login, allow this client in its firewall.",
    caused_by=("settings.variable", "settings.ignored-key"),
)
def login(reply: SeenReply) -> Findings:
    exchange, target = reply.exchange, reply.target
    if result_challenge(exchange):
        yield Sighting("the tool's result asks for a login", _PASS_A_TOKEN, "note")
    if exchange.status not in (401, 403) or refuses_host(exchange):
        return
    challenge = exchange.headers.get("www-authenticate")
    said = f"{exchange.summary}; " + (f"WWW-Authenticate: {challenge}" if challenge else "no WWW-Authenticate header")
    if target.login and target.login.steps.tokens:
        yield Sighting(f"with the token from the sign-in: {said}", _ACCEPT_THE_TOKEN, caused_by=("login.failed",))
    elif exchange.status == 401 and not _has_credentials(target):
        yield Sighting(f"the server requires a login, so what is behind it was not checked: {said}", _SIGN_IN, "note")
    else:
        yield Sighting(said, caused_by=("login.status",) if asks_for_login(exchange) and not target.origin else None)


def _has_credentials(target: Target) -> bool:
    return any(map(is_secret_setting, [*target.headers, *parse_qs(urlsplit(target.url).query)]))


@rule(
    LoginWalk,
    "connection.login-discovery",
    "warning",
    core_clause("basic/authorization", LEGACY_VERSION),
    expected="A 401 leads a host to metadata that names this endpoint and its authorization server.",
    fix='Send WWW-Authenticate: Bearer resource_metadata="URL" with the 401, and serve the metadata at that URL. '
    "A server that accepts only a fixed key can ignore this.",
    caused_by=("login.*challenge", "login.metadata-protected", "login.metadata-misplaced"),
)
def login_discovery(walk: LoginWalk) -> Findings:
    if not (walk.named.tried or walk.resource_document or walk.server.found):
        yield Sighting(f"there is none, so no host can sign in: {walk.well_known.told}", subject=RESOURCE)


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
    if (probe := visit.probes.get("as-claude")) and probe.status in BLOCKED_STATUSES:
        ours = visit.hello.status_line or "an answer"
        yield f"{probe.method} gets {ours}, and with User-Agent: {CLAUDE_AGENT} it gets {probe.summary}"
