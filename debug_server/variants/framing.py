"""Builds deliveries: JSON-RPC refusals, and streams of server-sent events."""

from collections.abc import Sequence

from debug_server.protocol.jsonrpc import error_response
from debug_server.protocol.spec import JSON_TYPE
from debug_server.protocol.sse import SSE_TYPE
from debug_server.variants.steps import CannotHonour, Cut, Delivery, Wait

STREAM_HEADERS = {"content-type": SSE_TYPE, "cache-control": "no-cache, no-transform", "x-accel-buffering": "no"}


def rpc_refusal(
    status: int,
    code: int,
    message: str,
    request_id: object = None,
    data: object = None,
    headers: dict[str, str] | None = None,
) -> Delivery:
    body = error_response(request_id, code, message, data)
    return Delivery([body], status, {"content-type": JSON_TYPE} | (headers or {}))


def event(data: bytes, *, newline: bytes = b"\n", name: bytes | None = b"message", field: bytes = b"data: ") -> bytes:
    if b"\r" in data:
        raise CannotHonour("The result contains a carriage return, which a server-sent event cannot carry.")
    head = b"event: " + name + newline if name else b""
    return b"".join((head, field, data.replace(b"\n", newline + field), newline, newline))


def event_pieces(message: Sequence[bytes]) -> list[bytes]:
    """As `event`, for a message with no line break, which is not copied."""
    return [b"event: message\ndata: ", *message, b"\n\n"]


def stream(*steps: bytes | Wait | Cut) -> Delivery:
    return Delivery(steps, headers=STREAM_HEADERS)


def trickle(data: bytes, seconds: float, pieces: int = 20) -> list[bytes | Wait]:
    size = -(-len(data) // pieces)
    parts = [data[start : start + size] for start in range(0, len(data), size)]
    pause = Wait(seconds / len(parts))
    return [step for part in parts for step in (pause, part)][1:]
