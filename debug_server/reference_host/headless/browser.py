"""Starts a Chromium that can reach nothing by itself."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from debug_server.chromium import NEEDS_PLAYWRIGHT, QUIET_FLAGS, chromium_path, did_not_start

if TYPE_CHECKING:
    from playwright.async_api import Browser

_LOOPBACK = "127.0.0.1"


class BrowserMissing(Exception):
    """Playwright or Chromium is not installed. The message says how to get it."""


@asynccontextmanager
async def closed_browser() -> AsyncIterator["Browser"]:
    """Its own traffic goes to a proxy that never listens. A context that is to load anything needs another."""
    try:
        from playwright.async_api import Error, async_playwright
    except ImportError:
        raise BrowserMissing(f"this {NEEDS_PLAYWRIGHT}") from None
    with socket.socket() as dead_end:
        dead_end.bind((_LOOPBACK, 0))
        flags = [
            *QUIET_FLAGS,
            f"--proxy-server=http://{_LOOPBACK}:{dead_end.getsockname()[1]}",
            "--proxy-bypass-list=<-loopback>",
            # These two would go round a proxy: a page's hints to resolve a name early, and WebRTC.
            f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {_LOOPBACK}",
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
