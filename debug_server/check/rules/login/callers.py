"""Whether the login works from a web page, and with a host's User-Agent."""

from debug_server.check.collect.as_claude import CLAUDE_AGENT
from debug_server.check.collect.login.observed import CHALLENGE, LoginWalk
from debug_server.check.collect.probes import LOCAL_ORIGIN
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.check.rules.connection.access import BLOCKED_STATUSES
from debug_server.check.rules.connection.endpoint import BROWSER_HOSTS, allows_origin, lacking


@rule(
    LoginWalk,
    "login.cors",
    "warning",
    BROWSER_HOSTS,
    expected="A host in a web page can read the 401, its WWW-Authenticate header and the metadata.",
    fix="Put the CORS middleware before the login check. Allow the Authorization header, and add WWW-Authenticate to "
    "Access-Control-Expose-Headers. Hosts that connect from a server need none of this.",
)
def cors(walk: LoginWalk) -> Findings:
    preflight, refusal = walk.probes.get("preflight"), walk.probes.get("cross-origin")
    if not (preflight and refusal and preflight.status):
        return
    if not allows_origin(preflight) or preflight.status >= 300:
        said = f"a preflight from {LOCAL_ORIGIN} was not allowed ({preflight.status_line})"
        said += "" if allows_origin(refusal) else ", and the 401 has no CORS headers"
        yield Sighting(said, severity="warning" if allows_origin(refusal) else "note", subject=CHALLENGE)
        return
    if lacking(preflight, "access-control-allow-headers", ["authorization"]):
        yield Sighting("Access-Control-Allow-Headers lacks Authorization", subject=CHALLENGE)
    if refusal.status == 401 and not allows_origin(refusal):
        yield Sighting("the preflight passes, but the 401 has no Access-Control-Allow-Origin", subject=CHALLENGE)
    elif "www-authenticate" in refusal.headers and lacking(
        refusal, "access-control-expose-headers", ["www-authenticate"]
    ):
        said = "the 401's Access-Control-Expose-Headers lacks WWW-Authenticate"
        yield Sighting(said, severity="note" if walk.well_known.found else None, subject=CHALLENGE)
    for lookup in (walk.resource, walk.server):
        if (again := lookup.cross_origin) and again.exchange.status and not allows_origin(again.exchange):
            fix = "Send Access-Control-Allow-Origin: * with the metadata, which is public."
            yield Sighting(f"{again.url} has no Access-Control-Allow-Origin", fix, subject=lookup.step)


@rule(
    LoginWalk,
    "login.agent-blocked",
    "warning",
    f"Claude connects with the User-Agent {CLAUDE_AGENT}",
    expected="A host's User-Agent gets the metadata like any other.",
    fix=f"Allow {CLAUDE_AGENT} on /.well-known/ and the login's endpoints, in the firewall or the bot protection. "
    "If it is already allowed from Anthropic's addresses, ignore this.",
    caused_by=("connection.agent-blocked",),
)
def agent_blocked(walk: LoginWalk) -> Findings:
    for lookup in (walk.resource, walk.server):
        if (again := lookup.as_claude) and again.exchange.status in BLOCKED_STATUSES:
            yield Sighting(f"with User-Agent: {CLAUDE_AGENT}, {again.told}", subject=lookup.step)
