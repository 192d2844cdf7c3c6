"""What the two metadata documents say, and the strings in them that must match."""

from collections.abc import Iterator
from urllib.parse import SplitResult, unquote, urlsplit

from debug_server.addresses import ip_address, may_fetch, reaches_this_machine
from debug_server.check.collect.login.observed import CHALLENGE, RESOURCE, SERVER, LoginWalk, origin, web_url
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.check.rules.login import DISCOVERY, FINDING_SERVER
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import ABSENT, dig, list_at, shown

_SECURITY = "basic/authorization/security-considerations"
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "registration_endpoint")
_INNER = ("login.inner-address",)


def _is_inner(url: SplitResult) -> bool:
    name = url.hostname or ""
    if ip_address(name):
        return not may_fetch(name, allow_private=False)
    return reaches_this_machine(name) or "." not in name or name.endswith((".internal", ".local"))


def _is_hidden_from(outer: SplitResult, url: SplitResult) -> bool:
    """Whether a host that reaches `outer` should not be sent to `url`."""
    drops_tls = (outer.scheme, url.scheme, outer.hostname) == ("https", "http", url.hostname)
    return drops_tls or (_is_inner(url) and not _is_inner(outer))


def _is_inner_twin(outer: SplitResult, value: object) -> bool:
    """Whether the value, which should be `outer`, is the same path as a server behind a proxy sees it."""
    url = web_url(value)
    if not url or origin(url) == origin(outer) or url.path.rstrip("/") not in ("", outer.path.rstrip("/")):
        return False
    # localhost for 127.0.0.1 is another name, and no sign of a proxy.
    is_alias = url.port == outer.port and all(reaches_this_machine(each.hostname or "") for each in (url, outer))
    return url.hostname == outer.hostname or (_is_inner(url) and not is_alias)


def _inner_addresses(walk: LoginWalk) -> Iterator[tuple[str, str, str]]:
    """The step, the name and the value of each."""
    public, issuer = urlsplit(walk.public_url), web_url(walk.issuer)
    resource, server = dig(walk.resource_document, "resource"), walk.server.document
    named = web_url(walk.named_url)
    is_dead_twin = named and not walk.named.found and _is_inner_twin(public, origin(named))
    if is_dead_twin or (named and _is_hidden_from(public, named)):
        yield CHALLENGE, "resource_metadata", walk.named_url
    if _is_inner_twin(public, resource):
        yield RESOURCE, "resource", resource
    if issuer and _is_hidden_from(public, issuer):
        yield RESOURCE, "authorization_servers[0]", walk.issuer
    if issuer and _is_inner_twin(issuer, server.get("issuer")):
        yield SERVER, "issuer", server["issuer"]
    for key in _ENDPOINTS:
        if issuer and (url := web_url(server.get(key))) and _is_hidden_from(issuer, url):
            yield SERVER, key, server[key]


@rule(
    LoginWalk,
    "login.inner-address",
    "error",
    core_clause("basic/authorization#canonical-server-uri"),
    expected="The challenge and the metadata have the addresses that hosts use, not those behind a proxy.",
    fix="Give the server its public URL as a setting, or make it trust its proxy's X-Forwarded-Proto and "
    "X-Forwarded-Host (uvicorn: --forwarded-allow-ips; Express: trust proxy).",
)
def inner_address(walk: LoginWalk) -> Findings:
    if found := list(_inner_addresses(walk)):
        said = ", ".join(f"{name} is {shown(value)}" for _, name, value in found)
        yield Sighting(f"hosts use {origin(urlsplit(walk.public_url))}, but {said}", subject=found[0][0])


@rule(
    LoginWalk,
    "login.resource",
    "error",
    "https://www.rfc-editor.org/rfc/rfc9728#section-3.3",
    expected="The metadata's `resource` is the URL that hosts are given.",
    fix="Set `resource` to the URL that hosts are given, character for character. If hosts get a different URL from "
    "the one that you checked, pass that one as --connector-url.",
    caused_by=_INNER,
)
def resource(walk: LoginWalk) -> Findings:
    if not walk.resource_document:
        return
    value, public = dig(walk.resource_document, "resource"), urlsplit(walk.public_url)
    said = f"resource is {shown(value)}, not {public._replace(query='', fragment='').geturl()}"
    url = web_url(value)
    path, wanted = unquote(url.path) if url else "", unquote(public.path)
    if not url or "#" in value or origin(url) != origin(public) or not f"{wanted}/".startswith(f"{path.rstrip('/')}/"):
        yield Sighting(said, subject=RESOURCE)
    elif path.rstrip("/") == "" and wanted.rstrip("/"):
        yield Sighting(f"{said}; most hosts accept just the origin", severity="note", subject=RESOURCE)
    elif (path or "/") != (wanted or "/"):
        yield Sighting(f"{said}; some hosts refuse even this difference", severity="warning", subject=RESOURCE)
    elif walk.connector_url and origin(urlsplit(walk.connector_url)) != origin(url):
        said = f"resource is {shown(value)} here, and hosts are given {walk.connector_url}"
        fix = "Unless the server makes `resource` from each request, set it to that URL. Check that URL to be sure."
        yield Sighting(said, fix, "warning", RESOURCE)


