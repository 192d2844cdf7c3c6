"""The reference host, which the server under test serves at `/host`."""

import json
from urllib.parse import urlencode

from debug_server import __version__
from debug_server.hosts.driver import Rejected, Reply
from debug_server.hosts.drivers.web import WebDriver, WebHost
from debug_server.protocol.spec import Json

_STATE = "JSON.stringify({ ...document.documentElement.dataset, ...referenceHost })"
_START_CALL = """([tool, args]) => {
  const field = (name) => document.querySelector(`[data-testid=${name}]`);
  if (![...field("tool").options].some(({ value }) => value === tool)) return false;
  field("tool").value = tool;
  field("arguments").value = args;
  field("call").click();
  return true;
}"""


class _Page(WebHost):
    async def open(self) -> None:
        address, run, rest = self.case.url.rpartition("/run/")
        query = {"endpoint": run + rest, "era": self.case.era or "modern", "unattended": "1"}
        await self.page.goto(f"{address}/host?{urlencode(query)}", wait_until="commit")
        state = await self._when("html[data-connection=connected], html[data-connection=failed]")
        if state["connection"] == "failed":
            raise Rejected(state["error"])

    async def call(self, tool: str, arguments: Json) -> Reply:
        if not await self.page.evaluate(_START_CALL, [tool, json.dumps(arguments)]):
            self.view.decline()
            raise Rejected(f"The host does not offer {tool} to the model.")
        state = await self._when("html:not([data-call=running]):not([data-view=reading])")
        if state["view"] in ("none", "refused"):
            self.view.decline()
        if state["call"] not in ("result", "tool-error"):
            raise Rejected(state["errors"].get("call", state["call"]))
        return Reply(state["result"], state["model"])

    async def cancel(self) -> bool:
        await self.page.get_by_test_id("cancel").dispatch_event("click")
        return True

    async def _when(self, selector: str) -> Json:
        await self.page.wait_for_selector(selector, state="attached")
        state: Json = json.loads(await self.page.evaluate(_STATE))
        return state


class ReferenceHost(WebDriver):
    name = f"Reference host {__version__}"
    host = _Page
    may_sign_in = False
