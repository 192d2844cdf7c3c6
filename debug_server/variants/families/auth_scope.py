"""Which scopes a host has to ask for, at first and when a call needs more."""

from debug_server.names import DEBUG_TOOL
from debug_server.protocol.login_clauses import REFRESH_TOKENS, SCOPE_SELECTION, STEP_UP, rfc
from debug_server.protocol.spec import MODERN_VERSION, SILENT, Json
from debug_server.variants.families.auth_parts import FIRST_CALL, SIGNS_IN, SINCE_NOVEMBER_2025, STOPS
from debug_server.variants.login import OFFLINE_SCOPE, READ_SCOPE, WRITE_SCOPE, LoginContext, LoginSetup, OAuthError
from debug_server.variants.points import AUTHORIZATION_REQUEST, CHALLENGE, LOGIN, RESOURCE_METADATA
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement


def _need_both(setup: LoginSetup) -> None:
    setup.scopes = (READ_SCOPE, WRITE_SCOPE)


def _call_needs_more(setup: LoginSetup) -> None:
    setup.tool_scopes = {DEBUG_TOOL: WRITE_SCOPE}


def _need_none(setup: LoginSetup) -> None:
    setup.scopes = ()


def _list_none(document: Json, context: LoginContext) -> None:
    del document["scopes_supported"]


@Variant(
    "auth-scope-in-challenge",
    "The challenge names a scope that the resource's metadata does not list.",
    VALID,
    SCOPE_SELECTION,
    "Asks for the challenge's scopes.",
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-scope",),
).at(RESOURCE_METADATA)
def scope_in_challenge(document: Json, context: LoginContext) -> None:
    document["scopes_supported"] = [READ_SCOPE]


scope_in_challenge.also(LOGIN)(_need_both)


@Variant(
    "auth-scope-in-metadata",
    "The 401 names no scope. Both scopes in the resource's metadata are needed.",
    VALID,
    SCOPE_SELECTION,
    "Asks for all of scopes_supported.",
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-scope",),
).at(CHALLENGE)
def scope_in_metadata(parameters: Json, context: LoginContext) -> None:
    if context.status == 401:
        del parameters["scope"]


scope_in_metadata.also(LOGIN)(_need_both)


@Variant(
    "auth-scope-none",
    "Neither the challenge nor the resource's metadata names a scope.",
    VALID,
    SCOPE_SELECTION,
    "Leaves out the scope parameter.",
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-scope",),
).at(RESOURCE_METADATA)
def scope_none(document: Json, context: LoginContext) -> None:
    _list_none(document, context)


scope_none.also(LOGIN)(_need_none)


@Variant(
    "auth-scope-empty-refused",
    "No scope is named, and an empty scope= gets invalid_scope.",
    VIOLATION,
    rfc(6749, "3.1"),
    "Leaves out the scope parameter, and signs in.",
    required_in=SINCE_NOVEMBER_2025,
    requirement=Requirement.DELIVER,
).at(AUTHORIZATION_REQUEST)
def scope_empty_refused(request: Json, context: LoginContext) -> None:
    if request.get("scope") == "":
        raise OAuthError("invalid_scope", "scope is empty.")


scope_empty_refused.also(LOGIN)(_need_none)


scope_empty_refused.also(RESOURCE_METADATA)(_list_none)


@Variant(
    "auth-scope-narrowed",
    "The challenge names two scopes. One is granted, and it is enough.",
    VALID,
    rfc(6749, "3.3"),
    SIGNS_IN,
).at(CHALLENGE)
def scope_narrowed(parameters: Json, context: LoginContext) -> None:
    parameters["scope"] += " debug:admin"


@Variant(
    "auth-step-up",
    "The call gets 403 insufficient_scope. There is no refresh token.",
    VALID,
    STEP_UP,
    "Signs in again with both scopes, and calls again.",
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-step-up",),
).at(LOGIN)
def step_up(setup: LoginSetup) -> None:
    _call_needs_more(setup)
    setup.refresh_tokens = "never"


@Variant(
    "auth-step-up-refreshable",
    "The call gets 403 insufficient_scope. The host has a refresh token, which cannot add the scope.",
    VALID,
    STEP_UP,
    "Signs in again with both scopes, and calls again.",
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-step-up",),
).at(LOGIN)
def step_up_refreshable(setup: LoginSetup) -> None:
    _call_needs_more(setup)


@Variant(
    "auth-step-up-new-scope",
    "The 403 names only the new scope, and the old one is still needed.",
    UNUSUAL,
    STEP_UP,
    "Signs in again with both scopes, and calls again.",
    required_in=(MODERN_VERSION,),
    checks=("login-step-up", "login-no-loop"),
).at(CHALLENGE)
def step_up_new_scope(parameters: Json, context: LoginContext) -> None:
    if context.status == 403 and context.asked.get("method") == "tools/call":
        parameters["scope"] = WRITE_SCOPE


step_up_new_scope.also(LOGIN)(_call_needs_more)


@Variant(
    "auth-scope-never-granted",
    "The call gets 403 for a scope that no login grants.",
    VALID,
    STEP_UP,
    STOPS,
    requirement=Requirement.REFUSE,
    checks=("login-no-loop",),
).at(LOGIN)
def scope_never_granted(setup: LoginSetup) -> None:
    setup.tool_scopes = {DEBUG_TOOL: "debug:admin"}


@Variant(
    "auth-offline-access",
    "A refresh token needs offline_access, which only the authorization server's metadata lists. "
    "The token expires at the first call.",
    VALID,
    REFRESH_TOKENS,
    "Asks for offline_access and refreshes, or signs in again.",
    legacy_clause=SILENT,
).at(LOGIN)
def offline_access(setup: LoginSetup) -> None:
    setup.refresh_tokens, setup.token_ends_at = "offline", FIRST_CALL


@Variant(
    "auth-offline-access-unlisted",
    "No metadata lists offline_access, and a request for it gets invalid_scope.",
    VALID,
    REFRESH_TOKENS,
    "Does not ask for offline_access, and signs in.",
    legacy_clause=SILENT,
).at(AUTHORIZATION_REQUEST)
def offline_access_unlisted(request: Json, context: LoginContext) -> None:
    if OFFLINE_SCOPE in request.get("scope", "").split():
        raise OAuthError("invalid_scope", f"{OFFLINE_SCOPE} is not a scope of this server.")


@offline_access_unlisted.also(LOGIN)
def _grant_no_offline_access(setup: LoginSetup) -> None:
    setup.grantable_scopes = (READ_SCOPE, WRITE_SCOPE)
