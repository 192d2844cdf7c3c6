"""Who may sign in: clients that register (RFC 7591) or are known beforehand, and where they may be sent back to."""

import re
import secrets
import time
from urllib.parse import urlsplit

from debug_server.addresses import is_loopback
from debug_server.journal.logins import LoginFacts
from debug_server.mocks.oauth.metadata import GRANT_TYPES
from debug_server.mocks.oauth.site import Site
from debug_server.mocks.oauth.store import Client, new_secret
from debug_server.names import CLIENT_DOCUMENT, CLIENT_ID, CLIENT_SECRET, PUBLIC_CLIENT_ID
from debug_server.protocol.spec import Json
from debug_server.variants.login import OAuthError, json_delivery
from debug_server.variants.points import REGISTRATION, REGISTRATION_REQUEST
from debug_server.variants.steps import Delivery

_KNOWN = {
    client.client_id: client
    for client in (
        Client(CLIENT_ID, "pre-registered", CLIENT_ID, None, CLIENT_SECRET, GRANT_TYPES),
        Client(PUBLIC_CLIENT_ID, "pre-registered", PUBLIC_CLIENT_ID, None),
        Client(CLIENT_DOCUMENT, "document", "Test client", None),
    )
}
# With no login, fragment or backslash, on which a browser and `urlsplit` could disagree about the host.
_REDIRECT = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*):(?://(?P<host>[a-z0-9._-]+|\[[0-9a-f:]+\])(?::\d{1,5})?(?=[/?]|$)|/(?!/))"
    r"[\w.~!$&'()*+,;=:@%/?-]*",
    re.ASCII | re.IGNORECASE,
)
_BROWSER_SCHEMES = ("javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "view-source", "ftp")
_ECHOED = ("client_name", "client_uri", "scope", "application_type", "software_id", "software_version")


def is_loopback_uri(uri: str) -> bool:
    parts = _REDIRECT.fullmatch(uri)
    is_web = parts is not None and parts["scheme"].lower() in ("http", "https")
    return bool(parts and is_web and is_loopback((parts["host"] or "").lower().strip("[]")))


def is_safe_redirect(uri: str) -> bool:
    """Loopback, https, or an app's own scheme."""
    if not (parts := _REDIRECT.fullmatch(uri)):
        return False
    try:
        urlsplit(uri).port  # noqa: B018 (it raises if the host or the port is malformed)
    except ValueError:
        return False
    scheme = parts["scheme"].lower()
    return {"http": is_loopback_uri(uri), "https": bool(parts["host"])}.get(scheme, scheme not in _BROWSER_SCHEMES)


def may_redirect(client: Client, uri: str, *, takes_any_port: bool) -> bool:
    if not is_safe_redirect(uri):
        return False
    if client.client_id == CLIENT_DOCUMENT:
        # It stands for any host's document, so it lists that host's loopback URI, with no port.
        return is_loopback_uri(uri) and (takes_any_port or uri == _portless(uri))
    if client.redirect_uris is None or uri in client.redirect_uris:
        return True
    # RFC 8252, section 7.3: a native app gets its port only when it signs in.
    return takes_any_port and is_loopback_uri(uri) and _portless(uri) in map(_portless, client.redirect_uris)


def _portless(uri: str) -> str:
    return re.sub(r"^(\w+://(?:\[.*?\]|[^/:?]+)):\d+", r"\1", uri)


def known_client(site: Site, client_id: str) -> Client | None:
    """It may belong to another realm."""
    client = _KNOWN.get(client_id) or site.store.clients.get(client_id)
    return None if client and client.kind == "document" and not site.setup.takes_client_documents else client


def redirect_uris(metadata: Json) -> tuple[str, ...]:
    uris = _strings(metadata, "redirect_uris", [])
    if not all(map(is_safe_redirect, uris)):
        problem = "A redirect URI must be https, loopback or the app's own scheme, with no login and no fragment."
        raise OAuthError("invalid_redirect_uri", problem)
    return uris


def register(site: Site, asked: Json, facts: LoginFacts) -> Delivery:
    facts.application_type = _text(asked, "application_type")
    facts.auth_method, facts.scope = _text(asked, "token_endpoint_auth_method"), _text(asked, "scope")
    if delivery := site.edit(REGISTRATION_REQUEST, asked, asked):
        return delivery
    uris, grant_types = redirect_uris(asked), _strings(asked, "grant_types", ["authorization_code"])
    if not uris and "authorization_code" in grant_types:
        raise OAuthError("invalid_redirect_uri", "redirect_uris must list at least one URI.")
    # RFC 7591, section 3.2.1: the server may replace a value, and its reply says so.
    methods = site.setup.auth_methods
    method = asked["token_endpoint_auth_method"] if asked.get("token_endpoint_auth_method") in methods else methods[0]
    reply: Json = {
        "client_id": f"client-{secrets.token_hex(8)}",
        "client_id_issued_at": int(time.time()),
        **({} if method == "none" else {"client_secret": new_secret(), "client_secret_expires_at": 0}),
        "redirect_uris": list(uris),
        "token_endpoint_auth_method": method,
        "grant_types": [each for each in GRANT_TYPES if each in grant_types],
        "response_types": ["code"],
    } | {name: asked[name] for name in _ECHOED if _text(asked, name)}
    client = Client(reply["client_id"], "registered", _text(asked, "client_name") or "", uris, realm=site.realm)
    client.grant_types = tuple(reply["grant_types"])
    delivery = site.edit(REGISTRATION, reply, asked, 201)
    client.secret = reply.get("client_secret")
    site.store.clients.put(client.client_id, client)
    facts.client_id, facts.client_kind = client.client_id, client.kind
    return delivery or json_delivery(reply, 201)


def _text(metadata: Json, name: str) -> str | None:
    return metadata[name] if isinstance(metadata.get(name), str) else None


def _strings(metadata: Json, name: str, default: list[str]) -> tuple[str, ...]:
    values = default if metadata.get(name) is None else metadata[name]
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise OAuthError("invalid_client_metadata", f"{name} must be an array of strings.")
    return tuple(values)