@rule(
    LoginWalk,
    "login.no-issuer",
    "error",
    core_clause(f"{DISCOVERY}#authorization-server-location"),
    expected="The resource metadata names at least one authorization server.",
    fix='Add "authorization_servers": ["https://…"], an array with the issuer\'s full URL.',
)
def no_issuer(walk: LoginWalk) -> Findings:
    if walk.resource_document and not web_url(walk.issuer):
        listed = dig(walk.resource_document, "authorization_servers")
        yield Sighting(f"authorization_servers is {shown(listed)}", subject=RESOURCE)


@rule(
    LoginWalk,
    "login.issuer",
    "error",
    FINDING_SERVER,
    expected="The metadata's `issuer` is identical to the entry in `authorization_servers`.",
    fix="Use the same string in both places, including any trailing slash. A host must refuse the metadata otherwise.",
    caused_by=_INNER,
)
def issuer(walk: LoginWalk) -> Findings:
    value = dig(walk.server.document, "issuer")
    if not walk.server.found or value == walk.issuer:
        return
    said = f"issuer is {shown(value)}, but the host asked for {shown(walk.issuer)}"
    if value is ABSENT:
        yield Sighting("issuer is absent", f'Add "issuer": {shown(walk.issuer)}.', subject=SERVER)
    elif value not in (f"{walk.issuer}/", walk.issuer.removesuffix("/")) or urlsplit(walk.issuer).path.strip("/"):
        yield Sighting(said, subject=SERVER)
    elif walk.resource_document:
        yield Sighting(f"{said}; only some hosts ignore a trailing slash", severity="warning", subject=SERVER)


@rule(
    LoginWalk,
    "login.endpoints",
    "error",
    "https://www.rfc-editor.org/rfc/rfc8414#section-2",
    expected="Each endpoint in the metadata is an absolute URL, with https unless it is on this machine.",
    fix="Write each endpoint in full, as in https://login.example.com/token.",
    caused_by=_INNER,
)
def endpoints(walk: LoginWalk) -> Findings:
    document, wrong = walk.server.document, []
    for key in _ENDPOINTS if document else ():
        value = dig(document, key)
        is_optional = key == "registration_endpoint" or (key == "authorization_endpoint" and not _has_users(walk))
        url = web_url(value)
        if (value or not is_optional) and not (
            url and (url.scheme == "https" or reaches_this_machine(url.hostname or ""))
        ):
            wrong.append(f"{key} is {shown(value)}")
    if wrong:
        yield Sighting(", ".join(wrong), subject=SERVER)
    if document and not list_at(document, "response_types_supported") and _has_users(walk):
        said = f"response_types_supported is {shown(dig(document, 'response_types_supported'))}"
        yield Sighting(said, 'Add "response_types_supported": ["code"]. The TypeScript SDK needs it.', subject=SERVER)


def _has_users(walk: LoginWalk) -> bool:
    """Unlike a server for client credentials alone."""
    grants = list_at(walk.server.document, "grant_types_supported")
    return bool(walk.server.found) and (not grants or "authorization_code" in grants)


@rule(
    LoginWalk,
    "login.pkce",
    "error",
    core_clause(f"{_SECURITY}#authorization-code-protection"),
    expected="The metadata lists S256 in `code_challenge_methods_supported`.",
    fix='Add "code_challenge_methods_supported": ["S256"]. Without it a host must refuse to sign in. If your provider '
    "supports S256 and does not say so, put an authorization server of your own in front of it.",
)
def pkce(walk: LoginWalk) -> Findings:
    methods = dig(walk.server.document, "code_challenge_methods_supported")
    if _has_users(walk) and "S256" not in list_at(methods):
        yield Sighting(f"code_challenge_methods_supported is {shown(methods)}", subject=SERVER)


@rule(
    LoginWalk,
    "login.no-registration",
    "note",
    core_clause("basic/authorization/client-registration"),
    expected="A host that the authorization server does not know can get a client ID.",
    fix="Support client ID metadata documents or dynamic registration. Until then, each user must enter a client ID, "
    "which some hosts do not allow. Here, pass --client-id.",
)
def no_registration(walk: LoginWalk) -> Findings:
    document = walk.server.document
    has_way_in = document.get("registration_endpoint") or document.get("client_id_metadata_document_supported") is True
    if _has_users(walk) and not has_way_in:
        yield Sighting(
            "it has no registration_endpoint, and does not accept client ID metadata documents", subject=SERVER
        )
