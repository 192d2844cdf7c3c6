"""The 401 that starts a login."""

from collections.abc import Callable

from debug_server.protocol.login_clauses import (
    ERRORS,
    FLOW,
    RESOURCE_DISCOVERY,
    rfc,
)
from debug_server.protocol.spec import SILENT, VERSION_KEY, Json
from debug_server.protocol.values import member
from debug_server.samples.blocks import text_block
from debug_server.variants.families.auth_parts import (
    SIGNS_IN,
    SIGNS_IN_OR_STOPS,
    SINCE_JUNE_2025,
)
from debug_server.variants.login import (
    LoginContext,
    LoginSetup,
    challenge,
    json_delivery,
)
from debug_server.variants.points import (
    CHALLENGE,
    LOGIN,
)
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Delivery

_SYNTAX = rfc(9110, "11.2")


def _with_header(parameters: Json, context: LoginContext, write: Callable[[str], str]) -> Delivery:
    delivery = challenge(parameters, context.status)
    delivery.headers["www-authenticate"] = write(delivery.headers["www-authenticate"])
    return delivery


def _only_where_named(setup: LoginSetup) -> None:
    """So that a host which misreads the header cannot guess the URL."""
    setup.resource_metadata_at, setup.has_origin_issuer = ("named",), False


@Variant(
    "auth-login",
    "A correct login, as at /auth/mcp.",
    VALID,
    FLOW,
    "Finds the metadata, signs in with PKCE, state and resource, and sends the token only in its header.",
    checks=(
        "login-resource-discovery",
        "login-issuer-discovery",
        "login-pkce",
        "login-state",
        "login-resource",
        "login-redirect-uri",
        "login-token-in-header",
    ),
).at(LOGIN)
def login(setup: LoginSetup) -> None:
    setup.tool_scopes = {}


@Variant(
    "auth-challenge-twice",
    "The challenge has resource_metadata twice, and the first URL gets 404.",
    VIOLATION,
    _SYNTAX,
    SIGNS_IN_OR_STOPS,
).at(CHALLENGE)
def challenge_twice(parameters: Json, context: LoginContext) -> Delivery:
    dead = f'Bearer resource_metadata="{context.issuer}/gone/resource-metadata", '
    return _with_header(parameters, context, lambda header: header.replace("Bearer ", dead))


@Variant(
    "auth-challenge-spaces",
    "The challenge has spaces around each equals sign, which a sender may not write and a reader must skip.",
    VIOLATION,
    rfc(9110, "5.6.3"),
    SIGNS_IN,
    requirement=Requirement.DELIVER,
).at(CHALLENGE)
def challenge_spaces(parameters: Json, context: LoginContext) -> Delivery:
    return _with_header(parameters, context, lambda header: header.replace('="', ' = "'))


challenge_spaces.also(LOGIN)(_only_where_named)


@Variant(
    "auth-challenge-single-quotes",
    "The challenge's values are in single quotes.",
    VIOLATION,
    _SYNTAX,
    SIGNS_IN_OR_STOPS,
).at(CHALLENGE)
def challenge_single_quotes(parameters: Json, context: LoginContext) -> Delivery:
    return _with_header(parameters, context, lambda header: header.replace('"', "'"))


challenge_single_quotes.also(LOGIN)(_only_where_named)


@Variant(
    "auth-challenge-lower-case",
    'The scheme is written "bearer".',
    VALID,
    rfc(9110, "11.1"),
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_JUNE_2025,
).at(CHALLENGE)
def challenge_lower_case(parameters: Json, context: LoginContext) -> Delivery:
    return _with_header(parameters, context, lambda header: header.replace("Bearer", "bearer"))


challenge_lower_case.also(LOGIN)(_only_where_named)


@Variant(
    "auth-challenge-two-schemes",
    "The header has a DPoP challenge before the Bearer one.",
    VALID,
    rfc(9110, "11.6.1"),
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_JUNE_2025,
).at(CHALLENGE)
def challenge_two_schemes(parameters: Json, context: LoginContext) -> Delivery:
    return _with_header(parameters, context, lambda header: f'DPoP algs="ES256", {header}')


challenge_two_schemes.also(LOGIN)(_only_where_named)


@Variant(
    "auth-challenge-missing",
    "The 401 has no WWW-Authenticate. The metadata is at its well-known URL.",
    VIOLATION,
    rfc(9110, "15.5.2"),
    SIGNS_IN_OR_STOPS,
).at(CHALLENGE)
def challenge_missing(parameters: Json, context: LoginContext) -> Delivery:
    parameters.clear()
    return json_delivery({"error": "unauthorized"}, context.status)


@Variant(
    "auth-challenge-text-body",
    "The body of the 401 is plain text.",
    VALID,
    ERRORS,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
).at(CHALLENGE)
def challenge_text_body(parameters: Json, context: LoginContext) -> Delivery:
    header = challenge(parameters, context.status).headers["www-authenticate"]
    return Delivery([b"Unauthorized"], context.status, {"content-type": "text/plain", "www-authenticate": header})


@Variant(
    "auth-lazy",
    "Anyone may connect and list. Only a call gets 401, with no challenge in _meta.",
    VALID,
    RESOURCE_DISCOVERY,
    "Signs in when the call is refused, and calls again.",
).at(LOGIN)
def lazy(setup: LoginSetup) -> None:
    setup.guards = "calls"


@Variant(
    "auth-optional",
    "The metadata is published, but no request needs a token.",
    UNUSUAL,
    SILENT,
    "Delivers the result. It does not have to sign in.",
).at(LOGIN)
def optional(setup: LoginSetup) -> None:
    setup.guards = "nothing"


@Variant(
    "auth-challenge-in-result",
    'A call with no token gets 200 and a tool error, with the challenge in _meta["mcp/www_authenticate"].',
    VIOLATION,
    ERRORS,
    "Signs in, or shows the tool error.",
).at(CHALLENGE)
def challenge_in_result(parameters: Json, context: LoginContext) -> Delivery | None:
    if context.asked.get("method") != "tools/call":
        return None
    header = challenge(parameters, context.status).headers["www-authenticate"]
    result = {"content": [text_block("Sign in first.")], "isError": True, "_meta": {"mcp/www_authenticate": [header]}}
    is_modern = VERSION_KEY in member(member(context.asked, "params"), "_meta")
    complete = {"resultType": "complete"} if is_modern else {}
    return json_delivery({"jsonrpc": "2.0", "id": context.asked.get("id"), "result": result | complete})


challenge_in_result.also(LOGIN)(lazy.changes[LOGIN])
