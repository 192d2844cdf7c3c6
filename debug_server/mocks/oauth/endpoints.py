"""The authorization endpoint and the token endpoint."""

import secrets
from base64 import b64decode
from urllib.parse import unquote_plus, urlencode

from debug_server.journal.entries import LoginTraffic
from debug_server.journal.logins import LoginFacts
from debug_server.mocks.oauth import grants, pages
from debug_server.mocks.oauth.clients import is_loopback_uri, known_client, may_redirect
from debug_server.mocks.oauth.metadata import published
from debug_server.mocks.oauth.site import Site
from debug_server.mocks.oauth.store import Client
from debug_server.protocol.spec import Json
from debug_server.variants.login import OAuthError, json_delivery
from debug_server.variants.points import AUTHORIZATION_REQUEST, REDIRECT, TOKEN, TOKEN_ERROR, TOKEN_REQUEST
from debug_server.variants.steps import Delivery


def authorize(site: Site, asked: Json, decision: str | None, entry: LoginTraffic) -> Delivery:
    """`decision` is the button that was pressed on the consent page. What is raised is shown, and not redirected."""
    facts = entry.facts
    facts.redirect_uri, facts.has_state = asked.get("redirect_uri"), bool(asked.get("state"))
    facts.pkce_method = asked.get("code_challenge_method", "plain") if asked.get("code_challenge") else None
    _note_request(site, asked, facts)
    client = _find_client(site, asked.get("client_id", ""), facts, 400)
    only = client.redirect_uris[0] if client.redirect_uris and len(client.redirect_uris) == 1 else ""
    uri = asked["redirect_uri"] = asked.get("redirect_uri") or only
    if not may_redirect(client, uri, takes_any_port=site.setup.takes_any_port):
        raise OAuthError("invalid_request", "redirect_uri is not one that this client has registered.")
    if decision is None and not is_loopback_uri(uri):
        facts.awaits_consent = True
        return pages.consent(client.name, uri, asked.get("scope", ""), site.url)
    try:
        if decision not in (None, "allow"):
            raise OAuthError("access_denied", "The user refused.")
        if delivery := site.edit(AUTHORIZATION_REQUEST, asked, asked):
            return delivery
        _check_resource(site, asked)
        reply = {"code": grants.issue_code(site, client, asked, facts)}
    except OAuthError as error:
        entry.problem, reply = str(error), error.fields
    metadata = published(site)
    reply |= ({"state": asked["state"]} if facts.has_state else {}) | {"iss": metadata["issuer"]}
    if delivery := site.edit(REDIRECT, reply, asked):
        return delivery
    if reply.get("iss", metadata["issuer"]) != metadata["issuer"]:
        facts.flaw = "wrong-iss"
    elif "iss" not in reply and metadata.get("authorization_response_iss_parameter_supported"):
        facts.flaw = "no-iss"
    elif facts.has_state and reply.get("state") != asked["state"]:
        facts.flaw = "wrong-state"
    location = f"{uri}{'&' if '?' in uri else '?'}{urlencode(reply)}"
    return Delivery([], 302 if decision is None else 303, {"location": location, "cache-control": "no-store"})


def token(site: Site, asked: Json, facts: LoginFacts) -> Delivery:
    facts.grant_type = asked.get("grant_type")
    _note_request(site, asked, facts)
    # Noted before any refusal, since to send a code at all can be the host's fault.
    held = site.store.codes.get(asked.get("code")) or site.store.refresh_tokens.get(asked.get("refresh_token"))
    facts.grant = held.grant.number if held else None
    try:
        client = _authenticate(site, asked, facts)
        if delivery := site.edit(TOKEN_REQUEST, asked, asked):
            return delivery
        _check_resource(site, asked)
        reply = grants.issue_tokens(site, client, asked, facts)
    except OAuthError as error:
        usual = site.edit(TOKEN_ERROR, error.fields, asked, error.status)
        error.delivery = usual or json_delivery(error.fields, error.status)
        if error.delivery.status == 401:
            error.delivery.headers["www-authenticate"] = 'Basic realm="debug-server"'
        raise
    return site.edit(TOKEN, reply, asked) or json_delivery(reply)


def _note_request(site: Site, asked: Json, facts: LoginFacts) -> None:
    facts.scope, facts.resource = asked.get("scope"), asked.get("resource")
    facts.is_resource_right = site.is_own_resource(facts.resource or "")


def _check_resource(site: Site, asked: Json) -> None:
    """A host of 2025-03-26 sends none."""
    if asked.get("resource") and not site.is_own_resource(asked["resource"]):
        raise OAuthError("invalid_target", f"resource must be {site.url}")


def _find_client(site: Site, client_id: str, facts: LoginFacts, status: int) -> Client:
    client = known_client(site, client_id)
    facts.client_id, facts.client_kind = client_id, client.kind if client else "unknown"
    if client is None:
        raise OAuthError("invalid_client", "client_id is not known here, or has expired. Register again.", status)
    if client.realm not in (None, site.realm):
        is_same_issuer = site.issuer == site.origin and client.realm[2] == site.tenant
        facts.client_kind = "unknown" if is_same_issuer else "other-issuer"
        raise OAuthError("invalid_client", "This client registered with another issuer. Register again.", status)
    return client


def _authenticate(site: Site, asked: Json, facts: LoginFacts) -> Client:
    scheme, _, encoded = site.headers.get("authorization", "").partition(" ")
    client_id, secret = asked.get("client_id", ""), asked.get("client_secret", "")
    facts.auth_method = "client_secret_post" if secret else "none"
    if scheme.lower() == "basic":
        if secret:
            raise OAuthError("invalid_request", "The secret is in both the header and the body. Send it once.")
        try:
            client_id, secret = map(unquote_plus, b64decode(encoded).decode().split(":", 1))
        except ValueError:
            raise OAuthError("invalid_client", "The Basic credentials are not id:secret in base64.", 401) from None
        facts.auth_method = "client_secret_basic" if secret else "none"
    client = _find_client(site, client_id, facts, 401)
    if facts.auth_method not in site.setup.auth_methods:
        raise OAuthError("invalid_client", f"The client must use {' or '.join(site.setup.auth_methods)}.", 401)
    if not secrets.compare_digest(secret.encode(), (client.secret or "").encode()):
        raise OAuthError("invalid_client", "The client's secret is missing or wrong.", 401)
    return client
