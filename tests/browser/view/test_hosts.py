"""`debug-tool` from the server to the screen, in the MCP Inspector and under the official AppBridge, in both eras."""

import re
from itertools import cycle

import pytest
from playwright.sync_api import expect

from debug_server.protocol.spec import ERAS, SERVER_INFO_KEY
from tests.support.reference_view import expect_step

CONTENT_TYPES = ["text", "image", "audio", "resource", "resourceLink"]
# What shows only once the browser has decoded the block.
RENDERED = {
    "text": r"\d+ characters\w",
    "image": r"image/png\d+ \D \d+ ",
    "audio": r"audio/wav(Play)?\d+\.\d s",
    "resource": r"debug://.* \d+ (characters|bytes)",
    "resource_link": r"debug://sample/",
}


def expect_rendered(view, block_type, number):
    pattern = re.compile(RENDERED[block_type])
    expect(view.locator(f"#result [data-block={block_type}]")).to_contain_text([pattern] * number)


@pytest.mark.parametrize(
    ("content_type", "open_app"),
    [
        *zip(CONTENT_TYPES, cycle(f"appbridge-{era}" for era in ERAS)),
        # It shows the other kinds in the next test.
        ("resource", "inspector-legacy"),
        ("resourceLink", "inspector-modern"),
    ],
    indirect=["open_app"],
)
def test_each_content_type_is_echoed(open_app, server, content_type):
    view = open_app(f"{server.new_run()}/mcp", {"contentType": content_type})
    for step in ["html", "script", "handshake", "input", "result"]:
        expect_step(view, step)
    expect(view.locator("#host-name")).to_contain_text(re.compile("AppBridge|Inspector", re.IGNORECASE))
    expect(view.locator("#input")).to_contain_text(f'contentType: "{content_type}"')
    expect_rendered(view, content_type.replace("Link", "_link"), 3)
    expect(view.locator("#result [data-field=structuredContent]")).to_contain_text("config")
    expect(view.locator("#result [data-field=_meta] .json")).to_be_visible()
    if content_type == "resourceLink":
        link = view.locator("#result [data-block=resource_link]").first
        link.get_by_role("button", name="Read").click()
        expect(link).to_contain_text("1 item in contents")


@pytest.mark.parametrize("open_app", ["appbridge-legacy", "inspector-modern"], indirect=True)
def test_a_delayed_mixed_error_is_echoed(open_app, server, page, request):
    sent = []
    page.on("request", lambda outgoing: sent.append(outgoing))
    view = open_app(f"{server.new_run()}/mcp", {"contentType": "mixed", "simulateError": True, "delayMs": 2500})
    expect(view.locator("#result .badge.bad")).to_have_text("isError: true")
    expect(view.locator("#input")).to_contain_text("delayMs: 2500")
    for block_type in ["text", "image", "audio"]:
        expect_rendered(view, block_type, 1)
    # The Inspector's CSP is stricter than the spec's default.
    blocked = ["img-src", "media-src"] if "inspector" in request.node.name else []
    expect(view.locator(".media .warn")).to_have_text([re.compile(f"blocks data: URLs in {name}") for name in blocked])
    # Only a modern result names its server, so this shows that the host spoke the era that it was told to.
    assert (SERVER_INFO_KEY in view.locator("#result").inner_text()) == ("modern" in request.node.name)
    # The Inspector calls while the view still loads, so the strip's time is held against that of the request.
    call = next(outgoing for outgoing in sent if "tools/call" in (outgoing.post_data or ""))
    arrival = "step => performance.timeOrigin + Number(step.textContent.replace(/[^0-9]/g, ''))"
    assert view.locator("#step-result small").evaluate(arrival) - call.timing["startTime"] > 2400


@pytest.mark.parametrize("open_app", ["appbridge-modern"], indirect=True)
def test_an_oversize_result_is_echoed(open_app, server):
    view = open_app(f"{server.new_run()}/mcp", {"resultSize": 10_000_000})
    # A client takes off or adds a few fields of the envelope, such as resultType.
    expect(view.locator("#result > .row")).to_contain_text(re.compile(r"(9,999|10,000),\d{3} characters"))
    expect(view.locator("#result [data-block=text]").get_by_role("button", name="more characters")).to_be_attached()
    view.get_by_role("tab", name="Host").click()
    expect(view.locator("[data-field=hostCapabilities]")).to_contain_text("serverTools")
