"""JSON-RPC 2.0 messages as MCP restricts them: reading what a client sent, and writing a reply."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson
import pydantic_core

from debug_server.protocol.spec import Json
from debug_server.protocol.values import without_none

RequestId = str | int

_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_SEPARATOR = re.compile(r"\s*[\[,]\s*")


@dataclass(frozen=True)
class NotJson:
    reason: str
    # If a more lenient parser can find it.
    request_id: RequestId | None = None


@dataclass(frozen=True)
class Batch:
    body: bytes
    size: int

    def members(self) -> list[bytes]:
        """Each as it was written."""
        text, end, found = self.body.decode(), 0, list[bytes]()
        decoder = json.JSONDecoder(parse_int=len)
        while len(found) < self.size and (separator := _SEPARATOR.match(text, end)):
            _, end = decoder.raw_decode(text, separator.end())
            found.append(text[separator.end() : end].encode())
        return found


def parse(body: bytes) -> object:
    """A `Batch`, a `NotJson`, or any other JSON value. Unlike orjson, this parser keeps integers of any size."""
    try:
        value = pydantic_core.from_json(body)
    except ValueError as error:
        if body.startswith(_BYTE_ORDER_MARKS):
            return NotJson("It starts with a byte order mark. Send plain UTF-8")
        return NotJson(str(error), _id_despite_errors(body))
    return Batch(body, len(value)) if isinstance(value, list) else value


def _id_despite_errors(body: bytes) -> RequestId | None:
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(body), dict):
            # Half a surrogate pair could not be sent back.
            str(found := request_id(message)).encode()
            return found
    return None


def request_id(message: Json) -> RequestId | None:
    """None unless the message is a request, with an id that MCP allows."""
    value = message.get("id")
    return value if type(value) in (str, int) and "method" in message else None


def defect(message: Json) -> str | None:
    """Why this is no request, notification or response."""
    if message.get("jsonrpc") != "2.0":
        return 'A message must be one JSON object with "jsonrpc": "2.0".'
    if "method" not in message:
        is_answer = isinstance(message.get("result"), dict) or isinstance(message.get("error"), dict)
        return None if is_answer else "A message must have a method, or a result or an error that is an object."
    if not isinstance(message["method"], str):
        return "A method must be a string."
    if type(message.get("id", 0)) not in (str, int):
        return "A request's id must be a string or a whole number."
    if not isinstance(message.get("params"), dict | None):
        return "params must be an object."
    return None


def id_bytes(value: RequestId) -> bytes:
    """orjson itself writes no integer wider than 64 bits."""
    return b"%d" % value if isinstance(value, int) else orjson.dumps(value)


def id_fragment(value: RequestId) -> orjson.Fragment:
    return orjson.Fragment(id_bytes(value))


def response(answered: RequestId, result: bytes) -> tuple[bytes, ...]:
    """In pieces, so that a large result is not copied."""
    return b'{"jsonrpc":"2.0","id":%b,"result":' % id_bytes(answered), result, b"}"


def error_response(answered: Any, code: int, message: str, data: object = None) -> bytes:
    """With no usable id there is none, since MCP's schemas do not allow null."""
    reply: Json = {"jsonrpc": "2.0"}
    if type(answered) in (str, int):
        reply["id"] = id_fragment(answered)
    reply["error"] = {"code": code, "message": message} | ({"data": data} if data else {})
    return orjson.dumps(reply)


def call(method: str, params: Json | None = None, own_id: RequestId | None = None) -> bytes:
    """A notification; or with an id, a request."""
    return pydantic_core.to_json(without_none({"jsonrpc": "2.0", "id": own_id, "method": method, "params": params}))
