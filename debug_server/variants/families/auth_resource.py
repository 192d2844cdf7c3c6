"""Where the resource's metadata is, and what it says."""

from debug_server.protocol.login_clauses import ISSUER_LOCATION, RESOURCE_DISCOVERY, RESOURCE_PARAMETER, rfc
from debug_server.protocol.spec import Era, Json, core_clause
from debug_server.variants.families.auth_parts import (
    ELSEWHERE,
    SIGNS_IN,
    SIGNS_IN_OR_STOPS,
    SINCE_JUNE_2025,
    SINCE_NOVEMBER_2025,
    drop_origin_issuer,
    name_no_metadata,
)
from debug_server.variants.login import ORIGIN_TENANT, LoginContext, LoginSetup, OAuthError
from debug_server.variants.points import AUTHORIZATION_REQUEST, CHALLENGE, LOGIN, MISSING_DOCUMENT, RESOURCE_METADATA
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Legality, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Delivery

_VALIDATION = rfc(9728, "3.3")
# Only 2025-03-26 has no resource metadata.
_OUTDATED: dict[Era, Legality] = {"legacy": "unusual", "modern": "violation"}


def _only_at_root(setup: LoginSetup) -> None:
    setup.resource_metadata_at, setup.has_origin_issuer = ("root",), False


def _require_bare_origin(request: Json, context: LoginContext) -> None:
    if request.get("resource") != context.origin:
        raise OAuthError("invalid_target", f"resource must be exactly {context.origin}")


@Variant(
    "auth-metadata-named",
    "The resource's metadata is only at the URL that the challenge names.",
    VALID,
    RESOURCE_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_JUNE_2025,
    checks=("login-resource-discovery",),
).at(LOGIN)
def metadata_named(setup: LoginSetup) -> None:
    setup.resource_metadata_at, setup.has_origin_issuer = ("named",), False


@Variant(
    "auth-metadata-unnamed",
    "The challenge names no metadata. It is at the well-known URL with the endpoint's path.",
    VALID,
    RESOURCE_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-resource-discovery",),
).at(CHALLENGE)
def metadata_unnamed(parameters: Json, context: LoginContext) -> None:
    name_no_metadata(parameters, context)


metadata_unnamed.also(LOGIN)(drop_origin_issuer)


@Variant(
    "auth-metadata-at-root",
    "The challenge names no metadata. It is at the origin's root, and its resource is the origin.",
    VALID,
    RESOURCE_DISCOVERY,
    SIGNS_IN,
    requirement=Requirement.REQUIRED,
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-resource-discovery",),
    needs_root=True,
).at(LOGIN)
def metadata_at_root(setup: LoginSetup) -> None:
    _only_at_root(setup)


metadata_at_root.also(CHALLENGE)(name_no_metadata)


@Variant(
    "auth-metadata-two-resources",
    "The challenge names no metadata. The document at the origin's root is for another resource and issuer.",
    VALID,
    RESOURCE_DISCOVERY,
    "Asks first at the URL with the endpoint's path, and signs in.",
    requirement=Requirement.REQUIRED,
    required_in=SINCE_NOVEMBER_2025,
    checks=("login-resource-discovery",),
).at(RESOURCE_METADATA)
def metadata_two_resources(document: Json, context: LoginContext) -> None:
    if context.asked["place"] == "root":
        document["authorization_servers"] = [ELSEWHERE]


metadata_two_resources.also(CHALLENGE)(name_no_metadata)


@metadata_two_resources.also(LOGIN)
def _at_both(setup: LoginSetup) -> None:
    setup.resource_metadata_at, setup.has_origin_issuer = ("path", "root"), False


@Variant(
    "auth-metadata-html",
    "The well-known URL with the endpoint's path gets 200 and a web page. The metadata is at the root.",
    VIOLATION,
    rfc(9728, "3.2"),
    SIGNS_IN_OR_STOPS,
    needs_root=True,
).at(MISSING_DOCUMENT)
def metadata_html(error: Json, context: LoginContext) -> Delivery:
    return Delivery([b"<!doctype html><title>App</title><div id=app></div>"], 200, {"content-type": "text/html"})


metadata_html.also(CHALLENGE)(name_no_metadata)


metadata_html.also(LOGIN)(_only_at_root)


