"""The token endpoint's reply, and what happens when a token ends."""

from urllib.parse import urlencode

from debug_server.protocol.login_clauses import REFRESH_TOKENS, RESOURCE_PARAMETER, TOKEN_HANDLING, TOKEN_THEFT, rfc
from debug_server.protocol.spec import Json
from debug_server.variants.families.auth_parts import FIRST_CALL, SIGNS_IN, SIGNS_IN_OR_STOPS, SINCE_JUNE_2025, STOPS
from debug_server.variants.login import READ_SCOPE, WRITE_SCOPE, LoginContext, LoginSetup, OAuthError, json_delivery
from debug_server.variants.points import LOGIN, TOKEN, TOKEN_ERROR, TOKEN_REQUEST
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Delivery

_REPLY = rfc(6749, "5.1")
_ERROR = rfc(6749, "5.2")
_REFRESH = rfc(6749, "6")
_REFRESHES = "Refreshes the token or signs in again, and calls again."


def _end_token(setup: LoginSetup) -> None:
    setup.token_ends_at = FIRST_CALL


def _end_grant(setup: LoginSetup) -> None:
    setup.token_ends_at, setup.with_expiry = FIRST_CALL, "grant-ends"


@Variant(
    "auth-token-form",
    "The token reply is form-encoded, whatever the request accepts.",
    VIOLATION,
    _REPLY,
    SIGNS_IN_OR_STOPS,
).at(TOKEN)
def token_form(reply: Json, context: LoginContext) -> Delivery:
    headers = {"content-type": "application/x-www-form-urlencoded", "cache-control": "no-store"}
    return Delivery([urlencode(reply).encode()], 200, headers)


@Variant("auth-token-nested", "The token is nested under authed_user.", VIOLATION, _REPLY, SIGNS_IN_OR_STOPS).at(TOKEN)
def token_nested(reply: Json, context: LoginContext) -> Delivery:
    return json_delivery({"ok": True, "authed_user": reply})


@Variant(
    "auth-token-error-200",
    'The code is refused with status 200 and "ok": false.',
    VIOLATION,
    _ERROR,
    STOPS,
    requirement=Requirement.REFUSE,
    checks=("login-no-loop",),
).at(TOKEN_REQUEST)
def token_error_200(request: Json, context: LoginContext) -> Delivery:
    return json_delivery({"ok": False, "error": "invalid_code"})


@Variant(
    "auth-token-type-lower-case", 'token_type is "bearer".', VALID, _REPLY, SIGNS_IN, requirement=Requirement.REQUIRED
).at(TOKEN)
def token_type_lower_case(reply: Json, context: LoginContext) -> None:
    reply["token_type"] = "bearer"


@Variant(
    "auth-token-scope-commas",
    "The token reply's scopes are separated by commas.",
    VIOLATION,
    rfc(6749, "3.3"),
    SIGNS_IN_OR_STOPS,
).at(TOKEN)
def token_scope_commas(reply: Json, context: LoginContext) -> None:
    reply["scope"] = reply["scope"].replace(" ", ",")


@token_scope_commas.also(LOGIN)
def _need_two_scopes(setup: LoginSetup) -> None:
    setup.scopes = setup.default_scopes = (READ_SCOPE, WRITE_SCOPE)


@Variant("auth-expires-string", "expires_in is a string.", VIOLATION, _REPLY, SIGNS_IN_OR_STOPS).at(TOKEN)
def expires_string(reply: Json, context: LoginContext) -> None:
    reply["expires_in"] = str(reply["expires_in"])


@Variant(
    "auth-expires-zero",
    "expires_in is 0, and the token works for an hour.",
    UNUSUAL,
    _REPLY,
    SIGNS_IN_OR_STOPS,
    requirement=Requirement.MAY_REFUSE,
).at(TOKEN)
def expires_zero(reply: Json, context: LoginContext) -> None:
    reply["expires_in"] = 0


@Variant("auth-expires-missing", "The token reply has no expires_in.", VALID, _REPLY, SIGNS_IN).at(TOKEN)
def expires_missing(reply: Json, context: LoginContext) -> None:
    del reply["expires_in"]


