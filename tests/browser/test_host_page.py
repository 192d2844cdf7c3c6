"""The reference host as the main server serves it."""

import json
from urllib.parse import urlencode

import httpx2
import pytest

from tests.reference_host.host_driver import Host


def open_host(page, server, name="127.0.0.1", **query):
    endpoint = server.new_run().removeprefix(server.url) + "/mcp"
    page.goto(f"http://{name}:{server.port}/host?{urlencode({'endpoint': endpoint, 'call': 1, **query})}")
    return Host(page)


@pytest.mark.parametrize(("era", "name"), [("modern", "127.0.0.1"), ("legacy", "localhost")])
def test_one_link_renders_the_reference_view(page, server, era, name):
    host = open_host(page, server, name, era=era, arguments=json.dumps({"contentType": "mixed"}))
    host.expect(era=era, call="result", view="ready", delivered="result", error="")
    page.wait_for_function("() => document.querySelector('#result img').naturalWidth > 0")
    assert host.view.evaluate("origin") != page.evaluate("origin")
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    host.click("teardown")
    host.expect(view="closed")
    assert not any("teardown" in notice for notice in host.state["notices"])
    assert (host.errors, host.state["scriptErrors"]) == ([], [])


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ({"arguments": "{a: 1}"}, "not valid JSON"),
        ({"arguments": "[1]"}, "not a JSON object"),
        ({"arguments": '{"seed": 1234567890123456789}'}, "would round"),
        ({"tool": "<img src=x>"}, 'no usable tool "<img src=x>"'),
    ],
)
def test_a_call_that_cannot_be_made_is_refused_with_its_cause(page, server, query, reason):
    open_host(page, server, **query).expect(call="refused", view="none").shows("call-problem", reason)


def test_no_script_can_read_the_page(server):
    assert httpx2.get(f"{server.url}/host", headers={"origin": "http://localhost:3002"}).status_code == 403


@pytest.mark.parametrize(
    ("referer", "trusted"), [("http://box:3001/", True), ("http://box:30011/", False), ("", False)]
)
def test_without_fetch_metadata_only_our_own_referer_may_start_a_call(server, referer, trusted):
    page = httpx2.get(f"{server.url}/host", headers={"host": "box:3001", "referer": referer}).text
    assert f'"trustedLink":{json.dumps(trusted)}' in page
