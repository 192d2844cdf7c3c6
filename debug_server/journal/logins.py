"""What is recorded of a login. It holds no code, verifier, secret or token: a number stands for each grant."""

from dataclasses import dataclass, fields
from typing import Literal

from debug_server.protocol.spec import Json

Step = Literal["resource-metadata", "server-metadata", "registration", "authorization", "token", "refresh", "other"]

# Where a document was asked for. For the resource: the well-known URL with its `path`, the one at the `root`, or one
# that only the challenge has `named`. For an issuer: `oauth` or `openid` before its path, or `appended` to it.
Place = Literal["path", "root", "named", "oauth", "openid", "appended", "other"]

# What a host has to refuse in a reply of ours.
Flaw = Literal["wrong-resource", "wrong-issuer", "no-pkce", "wrong-iss", "no-iss", "wrong-state"]

# What was done with a request to the origin's root that could belong to several logins.
Mixup = Literal["refused", "guessed"]

TokenState = Literal["none", "valid", "expired", "unknown", "other-audience", "lacks-scope"]


@dataclass(slots=True, kw_only=True)
class _Facts:
    # The same for an authorization and for every token that follows from it.
    grant: int | None = None
    has_token_in_url: bool = False
    # Set later, if such a request followed this one and may have been from this login.
    mixup: Mixup | None = None

    def describe(self) -> Json:
        return {_camel_case(field.name): getattr(self, field.name) for field in fields(self)}


@dataclass(slots=True, kw_only=True)
class Access(_Facts):
    """How an MCP request fared at an endpoint that has a login."""

    token: TokenState = "none"
    is_refused: bool = False
    # What the challenge named.
    names_metadata: Place | None = None
    scope: str | None = None


@dataclass(slots=True, kw_only=True)
class LoginFacts(_Facts):
    """Of one request to the authorization server, or for metadata. None is for what the request did not have."""

    issuer: str = ""
    place: Place | None = None
    has_bearer_token: bool = False

    client_id: str | None = None
    client_kind: Literal["registered", "pre-registered", "document", "other-issuer", "unknown"] | None = None
    auth_method: str | None = None
    application_type: str | None = None
    redirect_uri: str | None = None
    grant_type: str | None = None
    pkce_method: str | None = None
    has_state: bool = False
    resource: str | None = None
    is_resource_right: bool = False
    scope: str | None = None
    # The refresh token had been exchanged for a new one before.
    is_reuse: bool = False

    # Of the reply.
    awaits_consent: bool = False
    scopes_supported: tuple[str, ...] | None = None
    flaw: Flaw | None = None


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))
