"""What was seen of a login. Rules read these, and nothing here does I/O."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from debug_server.addresses import reaches_this_machine
from debug_server.client.exchange import ClientExchange, parse
from debug_server.client.login import LoginError
from debug_server.client.target import Target
from debug_server.protocol.headers import challenge_parameter
from debug_server.protocol.spec import Json
from debug_server.protocol.values import dig, list_at, values_at

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
SERVER_METADATA = "/.well-known/oauth-authorization-server"
OPENID_METADATA = "/.well-known/openid-configuration"
RESULT_CHALLENGE = "mcp/www_authenticate"

# The steps, as findings and the stage name them.
CHALLENGE = "the challenge"
RESOURCE = "the resource metadata"
SERVER = "the authorization server's metadata"
MADE_UP_TOKEN = "a made-up token"
SIGN_IN = "the sign-in"
REFRESH = "the refresh"

_MAX_DEPTH = 32


@dataclass
class Fetched:
    url: str
    exchange: ClientExchange
    body: bytes = b""
    # Its address is not public, so nothing was sent.
    is_withheld: bool = False

    @cached_property
    def json(self) -> Json:
        try:
            value = parse(self.body)
        except ValueError:
            return {}
        is_usable = isinstance(value, dict) and not values_at(value, _MAX_DEPTH)
        return value if is_usable else {}

    @property
    def is_metadata(self) -> bool:
        """Unlike the JSON that a catch-all route may answer with."""
        keys = ("resource", "authorization_servers", "issuer", "token_endpoint", "authorization_endpoint")
        return self.exchange.status == 200 and any(key in self.json for key in keys)

    @property
    def is_local(self) -> bool:
        url = web_url(self.url)
        return bool(url and reaches_this_machine(url.hostname or ""))

    @property
    def is_page(self) -> bool:
        return self.exchange.status == 200 and self.body.lstrip().startswith(b"<")

    @property
    def told(self) -> str:
        exchange = self.exchange
        if exchange.failure:
            return f"{self.url} got {exchange.detail or 'no answer'}"
        what = "a web page" if self.is_page else f"no metadata: {exchange.summary}" if exchange.status == 200 else ""
        return f"{self.url} got {what or exchange.status_line}"


@dataclass
class Lookup:
    """The search for one document, at each URL that a host tries."""

    step: str
    tried: list[Fetched] = field(default_factory=list)
    found: Fetched | None = None
    # The URL that redirected to `found`, on another origin.
    moved_from: str = ""
    # The document, where no host looks.
    misplaced: Fetched | None = None
    # `found` again, as a web page and as Claude would ask for it.
    cross_origin: Fetched | None = None
    as_claude: Fetched | None = None

    @property
    def document(self) -> Json:
        return self.found.json if self.found else {}

    @property
    def is_withheld(self) -> bool:
        return not self.found and any(each.is_withheld for each in self.tried)

    @property
    def told(self) -> str:
        return "; ".join(each.told for each in self.tried)


@dataclass
class LoginWalk:
    """The steps that a host takes before it registers."""

    target: Target
    connector_url: str
    # The first request that the server wanted a login for; with --login there may be none.
    refusal: ClientExchange | None
    # At the URL in the challenge, and at the well-known URLs.
    named: Lookup = field(default_factory=lambda: Lookup(RESOURCE))
    well_known: Lookup = field(default_factory=lambda: Lookup(RESOURCE))
    issuer: str = ""
    server: Lookup = field(default_factory=lambda: Lookup(SERVER))
    probes: dict[Literal["preflight", "cross-origin", "made-up-token"], ClientExchange] = field(default_factory=dict)

    subject = ""

    @property
    def public_url(self) -> str:
        """The URL to hold the metadata against. A server may make its own from each request's host."""
        resource = web_url(self.resource_document.get("resource"))
        is_own = resource and origin(resource) == origin(urlsplit(self.target.url))
        return self.target.url if is_own or not self.connector_url else self.connector_url

    @property
    def renamed_header(self) -> str:
        """The name under which a gateway passed on WWW-Authenticate."""
        headers = self.refusal.headers if self.refusal else {}
        renamed = (name for name in headers if name.endswith("-www-authenticate"))
        return "" if "www-authenticate" in headers else next(renamed, "")

    @property
    def challenge(self) -> str:
        if not self.refusal:
            return ""
        return self.refusal.headers.get(self.renamed_header or "www-authenticate") or result_challenge(self.refusal)

    @property
    def named_url(self) -> str:
        return challenge_parameter(self.challenge, "resource_metadata")

    @property
    def resource(self) -> Lookup:
        """The lookup that counts: a host must use the challenge's URL if there is one."""
        return self.named if self.named.tried else self.well_known

    @property
    def resource_document(self) -> Json:
        """Also the one at a well-known URL after the challenge's has failed, so that later steps are still checked."""
        return self.named.document or self.well_known.document

    @property
    def is_oauth(self) -> bool:
        """Unlike a server that takes only a fixed key."""
        return bool(self.named_url or self.well_known.found or self.well_known.misplaced or self.server.found)


@dataclass
class SignIn:
    """What `--login` saw."""

    failure: LoginError | None = None
    is_done: bool = False
    redirect_uri: str = ""
    # The authorization URL without a browser: as it is, and with another port in its redirect URI.
    page: Fetched | None = None
    other_port: Fetched | None = None
    # The token endpoint's answer to a made-up code, by how the client's secret was sent.
    secret_in_header: Fetched | None = None
    secret_in_body: Fetched | None = None
    # None if the authorization server did not say.
    lifetime: float | None = None
    refresh: Literal["not tried", "no token", "worked"] | LoginError = "not tried"
    # A request that had worked, with a token that has since expired or been revoked.
    with_dead_token: ClientExchange | None = None

    subject = ""


def result_challenge(exchange: ClientExchange) -> str:
    """The challenge in a tool's result, which is where ChatGPT looks for one."""
    value = dig(exchange.result, "_meta", RESULT_CHALLENGE)
    return value if isinstance(value, str) else ", ".join(map(str, list_at(value)))


def asks_for_login(exchange: ClientExchange) -> bool:
    challenge = exchange.headers.get("www-authenticate", "")
    is_bearer = exchange.status == 403 and re.search(r"(?i)\bbearer\b", challenge)
    return exchange.status == 401 or bool(is_bearer or result_challenge(exchange))


def web_url(value: object) -> SplitResult | None:
    """The parts of an absolute http or https URL, or None for anything else."""
    if not isinstance(value, str) or not value.isprintable() or re.search(r"[\s\\]", value):
        return None
    try:
        parts = urlsplit(value)
        return parts if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def origin(url: SplitResult) -> str:
    host = f"[{url.hostname}]" if ":" in (url.hostname or "") else url.hostname
    is_default = url.port in (None, 443 if url.scheme == "https" else 80)
    return f"{url.scheme}://{host}" + ("" if is_default else f":{url.port}")