@Variant("auth-expires-soon", "Each token lasts 10 seconds.", VALID, _REPLY, SIGNS_IN).at(LOGIN)
def expires_soon(setup: LoginSetup) -> None:
    setup.token_seconds = 10


@Variant(
    "auth-token-never-works",
    "Every token gets 401, even a new one.",
    UNUSUAL,
    TOKEN_HANDLING,
    STOPS,
    requirement=Requirement.REFUSE,
    checks=("login-no-loop",),
).at(TOKEN)
def token_never_works(reply: Json, context: LoginContext) -> None:
    reply["access_token"] += "0"


@Variant(
    "auth-refresh", "The token expires at the first call.", VALID, TOKEN_HANDLING, _REFRESHES, checks=("login-refresh",)
).at(LOGIN)
def refresh(setup: LoginSetup) -> None:
    _end_token(setup)


@Variant(
    "auth-refresh-none",
    "The token expires at the first call, and there is no refresh token.",
    VALID,
    REFRESH_TOKENS,
    "Signs in again, and calls again.",
    legacy_clause=_REPLY,
).at(LOGIN)
def refresh_none(setup: LoginSetup) -> None:
    setup.token_ends_at, setup.refresh_tokens = FIRST_CALL, "never"


@Variant(
    "auth-refresh-single-use",
    "The token expires at the first call. A refresh token works only once.",
    VALID,
    TOKEN_THEFT,
    "Refreshes once, however many calls are waiting, and calls again.",
    checks=("login-refresh-once",),
).at(LOGIN)
def refresh_single_use(setup: LoginSetup) -> None:
    setup.token_ends_at, setup.rotation = FIRST_CALL, "single-use"


@Variant(
    "auth-refresh-reuse-revokes",
    "The token expires at the first call. A second use of a refresh token revokes all tokens of the login.",
    VALID,
    TOKEN_THEFT,
    "Refreshes once, however many calls are waiting, and calls again.",
    checks=("login-refresh-once",),
).at(LOGIN)
def refresh_reuse_revokes(setup: LoginSetup) -> None:
    setup.token_ends_at, setup.rotation = FIRST_CALL, "revoke-grant"


@Variant(
    "auth-refresh-needs-resource",
    "The token expires at the first call. A refresh with no resource is refused.",
    VALID,
    RESOURCE_PARAMETER,
    "Sends resource when it refreshes.",
    required_in=SINCE_JUNE_2025,
    checks=("login-resource", "login-refresh"),
).at(TOKEN_REQUEST)
def refresh_needs_resource(request: Json, context: LoginContext) -> None:
    if request.get("grant_type") == "refresh_token" and not request.get("resource"):
        raise OAuthError("invalid_target", "resource is required.")


refresh_needs_resource.also(LOGIN)(_end_token)


@Variant(
    "auth-refresh-not-rotated",
    "The token expires at the first listing, and the next at the first call. A refresh gives no new refresh token. The"
    " client gets a secret.",
    VALID,
    _REFRESH,
    "Keeps the old refresh token, and uses it again.",
    checks=("login-refresh-kept",),
).at(LOGIN)
def refresh_not_rotated(setup: LoginSetup) -> None:
    setup.token_ends_at, setup.rotation = ("tools/list", "tools/call"), "none"
    # A public client's refresh token has to be rotated.
    setup.auth_methods, setup.takes_client_documents = ("client_secret_basic", "client_secret_post"), False


@Variant(
    "auth-refresh-dead",
    "The token expires at the first call, and the refresh token gets invalid_grant.",
    VALID,
    _ERROR,
    "Signs in again, and calls again.",
).at(LOGIN)
def refresh_dead(setup: LoginSetup) -> None:
    _end_grant(setup)


@Variant(
    "auth-refresh-wrong-error",
    "The token expires at the first call, and the refresh token gets invalid_request, not invalid_grant.",
    VIOLATION,
    _ERROR,
    SIGNS_IN_OR_STOPS,
).at(TOKEN_ERROR)
def refresh_wrong_error(error: Json, context: LoginContext) -> None:
    if error["error"] == "invalid_grant":
        error["error"] = "invalid_request"


refresh_wrong_error.also(LOGIN)(_end_grant)
