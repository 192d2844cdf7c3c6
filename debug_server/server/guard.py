"""Checks Host and Origin, so that a web page elsewhere can neither call this server nor rebind a name to it."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from debug_server.addresses import ip_address, is_loopback
from debug_server.journal.entries import header_fields
from debug_server.journal.terminal import say
from debug_server.protocol.spec import INVALID_REQUEST, JSON_TYPE
from debug_server.settings import Settings, origin_of
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.steps import Delivery

_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]{1,253})(?::[0-9]{1,5})?")
_EXPOSED = "Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate, Retry-After"


def refusal(settings: Settings, headers: dict[str, str], *, any_origin: bool = False) -> str | None:
    """Why the request is refused, with the flag that would allow it; None if it may pass."""
    host = headers.get("host", "").lower()
    if not _is_own_name(host, settings.host, settings.public_url):
        if not host_name(host):
            return "The Host header is missing or malformed."
        return f"The Host {host} is not known to be this server. If it is, start with --public-url https://{host}"
    origin = headers.get("origin")
    if origin is None or any_origin or _is_allowed_origin(origin.lower(), host, settings):
        return None
    # Only what is plainly an origin is offered as part of a command.
    flag = origin if re.fullmatch(r"[\w+.:/\[\]-]{1,300}", origin, re.ASCII) else "ORIGIN"
    return f"The Origin {origin[:300]!r} may not call this server. To allow it, start with --allow-origin {flag}"


def own_address(settings: Settings, scope: Scope, headers: dict[str, str]) -> str:
    return settings.public_url or f"{scope['scheme']}://{headers['host'].lower()}"


def host_name(authority: str) -> str:
    """The name in a lower-case `name:port`, or nothing if it is malformed."""
    parts = _AUTHORITY.fullmatch(authority)
    return parts[1].strip("[]").removesuffix(".") if parts else ""


@lru_cache(maxsize=256)
def _is_own_name(host: str, bound: str, public_url: str | None) -> bool:
    """True for names that public DNS cannot serve, and so cannot rebind, and for those that the user gave."""
    name = host_name(host)
    given = (bound.lower(), host_name(origin_of(public_url or "").partition("://")[2]))
    is_private = "." not in name or name.endswith((".localhost", ".internal"))
    return bool(name) and (is_private or ip_address(name) is not None or name in given)


def _is_allowed_origin(origin: str, host: str, settings: Settings) -> bool:
    authority = origin.partition("://")[2]
    return (
        is_loopback(host_name(authority))
        or authority == host
        or (settings.public_url is not None and origin == origin_of(settings.public_url))
        or any(origin == allowed or fnmatchcase(origin, allowed) for allowed in settings.allowed_origins)
    )


def cors_headers(headers: dict[str, str]) -> dict[str, str]:
    """For a request that the guard has let through."""
    if "origin" not in headers:
        return {}
    return {
        "access-control-allow-origin": headers["origin"],
        "access-control-expose-headers": _EXPOSED,
        "vary": "Origin",
    }


def preflight(headers: dict[str, str]) -> Delivery:
    allowed = {
        "access-control-allow-methods": "GET, POST, DELETE",
        # Echoed, since a tool can ask for `Mcp-Param-*` headers of any name.
        "access-control-allow-headers": headers.get("access-control-request-headers", "content-type"),
        "access-control-allow-private-network": "true",
        "access-control-max-age": "600",
    }
    return Delivery([], 204, allowed)


def guarded(app: ASGIApp, settings: Settings) -> ASGIApp:
    """Puts the Host and Origin check in front of another application."""

    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (reason := refusal(settings, request_headers(scope))):
            await refuse(403, reason, scope, receive, send)
        else:
            await app(scope, receive, send)

    return check


def request_headers(scope: Scope) -> dict[str, str]:
    fields = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    if len(fields) < len(scope["headers"]):
        # Repeats are joined, so that a second Host or Origin cannot hide behind the first.
        return header_fields(b"\n".join(map(b": ".join, scope["headers"])))
    return fields


async def refuse(
    status: int, reason: str, scope: Scope, receive: Receive, send: Send, readable_by: dict[str, str] | None = None
) -> None:
    """Refusals go to the terminal and not the journal, where a stranger could push out what matters."""
    if readable_by and scope["method"] == "OPTIONS":
        # The preflight passes, so that a host in a browser can read the refusal itself.
        response = Response(status_code=204, headers=preflight(readable_by).headers)
    else:
        say(f"{status} {scope['method']} {scope['path'][:100]} refused: {reason}")
        response = Response(rpc_refusal(status, INVALID_REQUEST, reason).body, status, media_type=JSON_TYPE)
    response.headers.update(cors_headers(readable_by or {}))
    await response(scope, receive, send)
