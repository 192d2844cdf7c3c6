"""Stands between the host page and the server, and lets through only the tool calls that may be made."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from starlette.types import Message

from debug_server.protocol import sse
from debug_server.protocol.spec import INVALID_REQUEST, Json
from debug_server.protocol.values import dig, object_at, text_at
from debug_server.reference_host.headless.mount import REFUSAL, Mount
from debug_server.reference_host.relay import Relay, Reply

_MOST_CALLS = 500
_MOST_LISTED = 50
_MOST_BYTES_READ = 2**20
_STANDING = (None, "subscriptions/listen")


class Recorded(NamedTuple):
    """A call that was made before. The view gets its result, and the server is not asked again."""

    tool: str
    arguments: Json
    result: Json


@dataclass
class Calls:
    """The calls of one view, over all of its runs."""

    mount: Mount
    recorded: Recorded | None = None
    # The tools that the view may call, each with whether a second call does no harm.
    allowed: Mapping[str, bool] = field(default_factory=dict)
    # While this is clear, the host's own call gets no answer.
    may_deliver: asyncio.Event = field(default_factory=asyncio.Event)
    # The next call of the recorded tool is the host's own.
    is_hosts_turn: bool = False
    # We are clicking in the view, so what it calls now is neither made nor held against it.
    is_closed: bool = False
    in_flight: int = 0
    made: int = 0
    # The replies of the tools that are not called twice, by name and arguments.
    replies: dict[str, Json] = field(default_factory=dict)


class Screen:
    """A relay in front of another."""

    def __init__(self) -> None:
        self.calls = Calls(Mount())
        self._relay: Relay

    def wrap(self, relay: Relay) -> Relay:
        self._relay = relay
        return self

    async def status(self, tab_id: str, seen_lines: int) -> Json:
        return await self._relay.status(tab_id, seen_lines)

    async def leave(self, tab_id: str) -> None:
        await self._relay.leave(tab_id)

    async def close(self) -> None:
        await self._relay.close()

    async def forward(self, method: str, headers: Mapping[str, str], body: bytes, reply: Reply) -> None:
        calls, request = self.calls, json.loads(body or "{}")
        if request.get("method") == "tools/call" and (answer := await _own_answer(calls, request["params"])):
            await reply.start(200, {"content-type": "application/json"})
            await reply.write(json.dumps({**answer, "jsonrpc": "2.0", "id": request["id"]}).encode())
            return await reply.end()
        heard = bytearray()

        async def overhear(message: Message) -> None:
            if len(heard) < _MOST_BYTES_READ:
                heard.extend(message.get("body", b""))
            await reply.send(message)

        is_awaited = request.get("method") not in _STANDING
        calls.in_flight += is_awaited
        try:
            await self._relay.forward(method, headers, body, Reply(overhear))
        finally:
            calls.in_flight -= is_awaited
            if request.get("method") == "tools/call":
                _note_reply(calls, request["params"], _response_in(bytes(heard)))
        return None


def _key(params: Json) -> str:
    return json.dumps([params.get("name"), params.get("arguments") or {}], sort_keys=True)


async def _own_answer(calls: Calls, params: Json) -> Json | None:
    """The reply, unless the server is to give it."""
    name, recorded = text_at(params, "name"), calls.recorded
    if recorded and name == recorded.tool:
        is_hosts, calls.is_hosts_turn = calls.is_hosts_turn, False
        if is_hosts:
            await calls.may_deliver.wait()
        is_repeat = (params.get("arguments") or {}) == recorded.arguments and not calls.allowed.get(name)
        if is_hosts or is_repeat:
            return {"result": {"resultType": "complete", **recorded.result}}
    if name in calls.allowed and calls.made < _MOST_CALLS and not calls.is_closed:
        calls.made += 1
        return calls.replies.get(_key(params))
    if not calls.is_closed:
        _withhold(calls.mount, name)
    return {"error": {"code": INVALID_REQUEST, "message": REFUSAL}}


def _withhold(mount: Mount, name: str) -> None:
    mount.hindered_at = mount.hindered_at or time.time()
    if name not in mount.withheld_calls and len(mount.withheld_calls) < _MOST_LISTED:
        mount.withheld_calls.append(name)


def _response_in(body: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        events = [] if body.lstrip().startswith(b"{") else sse.decode(body)
        return json.loads(events[-1].data if events else body)
    return None


def _note_reply(calls: Calls, params: Json, response: Any) -> None:
    name, result, error = params["name"], object_at(response, "result"), object_at(response, "error")
    if (result or error) and not calls.allowed.get(name):
        calls.replies[_key(params)] = response
    if not error and dig(result, "isError") is not True:
        calls.mount.got_own_data = True
    elif len(calls.mount.failed_calls) < _MOST_LISTED:
        calls.mount.failed_calls.setdefault(name, text_at(error, "message") or text_at(result, "content", 0, "text"))
