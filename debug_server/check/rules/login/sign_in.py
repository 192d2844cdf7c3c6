"""What only `--login` can show."""

import html
import re
from urllib.parse import urlsplit

from debug_server.check.collect.login.observed import REFRESH, SIGN_IN, Fetched, SignIn
from debug_server.check.collect.replies import described
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.check.rules.login import TOKEN_HANDLING
from debug_server.client.login import LoginError
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import dig, shown, text_at

_REFRESH_TOKENS = core_clause("basic/authorization#refresh-tokens")
_FORGOTTEN = (
    "The server no longer knows the client that it has just registered. Keep registered clients in a database that "
    "all instances share and that survives a restart, not in memory."
)
_GIVE_A_CLIENT = (
    "Register a client by hand, and pass --client-id, with --client-secret and --redirect-uri if it has them."
)
# By the SDK's reason or the server's error code.
_FIXES = {
    "expired": "Finish the sign-in in the browser. If it stops at an error page, that page names the cause.",
    "access_denied": "Allow the access in the browser, with an account that may have it.",
    "registration_not_supported": _GIVE_A_CLIENT,
    "registration_refused": f"Accept a native client with a loopback redirect URI. Or: {_GIVE_A_CLIENT}",
    "issuer_unconfirmed": "Pass --issuer, so that only your own authorization server can get the secret.",
    "unsafe_url": "Use https and public addresses. If you trust a private authorization server, pass it as --issuer.",
    "invalid_scope": "In the challenge and the resource metadata, name only scopes that the issuer knows.",
    "invalid_target": "Accept the MCP server's URL in the `resource` parameter. Every host sends it.",
    "iss_missing": "Add `iss` to the redirect, or remove authorization_response_iss_parameter_supported.",
    "iss_mismatch": "Send the metadata's `issuer` as `iss`, character for character.",
    "invalid_client": "Check the client's ID and secret. If it was just registered, keep clients in shared storage.",
}
_NEEDS_THE_USER = ("expired", "access_denied", "registration_not_supported", "issuer_unconfirmed", "port_unavailable")


@rule(
    SignIn,
    "login.failed",
    "error",
    core_clause("basic/authorization#authorization-flow-steps"),
    expected="The MCP SDK's client can sign in.",
    fix="Fix the step that failed. The authorization server's log has the request.",
    caused_by=("connection.login-discovery", "login.*-metadata", "login.resource", "login.*issuer", "login.endpoints"),
)
def failed(seen: SignIn) -> Findings:
    if not (failure := seen.failure):
        return
    fix = _FIXES.get(failure.code or "") or _FIXES.get(failure.reason, "")
    causes = {
        "discovery": None,
        "registration": ("login.endpoints",),
        "authorization": (
            "login.pkce",
            "login.endpoints",
            *(["login.form-action"] if failure.reason == "expired" else []),
        ),
    }.get(failure.step, ("login.basic-auth",))
    said = f"it stopped at the {failure.step}: {failure}"
    if seen.page and failure.reason == "expired" and (seen.page.exchange.status or 0) >= 400:
        said += f". Without a browser, the authorization URL gets {seen.page.exchange.summary}"
    is_blocked = failure.reason == "expired" and any(form_action(seen))
    is_no_fault = failure.reason in _NEEDS_THE_USER and not is_blocked
    yield Sighting(said, fix, "warning" if is_no_fault else None, SIGN_IN, caused_by=causes)


@rule(
    SignIn,
    "login.loopback-port",
    "note",
    "https://www.rfc-editor.org/rfc/rfc8252#section-7.3",
    expected="A loopback redirect URI may have a different port from the registered one.",
    fix="Leave out the port when you compare a redirect URI on 127.0.0.1, [::1] or localhost. A desktop host picks a "
    "free port for each sign-in, so its second one fails unless it registers again.",
)
def loopback_port(seen: SignIn) -> Findings:
    same, other = seen.page, seen.other_port
    if same and other and 200 <= (same.exchange.status or 0) < 400 and other.exchange.status in (400, 401, 403, 422):
        yield Sighting(f"with another port, the authorization URL got {other.exchange.summary}", subject=SIGN_IN)


