"""The page says when its data is old, lost or from a server that has gone."""

import pytest
from playwright.sync_api import expect

from tests.support.client import Client
from tests.support.dashboard import go_to, next_poll, open_dashboard
from tests.support.server import running_server


def test_a_stop_keeps_what_was_loaded_and_a_restart_is_named(page):
    status = page.locator("#status")
    with running_server("--public-url", "https://old.example") as server:
        client = Client(f"{server.url}/mcp", name="first")
        client.call(contentType="image")
        open_dashboard(page, f"{server.url}/run/default", "")
        expect(page.locator("#variant")).to_contain_text("https://old.example/mcp")
        for tab in ("calls", "verdicts", "traffic"):
            go_to(page, tab)
        page.locator("#entries a").click()
        expect(page.locator("#entry")).to_contain_text('"image"')

    expect(status).to_have_text("not live")
    for tab, part in (("calls", "#journeys"), ("verdicts", "#results"), ("traffic", "#entry")):
        go_to(page, tab)
        expect(page.locator(part)).to_contain_text("first 1.0")
        expect(page.locator("#problem")).to_contain_text("does not answer. What is shown is from")

    with running_server("--port", server.port, "--public-url", "https://new.example", "--variant", "sse-crlf"):
        Client(f"{server.url}/mcp", name="second").tools()
        expect(page.locator("#entries a")).to_contain_text(["tools/list"])
        expect(status).to_have_text("live")
        expect(page.locator("#notices .banner")).to_contain_text(["restarted", "sse-crlfis active on /mcp on purpose"])
        # The new server has an entry of the same number.
        expect(page.locator("#entry")).to_contain_text("#1 is from before the server restarted")
        expect(page.locator("#entry h2")).to_have_text("tools/call debug-tool")
        expect(page.locator("#entries [aria-current]")).to_have_count(0)
        go_to(page, "catalogue")
        expect(page.locator("#variant")).to_contain_text("https://new.example/mcp")
        go_to(page, "verdicts")
        expect(page.locator("#results")).to_have_text("The journal has nothing from “first 1.0” in this run.")
        client.call()
        expect(page.locator('.result[data-key="client-info"]')).to_contain_text("first 1.0")
        expect(page.locator("#results")).to_contain_text("requests in the run “default” (modern), and 0 views.")


@pytest.mark.parametrize(
    ("fragment", "path", "part"),
    [
        ("", "**/api/variants", "#variants a"),
        ("variant=sse-crlf", "**/exchange?*", "#variant figure"),
        ("tab=traffic", "**/journal/*", "#entry figure"),
    ],
)
def test_a_failed_load_is_tried_again(page, server, run, fragment, path, part):
    Client(f"{run}/mcp").call()
    page.route(path, lambda route: route.abort())
    page.goto(f"{server.dashboard}#run={run.rpartition('/')[2]}&{fragment}")
    if "traffic" in fragment:
        page.locator("#entries a").click()
    expect(page.locator("#status")).to_have_text("not live")
    page.unroute(path)
    expect(page.locator(part).first).to_be_visible()
    expect(page.locator("#problem")).to_be_hidden()


def test_a_server_that_has_frozen_does_not_read_as_live(page, run):
    page.clock.install()
    open_dashboard(page, run, "tab=calls")
    held = []
    page.route("**/api/server", lambda route: held.append(route))
    with page.expect_request("**/api/server"):
        pass
    page.clock.fast_forward(6000)
    expect(page.locator("#status")).to_have_text("not live")
    page.unroute("**/api/server")
    expect(page.locator("#status")).to_have_text("live")


def test_dropped_entries_and_a_forgotten_run_show_as_such(page):
    limits = {"DEBUG_SERVER_MAX_JOURNAL_ENTRIES": "200", "DEBUG_SERVER_MAX_RUNS": "2"}
    with running_server(env=limits) as server:
        run = server.new_run()
        client = Client(f"{run}/mcp")
        client.call()
        open_dashboard(page, run, "tab=traffic")
        page.locator("#entries a").click()
        expect(page.locator("#entry h2")).to_have_text("tools/call debug-tool")
        for _ in range(210):
            client.call("debug-refresh")
        dropped = "The journal has dropped this run's oldest entries (11)."
        expect(page.locator("#traffic-note")).to_have_text(f"150 rows of 200. {dropped}")
        expect(page.locator("#entry")).to_contain_text("has no entry 1")
        expect(page.locator("#entry h2")).to_have_text("tools/call debug-tool")
        page.get_by_role("button", name="Show older").click()
        expect(page.locator("#entries a")).to_have_count(200)
        go_to(page, "verdicts")
        expect(page.locator("#results .banner")).to_contain_text("does not count: the journal was full, and dropped 11")
        go_to(page, "calls")
        expect(page.locator("#calls-note")).to_contain_text(f"No call of debug-tool is left. {dropped}")

        for _ in range(2):
            Client(f"{server.new_run()}/mcp").call()
        expect(page.locator("#notices")).to_contain_text("The server forgot the run")
        page.reload()
        expect(page.locator("#notices")).to_contain_text("The server forgot the run")
        expect(page.locator("#calls-note")).to_contain_text("(at least 211)")


def test_a_locked_tab_asks_once_and_opens_when_another_is_given_the_token(page, server, run):
    Client(f"{run}/mcp").call()
    asked = []
    page.on("request", lambda request: "/api/runs" in request.url and asked.append(request))
    page.goto(f"{server.url}/#tab=calls&run={run.rpartition('/')[2]}")
    expect(page.locator("#status")).to_have_text("locked")
    next_poll(page)
    assert len(asked) == 1
    open_dashboard(page.context.new_page(), run, "")
    page.bring_to_front()
    expect(page.locator("#journeys article")).to_have_count(1)
