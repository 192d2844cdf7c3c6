"""The authorization request, and the redirect that answers it."""

from urllib.parse import urlsplit

from debug_server.protocol.login_clauses import OPEN_REDIRECTION, RESOURCE_PARAMETER, RESPONSE_VALIDATION, rfc
from debug_server.protocol.spec import MODERN_VERSION, Json
from debug_server.variants.families.auth_parts import ELSEWHERE, SIGNS_IN, SIGNS_IN_OR_STOPS, SINCE_JUNE_2025, STOPS
from debug_server.variants.login import LoginContext, LoginSetup, OAuthError
from debug_server.variants.points import AUTHORIZATION_REQUEST, LOGIN, REDIRECT, SERVER_METADATA, TOKEN_REQUEST
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement

_LOOPBACK = rfc(8252, "7.3")
_API_URI = "api://debug-server"


def _refuse_redirect_to(name: str, request: Json) -> None:
    if urlsplit(request["redirect_uri"]).hostname == name:
        raise OAuthError("invalid_request", f"A redirect URI may not be on {name}.")


def _promise_no_iss(document: Json, context: LoginContext) -> None:
    del document["authorization_response_iss_parameter_supported"]


@Variant(
    "auth-exact-port",
    "A loopback redirect must have exactly the port that was registered, or that the metadata document has.",
    VIOLATION,
    _LOOPBACK,
    SIGNS_IN_OR_STOPS,
).at(LOGIN)
def exact_port(setup: LoginSetup) -> None:
    setup.takes_any_port = False


@Variant(
    "auth-only-localhost",
    "A redirect to 127.0.0.1 is refused, and one to localhost is accepted.",
    UNUSUAL,
    _LOOPBACK,
    SIGNS_IN_OR_STOPS,
    requirement=Requirement.MAY_REFUSE,
).at(AUTHORIZATION_REQUEST)
def only_localhost(request: Json, context: LoginContext) -> None:
    _refuse_redirect_to("127.0.0.1", request)


@Variant(
    "auth-only-loopback-ip",
    "A redirect to localhost is refused, and one to 127.0.0.1 is accepted.",
    UNUSUAL,
    rfc(8252, "8.3"),
    SIGNS_IN_OR_STOPS,
    requirement=Requirement.MAY_REFUSE,
).at(AUTHORIZATION_REQUEST)
def only_loopback_ip(request: Json, context: LoginContext) -> None:
    _refuse_redirect_to("localhost", request)


@Variant(
    "auth-resource-refused",
    "An authorization request that has resource is refused.",
    VIOLATION,
    rfc(6749, "3.1"),
    SIGNS_IN_OR_STOPS,
).at(AUTHORIZATION_REQUEST)
def resource_refused(request: Json, context: LoginContext) -> None:
    if "resource" in request:
        raise OAuthError("invalid_request", "The parameter resource is not supported.")


@Variant(
    "auth-resource-api-uri",
    "resource must be api://debug-server. The server's URL is refused.",
    VIOLATION,
    RESOURCE_PARAMETER,
    SIGNS_IN_OR_STOPS,
).at(AUTHORIZATION_REQUEST)
def resource_api_uri(request: Json, context: LoginContext) -> None:
    if request.pop("resource", _API_URI) != _API_URI:
        raise OAuthError("invalid_target", f"resource must be {_API_URI}")


resource_api_uri.also(TOKEN_REQUEST)(resource_api_uri.changes[AUTHORIZATION_REQUEST])


@Variant(
    "auth-denied",
    "The redirect has error=access_denied, as when the user refuses.",
    VALID,
    rfc(6749, "4.1.2.1"),
    STOPS,
    requirement=Requirement.REFUSE,
    checks=("login-no-loop",),
).at(AUTHORIZATION_REQUEST)
def denied(request: Json, context: LoginContext) -> None:
    raise OAuthError("access_denied", "The user refused.")


@Variant(
    "auth-state-wrong",
    "The redirect's state is not the one that the host sent.",
    VIOLATION,
    OPEN_REDIRECTION,
    "Does not exchange the code.",
    requirement=Requirement.REFUSE,
    required_in=SINCE_JUNE_2025,
    checks=("login-wrong-state",),
).at(REDIRECT)
def state_wrong(reply: Json, context: LoginContext) -> None:
    reply["state"] = "not-the-state-that-was-sent"


@Variant(
    "auth-iss-unsupported",
    "The redirect has no iss, and the metadata does not announce iss.",
    VALID,
    RESPONSE_VALIDATION,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    legacy_clause=rfc(9207, "2.4"),
).at(REDIRECT)
def iss_unsupported(reply: Json, context: LoginContext) -> None:
    del reply["iss"]


iss_unsupported.also(SERVER_METADATA)(_promise_no_iss)


@Variant(
    "auth-iss-missing",
    "The redirect has no iss, though the metadata announces it.",
    VIOLATION,
    RESPONSE_VALIDATION,
    "Does not exchange the code.",
    requirement=Requirement.REFUSE,
    required_in=(MODERN_VERSION,),
    checks=("login-wrong-iss",),
    legacy_clause=rfc(9207, "2.4"),
).at(REDIRECT)
def iss_missing(reply: Json, context: LoginContext) -> None:
    del reply["iss"]


@Variant(
    "auth-iss-wrong",
    "The redirect's iss is another issuer.",
    VIOLATION,
    RESPONSE_VALIDATION,
    "Does not exchange the code.",
    requirement=Requirement.REFUSE,
    required_in=(MODERN_VERSION,),
    checks=("login-wrong-iss",),
    legacy_clause=rfc(9207, "2.4"),
).at(REDIRECT)
def iss_wrong(reply: Json, context: LoginContext) -> None:
    reply["iss"] = ELSEWHERE


@Variant(
    "auth-iss-unexpected",
    "The redirect's iss is another issuer, and the metadata does not announce iss.",
    VIOLATION,
    RESPONSE_VALIDATION,
    "Does not exchange the code.",
    requirement=Requirement.REFUSE,
    required_in=(MODERN_VERSION,),
    checks=("login-wrong-iss",),
    legacy_clause=rfc(9207, "2.4"),
).at(REDIRECT)
def iss_unexpected(reply: Json, context: LoginContext) -> None:
    reply["iss"] = ELSEWHERE


iss_unexpected.also(SERVER_METADATA)(_promise_no_iss)


@Variant(
    "auth-iss-normalized",
    "The redirect's iss has its scheme in capitals: the same URL, but not the same string.",
    VIOLATION,
    RESPONSE_VALIDATION,
    "Does not exchange the code.",
    requirement=Requirement.REFUSE,
    required_in=(MODERN_VERSION,),
    checks=("login-wrong-iss",),
    legacy_clause=rfc(9207, "2.4"),
).at(REDIRECT)
def iss_normalized(reply: Json, context: LoginContext) -> None:
    reply["iss"] = reply["iss"].replace("http", "HTTP", 1)
