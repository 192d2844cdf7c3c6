"""HTTP headers: those in which the modern era repeats parts of a request, and a login's challenge."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from debug_server.protocol.spec import Json

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")

# By method, the parameter that `Mcp-Name` repeats.
NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"} | dict.fromkeys(
    ("tasks/get", "tasks/update", "tasks/cancel"), "taskId"
)


def mirrored_headers(method: str, params: Json, input_schema: Any) -> dict[str, str]:
    headers = {"mcp-method": _encode(method)}
    if (key := NAMED_BY.get(method)) and key in params:
        headers["mcp-name"] = _encode(params[key])
    return headers | dict(_parameters(input_schema, params.get("arguments")))


def challenge_parameter(challenge: str, name: str) -> str:
    """The value of one parameter of a WWW-Authenticate header."""
    found = re.search(rf'\b{name}\s*=\s*(?:"([^"]*)"|([^\s,]+))', challenge, re.IGNORECASE)
    return found[1] or found[2] or "" if found else ""


def _parameters(schema: Any, value: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(schema, dict) or value is None:
        return
    name, properties = schema.get("x-mcp-header"), schema.get("properties")
    if isinstance(name, str) and HEADER_NAME.fullmatch(name):
        yield f"mcp-param-{name.lower()}", _encode(value)
    if isinstance(properties, dict) and isinstance(value, dict):
        for key, item in value.items():
            yield from _parameters(properties.get(key), item)


def _encode(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    looks_encoded = text.startswith("=?base64?") and text.endswith("?=")
    if text.isascii() and text.isprintable() and text == text.strip() and not looks_encoded:
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
