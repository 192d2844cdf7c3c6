"""Who may read the journal and the reports, and use the controls."""

import secrets

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from debug_server.dashboard.replies import Refusal
from debug_server.server.app import MountedApp
from debug_server.server.endpoint import Endpoint
from debug_server.settings import Settings, origin_of

_WHERE = (
    "Open the dashboard link that the server printed at start-up (for a container, see `docker logs`), "
    "or send its token as `Authorization: Bearer TOKEN`. --token sets it."
)


def require_own_origin(request: Request, settings: Settings) -> None:
    """Stricter than the guard, which lets in every localhost port: a host's page or a view may be on one."""
    origin = request.headers.get("origin", "").lower()
    is_own = origin.partition("://")[2] == request.headers.get("host", "").lower() or (
        settings.public_url is not None and origin == origin_of(settings.public_url)
    )
    # An image or a script tag sends no Origin, but the browser still says where it is.
    if (origin and not is_own) or request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        raise Refusal(403, "Only the dashboard may use this from a browser. Pages of other origins may not.")


def require_owner(request: Request, settings: Settings) -> None:
    """Also asked of a caller on loopback, which may be a proxy or another user."""
    require_own_origin(request, settings)
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    offered = (
        credentials.strip().encode("latin-1") if scheme.lower() == "bearer" else b"",
        request.query_params.get("token", "").encode(),
    )
    accepted = [token.encode(errors="surrogateescape") for token in (settings.token, settings.command_token) if token]
    if any(secrets.compare_digest(token, expected) for token in offered for expected in accepted):
        return
    reason = "That is not this server's token." if any(offered) else "The journal needs the token."
    raise Refusal(401, f"{reason} {_WHERE}", {"www-authenticate": 'Bearer realm="debug-server"'})


def for_owner(app: MountedApp, settings: Settings) -> MountedApp:
    async def checked(endpoint: Endpoint, path: str, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            require_owner(Request(scope), settings)
        except Refusal as refusal:
            await refusal.response(scope, receive, send)
        else:
            await app(endpoint, path, scope, receive, send)

    return checked
