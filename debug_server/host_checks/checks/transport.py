"""HTTP headers."""

import re
from base64 import b64encode

from debug_server.host_checks.registry import Assessment, broken, inapplicable, of_each_request, passed, quote
from debug_server.host_checks.requests import Request, was_answered
from debug_server.protocol.headers import NAMED_BY
from debug_server.protocol.spec import (
    LEGACY_VERSION,
    LEGACY_VERSIONS,
    VERSION_KEY,
    core_clause,
    is_notification,
)

each_request = of_each_request("Transport")

HTTP = "basic/transports/streamable-http"

_OTHER_TRANSPORT = inapplicable("Only Streamable HTTP has rules for this header.")
_NOT_MODERN_HTTP = inapplicable("Only the modern era on Streamable HTTP has this header.")
# Visible ASCII with no space at either end, which does not look encoded.
_HEADER_SAFE = re.compile(r"(?!=\?base64\?.*\?=$)(?![ \t])[ -~\t]*(?<![ \t])")


@each_request("header-accept", "Accepts both JSON and event streams", "must", core_clause(f"{HTTP}#sending-messages"))
def accept(request: Request) -> Assessment | None:
    if not request.is_streamable:
        return _OTHER_TRANSPORT
    wanted = {"POST": ("application/json", "text/event-stream"), "GET": ("text/event-stream",)}.get(request.entry.verb)
    if wanted is None:
        return None
    header = request.headers.get("accept")
    if all(kind in (header or "").lower() for kind in wanted):
        return passed("Accept lists the types that the spec asks for.")
    return broken(f"On {request.label}, Accept is {quote(header)}; it must list {' and '.join(wanted)}.")


@each_request(
    "header-version",
    "Sends the protocol version in a header",
    "must",
    core_clause(f"{HTTP}#protocol-version-header"),
)
def version_header(request: Request) -> Assessment | None:
    entry, header = request.entry, request.headers.get("mcp-protocol-version")
    if not request.is_streamable:
        return _OTHER_TRANSPORT
    if request.is_modern:
        # That revision defines no headers for a notification.
        wanted = None if is_notification(request.message) else request.meta.get(VERSION_KEY)
    elif entry.version < "2025-06-18":
        return inapplicable(f"Protocol {entry.version} has no such header.")
    else:
        # In the legacy era any version will do: that it is the negotiated one is only a SHOULD.
        wanted = (header or entry.version) if _has_negotiated(request) else None
    if wanted is None:
        return None
    if header == wanted:
        return passed(f"MCP-Protocol-Version is {header}.")
    return broken(f"On {request.label}, MCP-Protocol-Version is {quote(header)}, not {quote(wanted)}.")


def _has_negotiated(request: Request) -> bool:
    """A client that is offered a version that it cannot know has agreed to none."""
    entry = request.entry
    return bool(entry.connection) and entry.method != "initialize" and entry.version in LEGACY_VERSIONS


@each_request(
    "header-version-negotiated",
    "Names the negotiated version in that header",
    "should",
    core_clause("basic/transports#protocol-version-header", LEGACY_VERSION),
)
def negotiated_version(request: Request) -> Assessment | None:
    entry, header = request.entry, request.headers.get("mcp-protocol-version")
    if request.is_modern or not request.is_streamable:
        return inapplicable("Only the legacy era on Streamable HTTP negotiates a version for this header.")
    if header is None or not _has_negotiated(request):
        return None
    if header == entry.version:
        return passed(f"It negotiated {header}, and names it.")
    return broken(f"It negotiated {entry.version}, and on {request.label} names {quote(header)}.")


@each_request(
    "header-method", "Mirrors the method in Mcp-Method", "must", core_clause(f"{HTTP}#standard-request-headers")
)
def method_header(request: Request) -> Assessment | None:
    if not (request.is_modern and request.is_post and request.is_streamable):
        return _NOT_MODERN_HTTP
    if request.entry.request_id is None or not request.entry.method:
        return None
    header = request.headers.get("mcp-method")
    if header is not None and header[:200] == request.entry.method:
        return passed("Mcp-Method matches the body.")
    return broken(f"On {request.label}, Mcp-Method is {quote(header)}.")


@each_request(
    "header-name", "Mirrors the name or URI in Mcp-Name", "must", core_clause(f"{HTTP}#standard-request-headers")
)
def name_header(request: Request) -> Assessment | None:
    if not (request.is_modern and request.is_post and request.is_streamable):
        return _NOT_MODERN_HTTP
    name = request.params.get(NAMED_BY[request.entry.method]) if request.entry.method in NAMED_BY else None
    if not isinstance(name, str):
        return None
    if request.entry.request.masked and request.headers.get("mcp-name", "").startswith("=?base64?"):
        # The journal has masked the body, and could not mask the header alike.
        return None
    if _mirrors_name(request, name):
        return passed("Mcp-Name matches the body.")
    return broken(f"On {request.label} of {quote(name)}, Mcp-Name is {quote(request.headers.get('mcp-name'))}.")


def _mirrors_name(request: Request, name: str) -> bool:
    header = request.headers.get("mcp-name")
    if header == name:
        return bool(_HEADER_SAFE.fullmatch(name))
    return header == f"=?base64?{b64encode(name.encode()).decode()}?="


@of_each_request("Transport", "tools/call")(
    "header-params",
    "Mirrors x-mcp-header parameters",
    "must",
    core_clause(f"{HTTP}#custom-headers-from-tool-parameters"),
    needs="a modern call of a tool with an x-mcp-header parameter",
)
def param_headers(request: Request) -> Assessment | None:
    if not (request.is_modern and request.is_post and request.is_streamable):
        return _NOT_MODERN_HTTP
    entry = request.entry
    if entry.outcome == "bad-param-header":
        return broken("A call was refused because an Mcp-Param header was missing or differed from the body.")
    if entry.variants and was_answered(entry) and b"mcp-param-" in entry.request_headers:
        return passed("The Mcp-Param headers match the body.")
    return None
