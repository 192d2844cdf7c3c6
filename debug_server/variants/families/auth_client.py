"""How a host becomes a client of the authorization server, and proves that it is one."""

from debug_server.names import CLIENT_SECRET
from debug_server.protocol.login_clauses import (
    APPLICATION_TYPE,
    CLIENT_DOCUMENTS,
    DYNAMIC_REGISTRATION,
    PRE_REGISTRATION,
    rfc,
)
from debug_server.protocol.spec import MODERN_VERSION, SILENT, Json
from debug_server.variants.families.auth_parts import (
    FIRST_CALL,
    SIGNS_IN,
    SIGNS_IN_OR_STOPS,
    STOPS,
    require_registration,
)
from debug_server.variants.login import LoginContext, LoginSetup, OAuthError, json_delivery
from debug_server.variants.points import (
    AUTHORIZATION_REQUEST,
    LOGIN,
    REGISTRATION,
    REGISTRATION_REQUEST,
    SERVER_METADATA,
    TOKEN_REQUEST,
)
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Delivery

_METADATA = rfc(7591, "2")
_REPLY = rfc(7591, "3.2.1")
_MEMBERS = {
    *("redirect_uris", "token_endpoint_auth_method", "grant_types", "response_types", "client_name", "client_uri"),
    *("logo_uri", "scope", "contacts", "tos_uri", "policy_uri", "jwks_uri", "jwks", "software_id", "software_version"),
}


def _take_only(setup: LoginSetup, method: str) -> None:
    setup.auth_methods, setup.takes_client_documents = (method,), False


@Variant(
    "auth-pre-registered",
    "There is no registration, and client metadata documents are not accepted. Use debug-client with debug-secret.",
    VALID,
    PRE_REGISTRATION,
    "Signs in with the client that the user gives it, or says that it needs one.",
    requirement=Requirement.MAY_REFUSE,
).at(LOGIN)
def pre_registered(setup: LoginSetup) -> None:
    setup.has_registration = setup.takes_client_documents = False


@Variant(
    "auth-client-document",
    "There is no registration. Client metadata documents are accepted.",
    VALID,
    CLIENT_DOCUMENTS,
    "Signs in with the URL of its document, or says that it needs a client.",
    requirement=Requirement.MAY_REFUSE,
).at(LOGIN)
def client_document(setup: LoginSetup) -> None:
    setup.has_registration = False


@Variant(
    "auth-registration-only",
    "Client metadata documents are not accepted, so a host has to register.",
    VALID,
    DYNAMIC_REGISTRATION,
    "Registers, with an application_type, and signs in.",
    requirement=Requirement.MAY_REFUSE,
    checks=("login-application-type",),
).at(LOGIN)
def registration_only(setup: LoginSetup) -> None:
    require_registration(setup)


@Variant(
    "auth-client-credentials",
    "The only grant is client_credentials. Use debug-client with debug-secret.",
    VALID,
    rfc(6749, "4.4"),
    "Gets a token with the client that the user gives it, or stops with an error.",
    requirement=Requirement.MAY_REFUSE,
).at(SERVER_METADATA)
def client_credentials(document: Json, context: LoginContext) -> None:
    document["grant_types_supported"] = ["client_credentials"]


@client_credentials.also(AUTHORIZATION_REQUEST)
def _refuse_people(request: Json, context: LoginContext) -> None:
    raise OAuthError("unsupported_response_type", "The only grant here is client_credentials.")


@Variant(
    "auth-registration-forbidden",
    "Registration gets 403 in plain text, as when client_name is not on a list.",
    UNUSUAL,
    rfc(7591, "3.2.2"),
    STOPS,
    requirement=Requirement.REFUSE,
    checks=("login-no-loop",),
).at(REGISTRATION_REQUEST)
def registration_forbidden(request: Json, context: LoginContext) -> Delivery:
    return Delivery([b"Forbidden"], 403, {"content-type": "text/plain"})


registration_forbidden.also(LOGIN)(require_registration)


@Variant(
    "auth-registration-strict",
    "Registration refuses any field that RFC 7591 does not define, such as application_type.",
    VIOLATION,
    _METADATA,
    SIGNS_IN_OR_STOPS,
).at(REGISTRATION_REQUEST)
def registration_strict(request: Json, context: LoginContext) -> None:
    if unknown := sorted(request.keys() - _MEMBERS):
        raise OAuthError("invalid_client_metadata", f"Unknown member {unknown[0][:100]}.")


registration_strict.also(LOGIN)(require_registration)


