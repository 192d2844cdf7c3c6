"""Retakes the pictures in docs/images: `python -m docs.screenshots`, or `make screenshots`."""

import asyncio
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from debug_server.chromium import QUIET_FLAGS, chromium_path
from debug_server.hosts.driver import Case, Rejected
from debug_server.hosts.drivers.python_sdk import PythonSdk
from tests.guides.reader import Reader
from tests.support.paths import ROOT
from tests.support.server import running_server

IMAGES = ROOT / "docs" / "images"
WIDTH = 1100


def save(page, name, height):
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.screenshot(path=IMAGES / name)


async def sign_in(server):
    driver = PythonSdk()
    for path, variant in (("variant/auth-issuer-wrong", "auth-issuer-wrong"), ("auth", "auth-login")):
        with suppress(Rejected):
            case = Case(f"{server.url}/run/login/{path}/mcp", "debug-tool", variant=variant)
            async with driver.running(), driver.connect(case):
                pass


def login(page, server):
    page.goto(f"{server.dashboard}#tab=calls&run=login")
    expect(page.locator("#journeys article")).to_have_count(2)
    save(page, "login.png", 385)


def view_and_calls(page, server):
    page.set_viewport_size({"width": 1340, "height": 1300})
    page.goto(f"{server.url}/host?endpoint=/variant/bridge-no-handshake/mcp&call=1")
    page.wait_for_selector("html[data-call=result][data-handshake=loaded]")
    page.goto(f'{server.url}/host?arguments={{"contentType":"mixed"}}&call=1')
    frame = page.get_by_test_id("sandbox")
    view = frame.content_frame.frame_locator("iframe")
    expect(view.locator("html")).to_have_attribute("data-report", "sent")
    box, end = frame.bounding_box(), view.get_by_role("tablist").bounding_box()
    page.screenshot(path=IMAGES / "view.png", clip=box | {"height": end["y"] - box["y"]})

    page.goto(f"{server.dashboard}#tab=calls")
    expect(page.locator("#journeys article")).to_have_count(2)
    save(page, "calls.png", 380)


def catalogue(page):
    # The page then shows the usual address, whichever port is free.
    with running_server("--public-url", "http://localhost:3001") as server:
        page.goto(f"{server.dashboard}#tab=catalogue&search=mime&variant=view-wrong-mime")
        expect(page.get_by_text("Difference from known-good")).to_be_visible()
        save(page, "dashboard.png", 530)


def preview(page, folder):
    reader = Reader("docs/debug-your-server.md", folder)
    try:
        reader.follow(until='"celsius": "18"')
        page.goto(re.search(r"http://\S+", reader.output)[0])
        page.get_by_test_id("call").click()
        page.wait_for_selector("html[data-delivered=result][data-height][data-settled=true]")
        save(page, "preview.png", 480)
    finally:
        reader.stop_server()


def main():
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        with running_server() as server:
            # Before Playwright starts an event loop of its own.
            asyncio.run(sign_in(server))
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET_FLAGS).new_page()
                login(page, server)
                view_and_calls(page, server)
                catalogue(page)
                preview(page, Path(folder))


if __name__ == "__main__":
    main()
