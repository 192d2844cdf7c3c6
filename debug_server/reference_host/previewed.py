"""The server that a preview shows: the relay's upstream, and what the page is told about its state."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from debug_server.client.target import Target
from debug_server.protocol.spec import Json
from debug_server.reference_host.watch import code_times
from debug_server.relay.bridge import OPENING_METHODS
from debug_server.relay.http_client import Unreachable
from debug_server.relay.server import UrlUpstream
from debug_server.relay.server_output import ServerOutput
from debug_server.relay.stdio_bridge import StdioBridge
from debug_server.relay.upstream import NoReply, ReplyWriter, UpstreamRequest

# The page names its tab in this.
TAB_HEADER = "debug-server-tab"
MOST_PROCESSES = 8

# A tab that crashes never says that it has left.
_MOST_TABS = 64
_PROBE_SECONDS = 1.0


class Previewed(Protocol):
    async def forward(self, request: UpstreamRequest, reply: ReplyWriter, tab_id: str) -> None: ...

    async def status(self, tab_id: str, seen_lines: int) -> Json:
        """`stopped` says why the server is gone, `outdated` names a changed file, and `output` is what it printed."""

    async def leave(self, tab_id: str) -> None:
        """The tab has been closed."""

    async def close(self) -> None: ...


class ServerAtUrl:
    def __init__(self, target: Target, say: Callable[[str], None]) -> None:
        self._target, self._upstream = target, UrlUpstream(target, ServerOutput(target, say))
        self._was_unreachable, self._stopped, self._probed_at = False, "", 0.0

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter, tab_id: str) -> None:
        try:
            await self._upstream.forward(request, reply)
        except Unreachable:
            self._was_unreachable = True
            raise
        self._was_unreachable, self._stopped = False, ""

    async def status(self, tab_id: str, seen_lines: int) -> Json:
        """Tries only the port, which leaves nothing in a log. A remote server is tried only while it is down."""
        is_followed = self._was_unreachable or (self._target.is_local and self._target.url.startswith("http:"))
        if is_followed and time.monotonic() - self._probed_at > _PROBE_SECONDS:
            self._probed_at = time.monotonic()
            await self._try_port()
        return {"stopped": self._stopped}

    async def leave(self, tab_id: str) -> None:
        """The page ends its own session."""

    async def close(self) -> None:
        await self._upstream.close()

    async def _try_port(self) -> None:
        url = urlsplit(self._target.url)
        port = url.port or (443 if url.scheme == "https" else 80)
        try:
            _, writer = await asyncio.wait_for(asyncio.open_connection(url.hostname, port), _PROBE_SECONDS)
        except TimeoutError:
            return
        except (OSError, UnicodeError):
            self._was_unreachable, self._stopped = True, f"nothing answers on port {port} of {url.hostname}"
        else:
            writer.close()
            self._was_unreachable, self._stopped = False, ""


class _Tab:
    def __init__(self, target: Target, say: Callable[[str], None]) -> None:
        self._target = target
        self.output = ServerOutput(target, say)
        self._changing = asyncio.Lock()
        self._renew()

    @property
    def ending(self) -> str:
        return self.process.ending and self.process.ending + self.output.stderr_end()

    def changed_file(self) -> str:
        """A file of the server's code that has changed since the process started, if there is one."""
        now = self._read_code_times()
        return next((file.name for file, time in self._code_times.items() if now.get(file) != time), "")

    async def running_process(self, method: str) -> StdioBridge:
        """A process serves one connection, so each new one gets a new process, and with it the latest code."""
        async with self._changing:
            if method in OPENING_METHODS and not self.process.can_open_with(method):
                await self.process.close("the process was stopped for a new connection")
                self._renew()
            return self.process

    async def stop(self, reason: str) -> None:
        async with self._changing:
            await self.process.close(reason)

    def _renew(self) -> None:
        self.process, self._code_times = StdioBridge(self._target, self.output), self._read_code_times()

    def _read_code_times(self) -> dict[Path, int]:
        return code_times(self._target.command, self._target.cwd or Path())


class ServerOnStdio:
    """Each tab has a process of its own, as each host has."""

    def __init__(self, target: Target, say: Callable[[str], None]) -> None:
        self._target, self._say = target, say
        # The one that was used last comes last.
        self._tabs: dict[str, _Tab] = {}

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter, tab_id: str) -> None:
        if request.verb == "DELETE":
            raise NoReply("A server on stdio has no session to end.", 400)
        tab = self._tabs.pop(tab_id) if tab_id in self._tabs else _Tab(self._target, self._say)
        self._tabs[tab_id] = tab
        # Shielded, so that a page which leaves meanwhile cannot leave a process half stopped.
        process = await asyncio.shield(self._process_for(tab, request.method))
        try:
            await process.forward(request, reply)
        except NoReply as failure:
            raise NoReply(f"{failure}{tab.output.stderr_end()}") from None

    async def status(self, tab_id: str, seen_lines: int) -> Json:
        if (tab := self._tabs.get(tab_id)) is None:
            return {}
        return {"stopped": tab.ending, "outdated": tab.changed_file(), "output": tab.output.since(seen_lines)}

    async def leave(self, tab_id: str) -> None:
        if tab := self._tabs.get(tab_id):
            await tab.stop("the process was stopped, since its page was closed")

    async def close(self) -> None:
        await asyncio.gather(*(tab.stop("the preview has ended") for tab in self._tabs.values()))

    async def _process_for(self, tab: _Tab, method: str) -> StdioBridge:
        if method in OPENING_METHODS:
            others = [each for each in self._tabs.values() if each is not tab and not each.process.ending]
            for oldest in others[: 1 - MOST_PROCESSES]:
                await oldest.stop(f"the preview stopped it, since it runs the server for at most {MOST_PROCESSES} tabs")
            ended = [name for name, each in self._tabs.items() if each is not tab and each.process.ending]
            for name in ended[:-_MOST_TABS]:
                await self._tabs.pop(name).stop("the process had ended")
        return await tab.running_process(method)
