"""The MCP Inspector's web client, through its Apps tab. A tool that is not offered there is called in the Tools tab."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from playwright.async_api import Error, Page

from debug_server.hosts.driver import Case, Rejected, Reply
from debug_server.hosts.drivers.inspector_process import RunningInspector, running_inspector
from debug_server.hosts.drivers.web import WebDriver, WebHost
from debug_server.protocol.spec import Json

_MOST_PAGE_LOADS = 8


class _Page(WebHost):
    def __init__(self, page: Page, case: Case, inspector: RunningInspector) -> None:
        super().__init__(page, case)
        self._inspector = inspector
        self._went_well = False

    async def open(self) -> None:
        if self.page.url.startswith(self._inspector.url):
            await self._do("restart", self._inspector.link(self.case), self._inspector.setup(self.case))
        else:
            await self.page.add_init_script(self._inspector.page_script(self.case))
            await self.page.goto(self._inspector.link(self.case), wait_until="commit")
        await self._do("connect")

    async def leave(self) -> bool:
        return bool(await self._do("stop"))

    async def call(self, tool: str, arguments: Json) -> Reply:
        if self.case.login:
            # After a login, the Inspector has forgotten the link to the Apps tab.
            self.view.skip()
            await self._do("callInTools", tool)
        elif tool != self.case.tool or not await self._do("hasApp"):
            self.view.decline()
            await self._do("callInTools", tool)
        else:
            await self._open_app()
        said = await self._do("delivered") or {}
        self._went_well = not said.get("warning")
        return Reply(json.loads(said.get("result", "null")), warning=said.get("warning"))

    async def _open_app(self) -> None:
        endings = [asyncio.create_task(each) for each in (self._do("openApp"), self.result_in_view())]
        try:
            done, _ = await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for each in endings:
                each.cancel()

    async def call_again(self, tool: str) -> bool | None:
        """Only after trouble, since drawing the Tools tab adds a third to each case."""
        return None if self._went_well else await super().call_again(tool)

    async def _do(self, step: str, *arguments: str) -> Any:
        """A step of `views/driver/inspector.js`."""
        for _ in range(_MOST_PAGE_LOADS):
            try:
                outcome = await self.page.evaluate(f"given => debugServerInspector.{step}(...given)", arguments)
                break
            except Error as error:
                if not (self.case.login and "navigat" in error.message):
                    raise
            # A sign-in leaves the page and comes back, and then a user starts the step again.
            await self.page.wait_for_load_state("domcontentloaded")
        else:
            raise Rejected(f"The Inspector was still signing in after {_MOST_PAGE_LOADS} page loads.")
        if isinstance(outcome, dict) and "error" in outcome:
            raise Rejected(outcome["error"])
        return outcome


class Inspector(WebDriver):
    name = "MCP Inspector"
    # It reads them from an event inside the Inspector, which another release may not have.
    sees_results = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with running_inspector() as self._inspector, super().running():
            self.name = f"{Inspector.name} {self._inspector.version}".strip()
            yield

    def new_host(self, page: Page, case: Case) -> WebHost:
        return _Page(page, case, self._inspector)
