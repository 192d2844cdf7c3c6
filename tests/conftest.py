import os
import shutil
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from debug_server.chromium import QUIET_FLAGS, chromium_path
from tests.support.client import ERAS, Client
from tests.support.server import running_server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest_plugins = ["tests.tiers"]


def pytest_configure(config):
    """Servers keep their tokens in a folder of this test run, not in the user's home."""
    config.addinivalue_line("markers", "site_isolation: in this module's browser, each site has its own process")
    state = tempfile.TemporaryDirectory(prefix="debug-server-state-", ignore_cleanup_errors=True)
    config.add_cleanup(state.cleanup)
    os.environ["XDG_STATE_HOME"] = state.name
    os.environ.pop("DEBUG_SERVER_TOKEN", None)
    # Hundreds of processes start, and each would compile the package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # What Playwright itself uses when headless. With no browser window to build, a page takes a third of the CPU time.
    if shell := shutil.which("chromium-headless-shell"):
        os.environ.setdefault("DEBUG_SERVER_CHROMIUM", shell)


@pytest.fixture(scope="session")
def server():
    """One server with default settings, shared by all tests: take `server.new_run()` to keep state apart."""
    with running_server() as running:
        yield running


# Playwright's event loop stays current while it runs, which would break `asyncio.run` in other modules.
@pytest.fixture(scope="module")
def browser(request):
    # Imported here, since the fast tests run without Playwright.
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        # In a desktop browser each site has a process of its own, which makes a page cost a third more.
        is_isolated = request.node.get_closest_marker("site_isolation")
        flags = [
            *QUIET_FLAGS,
            "--disable-gpu",
            "--site-per-process" if is_isolated else "--disable-site-isolation-trials",
        ]
        yield playwright.chromium.launch(executable_path=chromium_path(), args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        yield context.new_page()


@pytest.fixture(params=ERAS)
def era(request):
    return request.param


@pytest.fixture
def client(server, era):
    """A client of the known-good endpoint, in each era, on a run of its own."""
    return Client(f"{server.new_run()}/mcp", era)
