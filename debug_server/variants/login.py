"""What a variant can set and know of a login, and the replies that it can build."""

from dataclasses import dataclass, field
from typing import Literal

import orjson

from debug_server.names import WRITE_TOOL
from debug_server.protocol.spec import JSON_TYPE, Json
from debug_server.variants.steps import Delivery

READ_SCOPE = "debug:read"
WRITE_SCOPE = "debug:write"
OFFLINE_SCOPE = "offline_access"

# The tenant whose issuer is the origin itself.
ORIGIN_TENANT = "/origin"


@dataclass(slots=True)
class LoginSetup:
    """How the login is set up. The defaults are known-good."""

    # Where the documents are, by the names in `journal.logins.Place`. The challenge names the first.
    resource_metadata_at: tuple[str, ...] = ("path",)
    server_metadata_at: tuple[str, ...] = ("oauth", "openid", "appended")
    # What follows `/oauth` in the issuer.
    tenant: str = ""
    # Whether the origin is an issuer too, as a host of 2025-03-26 expects.
    has_origin_issuer: bool = True

    has_registration: bool = True
    takes_client_documents: bool = True
    auth_methods: tuple[str, ...] = ("client_secret_basic", "client_secret_post", "none")
    # Whether a loopback redirect may have another port than the one that was registered.
    takes_any_port: bool = True

    # What every request needs, and what a call of each tool needs besides.
    scopes: tuple[str, ...] = (READ_SCOPE,)
    tool_scopes: dict[str, str] = field(default_factory=lambda: {WRITE_TOOL: WRITE_SCOPE})
    # What a host gets that asks for none, and all that it can get.
    default_scopes: tuple[str, ...] = (READ_SCOPE,)
    grantable_scopes: tuple[str, ...] = (READ_SCOPE, WRITE_SCOPE, OFFLINE_SCOPE)
    guards: Literal["everything", "calls", "nothing"] = "everything"

    token_seconds: int = 3600
    refresh_tokens: Literal["always", "offline", "never"] = "always"
    # What a second use of a refresh token gets. With `grace`, it works for a short while.
    rotation: Literal["grace", "single-use", "revoke-grant", "none"] = "grace"
    # The methods that find, one after the other, that the token has just ended; and what else has happened by then.
    token_ends_at: tuple[str, ...] = ()
    with_expiry: Literal["nothing", "grant-ends", "client-is-pruned", "issuer-moves"] = "nothing"


@dataclass(frozen=True, slots=True)
class LoginContext:
    # The MCP URL in use, its origin, and the issuer that is being spoken to.
    url: str
    origin: str
    issuer: str
    # The request's parameters, or its JSON body. For a challenge, the MCP message.
    asked: Json
    headers: dict[str, str]
    # Of the correct reply.
    status: int = 200


class OAuthError(Exception):
    """Raised to refuse a step. An authorization request gets it in the redirect."""

    def __init__(self, error: str, description: str, status: int = 400) -> None:
        super().__init__(f"{error}: {description}")
        self.status = status
        self.fields = {"error": error, "error_description": description}
        # Sent in place of the usual reply.
        self.delivery: Delivery | None = None


def json_delivery(body: Json, status: int = 200) -> Delivery:
    return Delivery([orjson.dumps(body)], status, {"content-type": JSON_TYPE, "cache-control": "no-store"})


def challenge(parameters: Json, status: int) -> Delivery:
    """The refusal of an MCP request."""
    error = parameters.get("error", "unauthorized")
    delivery = json_delivery({"error": error, "error_description": _WHY[error]}, status)
    pairs = ", ".join(f'{name}="{value}"' for name, value in parameters.items())
    delivery.headers["www-authenticate"] = "Bearer " + (pairs or 'realm="debug-server"')
    return delivery


_WHY = {
    "unauthorized": "Sign in first.",
    "invalid_token": "The token has expired, or was not issued for this endpoint.",
    "insufficient_scope": "The token lacks a scope that this request needs.",
}
