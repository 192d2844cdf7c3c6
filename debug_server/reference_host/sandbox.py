"""The second port: the reference host's sandbox proxy, under the CSP that its view declared, and nothing else."""

import hmac
import re
import secrets
from dataclasses import asdict, dataclass
from urllib.parse import urlencode, urlsplit

import orjson
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from debug_server.documents import document
from debug_server.protocol.csp import CSP_LISTS, HOST_NAME, is_origin
from debug_server.protocol.spec import Json

# A view can read any document of this origin, so even an error page must run nothing and be framed by nobody.
_INERT = {"content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox"}
_KEY = secrets.token_bytes(32)


@dataclass(frozen=True)
class Policy:
    header: str
    approved: dict[str, list[str]]
    refused: list[object]


def sandbox_app() -> ASGIApp:
    return Starlette(routes=[Route("/", _proxy_page)], exception_handlers={404: _refuse, 405: _refuse})


def sandbox_url(host_origin: str, port: int) -> str:
    """Where a host page at `host_origin` finds a sandbox that it alone may frame.

    The origin is signed, not configured, since a container's ports may be published under any name and number.
    """
    hostname = urlsplit(host_origin).hostname or ""
    address = f"[{hostname}]" if ":" in hostname else hostname
    return f"http://{address}:{port}/?{urlencode({'host': host_origin, 'signature': _sign(host_origin)})}"


def csp_source(url: str) -> str:
    """The URL's origin as CSP can name it. CSP has no way to write an IPv6 address, so that takes any host."""
    parts = urlsplit(url)
    hostname = parts.hostname if re.fullmatch(HOST_NAME, parts.hostname or "") else "*"
    return f"{parts.scheme}://{hostname}" + (f":{parts.port}" if parts.port else "")


def view_policy(declared: Json, host_origin: str) -> Policy:
    approved: dict[str, list[str]] = {}
    refused: list[object] = []
    for name, entries in declared.items():
        if name not in CSP_LISTS or not isinstance(entries, list):
            refused.append({name: entries})
            continue
        for entry in entries:
            (approved.setdefault(name, []) if is_origin(entry) else refused).append(entry)
    connect, resources, frames, bases = (approved.get(name, []) for name in CSP_LISTS)
    directives = {
        "default-src": [],
        # The sample allows nothing more. It tells a library that only tests for eval from code that needs it.
        "script-src": ["'self'", "'unsafe-inline'", "'report-sample'", *resources],
        "style-src": ["'self'", "'unsafe-inline'", *resources],
        "img-src": ["'self'", "data:", *resources],
        "media-src": ["'self'", "data:", *resources],
        "font-src": resources,
        "connect-src": connect,
        "frame-src": frames,
        "object-src": [],
        "base-uri": bases or ["'self'"],
        "form-action": [],
        "frame-ancestors": [csp_source(host_origin)],
    }
    header = "; ".join(" ".join([name, *(sources or ["'none'"])]) for name, sources in directives.items())
    return Policy(header, approved, refused)


def _sign(host_origin: str) -> str:
    return hmac.new(_KEY, host_origin.encode(), "sha256").hexdigest()


async def _proxy_page(request: Request) -> Response:
    query = request.query_params
    host_origin = query.get("host", "")
    if not hmac.compare_digest(query.get("signature", "").encode(), _sign(host_origin).encode()):
        return await _refuse(request)
    try:
        declared = orjson.loads(query.get("csp", "{}"))
        policy = view_policy({**declared}, host_origin)
        page = document("sandbox", {"hostOrigin": host_origin, "policy": asdict(policy)})
    except (ValueError, TypeError, RecursionError):
        return PlainTextResponse("csp must be a JSON object of lists of origins.", 400, _INERT)
    headers = {
        "content-security-policy": policy.header,
        "cache-control": "no-store",
        "referrer-policy": "no-referrer",
        # Asks for a process of its own, so that a view that spins does not freeze the host page.
        "origin-agent-cluster": "?1",
    }
    return HTMLResponse(page, headers=headers)


async def _refuse(_request: Request, _error: Exception | None = None) -> Response:
    return PlainTextResponse(
        "This port serves only the reference host's sandbox. Open /host on the main port.", 404, _INERT
    )
