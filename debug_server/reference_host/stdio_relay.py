"""Presents a server on stdio to the page as Streamable HTTP. Each tab has a process of its own, as each host has."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from debug_server.client.exchange import parse
from debug_server.client.target import Target
from debug_server.protocol.redaction import HIDDEN, Secrets
from debug_server.protocol.spec import Json
from debug_server.reference_host.relay import TAB_HEADER, RelayResponse
from debug_server.reference_host.server_output import ServerOutput
from debug_server.reference_host.stdio_child import OPENING_METHODS, StdioChild

MOST_PROCESSES = 8
# A tab that crashes never says that it has left.
_MOST_TABS = 64


@dataclass(frozen=True)
class _RedactedReply(RelayResponse):
    """Hides the credentials that the server repeats, except in a result for a view, which may need one to work."""

    secrets: Secrets
    is_for_view: bool

    async def write(self, chunk: bytes) -> None:
        """Each chunk is one whole event, or a refusal."""
        text = self.secrets.hide_echoes(chunk.decode(), in_code=True)
        if self.is_for_view and HIDDEN in text and text.startswith("data:"):
            result = json.loads(chunk.removeprefix(b"data:")).get("result")
            if isinstance(result, dict) and not result.get("isError"):
                return await super().write(chunk)
        return await super().write(text.encode())


class _Tab:
    def __init__(self, target: Target, say: Callable[[str], None]) -> None:
        self._target = target
        self.output = ServerOutput(target, say)
        self.child = StdioChild(target, self.output)
        self._changing = asyncio.Lock()

    async def running_child(self, method: object) -> StdioChild:
        """A process serves one connection, so each new one gets a new process, and with it the latest code."""
        async with self._changing:
            if method in OPENING_METHODS and not self.child.can_open_with(method):
                await self.child.stop("the process was stopped for a new connection")
                self.child = StdioChild(self._target, self.output)
            await self.child.ensure_started()
            return self.child

    async def stop(self, reason: str) -> None:
        async with self._changing:
            await self.child.stop(reason)


class StdioRelay:
    def __init__(self, target: Target, say: Callable[[str], None]) -> None:
        self._target, self._say = target, say
        # The one that was used last comes last.
        self._tabs: dict[str, _Tab] = {}

    async def forward(self, method: str, headers: Mapping[str, str], body: bytes, reply: RelayResponse) -> None:
        try:
            message = parse(body) if method == "POST" else {}
        except ValueError:
            message = None
        if method == "DELETE" or not isinstance(message, dict):
            return await reply.refuse(400, "A server on stdio takes only JSON-RPC messages, and has no session to end.")
        # Shielded, so that a page which leaves meanwhile cannot leave a process half started or half stopped.
        child = await asyncio.shield(self._child_for(headers.get(TAB_HEADER, ""), message.get("method")))
        if child.failure:
            return await reply.refuse(502, child.failure)
        if method == "GET" or ("id" in message and "method" in message):
            is_for_view = message.get("method") in ("resources/read", "tools/call")
            return await child.stream(message, _RedactedReply(reply.send, self._target.secrets, is_for_view))
        # The page also closes a request that it cancels, and that tells the child, under the id that it knows.
        if message.get("method") != "notifications/cancelled":
            child.tell(message)
        await reply.start(202, {})
        return await reply.end()

    async def status(self, tab_id: str, seen_lines: int) -> Json:
        if (tab := self._tabs.get(tab_id)) is None:
            return {}
        return {"stopped": tab.child.end, "outdated": tab.child.changed_file(), "output": tab.output.since(seen_lines)}

    async def leave(self, tab_id: str) -> None:
        if tab := self._tabs.get(tab_id):
            await tab.stop("the process was stopped, since its page was closed")

    async def close(self) -> None:
        await asyncio.gather(*(tab.stop("the preview has ended") for tab in self._tabs.values()))

    async def _child_for(self, tab_id: str, method: object) -> StdioChild:
        tab = self._tabs.pop(tab_id) if tab_id in self._tabs else _Tab(self._target, self._say)
        self._tabs[tab_id] = tab
        if method in OPENING_METHODS:
            others = [each for each in self._tabs.values() if each is not tab and not each.child.end]
            for oldest in others[: 1 - MOST_PROCESSES]:
                await oldest.stop(f"the preview stopped it, since it runs the server for at most {MOST_PROCESSES} tabs")
            for name in [name for name, each in self._tabs.items() if each.child.end][:-_MOST_TABS]:
                await self._tabs.pop(name).stop("the process had ended")
        return await tab.running_child(method)
