"""Keeps an entry's facts true of a reply that a user's own variant wrote, which may be anything."""

import json

from debug_server.journal.entries import Traffic
from debug_server.protocol import sse
from debug_server.protocol.redaction import mask_name
from debug_server.protocol.values import ABSENT, dig, list_at, text_at
from debug_server.server.exchange import Exchange
from debug_server.variants.steps import Delivery, RpcError, VariantFailed

_REASON_LENGTH = 500


def note_error(entry: Traffic, error: RpcError) -> None:
    entry.error_code, entry.limit = error.code, error.limit
    if isinstance(error, VariantFailed):
        entry.outcome, entry.reason = "variant-failed", mask_name(error.message, _REASON_LENGTH)


def note_reply(exchange: Exchange, delivery: Delivery) -> bytes:
    """Returns the result that the reply carries, or nothing."""
    entry, body = exchange.entry, delivery.body
    try:
        reply = json.loads(events[-1].data if (events := sse.decode(body)) else body)
    except (ValueError, RecursionError):
        reply = None
    result, code = dig(reply, "result"), dig(reply, "error", "code")
    entry.error_code = code if type(code) is int and abs(code) < 2**63 else None
    if entry.outcome in (None, "isError"):
        entry.outcome = "isError" if dig(result, "isError") is True else None
    if entry.method == "tools/list":
        entry.next_cursor = cursor if isinstance(cursor := dig(result, "nextCursor"), str) else None
        entry.lists_debug_tool = any(
            exchange.endpoint.is_debug_tool(text_at(tool, "name")) for tool in list_at(result, "tools")
        )
    elif entry.method == "initialize" and exchange.session is not None:
        exchange.session.version = text_at(result, "protocolVersion") or exchange.session.version
    return b"" if result is ABSENT else json.dumps(result, separators=(",", ":")).encode()
