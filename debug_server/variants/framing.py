"""Builds deliveries: JSON-RPC refusals, and streams of server-sent events."""

import orjson

from debug_server.protocol.spec import Json
from debug_server.variants.steps import JSON_TYPE, SSE_TYPE, CannotHonour, Cut, Delivery, Wait


def rpc_refusal(
    status: int,
    code: int,
    message: str,
    request_id: object = None,
    data: Json | None = None,
    headers: dict[str, str] | None = None,
) -> Delivery:
    reply: Json = {"jsonrpc": "2.0"}
    if type(request_id) in (str, int):
        reply["id"] = id_json(request_id)
    reply["error"] = {"code": code, "message": message} | ({"data": data} if data else {})
    return Delivery([orjson.dumps(reply)], status, {"content-type": JSON_TYPE} | (headers or {}))


def id_json(request_id: object) -> orjson.Fragment:
    """A request's id as JSON. orjson itself writes no integer wider than 64 bits."""
    return orjson.Fragment(b"%d" % request_id if isinstance(request_id, int) else orjson.dumps(request_id))


def event(data: bytes, *, newline: bytes = b"\n", name: bytes | None = b"message", field: bytes = b"data: ") -> bytes:
    if b"\r" in data:
        raise CannotHonour("The result holds a carriage return, which a server-sent event cannot carry.")
    head = b"event: " + name + newline if name else b""
    return b"".join((head, field, data.replace(b"\n", newline + field), newline, newline))


def stream(*steps: bytes | Wait | Cut) -> Delivery:
    return Delivery(steps, headers={"content-type": SSE_TYPE, "cache-control": "no-cache", "x-accel-buffering": "no"})


def trickle(data: bytes, seconds: float, pieces: int = 20) -> list[bytes | Wait]:
    size = -(-len(data) // pieces)
    parts = [data[start : start + size] for start in range(0, len(data), size)]
    pause = Wait(seconds / len(parts))
    return [step for part in parts for step in (pause, part)][1:]
