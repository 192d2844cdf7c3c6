"""Who may read the journal and the reports, and use the controls."""

import re
import secrets

from starlette.requests import Request

from debug_server.addresses import is_loopback
from debug_server.dashboard.replies import Refusal
from debug_server.server.guard import host_name
from debug_server.settings import Settings, origin_of

_FORWARDING = re.compile(r"forwarded|^via$|(real|client|connecting)-ip$|^(cf|cdn|tailscale|ngrok|x-original|x-envoy)-")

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
    require_own_origin(request, settings)
    if _is_direct(request, settings):
        return
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    offered = (
        credentials.strip().encode("latin-1") if scheme.lower() == "bearer" else b"",
        request.query_params.get("token", "").encode(),
    )
    expected = settings.token.encode(errors="surrogateescape")
    if any(token and secrets.compare_digest(token, expected) for token in offered):
        return
    if any(offered):
        reason = "That is not this server's token. Unless it was set, it changes at each start."
    elif settings.public_url:
        reason = "With --public-url this needs the token, since a proxy's requests can look like local ones."
    else:
        reason = "This needs the token, since the request did not come straight from this machine."
    raise Refusal(401, f"{reason} {_WHERE}", {"www-authenticate": 'Bearer realm="debug-server"'})


def _is_direct(request: Request, settings: Settings) -> bool:
    """A tunnel's agent connects from loopback too. One that rewrites Host and adds no header cannot be told apart."""
    return (
        settings.public_url is None
        and request.client is not None
        and is_loopback(request.client.host)
        and is_loopback(host_name(request.headers.get("host", "").lower()))
        and not any(map(_FORWARDING.search, request.headers))
    )
