"""What HTTP asks of a request before its message is looked at. Each refusal names its cause."""

from functools import lru_cache

from debug_server.protocol.spec import INVALID_REQUEST, JSON_TYPE, MODERN_VERSION, VERSION_KEY
from debug_server.protocol.sse import SSE_TYPE
from debug_server.protocol.values import member
from debug_server.server import kernel
from debug_server.server.exchange import LEGACY_HEADERS, Exchange
from debug_server.variants.context import Incoming
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.steps import Delivery, RpcError

_SEND_ACCEPT = f"Send the header Accept: {JSON_TYPE}, {SSE_TYPE}."


def accepts(request: Incoming, media_type: str) -> bool:
    """A request with no `Accept` takes anything."""
    return _is_listed(request.headers.get("accept", "")[:1000], media_type)


@lru_cache(maxsize=64)
def _is_listed(header: str, media_type: str) -> bool:
    ranges = {each.partition(";")[0].strip() for each in header.lower().split(",")}
    return not header or not ranges.isdisjoint((media_type, f"{media_type.partition('/')[0]}/*", "*/*"))


def refusal(exchange: Exchange) -> Delivery | None:
    """For Streamable HTTP. Raises the refusals that are JSON-RPC errors and no more."""
    request, entry = exchange.request, exchange.entry
    header = request.headers.get("mcp-protocol-version")
    if exchange.session is not None:
        if header not in LEGACY_HEADERS:
            message = f"MCP-Protocol-Version is {header!r:.80}, but this session agreed on {entry.version}."
            raise RpcError(INVALID_REQUEST, message)
    elif entry.era == "legacy" and "mcp-session-id" in request.headers and request.method != "initialize":
        raise RpcError(INVALID_REQUEST, "The session has ended. Send initialize again.", status=404)
    if request.verb != "POST":
        if exchange.session is not None and request.verb in ("GET", "DELETE"):
            return None
        message = "This is an MCP endpoint: POST JSON-RPC to it. The dashboard is at /."
        allowed = "GET, POST, DELETE" if exchange.session else "POST"
        return rpc_refusal(405, INVALID_REQUEST, message, headers={"allow": allowed})
    check_post(request)
    if entry.era == "modern":
        if request.method == "subscriptions/listen" and not accepts(request, SSE_TYPE):
            raise RpcError(INVALID_REQUEST, _SEND_ACCEPT, status=406)
        if header != MODERN_VERSION and request.message and VERSION_KEY not in member(request.params, "_meta"):
            # Do not ask for the `_meta` of an era that this client may not know of.
            raise kernel.unsupported_version(entry.version)
    return None


def check_get(request: Incoming) -> None:
    if not accepts(request, SSE_TYPE):
        raise RpcError(INVALID_REQUEST, f"Send the header Accept: {SSE_TYPE}.", status=406)


def check_post(request: Incoming) -> None:
    check_content_type(request)
    if not accepts(request, JSON_TYPE):
        raise RpcError(INVALID_REQUEST, _SEND_ACCEPT, status=406)


def check_content_type(request: Incoming) -> None:
    if not request.headers.get("content-type", "").lower().startswith(JSON_TYPE):
        raise RpcError(INVALID_REQUEST, f"Send the header Content-Type: {JSON_TYPE}.", status=415)
