"""The metadata of the resource (RFC 9728) and of the authorization server (RFC 8414, OpenID Connect Discovery)."""

from debug_server.journal.logins import LoginFacts
from debug_server.mocks.oauth.site import Site
from debug_server.protocol.spec import Json
from debug_server.variants.login import OAuthError, json_delivery
from debug_server.variants.points import MISSING_DOCUMENT, RESOURCE_METADATA, SERVER_METADATA
from debug_server.variants.steps import Delivery

GRANT_TYPES = ("authorization_code", "refresh_token", "client_credentials")


def resource_metadata(site: Site, facts: LoginFacts) -> Delivery:
    if facts.place not in site.setup.resource_metadata_at:
        return _missing(site, facts)
    document: Json = {
        "resource": site.origin if facts.place == "root" else site.url,
        "authorization_servers": [site.issuer],
        "scopes_supported": list(site.setup.scopes),
        "bearer_methods_supported": ["header"],
        "resource_name": "debug-server",
    }
    delivery = site.edit(RESOURCE_METADATA, document, {"place": facts.place})
    facts.scopes_supported = _scopes(document)
    if not site.is_own_resource(document["resource"]):
        facts.flaw = "wrong-resource"
    return delivery or json_delivery(document)


def server_metadata(site: Site, facts: LoginFacts) -> Delivery:
    if not site.has_tenant or facts.place not in site.setup.server_metadata_at:
        return _missing(site, facts)
    document = _server_document(site)
    if facts.place != "oauth":
        # OpenID Connect requires these, though no ID token is ever issued here.
        document |= {
            "jwks_uri": f"{site.endpoints}/jwks",
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        }
    delivery = site.edit(SERVER_METADATA, document, {"place": facts.place})
    facts.scopes_supported = _scopes(document)
    if document.get("issuer") != site.issuer:
        facts.flaw = "wrong-issuer"
    elif "code_challenge_methods_supported" not in document:
        facts.flaw = "no-pkce"
    return delivery or json_delivery(document)


def published(site: Site) -> Json:
    """The server's metadata as the variant has it."""
    document = _server_document(site)
    site.edit(SERVER_METADATA, document, {"place": "oauth"})
    return document


def _server_document(site: Site) -> Json:
    setup = site.setup
    return {
        "issuer": site.issuer,
        "authorization_endpoint": f"{site.endpoints}/authorize",
        "token_endpoint": f"{site.endpoints}/token",
        **({"registration_endpoint": f"{site.endpoints}/register"} if setup.has_registration else {}),
        "scopes_supported": list(setup.grantable_scopes),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": list(GRANT_TYPES),
        "token_endpoint_auth_methods_supported": list(setup.auth_methods),
        "code_challenge_methods_supported": ["S256"],
        "client_id_metadata_document_supported": setup.takes_client_documents,
        "authorization_response_iss_parameter_supported": True,
    }


def _scopes(document: Json) -> tuple[str, ...] | None:
    return tuple(document["scopes_supported"]) if "scopes_supported" in document else None


def _missing(site: Site, facts: LoginFacts) -> Delivery:
    error = OAuthError("not_found", "This document is not at this URL.", 404)
    error.delivery = site.edit(MISSING_DOCUMENT, error.fields, {"place": facts.place}, 404)
    raise error
