"""Refusals that the SDK would give without naming their cause, or not at all."""

import re

from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request

from debug_server.protocol.spec import (
    INVALID_REQUEST,
    LEGACY_VERSIONS,
    MODERN_VERSION,
    PARSE_ERROR,
    UNSUPPORTED_VERSION,
    VERSION_KEY,
)
from debug_server.server.exchange import LEGACY_HEADERS, Exchange
from debug_server.variants.context import Incoming, member
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.steps import JSON_TYPE, SSE_TYPE, Delivery

_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_BATCH = re.compile(rb"\s*\[\s*\{")
_SEND_ACCEPT = f"Send the header Accept: {JSON_TYPE}, {SSE_TYPE}."


def screen(exchange: Exchange, body: bytes) -> Delivery | None:
    request = exchange.request
    headers, request_id = request.headers, request.message.get("id")
    header = headers.get("mcp-protocol-version")
    if exchange.entry.era == "legacy" and exchange.connection is None:
        if "mcp-session-id" in headers and request.method != "initialize":
            return rpc_refusal(404, INVALID_REQUEST, "The session has ended. Send initialize again.", request_id)
        if request.verb != "POST":
            message = "This is an MCP endpoint: POST JSON-RPC to it. The dashboard is at /."
            return rpc_refusal(405, INVALID_REQUEST, message, headers={"allow": "POST"})
    elif exchange.entry.era == "legacy" and header not in LEGACY_HEADERS and request.method != "initialize":
        message = f"MCP-Protocol-Version is {header!r:.80}, but this session agreed on {exchange.entry.version}."
        return rpc_refusal(400, INVALID_REQUEST, message, request_id)
    if request.verb != "POST":
        return None
    if not headers.get("content-type", "").lower().startswith(JSON_TYPE):
        return rpc_refusal(415, INVALID_REQUEST, f"Send the header Content-Type: {JSON_TYPE}.", request_id)
    accepted = headers.get("accept", "").lower()
    if not (JSON_TYPE in accepted or "*/*" in accepted or "application/*" in accepted):
        return rpc_refusal(406, INVALID_REQUEST, _SEND_ACCEPT, request_id)
    if body.startswith(_BYTE_ORDER_MARKS):
        return rpc_refusal(400, PARSE_ERROR, "The body starts with a byte order mark. Send plain UTF-8.")
    if not request.message:
        return batch_refusal(body)
    if request.method == "subscriptions/listen" and not exchange.can_stream:
        return rpc_refusal(406, INVALID_REQUEST, _SEND_ACCEPT, request_id)
    if exchange.entry.era == "modern" and header != MODERN_VERSION:
        return _version_refusal(request, header)
    return None


def batch_refusal(body: bytes) -> Delivery | None:
    if not _BATCH.match(body):
        return None
    message = "This server takes no JSON-RPC batches, which only 2025-03-26 had. Send each message by itself."
    return rpc_refusal(400, INVALID_REQUEST, message)


def _version_refusal(request: Incoming, header: str | None) -> Delivery | None:
    request_id = request.message.get("id")
    if header in LEGACY_HEADERS:
        # The SDK picks the era by this header alone, and would serve the request as a legacy one.
        rejection = classify_inbound_request(request.message, headers=request.headers)
        assert isinstance(rejection, InboundLadderRejection)
        return rpc_refusal(400, rejection.code, rejection.message, request_id, rejection.data)
    if VERSION_KEY in member(request.params, "_meta"):
        return None
    # The SDK would ask for the `_meta` of an era that this client may not know of.
    supported = [MODERN_VERSION, *reversed(LEGACY_VERSIONS)]
    message = f"MCP-Protocol-Version must be one of {', '.join(supported)}."
    return rpc_refusal(400, UNSUPPORTED_VERSION, message, request_id, {"supported": supported, "requested": header})
