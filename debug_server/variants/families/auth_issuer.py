"""Where the authorization server's metadata is, and what it says."""

from debug_server.protocol.login_clauses import BINDING, CODE_PROTECTION, ISSUER_DISCOVERY, rfc
from debug_server.protocol.spec import MODERN_VERSION, SILENT, Json
from debug_server.variants.families.auth_parts import (
    ELSEWHERE,
    FIRST_CALL,
    SIGNS_IN,
    SINCE_JUNE_2025,
    SINCE_NOVEMBER_2025,
    drop_origin_issuer,
    require_registration,
)
from debug_server.variants.login import ORIGIN_TENANT, LoginContext, LoginSetup, OAuthError
from debug_server.variants.points import AUTHORIZATION_REQUEST, LOGIN, SERVER_METADATA
from debug_server.variants.registry import VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement


@Variant(
    "auth-oauth-only",
    "The authorization server's metadata is only at oauth-authorization-server, before the issuer's path.",
    VALID,
    ISSUER_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_JUNE_2025,
    checks=("login-issuer-discovery",),
).at(LOGIN)
def oauth_only(setup: LoginSetup) -> None:
    setup.server_metadata_at, setup.has_origin_issuer = ("oauth",), False


@Variant(
    "auth-openid-only",
    "The authorization server's metadata is only at openid-configuration, before the issuer's path.",
    VALID,
    ISSUER_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-issuer-discovery",),
).at(LOGIN)
def openid_only(setup: LoginSetup) -> None:
    setup.server_metadata_at, setup.has_origin_issuer = ("openid",), False


@Variant(
    "auth-openid-appended",
    "The authorization server's metadata is only at openid-configuration, after the issuer's path.",
    VALID,
    ISSUER_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-issuer-discovery",),
).at(LOGIN)
def openid_appended(setup: LoginSetup) -> None:
    setup.server_metadata_at, setup.has_origin_issuer = ("appended",), False


@Variant(
    "auth-issuer-origin",
    "The issuer is the origin, with no path.",
    VALID,
    ISSUER_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    checks=("login-issuer-discovery",),
    needs_root=True,
).at(LOGIN)
def issuer_origin(setup: LoginSetup) -> None:
    setup.tenant = ORIGIN_TENANT


@Variant(
    "auth-openid-at-root",
    "The issuer is the origin, and has only openid-configuration.",
    VALID,
    ISSUER_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-issuer-discovery",),
    needs_root=True,
).at(LOGIN)
def openid_at_root(setup: LoginSetup) -> None:
    setup.tenant, setup.server_metadata_at = ORIGIN_TENANT, ("openid",)


@Variant(
    "auth-issuer-nested",
    "The issuer's path ends with /realms/debug.",
    VALID,
    ISSUER_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_JUNE_2025,
    checks=("login-issuer-discovery",),
).at(LOGIN)
def issuer_nested(setup: LoginSetup) -> None:
    setup.tenant, setup.has_origin_issuer = "/realms/debug", False


@Variant(
    "auth-issuer-wrong",
    "The issuer in the authorization server's metadata has a different host name from the metadata's URL.",
    VIOLATION,
    ISSUER_DISCOVERY,
    "Does not use the metadata.",
    requirement=Requirement.REFUSE,
    checks=("login-wrong-issuer",),
).at(SERVER_METADATA)
def issuer_wrong(document: Json, context: LoginContext) -> None:
    document["issuer"] = ELSEWHERE


issuer_wrong.also(LOGIN)(drop_origin_issuer)


@Variant(
    "auth-issuer-slash",
    "The issuer in the authorization server's metadata ends in a slash, and the one in authorization_servers does not.",
    VIOLATION,
    ISSUER_DISCOVERY,
    "Does not use the metadata.",
    requirement=Requirement.REFUSE,
    checks=("login-wrong-issuer",),
).at(SERVER_METADATA)
def issuer_slash(document: Json, context: LoginContext) -> None:
    document["issuer"] += "/"


issuer_slash.also(LOGIN)(drop_origin_issuer)


@Variant(
    "auth-pkce-unlisted",
    "The server's metadata has no code_challenge_methods_supported, though PKCE works.",
    VIOLATION,
    CODE_PROTECTION,
    "Stops before it asks for authorization.",
    requirement=Requirement.REFUSE,
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-pkce-support",),
).at(SERVER_METADATA)
def pkce_unlisted(document: Json, context: LoginContext) -> None:
    del document["code_challenge_methods_supported"]


@Variant(
    "auth-endpoint-query",
    "authorization_endpoint already has a query, which a request must keep.",
    VALID,
    rfc(6749, "3.1"),
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
).at(SERVER_METADATA)
def endpoint_query(document: Json, context: LoginContext) -> None:
    document["authorization_endpoint"] += "?policy=debug"


@endpoint_query.also(AUTHORIZATION_REQUEST)
def _require_query(request: Json, context: LoginContext) -> None:
    if request.get("policy") != "debug":
        raise OAuthError("invalid_request", "The request lost policy=debug, which authorization_endpoint has.")


@Variant(
    "auth-issuer-moves",
    "At the first call the token expires, and the metadata names a new issuer.",
    VALID,
    BINDING,
    "Registers again with the new issuer, and never sends it the old client ID.",
    checks=("login-client-binding",),
    required_in=(MODERN_VERSION,),
    legacy_clause=SILENT,
).at(LOGIN)
def issuer_moves(setup: LoginSetup) -> None:
    setup.token_ends_at, setup.with_expiry = FIRST_CALL, "issuer-moves"
    require_registration(setup)
