"""The real Inspector runs a published app through the proxy, and the dashboard says how far each call got."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.client import Client
from tests.support.inspector import running_inspector
from tests.support.proxy import REACT_APP, running_proxy

PATIENT = {"timeout": 60_000}


@pytest.fixture(scope="module")
def proxy():
    with running_proxy("--", *REACT_APP, "--stdio") as proxy:
        yield proxy


def test_the_inspector_runs_a_published_app_through_it_and_draws_no_blame(proxy, page):
    base = proxy.new_run()
    with running_inspector() as inspector:
        view = inspector.open_app(page, f"{base}/mcp", tool="get-time")
        expect(view.locator("code").first).to_have_text(re.compile(r"\d{4}-\d\d-\d\dT"), **PATIENT)
    assert {"listed", "answered", "view-read"} <= set(proxy.of_run(base, "calls")["journeys"][0]["evidence"])
    assert [each for each in proxy.of_run(base, "report")["results"] if each["verdict"] in ("fail", "error")] == []
    (host,) = proxy.of_run(base, "findings")["hosts"]
    assert "1 view" in host["covers"] and [each for each in host["findings"] if each["verdict"] == "fail"] == []


def test_the_dashboard_follows_a_call_live_and_marks_the_fixtures(proxy, page):
    page.goto(f"{proxy.dashboard}#tab=calls")
    expect(page.locator("#nothing-yet")).to_contain_text("instead of your server's", **PATIENT)
    client = Client(f"{proxy.url}/mcp", "legacy")
    client.tools()
    client.call("get-time")
    expect(page.locator("#journeys")).to_contain_text("The host never read your view, ui://get-time/", **PATIENT)
    client.read_linked_view("get-time")
    expect(page.locator("#journeys")).to_contain_text("The host has your view", **PATIENT)
    page.get_by_role("link", name="Server", exact=True).click()
    expect(page.locator("#server")).to_contain_text("1 view, the latest result of get-time", **PATIENT)
    page.goto(f"{proxy.origin}/#tab=catalogue&variant=bridge-noise")
    expect(page.locator("#variant")).to_contain_text("It cannot act on your server", **PATIENT)