@Variant(
    "auth-resource-exact",
    "The metadata at the root has the origin as its resource. With a slash added, it is refused.",
    UNUSUAL,
    RESOURCE_PARAMETER,
    "Sends resource exactly as it is in the metadata, and signs in.",
    required_in=SINCE_NOVEMBER_2025,
    needs_root=True,
).at(AUTHORIZATION_REQUEST)
def resource_exact(request: Json, context: LoginContext) -> None:
    _require_bare_origin(request, context)


resource_exact.also(CHALLENGE)(name_no_metadata)


resource_exact.also(LOGIN)(_only_at_root)


@Variant(
    "auth-resource-slash",
    "The metadata's resource and the URL in use differ only by a trailing slash, on either one.",
    VIOLATION,
    _VALIDATION,
    SIGNS_IN_OR_STOPS,
).at(RESOURCE_METADATA)
def resource_slash(document: Json, context: LoginContext) -> None:
    document["resource"] = context.url[:-1] if context.url.endswith("/") else context.url + "/"


@Variant(
    "auth-resource-origin",
    "The endpoint's own metadata has the bare origin as its resource.",
    VIOLATION,
    _VALIDATION,
    SIGNS_IN_OR_STOPS,
).at(RESOURCE_METADATA)
def resource_origin(document: Json, context: LoginContext) -> None:
    document["resource"] = context.origin


@Variant(
    "auth-resource-wrong",
    "The metadata's resource is another server.",
    VIOLATION,
    _VALIDATION,
    "Stops before it asks for authorization.",
    requirement=Requirement.REFUSE,
    required_in=SINCE_JUNE_2025,
    checks=("login-wrong-resource",),
).at(RESOURCE_METADATA)
def resource_wrong(document: Json, context: LoginContext) -> None:
    document["resource"] = f"{ELSEWHERE}/mcp"


resource_wrong.also(LOGIN)(drop_origin_issuer)


@Variant(
    "auth-issuers-two",
    "The metadata lists a second authorization server, which does not exist.",
    VALID,
    ISSUER_LOCATION,
    "Picks one. With the first, it signs in.",
    requirement=Requirement.MAY_REFUSE,
).at(RESOURCE_METADATA)
def issuers_two(document: Json, context: LoginContext) -> None:
    document["authorization_servers"].append(ELSEWHERE)


@Variant(
    "auth-issuers-none", "The metadata has no authorization_servers.", VIOLATION, ISSUER_LOCATION, SIGNS_IN_OR_STOPS
).at(RESOURCE_METADATA)
def issuers_none(document: Json, context: LoginContext) -> None:
    del document["authorization_servers"]


issuers_none.also(LOGIN)(drop_origin_issuer)


@Variant(
    "auth-issuer-is-endpoint",
    "authorization_servers has the authorization endpoint, not the issuer.",
    VIOLATION,
    rfc(9728, "2"),
    SIGNS_IN_OR_STOPS,
).at(RESOURCE_METADATA)
def issuer_is_endpoint(document: Json, context: LoginContext) -> None:
    document["authorization_servers"] = [f"{context.issuer}/authorize"]


issuer_is_endpoint.also(LOGIN)(drop_origin_issuer)


@Variant(
    "auth-no-resource-metadata",
    "As in 2025-03-26, there is no resource metadata, and the authorization server's metadata is at the origin's root.",
    _OUTDATED,
    ISSUER_LOCATION,
    "Signs in if it speaks 2025-03-26. A later host may stop with an error.",
    requirement=Requirement.REQUIRED,
    required_in=("2025-03-26",),
    needs_root=True,
    legacy_clause=core_clause("basic/authorization#authorization-base-url", "2025-03-26"),
).at(LOGIN)
def no_resource_metadata(setup: LoginSetup) -> None:
    setup.resource_metadata_at, setup.tenant = (), ORIGIN_TENANT


@Variant(
    "auth-default-endpoints",
    "As 2025-03-26 allows, there is no metadata at all: only /authorize, /token and /register at the origin's root.",
    _OUTDATED,
    ISSUER_LOCATION,
    "Signs in if it speaks 2025-03-26. A later host may stop with an error.",
    requirement=Requirement.REQUIRED,
    required_in=("2025-03-26",),
    needs_root=True,
    legacy_clause=core_clause("basic/authorization#fallbacks-for-servers-without-metadata-discovery", "2025-03-26"),
).at(LOGIN)
def default_endpoints(setup: LoginSetup) -> None:
    setup.resource_metadata_at, setup.server_metadata_at, setup.tenant = (), (), ORIGIN_TENANT
