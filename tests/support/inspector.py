"""The real MCP Inspector, as the `inspector` driver runs it, for tests that use Playwright's sync API."""

import os
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from debug_server.hosts.driver import Case
from debug_server.hosts.drivers import inspector_process
from tests.support.paths import NODE, PEERS

# In which the driver finds the Inspector, and the Inspector finds Node.
ENVIRONMENT = {"PATH": os.pathsep.join([str(Path(NODE).parent), str(PEERS / ".bin"), os.environ["PATH"]])}


@dataclass
class Inspector:
    running: inspector_process.RunningInspector

    def open_app(self, page, server_url, arguments=None, *, era="legacy", tool="debug-tool"):
        """Connects, fills in the tool's form and clicks Open; returns the view's frame locator."""
        case = Case(server_url, tool, arguments or {}, era=era)
        with page.add_init_script(self.running.page_script(case)):
            page.goto(self.running.link(case))
        page.get_by_test_id("open-app").click(timeout=60_000)
        return page.frame_locator("[data-testid=apps-form] iframe").frame_locator("iframe")


@contextmanager
def running_inspector():
    starting = inspector_process.running_inspector(ENVIRONMENT)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(starting) as running:
        yield Inspector(running)
