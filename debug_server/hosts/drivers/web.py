"""The base for hosts that run in a browser. It gives each case a clean page, and watches the view in it."""

import asyncio
import json
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from playwright.async_api import Browser, Error, Page, async_playwright

from debug_server.chromium import QUIET_FLAGS, chromium_path, did_not_start
from debug_server.documents import VIEWS
from debug_server.host_checks import CHECKS
from debug_server.hosts.driver import Case, Connection, Driver, DriverError, Rejected, Reply
from debug_server.hosts.live import ServerError
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.probe_paths import PROBE_PREFIX
from debug_server.protocol.outline import outline
from debug_server.protocol.spec import Json
from debug_server.settings import origin_of
from debug_server.variants import CATALOGUE

# With a process for each frame, starting processes is most of a run. The rules between origins hold all the same.
_THRIFTY_FLAGS = ["--disable-gpu", "--disable-site-isolation-trials"]
# A case is over before optimized code or a garbage collection would pay for itself.
_THRIFTY_FLAGS += ["--js-flags=--max-opt=2 --single-threaded --min-semi-space-size=16"]
_LEAVING_SECONDS = 10
_STORAGE = "local_storage,indexeddb,service_workers,cache_storage,file_systems"
_HOLDS_TEXT = "text => document.body?.textContent.includes(text)"


class PageCrashed(Exception):
    """The browser lost the host's page."""


class WebHost(Connection):
    """One page of a web host. Playwright's own timeouts are off: the runner decides when a host has hung."""

    view: ViewSighting

    def __init__(self, page: Page, case: Case) -> None:
        self.page = page
        self.case = case
        self.view = ViewSighting()

    @abstractmethod
    async def open(self) -> None:
        """Loads the host and connects it to `self.case.url`. Raises `Rejected` if the host says that it cannot."""

    async def leave(self) -> bool:
        """Ends the case, and says whether nothing of it remains. If so, the next case gets this page as it is."""
        return False

    async def result_in_view(self) -> Reply:
        """Ends a call in a host that shows a result nowhere but in the view."""
        while self.view.got == "nothing":
            self.view.news.clear()
            await self.view.news.wait()
        if self.view.got == "cancelled":
            raise Rejected("The host told the view that the call was cancelled.")
        return Reply()

    async def catch_up(self) -> None:
        with suppress(Error):
            await self.page.evaluate("new Promise((done) => setTimeout(done))")

    async def look(self) -> None:
        """Finds a view that runs no script of ours, by the variant's name in its text or by its address."""
        for frame in self.page.frames[1:] if self.view.stage == "not-shown" else ():
            with suppress(Error):
                if PROBE_PREFIX in frame.url or await frame.evaluate(_HOLDS_TEXT, f"view of {self.case.variant} "):
                    self.view.stage, self.view.variant = "shown", self.case.variant


@dataclass
class _Window:
    """It is used again, since a new one costs more than the case itself."""

    blank: Page
    # The host's tab, while a case has it or if the last one has left it.
    page: Page | None = None
    view: ViewSighting = field(default_factory=ViewSighting)
    origins: set[str] = field(default_factory=set)

    async def tab(self) -> Page:
        if self.page is None:
            self.page = await self.blank.context.new_page()
            self.page.on("framenavigated", lambda frame: self.origins.add(origin_of(frame.url)))
            await self.page.expose_function("debugServerSaw", lambda news: _take(self.view, json.loads(news)))
            await self.page.add_init_script(path=VIEWS / "driver" / "watch.js")
        return self.page

    async def clean(self, *, keeps_tab: bool) -> None:
        context, self.view = self.blank.context, ViewSighting()
        self.page = self.page if keeps_tab else None
        for page in context.pages:
            if page not in (self.blank, self.page):
                await page.close()
        await context.clear_cookies()
        devtools = await context.new_cdp_session(self.blank)
        for origin in [origin for origin in self.origins if origin.startswith("http")]:
            await devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": _STORAGE})
        await devtools.detach()


class WebDriver(Driver):
    at_once = 12
    host: type[WebHost]
    browser: Browser

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._spare: list[_Window] = []
        async with async_playwright() as playwright:
            try:
                self.browser = await playwright.chromium.launch(
                    executable_path=chromium_path(), args=[*QUIET_FLAGS, *_THRIFTY_FLAGS], handle_sigint=False
                )
            except Error as error:
                raise DriverError(did_not_start(error.message)) from None
            try:
                yield
            finally:
                # Ctrl-C reaches Playwright too, which may be gone by now.
                with suppress(Exception):
                    await self.browser.close()

    def new_host(self, page: Page, case: Case) -> WebHost:
        return self.host(page, case)

    @asynccontextmanager
    async def connect(self, case: Case) -> AsyncIterator[Connection]:
        with _blaming_the_driver():
            window = self._spare.pop() if self._spare else await self._new_window()
            host = self.new_host(await window.tab(), case)
            has_probes = _needs_probes(case)
            window.view, is_sound = host.view, False
            try:
                if has_probes:
                    await host.page.add_init_script("globalThis.debugServerProbes = true")
                await host.open()
                yield host
                is_sound = True
            except Rejected:
                is_sound = True
                raise
            finally:
                # A window that could not be cleaned is left for the browser's end.
                with suppress(Exception):
                    await window.clean(keeps_tab=is_sound and not has_probes and await _has_left(host))
                    self._spare.append(window)

    async def _new_window(self) -> _Window:
        context = await self.browser.new_context(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")
        context.set_default_timeout(0)
        return _Window(await context.new_page())


def _needs_probes(case: Case) -> bool:
    """The view's probes serve its checks, which are judged on the control and on a variant that names some."""
    if case.variant not in CATALOGUE:
        return True
    return any(CHECKS[name].source == "view" for name in CATALOGUE[case.variant].checks if name in CHECKS)


async def _has_left(host: WebHost) -> bool:
    with suppress(Error, TimeoutError):
        return await asyncio.wait_for(host.leave(), _LEAVING_SECONDS)
    return False


@contextmanager
def _blaming_the_driver() -> Iterator[None]:
    """The host runs in the page, so nothing that is raised here is its crash but the loss of that page."""
    try:
        yield
    except (Rejected, DriverError, ServerError):
        raise
    except Error as error:
        reason = error.message.partition("\n")[0]
        raise (PageCrashed if "crashed" in reason else DriverError)(reason) from None
    except Exception as error:
        raise DriverError(f"{type(error).__name__}: {error}") from None


def _take(view: ViewSighting, news: Json) -> None:
    view.was_rushed |= news["kind"] in ("input", "result", "cancelled") and view.stage != "running"
    match news["kind"]:
        case "started" if view.stage == "not-shown":
            view.stage, view.variant, view.awaits_report = "shown", news.get("variant"), news["awaitsReport"]
            view.expected_loads = news.get("loads", {})
            view.own_call = "unanswered" if news["triesCall"] else "none"
        case "initialized":
            view.stage = "running"
        case "result" if view.got != "result":
            view.got, view.result = "result", outline(json.loads(news["text"]).get("params"))
        case "cancelled" if view.got == "nothing":
            view.got = "cancelled"
        case "answered":
            view.own_call = "refused" if news["refused"] else "forwarded"
        case "load":
            view.loads[news["load"]["kind"]] = news["load"]["outcome"]
        case "reported":
            view.awaits_report = False
    view.news.set()