@Variant(
    "auth-registration-needs-method",
    "Registration refuses a request that has no token_endpoint_auth_method.",
    UNUSUAL,
    _METADATA,
    SIGNS_IN_OR_STOPS,
    requirement=Requirement.MAY_REFUSE,
).at(REGISTRATION_REQUEST)
def registration_needs_method(request: Json, context: LoginContext) -> None:
    if not request.get("token_endpoint_auth_method"):
        raise OAuthError("invalid_client_metadata", "token_endpoint_auth_method is required.")


registration_needs_method.also(LOGIN)(require_registration)


@Variant(
    "auth-registration-native",
    'As under OpenID Connect, a redirect URI that is not https needs application_type "native".',
    UNUSUAL,
    APPLICATION_TYPE,
    "Registers with the right application_type, and signs in.",
    required_in=(MODERN_VERSION,),
    legacy_clause=SILENT,
).at(REGISTRATION_REQUEST)
def registration_native(request: Json, context: LoginContext) -> None:
    uris = request.get("redirect_uris")
    is_web = isinstance(uris, list) and all(str(uri).startswith("https:") for uri in uris)
    if not is_web and request.get("application_type") != "native":
        raise OAuthError("invalid_redirect_uri", "A web application's redirect URIs must be https.")


registration_native.also(LOGIN)(require_registration)


@Variant(
    "auth-registration-nulls",
    "The registration's reply has grant_types null, and an empty token_endpoint_auth_method.",
    VIOLATION,
    _REPLY,
    SIGNS_IN_OR_STOPS,
).at(REGISTRATION)
def registration_nulls(reply: Json, context: LoginContext) -> None:
    reply.update(grant_types=None, token_endpoint_auth_method="")


registration_nulls.also(LOGIN)(require_registration)


@Variant(
    "auth-registration-200", "Registration is answered with 200, not 201.", VIOLATION, _REPLY, SIGNS_IN_OR_STOPS
).at(REGISTRATION)
def registration_200(reply: Json, context: LoginContext) -> Delivery:
    return json_delivery(reply)


registration_200.also(LOGIN)(require_registration)


@Variant(
    "auth-registration-secret",
    "The registration's reply says that the method is none. It also gives a secret, which is then required.",
    VIOLATION,
    _REPLY,
    SIGNS_IN_OR_STOPS,
).at(REGISTRATION)
def registration_secret(reply: Json, context: LoginContext) -> None:
    reply.update(token_endpoint_auth_method="none", client_secret=CLIENT_SECRET, client_secret_expires_at=0)


registration_secret.also(LOGIN)(require_registration)


@Variant(
    "auth-client-pruned",
    "At the first call the token expires, and the registered client is forgotten.",
    UNUSUAL,
    rfc(6749, "5.2"),
    "Registers again after invalid_client, and signs in.",
).at(LOGIN)
def client_pruned(setup: LoginSetup) -> None:
    setup.token_ends_at, setup.with_expiry = FIRST_CALL, "client-is-pruned"
    require_registration(setup)


@Variant(
    "auth-secret-basic",
    "The token endpoint's only method is client_secret_basic. The registration's reply says so.",
    VALID,
    _REPLY,
    SIGNS_IN,
).at(LOGIN)
def secret_basic(setup: LoginSetup) -> None:
    _take_only(setup, "client_secret_basic")


@Variant(
    "auth-secret-post",
    "The token endpoint's only method is client_secret_post. The registration's reply says so.",
    VALID,
    _REPLY,
    SIGNS_IN,
).at(LOGIN)
def secret_post(setup: LoginSetup) -> None:
    _take_only(setup, "client_secret_post")


@Variant(
    "auth-public-client",
    "The token endpoint's only method is none. The registration's reply says so.",
    VALID,
    _REPLY,
    SIGNS_IN,
).at(LOGIN)
def public_client(setup: LoginSetup) -> None:
    _take_only(setup, "none")


@Variant(
    "auth-basic-with-client-id",
    "A token request with Basic credentials is refused as using two methods if its body has client_id.",
    UNUSUAL,
    rfc(6749, "2.3"),
    SIGNS_IN_OR_STOPS,
    requirement=Requirement.MAY_REFUSE,
).at(TOKEN_REQUEST)
def basic_with_client_id(request: Json, context: LoginContext) -> None:
    if "authorization" in context.headers and "client_id" in request:
        raise OAuthError("invalid_request", "The client must not use more than one authentication method.")


basic_with_client_id.also(LOGIN)(secret_basic.changes[LOGIN])
