"""How the server asks for a login, and how it refuses a token."""

import re

from debug_server.check.collect.login.observed import (
    CHALLENGE,
    MADE_UP_TOKEN,
    RESULT_CHALLENGE,
    LoginWalk,
    web_url,
)
from debug_server.check.collect.replies import described
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.check.rules.login import FINDING_RESOURCE, FIXED_KEY, TOKEN_HANDLING
from debug_server.protocol.headers import challenge_parameter
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import dig, list_at, shown

_SEND_CHALLENGE = (
    'Send WWW-Authenticate: Bearer resource_metadata="URL" with the 401, where URL is the full address of the '
    "protected resource metadata."
)


@rule(
    LoginWalk,
    "login.status",
    "error",
    core_clause("basic/authorization#error-handling"),
    expected="A request that needs a login and has no token gets HTTP 401.",
    fix="Answer with 401 and a WWW-Authenticate header. Most hosts start a login only on a 401.",
)
def status(walk: LoginWalk) -> Findings:
    if not (refusal := walk.refusal) or refusal.status == 401 or "authorization" in walk.target.headers:
        return
    if refusal.status != 403:
        said = f"the challenge is only in the result's _meta[{shown(RESULT_CHALLENGE)}], which few hosts read"
        yield Sighting(said, severity="warning", subject=CHALLENGE)
    elif challenge_parameter(walk.challenge, "error") != "insufficient_scope":
        yield Sighting(f"{refusal.method} with no token got {refusal.status_line}", subject=CHALLENGE)


@rule(
    LoginWalk,
    "login.no-challenge",
    "warning",
    FINDING_RESOURCE,
    expected="A 401 has a WWW-Authenticate header.",
    fix=_SEND_CHALLENGE,
)
def no_challenge(walk: LoginWalk) -> Findings:
    if walk.refusal and not walk.challenge:
        said = "the 401 has no WWW-Authenticate header, so some hosts never start a login"
        yield Sighting(said, _SEND_CHALLENGE + FIXED_KEY * (not walk.is_oauth), subject=CHALLENGE)


@rule(
    LoginWalk,
    "login.renamed-challenge",
    "error",
    FINDING_RESOURCE,
    expected="The WWW-Authenticate header reaches the host under its own name.",
    fix="AWS API Gateway and Lambda function URLs rename this header. Send the 401 from a gateway response, or "
    "rename the header back in CloudFront. Also serve the metadata at /.well-known/oauth-protected-resource.",
)
def renamed_challenge(walk: LoginWalk) -> Findings:
    if walk.renamed_header:
        said = f"the 401 has {walk.renamed_header} instead of WWW-Authenticate"
        is_fatal = walk.is_oauth and not walk.well_known.found
        yield Sighting(said, severity=None if is_fatal else "warning", subject=CHALLENGE)


@rule(
    LoginWalk,
    "login.challenge",
    "error",
    FINDING_RESOURCE,
    expected="The challenge is for a Bearer token, and has the URL of the resource metadata in `resource_metadata`.",
    fix=_SEND_CHALLENGE,
)
def challenge(walk: LoginWalk) -> Findings:
    if not walk.challenge:
        return
    if not walk.named_url:
        said = f"WWW-Authenticate has no resource_metadata, which hosts of 2025-06-18 need: {shown(walk.challenge)}"
        yield Sighting(said, _SEND_CHALLENGE + FIXED_KEY * (not walk.is_oauth), "warning", CHALLENGE)
    elif not web_url(walk.named_url):
        why = "is in single quotes, not double ones" if walk.named_url.startswith("'") else "is not an absolute URL"
        said = f"resource_metadata {why}: {shown(walk.named_url)}"
        yield Sighting(said, severity="warning" if walk.well_known.found else None, subject=CHALLENGE)
    elif not re.search(r"(?i)(?:^|,)\s*(?:bearer|dpop)\b", walk.challenge):
        yield Sighting(f"the scheme is not Bearer: {shown(walk.challenge)}", severity="warning", subject=CHALLENGE)
    elif len(set(re.findall(r'(?i)\bresource_metadata\s*=\s*"?([^\s",]*)', walk.challenge))) > 1:
        said = "it has several resource_metadata parameters, and hosts differ in which one they use"
        yield Sighting(said, "Send one. A proxy or a middleware may be adding the other.", "warning", CHALLENGE)


@rule(
    LoginWalk,
    "login.offline-access",
    "note",
    core_clause("basic/authorization#refresh-tokens"),
    expected="The MCP server does not ask for the scope `offline_access`.",
    fix="List offline_access only in the authorization server's `scopes_supported`.",
)
def offline_access(walk: LoginWalk) -> Findings:
    if "offline_access" in challenge_parameter(walk.challenge, "scope").split():
        yield "the challenge's scope has offline_access"
    elif "offline_access" in list_at(walk.resource_document, "scopes_supported"):
        yield "the resource metadata's scopes_supported has offline_access"


@rule(
    LoginWalk,
    "login.bad-token",
    "warning",
    TOKEN_HANDLING,
    expected="An invalid or expired token gets HTTP 401.",
    fix='Catch the failure in the token check, and answer 401 with WWW-Authenticate: Bearer error="invalid_token". '
    "In the TypeScript SDK 1.x, throw InvalidTokenError, not Error. Only a 401 makes a host refresh its token.",
)
def bad_token(walk: LoginWalk) -> Findings:
    probe = walk.probes.get("made-up-token")
    if not probe or probe.status in (None, 401, 429):
        return
    if probe.result is None or dig(probe.result, "isError") is True:
        yield Sighting(f"{probe.method} got {described(probe)}", subject=MADE_UP_TOKEN)


@rule(
    LoginWalk,
    "login.any-token",
    "error",
    TOKEN_HANDLING,
    expected="The server checks each token before it handles the request.",
    fix="Verify the token, its audience and its expiry before the request reaches MCP, and answer 401 if that fails. "
    "If only a tool finds out, an expired token becomes a tool error and the host never refreshes it.",
)
def any_token(walk: LoginWalk) -> Findings:
    probe = walk.probes.get("made-up-token")
    if probe and probe.result is not None and dig(probe.result, "isError") is not True:
        yield Sighting(f"{probe.method} gets 401 with no token, and a result with any token", subject=MADE_UP_TOKEN)
