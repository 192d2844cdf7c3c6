"""Which tool calls of a view reach the server, and what came of them."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from debug_server.protocol.spec import INVALID_REQUEST, MISSING_CAPABILITY, Json
from debug_server.protocol.values import dig, text_at
from debug_server.reference_host.headless.mount import REFUSAL, ViewRun

# Gives the reply, as `{"result": ...}` or `{"error": ...}`, or None if the server took no new connection.
Ask = Callable[[str, Json], Awaitable[Json | None]]

_MOST_CALLS = 500
_MOST_LISTED = 50


class Recorded(NamedTuple):
    """A call that was made before. The view gets its result, and the server is not asked again."""

    tool: str
    arguments: Json
    result: Json


@dataclass
class Calls:
    """The calls of one view, over all of its runs."""

    mount: ViewRun
    recorded: Recorded | None = None
    # The tools that the view may call, each with whether a second call does no harm.
    allowed: Mapping[str, bool] = field(default_factory=dict)
    # We are clicking in the view, so what it calls now is neither made nor held against it.
    is_closed: bool = False
    # How many requests wait for the server.
    in_flight: int = 0
    _is_hosts_turn: bool = False
    _holds_result: bool = False
    _made: int = 0
    # The calls that must not be made twice, by name and arguments.
    _once: dict[str, "asyncio.Future[Json | None]"] = field(default_factory=dict)

    def start_run(self, with_result: bool) -> None:
        self._is_hosts_turn, self._holds_result = True, not with_result

    async def answer(self, params: Json, ask: Ask) -> Json:
        name, recorded = text_at(params, "name"), self.recorded
        if recorded and name == recorded.tool:
            # The host's own call comes before any of the view's.
            is_hosts, self._is_hosts_turn = self._is_hosts_turn, False
            if is_hosts and self._holds_result:
                await asyncio.Event().wait()
            if is_hosts or ((params.get("arguments") or {}) == recorded.arguments and not self.allowed.get(name)):
                return {"result": {"resultType": "complete", **recorded.result}}
        is_allowed = name in self.allowed and self._made < _MOST_CALLS and not self.is_closed
        reply = await self._make(name, params, ask) if is_allowed else None
        # Nobody is here to fill in a form.
        if reply is None or dig(reply, "error", "code") == MISSING_CAPABILITY:
            self._note_withheld(name)
            return {"error": {"code": INVALID_REQUEST, "message": REFUSAL}}
        self._note_reply(name, reply)
        return reply

    async def _make(self, name: str, params: Json, ask: Ask) -> Json | None:
        self._made += 1
        if self.allowed[name]:
            return await ask("tools/call", params)
        key = json.dumps([name, params.get("arguments") or {}], sort_keys=True)
        if key not in self._once:
            self._once[key] = asyncio.ensure_future(ask("tools/call", params))
        return await asyncio.shield(self._once[key])

    def _note_withheld(self, name: str) -> None:
        mount = self.mount
        if not self.is_closed and name not in mount.withheld_calls and len(mount.withheld_calls) < _MOST_LISTED:
            mount.hindered_at = mount.hindered_at or time.time()
            mount.withheld_calls.append(name)

    def _note_reply(self, name: str, reply: Json) -> None:
        if "result" in reply and dig(reply, "result", "isError") is not True:
            self.mount.got_own_data = True
        elif len(self.mount.failed_calls) < _MOST_LISTED:
            why = text_at(reply, "error", "message") or text_at(reply, "result", "content", 0, "text")
            self.mount.failed_calls.setdefault(name, why)
