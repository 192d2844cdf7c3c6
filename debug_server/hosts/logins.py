"""What a host is told for a variant that has a login."""

from dataclasses import dataclass, replace

from debug_server.names import CLIENT_DOCUMENT, CLIENT_ID, CLIENT_SECRET
from debug_server.protocol.spec import Json

# The variant that changes nothing about the login, and so shows whether a host can sign in at all.
KNOWN_GOOD_LOGIN = "auth-login"


@dataclass(frozen=True)
class LoginDetails:
    """With no client here, the host registers one."""

    client_id: str | None = None
    client_secret: str | None = None
    # Where that client is registered.
    issuer: str | None = None
    # The URL to use as the client's ID.
    client_document: str | None = None
    uses_client_credentials: bool = False
    # The host should call a second tool while the first call is under way, so that both need a refresh.
    calls_in_parallel: bool = False

    def describe(self) -> Json:
        return {
            "clientId": self.client_id,
            "clientSecret": self.client_secret,
            "issuer": self.issuer,
            "clientDocument": self.client_document,
            "usesClientCredentials": self.uses_client_credentials,
            "callsInParallel": self.calls_in_parallel,
        }


_REGISTERED = LoginDetails(CLIENT_ID, CLIENT_SECRET)
DETAILS = {
    "auth-pre-registered": _REGISTERED,
    "auth-client-credentials": replace(_REGISTERED, uses_client_credentials=True),
    "auth-client-document": LoginDetails(client_document=CLIENT_DOCUMENT),
    "auth-exact-port": LoginDetails(client_document=CLIENT_DOCUMENT),
    "auth-refresh-single-use": LoginDetails(calls_in_parallel=True),
    "auth-refresh-reuse-revokes": LoginDetails(calls_in_parallel=True),
}


def login_details(variant_id: str, url: str) -> LoginDetails:
    details = DETAILS.get(variant_id, LoginDetails())
    return replace(details, issuer=f"{url.removesuffix('mcp')}oauth") if details.client_id else details
