"""Sets up the browser and the site, and a page and a gate for each view of one server."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from debug_server.addresses import reaches_this_machine
from debug_server.client.target import Target
from debug_server.documents import document
from debug_server.protocol.csp import address_of, may_connect
from debug_server.protocol.spec import Era, Json
from debug_server.reference_host.headless.browser import closed_browser
from debug_server.reference_host.headless.calls import Calls, Recorded
from debug_server.reference_host.headless.gate import Gate
from debug_server.reference_host.headless.host_page import HEIGHT, WIDTH, HostPage
from debug_server.reference_host.headless.loads import LoadLog
from debug_server.reference_host.headless.mount import ViewRun
from debug_server.reference_host.headless.stand_in import StandIn
from debug_server.reference_host.headless.watcher import Watcher
from debug_server.reference_host.site import ADDRESS, Site, running_site

if TYPE_CHECKING:
    from playwright.async_api import Browser

_LOAD_TIMEOUTS = 4


@dataclass(frozen=True)
class Showing:
    """A view to run, as it was read before."""

    uri: str
    html: str = ""
    csp: Json = field(default_factory=dict)
    era: Era = "modern"
    # The server's earlier results by method, and for `resources/read`, by URI. It is asked for any other.
    known: Mapping[str, Json] = field(default_factory=dict)
    # Without one, the view gets neither input nor result.
    call: Recorded | None = None
    # The tools that the view may call, each with whether a second call does no harm.
    allowed: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class _Tab:
    """It shares nothing with another, so one view cannot leave anything behind for the next."""

    gate: Gate
    page: HostPage
    loads: LoadLog
    closing: AsyncExitStack


class BrowserSession:
    def __init__(self, browser: "Browser", target: Target, offline: bool, site: Site, stand_in: StandIn) -> None:
        self._browser, self._target, self._offline, self._site = browser, target, offline, site
        self._stand_in = stand_in
        self._tab: _Tab | None = None
        self._is_tab_used = False

    async def run(self, showing: Showing) -> ViewRun:
        from playwright.async_api import Error

        tab, mount = await self.fresh_tab(), ViewRun()
        self._is_tab_used = True
        # A server on stdio may give its assets another port each time that it starts.
        tab.gate.is_declared = lambda host, port: (
            may_connect(showing.csp, host, port) or (bool(self._target.command) and reaches_this_machine(host))
        )
        stand_in, calls = self._stand_in, Calls(mount, showing.call, showing.allowed)
        stand_in.calls, stand_in.era, stand_in.known = calls, showing.era, showing.known
        tab.page.url = self._url(showing)
        try:
            await Watcher(tab.page, calls, tab.loads, showing.html, self._target.timeout * _LOAD_TIMEOUTS).watch()
        except (TimeoutError, Error):
            mount.frozen = True
        await tab.loads.write_to(mount)
        return mount

    async def fresh_tab(self) -> _Tab:
        if self._tab and not self._is_tab_used:
            return self._tab
        await self.aclose()
        gate = self._gate()
        async with AsyncExitStack() as stack:
            context = await self._browser.new_context(
                viewport={"width": WIDTH, "height": HEIGHT},
                proxy={"server": await stack.enter_async_context(gate.listening(ADDRESS)), "bypass": "<-loopback>"},
                accept_downloads=False,
            )
            page = await (await stack.enter_async_context(context)).new_page()
            self._tab = _Tab(gate, await HostPage.of(page), LoadLog(page, gate), stack.pop_all())
        self._is_tab_used = False
        return self._tab

    async def aclose(self) -> None:
        if self._tab:
            await self._tab.closing.aclose()

    def _url(self, showing: Showing) -> str:
        call = showing.call
        query = {"tool": call.tool, "arguments": json.dumps(call.arguments), "call": "1"} if call else {}
        return self._site.url(
            **(query or {"view": showing.uri}), era=showing.era, unattended="1", inline="1", theme="light"
        )

    def _gate(self) -> Gate:
        server = address_of(self._target.url)
        return Gate(
            own=((ADDRESS, self._site.port), (ADDRESS, self._site.sandbox_port)),
            is_declared=lambda host, port: False,
            offline=self._offline,
            public_only=is_remote(self._target),
            server=(server.host, server.port) if server else None,
        )


def is_remote(target: Target) -> bool:
    """A command that is given a remote URL, as mcp-remote is, may only be a bridge to it."""
    urls = [address for word in target.command if (address := address_of(word[max(0, word.find("http")) :]))]
    return not target.is_local or any(not reaches_this_machine(address.host) for address in urls)


@asynccontextmanager
async def session(target: Target, offline: bool = False) -> AsyncIterator[BrowserSession]:
    """Makes all ready, and sends the server nothing. Raises BrowserMissing."""
    stand_in = StandIn(target)
    async with closed_browser() as browser, AsyncExitStack() as serving:
        site = await serving.enter_async_context(running_site(target, stand_in=stand_in))
        running = BrowserSession(browser, target, offline, site, stand_in)
        try:
            await asyncio.gather(running.fresh_tab(), asyncio.to_thread(_prepare_pages))
            yield running
        finally:
            await running.aclose()
            # The site mostly waits as it stops.
            await asyncio.gather(serving.aclose(), browser.close())


def _prepare_pages() -> None:
    """Each is put together once, and kept."""
    for name in ("host", "sandbox"):
        document(name, {})