@rule(
    SignIn,
    "login.form-action",
    "warning",
    "Chrome and Safari apply form-action to the redirect that follows a form",
    expected="The consent page's Content-Security-Policy lets its form redirect to the host.",
    fix="Remove form-action from that page's policy, or add the origin of the client's redirect URI to it.",
)
def form_action(seen: SignIn) -> Findings:
    if not seen.page or seen.page.exchange.status != 200 or b"<form" not in seen.page.body.lower():
        return
    callback = urlsplit(seen.redirect_uri)
    host = re.escape(callback.netloc.rpartition(":")[0])
    allows = re.compile(rf"\*|http:|(?:http://)?(?:{host}|\*):(?:\*|{callback.port})(?:/.*)?", re.IGNORECASE)
    for sources in _form_actions(seen.page):
        if not any(map(allows.fullmatch, sources.split())):
            said = f"the page has form-action {shown(sources)}, which blocks a redirect to {callback.netloc}"
            yield Sighting(said, subject=SIGN_IN)


def _form_actions(page: Fetched) -> list[str]:
    tags = re.findall(r"<meta\s[^<>]{0,4000}>", page.body.decode(errors="replace"), re.IGNORECASE)
    policies = [html.unescape(tag) for tag in tags if "content-security-policy" in tag.lower()]
    policies.append(page.exchange.headers.get("content-security-policy", ""))
    return [each.strip() for policy in policies for each in re.findall(r'(?i)\bform-action\b([^;,"]*)', policy)]


@rule(
    SignIn,
    "login.basic-auth",
    "warning",
    "https://www.rfc-editor.org/rfc/rfc6749#section-2.3.1",
    expected="A token endpoint that lists `client_secret_basic` reads the client from the Authorization header.",
    fix="Read the client's ID and secret from Authorization: Basic, or remove client_secret_basic from "
    "`token_endpoint_auth_methods_supported`. Hosts prefer it when it is listed.",
)
def basic_auth(seen: SignIn) -> Findings:
    header, body = seen.secret_in_header, seen.secret_in_body
    if not (header and body) or header.exchange.status in (None, 429):
        return
    if dig(body.json, "error") == "invalid_grant" != dig(header.json, "error"):
        said = f"a client's secret is accepted in the body, but in the header it gets {header.exchange.summary}"
        yield Sighting(said, subject=SIGN_IN)


@rule(
    SignIn,
    "login.no-refresh-token",
    "note",
    _REFRESH_TOKENS,
    expected="A token that expires comes with a refresh token.",
    fix="Issue a refresh token to a client that registered the grant `refresh_token`. If that needs the scope "
    "offline_access, list it in the authorization server's `scopes_supported`.",
)
def no_refresh_token(seen: SignIn) -> Findings:
    if seen.refresh == "no token":
        when = f"after {seen.lifetime:,.0f} s" if seen.lifetime else "if the token expires"
        yield Sighting(f"no refresh token was issued, so users must sign in again {when}", subject=REFRESH)


@rule(
    SignIn,
    "login.refresh",
    "warning",
    _REFRESH_TOKENS,
    expected="A refresh token gets a new access token.",
    fix="Accept grant_type=refresh_token with the `resource` parameter, also from a client that has no secret. "
    "Until then, users must sign in again each time a token expires.",
    caused_by=("login.basic-auth",),
)
def refresh(seen: SignIn) -> Findings:
    if isinstance(failure := seen.refresh, LoginError):
        yield Sighting(str(failure), _FORGOTTEN if failure.code == "invalid_client" else "", subject=REFRESH)


@rule(
    SignIn,
    "login.expired-token",
    "warning",
    TOKEN_HANDLING,
    expected="A token that has expired or was revoked gets HTTP 401.",
    fix="Check the token before the request reaches MCP, and answer 401. On a tool error or any other status, a host "
    "does not refresh its token, and every later call fails.",
    caused_by=("login.any-token", "login.bad-token"),
)
def expired_token(seen: SignIn) -> Findings:
    # A result is no fault: a revoked token that is signed works until it expires, and clocks have some leeway.
    if not (probe := seen.with_dead_token) or probe.status in (None, 401, 429):
        return
    if dig(probe.result, "isError") is True:
        said = shown(text_at(probe.result, "content", 0, "text"))
        yield Sighting(f"with such a token, {probe.method} got HTTP 200 and a tool error: {said}", subject=REFRESH)
    elif probe.result is None:
        yield Sighting(f"with such a token, {probe.method} got {described(probe)}", subject=REFRESH)
