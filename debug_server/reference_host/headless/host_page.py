"""The reference host's page and the view in it, as Playwright drives them."""

import asyncio
import base64
import re
from dataclasses import fields
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from debug_server.documents import VIEWS
from debug_server.protocol.spec import Json
from debug_server.reference_host.headless.mount import Incident, Theme
from debug_server.reference_host.headless.picture import Measure

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Frame, Page

# About as wide as a chat's column.
WIDTH, HEIGHT = 760, 900
# A script that keeps the page from answering for this long is taken to be stuck.
ANSWER_SECONDS = 8

# Only the view shows, at the top, so that no notice moves it and a picture holds nothing of ours.
_ONLY_THE_VIEW = """
html { overflow: hidden !important; scrollbar-gutter: auto !important }
body * { visibility: hidden !important }
#frame#frame { position: fixed; z-index: 9; inset: 0 0 auto; border: 0 !important; border-radius: 0 !important }
#frame#frame::before { display: none }
#frame#frame, #frame iframe { visibility: visible !important; background: var(--page) }
#stage:not([data-mode=inline]) #frame { height: 100vh }
"""
_ADD_STYLE = f"""if (window === top) {{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`{_ONLY_THE_VIEW}`);
  document.adoptedStyleSheets = [sheet];
}}"""
# It passes each callback on as it is, so no stack has a frame of ours.
_WATCH_TIMERS = """if (window !== top) {
  const due = new Map();
  let painted = -Infinity;
  for (const name of ["setTimeout", "setInterval"]) {
    const set = window[name];
    window[name] = (callback, wait, ...rest) => {
      const id = set(callback, wait, ...rest);
      const delay = Math.max(1, Number(wait) || 0);
      due.set(id, { at: performance.now() + delay, every: name === "setInterval" ? delay : 0 });
      return id;
    };
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    const clear = window[name];
    window[name] = (id) => { due.delete(id); clear(id); };
  }
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (callback) => { painted = performance.now(); return request(callback); };
  window[Symbol.for("debug-server.next")] = () => {
    const now = performance.now();
    let next = now - painted < 50 ? 0 : Infinity;
    for (const [id, { at, every }] of due) {
      // On a busy machine a timer is late.
      if (every || at > now - 50) next = Math.min(next, at > now || !every ? at - now : every - ((now - at) % every));
      else due.delete(id);
    }
    return next / 1000;
  };
}"""
_NEXT_TIMER = """() => window[Symbol.for("debug-server.next")]?.()"""
_READ_STATE = """() => ({
  ...document.documentElement.dataset,
  incidents: window.referenceHost?.incidents ?? [],
  faults: [...document.querySelectorAll("#notices [data-kind]")].map((n) => [n.dataset.kind, n.firstChild.textContent]),
  frame: document.querySelector("#frame iframe")?.offsetHeight ?? 0,
  openai: window.openaiRead,
})"""
_AGAIN = """(theme) => {
  if (document.documentElement.dataset.theme !== theme) document.getElementById("theme").click();
  window.dispatchEvent(new Event("again"));
}"""
_STRETCH = """(height) => { document.querySelector("#frame iframe").style.minHeight = height; }"""
_WATCH_OPENAI = """{
  let value;
  const get = () => { if (value === undefined) top.postMessage("openai", "*"); return value; };
  if (window === top) addEventListener("message", ({ data }) => { window.openaiRead ||= data === "openai"; });
  else Object.defineProperty(window, "openai", { configurable: true, get, set: (given) => { value = given; } });
  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    if (String(type).startsWith("openai:")) get();
    return listen.call(this ?? window, type, ...rest);
  };
}"""


class HostPage:
    """Each method raises TimeoutError if the page is stuck, and Playwright's Error if it has crashed."""

    def __init__(self, page: "Page", devtools: "CDPSession") -> None:
        self._page, self._devtools = page, devtools
        self.url = ""
        self._is_open = False

    @classmethod
    async def of(cls, page: "Page") -> "HostPage":
        await page.add_init_script(_ADD_STYLE + _WATCH_TIMERS)
        return cls(page, await page.context.new_cdp_session(page))

    async def show(self, theme: Theme) -> None:
        """Starts a new run of the view. The one before must be closed."""
        await self._page.emulate_media(color_scheme=theme)
        if self._is_open:
            await _ask(self._page.main_frame, _AGAIN, theme)
        else:
            await self._page.goto(self.url, timeout=0)
            self._is_open = True

    async def watch_openai(self) -> None:
        """From the next run on. It makes `"openai" in window` true, which could change what a view does."""
        await self._page.add_init_script(_WATCH_OPENAI)
        self._is_open = False

    async def state(self) -> Json:
        state: Json = await _ask(self._page.main_frame, _READ_STATE)
        state["incidents"] = [
            Incident(**{field.name: each[field.name] for field in fields(Incident)}) for each in state["incidents"]
        ]
        return state

    async def measure(self) -> Measure | None:
        """None if there is no page to measure, as when it has left for another."""
        from playwright.async_api import Error

        try:
            return _measures().validate_python(await self._in_view("measure"))
        except (Error, ValueError):
            return None

    async def has_timer_within(self, seconds: float) -> bool:
        from playwright.async_api import Error

        try:
            due = await _ask(view, _NEXT_TIMER) if (view := self._view) else None
        except Error:
            # It has just left for another page.
            return False
        return isinstance(due, int | float) and due < seconds

    async def plain_links(self) -> list[tuple[str, str]]:
        return [(str(url), str(target)) for url, target in await self._in_view("plainLinks") or []]

    async def picture(self, height: int) -> bytes:
        if not height:
            return b""
        if height > (self._page.viewport_size or {"height": 0})["height"]:
            await self._page.set_viewport_size({"width": WIDTH, "height": height})
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": height, "scale": 1}
        async with asyncio.timeout(ANSWER_SECONDS):
            taken = await self._devtools.send("Page.captureScreenshot", {"clip": clip, "optimizeForSpeed": True})
        return base64.b64decode(taken["data"])

    async def let_background_through(self) -> None:
        """A browser paints white behind a light page in a dark frame. Many hosts are dark without telling it so."""
        for proxy in self._page.main_frame.child_frames:
            await _ask(proxy, """() => { document.querySelector("iframe").style.colorScheme = "light"; }""")

    async def stretch(self, pixels: int) -> None:
        await _ask(self._page.main_frame, _STRETCH, f"{pixels}px")

    async def close_view(self) -> None:
        await _ask(self._page.main_frame, """() => document.getElementById("teardown").click()""")
        # The host's own wait for the view's answer ends this.
        await self._page.wait_for_selector("#frame iframe", state="detached", timeout=ANSWER_SECONDS * 2000)

    @property
    def _view(self) -> "Frame | None":
        frames = [inner for proxy in self._page.main_frame.child_frames for inner in proxy.child_frames]
        return frames[-1] if frames else None

    async def _in_view(self, function: str) -> Any:
        return await _ask(view, f"() => {{ {_page_script()}; return {function}(); }}") if (view := self._view) else None


async def _ask(frame: "Frame", code: str, argument: Any = None) -> Any:
    async with asyncio.timeout(ANSWER_SECONDS):
        return await frame.evaluate(code, argument)


@cache
def _page_script() -> str:
    return re.sub(r"(?m)^export ", "", (VIEWS / "headless" / "page.js").read_text("utf-8"))


@cache
def _measures() -> TypeAdapter[Measure]:
    return TypeAdapter(Measure)
