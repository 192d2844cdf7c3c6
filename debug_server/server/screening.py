"""Refusals that the SDK would give without naming their cause, or not at all."""

from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request

from debug_server.server.exchange import Exchange
from debug_server.spec import INVALID_REQUEST, LEGACY_VERSIONS, PARSE_ERROR
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.steps import JSON_TYPE, SSE_TYPE, Delivery

_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


def screen(exchange: Exchange, body: bytes) -> Delivery | None:
    request = exchange.request
    headers, request_id = request.headers, request.message.get("id")
    if exchange.entry.era == "legacy" and exchange.connection is None:
        if "mcp-session-id" in headers and request.method != "initialize":
            return rpc_refusal(404, INVALID_REQUEST, "The session has ended. Send initialize again.", request_id)
        if request.verb != "POST":
            message = "This is an MCP endpoint: POST JSON-RPC to it. The dashboard is at /."
            return rpc_refusal(405, INVALID_REQUEST, message, headers={"allow": "POST"})
    if request.verb != "POST":
        return None
    if not headers.get("content-type", "").lower().startswith(JSON_TYPE):
        return rpc_refusal(415, INVALID_REQUEST, f"Send the header Content-Type: {JSON_TYPE}.", request_id)
    accepted = headers.get("accept", "").lower()
    if not (JSON_TYPE in accepted or "*/*" in accepted or "application/*" in accepted):
        return rpc_refusal(406, INVALID_REQUEST, f"Send the header Accept: {JSON_TYPE}, {SSE_TYPE}.", request_id)
    if body.startswith(_BYTE_ORDER_MARKS):
        return rpc_refusal(400, PARSE_ERROR, "The body starts with a byte order mark. Send plain UTF-8.")
    if exchange.entry.era == "modern" and headers.get("mcp-protocol-version") in (None, *LEGACY_VERSIONS):
        # The SDK picks the era by this header alone, and would serve the request as a legacy one.
        rejection = classify_inbound_request(request.message, headers=headers)
        assert isinstance(rejection, InboundLadderRejection)
        return rpc_refusal(400, rejection.code, rejection.message, request_id, rejection.data)
    return None
