"""Mounts one view of a server in the reference host, in a headless browser, and reports what happened."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from debug_server.chromium import NEEDS_PLAYWRIGHT, QUIET_FLAGS, chromium_path, did_not_start
from debug_server.client.target import Target
from debug_server.protocol.spec import INVALID_REQUEST, Json
from debug_server.reference_host.site import ADDRESS, Site, running_site

if TYPE_CHECKING:
    from playwright.async_api import Browser, Frame, Page, Route

Handshake = Literal["none", "loaded", "initialize", "initialized"]

_SETTLE_SECONDS = 1.0
_PAGE_HEIGHT = "document.documentElement.scrollHeight"
_PROBE_SECONDS = 4.0
_MOST_LISTED = 50
_READ_STATE = "({...document.documentElement.dataset, ...window.referenceHost, result: null, model: null})"
_READ_HEIGHT = "Number(document.documentElement.dataset.height ?? 0)"
_STRETCH = """(height) => { document.querySelector("#frame iframe").style.minHeight = height; }"""
# More than the reference host's maxHeight.
_STRETCHED_PIXELS = 5000
_READ_FAULTS = """[...document.querySelectorAll("#notices [data-kind]")]
  .map((notice) => [notice.dataset.kind, notice.firstChild.textContent])"""
# A view can start without these.
_DECORATION = ("image", "font", "media", "stylesheet")
_READ_TEXT = """[document.body?.innerText, ...[...document.querySelectorAll("input, textarea")].map((box) => box.value)]
  .join(" ").slice(0, 1e6)"""
_WATCH_OPENAI = """{
  let value;
  const get = () => { if (value === undefined) top.postMessage("openai", "*"); return value; };
  if (window === top) addEventListener("message", ({ data }) => { window.openaiRead ||= data === "openai"; });
  else Object.defineProperty(window, "openai", { configurable: true, get, set: (given) => { value = given; } });
}"""


class BrowserMissing(Exception):
    """Playwright or Chromium is not installed. The message says how to get it."""


@dataclass
class Mount:
    """Its texts come from the server and the view, unredacted."""

    # How far the view got: its HTML loaded, it sent a valid `ui/initialize`, it sent `initialized`.
    handshake: Handshake = "none"
    # Why the host could not connect, call, mount or finish the handshake; empty if nothing stopped it.
    error: str = ""
    # What the view did wrong and the host worked around. Each is (the notice's kind, its text).
    faults: list[tuple[str, str]] = field(default_factory=list)
    script_errors: list[str] = field(default_factory=list)
    # Each is (directive, what was blocked). Views built on the SDK try `eval` once, and do well without it.
    csp_violations: list[tuple[str, str]] = field(default_factory=list)
    # The last height that the view reported, and the height of what it drew.
    height: float | None = None
    content_height: float | None = None
    # The view's script never yielded.
    frozen: bool = False
    waits_for_openai: bool = False
    # Requests and WebSockets that its CSP allowed. None of them left the browser.
    outside_requests: list[str] = field(default_factory=list)
    # One of them was for code or data, so the view may have failed for that alone.
    starved: bool = False
    # Tools that the view tried to call. None of them reached the server.
    withheld_calls: list[str] = field(default_factory=list)
    # The text that the view drew, and a PNG of it.
    text: str = ""
    screenshot: bytes | None = None


async def mount_view(
    target: Target, uri: str, call: tuple[str, Json] | None = None, seconds: float = 40, result: Json | None = None
) -> Mount:
    """Mounts `uri` with no tool call, or else makes `call` (a tool and its arguments) and mounts that tool's view.

    No tool call reaches the server: `call` gets `result`, and any other gets an error.
    The view has `seconds` to settle. Looking at it afterwards takes a few more, whatever it does.
    """
    query = {"view": uri} if call is None else {"tool": call[0], "arguments": json.dumps(call[1]), "call": "1"}
    mount = Mount()
    async with running_site(target) as site, _offline_browser(site) as browser:
        page = await _watched_page(browser, site, mount, call[0] if call else None, result)
        await _observe(page, site.url(**query, unattended="1", theme="light"), mount, seconds)
        if mount.handshake == "loaded" and not mount.frozen:
            page = await _watched_page(browser, site, Mount(), None)
            mount.waits_for_openai = await _reads_openai(page, site.url(view=uri, unattended="1"), seconds)
    return mount


@asynccontextmanager
async def _offline_browser(site: Site) -> AsyncIterator["Browser"]:
    try:
        from playwright.async_api import Error, async_playwright
    except ImportError:
        raise BrowserMissing(f"this {NEEDS_PLAYWRIGHT}") from None
    # All but our two ports goes to a proxy that never listens. That also stops what a route cannot: sockets and DNS.
    with socket.socket() as dead_end:
        dead_end.bind((ADDRESS, 0))
        flags = [
            *QUIET_FLAGS,
            f"--proxy-server=http://{ADDRESS}:{dead_end.getsockname()[1]}",
            f"--proxy-bypass-list=<-loopback>;{ADDRESS}:{site.port};{ADDRESS}:{site.sandbox_port}",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        ]
        async with async_playwright() as playwright:
            try:
                browser = await playwright.chromium.launch(executable_path=chromium_path(), args=flags)
            except Error as error:
                raise BrowserMissing(did_not_start(error.message)) from None
            async with browser:
                yield browser


async def _watched_page(
    browser: "Browser", site: Site, mount: Mount, allowed_tool: str | None, result: Json | None = None
) -> "Page":
    own = (f"{site.origin}/", f"http://{ADDRESS}:{site.sandbox_port}/")
    asked_for: list[Json] = []

    async def withhold_calls(route: "Route") -> None:
        message = json.loads(route.request.post_data or "{}")
        if message.get("method") != "tools/call":
            return await route.continue_()
        call = {key: message["params"].get(key) for key in ("name", "arguments")}
        # The host's own call comes first. A view that repeats it gets the same result.
        if not asked_for and call["name"] == allowed_tool:
            asked_for.append(call)
        if call in asked_for and result is not None:
            replayed = {"resultType": "complete", **result}
            return await route.fulfill(json={"jsonrpc": "2.0", "id": message["id"], "result": replayed})
        _note(mount.withheld_calls, call["name"])
        error = {"code": INVALID_REQUEST, "message": "debug-server check calls no tool unless it is asked to"}
        return await route.fulfill(json={"jsonrpc": "2.0", "id": message["id"], "error": error})

    def note_outside(url: str, resource_type: str) -> None:
        _note(mount.outside_requests, url)
        mount.starved |= resource_type not in _DECORATION

    async def block(route: "Route") -> None:
        note_outside(route.request.url, route.request.resource_type)
        await route.abort()

    page = await browser.new_page(viewport={"width": 1100, "height": 900}, service_workers="block")
    page.on("websocket", lambda opened: note_outside(opened.url, "websocket"))
    await page.route(lambda url: not url.startswith(own), block)
    await page.route(site.origin + site.endpoint, withhold_calls)
    return page


def _note(items: list[str], item: str) -> None:
    if item not in items and len(items) < _MOST_LISTED:
        items.append(item)


@asynccontextmanager
async def _at_most(seconds: float) -> AsyncIterator[None]:
    """A view that spins, or crashes its tab, ends the step and nothing more."""
    from playwright.async_api import Error

    with suppress(TimeoutError, Error):
        async with asyncio.timeout(seconds):
            yield


async def _observe(page: "Page", url: str, mount: Mount, seconds: float) -> None:
    mount.error = f"The view had not settled after {seconds:g} s."
    async with _at_most(seconds):
        await page.goto(url, wait_until="commit", timeout=0)
        await page.wait_for_selector("html[data-settled=true]", state="attached", timeout=0)
        mount.error = ""
    await _steady_height(page)
    mount.frozen = True
    async with _at_most(_PROBE_SECONDS):
        _take_state(await page.evaluate(_READ_STATE), mount)
        mount.faults = await _faults(page)
        for frame in _view_frames(page):
            mount.content_height = await frame.evaluate("document.documentElement.getBoundingClientRect().height")
            mount.text = await frame.evaluate(_READ_TEXT)
        mount.frozen = False
    if mount.handshake != "none" and not mount.frozen:
        async with _at_most(_PROBE_SECONDS * 2):
            # To picture more than the window holds, Chromium squeezes the page, and the view reports a huge height.
            await page.set_viewport_size({"width": 1100, "height": await page.evaluate(_PAGE_HEIGHT)})
            mount.screenshot = await page.locator("#frame").screenshot()
    if mount.handshake == "initialized" and not mount.frozen:
        is_too_tall = await _stays_too_tall(page)
        async with _at_most(_PROBE_SECONDS * 2):
            await page.get_by_test_id("teardown").dispatch_event("click")
            await page.wait_for_selector("html[data-view=closed]", state="attached")
            mount.faults = await _faults(page)
        mount.faults = [fault for fault in mount.faults if fault[0] != "too-tall" or is_too_tall]


async def _steady_height(page: "Page") -> None:
    """Waits until the view has asked for no new height for a while."""
    async with _at_most(_PROBE_SECONDS * 2):
        last = None
        while (height := await page.evaluate(_READ_HEIGHT)) != last:
            last = height
            await asyncio.sleep(_SETTLE_SECONDS)


async def _stays_too_tall(page: "Page") -> bool:
    """Whether the view ends up too tall, and was not just so for a moment."""
    async with _at_most(_PROBE_SECONDS * 6):
        # A view that grows with its frame would take many rounds to get there, so the frame is stretched once.
        await page.evaluate(_STRETCH, f"{_STRETCHED_PIXELS}px")
        for frame in _view_frames(page):
            await frame.wait_for_function(f"() => innerHeight >= {_STRETCHED_PIXELS - 100}", polling=100)
        await _steady_height(page)
        await page.evaluate(_STRETCH, "")
        if "too-tall" in dict(await _faults(page)):
            await _steady_height(page)
            return bool(await page.evaluate(f"{_READ_HEIGHT} > document.getElementById('frame').offsetHeight"))
    return False


def _view_frames(page: "Page") -> list["Frame"]:
    return [inner for proxy in page.main_frame.child_frames for inner in proxy.child_frames]


async def _faults(page: "Page") -> list[tuple[str, str]]:
    return [(kind, text) for kind, text in await page.evaluate(_READ_FAULTS)]


def _take_state(state: Json, mount: Mount) -> None:
    mount.handshake = state["handshake"]
    mount.error = state["error"] or mount.error
    mount.script_errors = state["scriptErrors"]
    mount.csp_violations = [(each["directive"], each["blocked"]) for each in state["cspViolations"]]
    mount.height = float(state["height"]) if "height" in state else None


async def _reads_openai(page: "Page", url: str, seconds: float) -> bool:
    """In a mount of its own, since watching makes `"openai" in window` true, which could change what a view does."""
    await page.add_init_script(_WATCH_OPENAI)
    async with _at_most(seconds):
        await page.goto(url, wait_until="commit", timeout=0)
        await page.wait_for_selector("html[data-handshake=loaded], html[data-settled=true]", state="attached")
        # A bare expression would be polled by eval, which the page's CSP forbids.
        await page.wait_for_function("() => window.openaiRead", timeout=_PROBE_SECONDS * 1000)
        return True
    return False
