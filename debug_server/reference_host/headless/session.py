"""Sets up the site, the gate and a page for each view of one server."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from debug_server.addresses import reaches_this_machine
from debug_server.client.target import Target
from debug_server.protocol.csp import address_of, may_connect
from debug_server.protocol.spec import Era, Json
from debug_server.reference_host.headless.calls import Calls, Recorded, Screen
from debug_server.reference_host.headless.gate import Gate
from debug_server.reference_host.headless.host_page import HEIGHT, WIDTH, HostPage
from debug_server.reference_host.headless.loads import LoadLog
from debug_server.reference_host.headless.mount import Mount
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
    # Without one, the view gets neither input nor result.
    call: Recorded | None = None
    # The tools that the view may call, each with whether a second call does no harm.
    allowed: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Session:
    browser: "Browser"
    target: Target
    offline: bool
    site: Site
    screen: Screen

    async def run(self, showing: Showing) -> Mount:
        from playwright.async_api import Error

        mount, gate = Mount(), self._gate(showing)
        calls = self.screen.calls = Calls(mount, showing.call, showing.allowed)
        async with (
            gate.listening(ADDRESS) as proxy,
            await self.browser.new_context(
                viewport={"width": WIDTH, "height": HEIGHT},
                proxy={"server": proxy, "bypass": "<-loopback>"},
                accept_downloads=False,
            ) as context,
        ):
            page = await context.new_page()
            loads = LoadLog(page, gate)
            host = await HostPage.of(page, self._url(showing))
            try:
                await Watcher(host, calls, loads, showing.html, self.target.timeout * _LOAD_TIMEOUTS).watch()
            except (TimeoutError, Error):
                mount.frozen = True
            await loads.write_to(mount)
        return mount

    def _url(self, showing: Showing) -> str:
        call = showing.call
        query = {"tool": call.tool, "arguments": json.dumps(call.arguments), "call": "1"} if call else {}
        return self.site.url(**(query or {"view": showing.uri}), era=showing.era, unattended="1", theme="light")

    def _gate(self, showing: Showing) -> Gate:
        server = address_of(self.target.url)
        return Gate(
            own=((ADDRESS, self.site.port), (ADDRESS, self.site.sandbox_port)),
            is_declared=lambda host, port: may_connect(showing.csp, host, port),
            offline=self.offline,
            public_only=is_remote(self.target),
            server=(server.host, server.port) if server else None,
        )


def is_remote(target: Target) -> bool:
    """A command that is given a remote URL, as mcp-remote is, may only be a bridge to it."""
    urls = [address for word in target.command if "://" in word and (address := address_of(word.rpartition("=")[2]))]
    return not target.is_local or any(not reaches_this_machine(address.host) for address in urls)


@asynccontextmanager
async def session(browser: "Browser", target: Target, offline: bool = False) -> AsyncIterator[Session]:
    screen = Screen()
    async with running_site(target, wrap=screen.wrap) as site:
        yield Session(browser, target, offline, site, screen)
