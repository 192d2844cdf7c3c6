"""The reference host's page."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from debug_server import __version__
from debug_server.client.target import Target
from debug_server.documents import document
from debug_server.protocol.spec import APP_MIME_TYPE, APPS_EXTENSION, LEGACY_VERSIONS, MODERN_VERSION
from debug_server.reference_host.page_api import VALIDATION_BYTES, json_response
from debug_server.reference_host.sandbox import csp_source, sandbox_url

_PROTOCOL = {
    "modern": MODERN_VERSION,
    "legacy": LEGACY_VERSIONS[::-1],
    "appsExtension": APPS_EXTENSION,
    "appMimeType": APP_MIME_TYPE,
}


def host_page(request: Request, sandbox_port: int, target: Target | None = None) -> Response:
    """`target` is the server behind `/mcp`, where that is a relay."""
    if "origin" in request.headers:
        # Only a script's request has an Origin, and no view may read this page, whatever CORS allows elsewhere.
        return PlainTextResponse("Open the reference host in a browser tab.", 403)
    origin = _origin(request)
    sandbox = sandbox_url(origin, sandbox_port)
    config = {
        "version": __version__,
        "protocol": _PROTOCOL,
        "sandboxUrl": sandbox,
        "trustedLink": _is_trusted_link(request, origin),
        "target": target and target.label,
        "validationBytes": VALIDATION_BYTES,
        "isStdio": bool(target and target.command),
    }
    policy = (
        "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; media-src data:; "
        f"connect-src 'self'; frame-src {csp_source(sandbox)}; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    headers = {
        "content-security-policy": policy,
        "cross-origin-opener-policy": "same-origin",
        "cross-origin-resource-policy": "same-origin",
        "cache-control": "no-store",
    }
    return HTMLResponse(document("host", config), headers=headers)


def host_status(request: Request, sandbox_port: int) -> Response:
    """The sandbox's address changes with each start of this server, which tells an open page of a restart."""
    return json_response({"sandboxUrl": sandbox_url(_origin(request), sandbox_port)})


def _origin(request: Request) -> str:
    return f"{request.url.scheme}://{request.url.netloc}"


def _is_trusted_link(request: Request, origin: str) -> bool:
    """Whether the user or a page of ours opened this address. On plain HTTP off loopback, only Referer tells."""
    if site := request.headers.get("sec-fetch-site"):
        return site in ("none", "same-origin")
    return request.headers.get("referer", "").startswith(f"{origin}/")
