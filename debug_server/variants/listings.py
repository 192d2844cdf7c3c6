"""Edits to the tool listing that several variants share."""

import json
from collections.abc import Callable, Collection

import orjson

from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.protocol.values import member
from debug_server.variants.context import Context
from debug_server.variants.steps import CannotHonour, RpcError


def cursor_of(context: Context, given_out: Collection[str] = ()) -> str | None:
    """The cursor of this request. One that the listing never gave out is an error; an empty one counts as none."""
    cursor: str | None = context.request.params.get("cursor")
    if cursor in given_out:
        return cursor
    if cursor:
        raise RpcError(INVALID_PARAMS, f"This listing never returned the cursor {cursor[:100]!r}.")
    return None


def listed(listing: Json, name: str) -> Json:
    tool: Json = next(tool for tool in listing["tools"] if tool["name"] == name)
    return tool


def plain_tool(name: str, description: str) -> Json:
    """A tool with no parameters and no view."""
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }


def echoing(name: str) -> Callable[[Context], Json]:
    """A change at ARGUMENTS: the result's `config` shows this added parameter just as the host sent it."""

    def echo(context: Context) -> Json:
        given = member(context.request.params, "arguments")
        if name not in given:
            return {}
        try:
            # The standard library writes integers of any size, which orjson refuses.
            text = json.dumps(given[name], ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        except ValueError as error:
            raise CannotHonour(f"Bad argument {name}. {error}.") from None
        return {name: orjson.Fragment(text)}

    return echo
