import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from debug_server.variants import CATALOGUE
from tests.support.client import Client
from tests.support.dashboard import open_dashboard
from tests.support.server import running_server

ODD_TOKEN = "s3cret+é&x"
MARKUP = '<img src=x onerror="document.title=1"><b id="injected">'


def test_the_catalogue_is_searched_and_read_by_keyboard(page, run):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_dashboard(page, run, "")
    expect(page.locator("#variants a")).to_have_count(len(CATALOGUE))
    page.keyboard.press("/")
    page.keyboard.type("WRONG mime")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    detail = page.locator("#variant")
    expect(detail.locator(".added")).to_contain_text('"mimeType":"text/html",')
    expect(detail.locator("figure").first).to_contain_text(f"POST {urlsplit(run).path}/variant/view-wrong-mime/mcp")
    detail.get_by_role("button", name="Copy URL").press("Enter")
    expect(detail.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == f"{run}/variant/view-wrong-mime/mcp"
    detail.get_by_role("link", name="legacy", exact=True).press("Enter")
    expect(detail.locator("figure").first).to_contain_text("mcp-session-id")


def test_one_click_renders_a_view_and_the_call_is_followed_to_its_end(page, run):
    open_dashboard(page, run, "tab=calls")
    expect(page.locator("#nothing-yet")).to_contain_text(f"{run}/mcp")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Render debug-tool").click()
    expect(opened.value.locator("html")).to_have_attribute("data-delivered", "result")
    page.bring_to_front()
    call = page.locator("#journeys article")
    expect(call.locator('[data-seen="true"]')).to_have_count(6)
    expect(call.locator("summary")).to_have_text("Sent versus received intact")
    call.locator('[data-stage="view-read"] a').click()
    expect(page.locator("#entry h2")).to_contain_text("resources/read ui://debug-tool/mcp-app.html")


def test_a_variant_renders_from_its_page(page, run):
    open_dashboard(page, run, "variant=view-wrong-mime")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Render in the reference host").click()
    expect(opened.value.get_by_test_id("view-problem")).to_contain_text("text/html")


def test_a_field_that_the_host_changed_is_listed_first(page, run):
    # A host that parses JSON in JavaScript rounds these.
    open_dashboard(page, run, "variant=result-big-integers")
    with page.context.expect_page():
        page.get_by_role("link", name="Render in the reference host").click()
    page.bring_to_front()
    page.get_by_role("link", name="Calls").click()
    expect(page.locator("#journeys tr").nth(1)).to_contain_text("changed1234567890123456789")


def test_a_stage_that_was_not_seen_does_not_read_as_reached(page, run):
    Client(f"{run}/mcp").call()
    open_dashboard(page, run, "tab=calls")
    expect(page.locator('#journeys [data-seen="true"]')).to_contain_text(["called"])
    expect(page.locator('#journeys [data-seen="false"]')).to_contain_text(["not observed"] * 5)
    expect(page.locator("#journeys")).not_to_contain_text("intact")


def test_a_missing_stage_is_not_laid_on_the_host_alone_under_a_variant(page, run):
    Client(f"{run}/variant/view-no-link/mcp", "modern").call()
    open_dashboard(page, run, "tab=calls")
    expect(page.locator("#journeys article")).to_contain_text("The variant may be the cause")


def test_a_tab_chosen_while_the_server_is_down_does_not_show_the_last_one(page, run):
    open_dashboard(page, run, "")
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("link", name="Verdicts").click()
    expect(page.locator("#problem")).to_contain_text("does not answer")
    expect(page.locator("#catalogue")).to_be_hidden(timeout=5000)


def test_traffic_is_live_and_filtered(page, run):
    open_dashboard(page, run, "tab=traffic")
    client, rows = Client(f"{run}/mcp"), page.locator("#entries a")
    client.tools()
    client.call(simulateError=True)
    Client(f"{run}/mcp", name="other").call(variant="result-big-integers")
    with client.send_on_socket(client.call_message(delayMs=60_000)):
        expect(rows).to_contain_text(["still open", "result-big-integers", "isError", "tools/list"])
        rows.first.click()
        expect(page.locator("#entry")).to_contain_text('"delayMs": 60000')
    expect(page.locator("#entry")).to_contain_text("the client disconnected")
    expect(rows.first).to_be_focused()

    page.locator("#kind").select_option("problem")
    expect(rows).to_contain_text(["the client disconnected", "isError"])
    expect(rows).to_have_count(2)
    page.locator("#kind").select_option("")
    page.locator("#filter").fill("LIST")
    expect(rows).to_have_count(1)
    page.locator("#filter").fill("")
    page.locator("#traffic-client").select_option("other 1.0")
    rows.click()
    # A tree would show the long integers rounded.
    reply = page.locator("#entry figure").last
    expect(reply.locator("details[open]")).to_contain_text('"structuredContent"')
    expect(reply.locator(".json")).to_have_count(0)


def test_what_a_host_wrote_stays_text(page, run):
    client = Client(f"{run}/mcp", "legacy", name=MARKUP)
    client.call(rawResult=json.dumps({"content": MARKUP}))
    client.call("debug-log", type=MARKUP, payload={MARKUP: MARKUP})
    open_dashboard(page, run, "tab=traffic")
    page.locator("#entries a").first.click()
    for tab, part in (("traffic", "#entry"), ("calls", "#journeys"), ("verdicts", "#host")):
        if tab != "traffic":
            page.locator(f'[data-tab="{tab}"]').click()
        expect(page.locator(part)).to_contain_text(MARKUP)
        expect(page.locator("img, #injected")).to_have_count(0)


def test_verdicts_are_by_host_and_can_be_downloaded(page, run):
    Client(f"{run}/mcp", name="first").call()
    Client(f"{run}/mcp", name="second").call()
    open_dashboard(page, run, "tab=verdicts")
    expect(page.locator("#host")).to_have_value("second 1.0")
    with page.expect_response(lambda response: "client=first" in response.url) as answer:
        page.locator("#host").select_option("first 1.0")
    passed = [result["id"] for result in answer.value.json()["results"] if result["verdict"] == "pass"]
    page.get_by_role("button", name=f"{len(passed)} pass").click()
    expect(page.locator(".result code")).to_have_text(passed)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download JSON").click()
    report = json.loads(Path(download.value.path()).read_text())
    assert (report["format"], report["host"], len(report["journeys"])) == (1, "first 1.0", 2)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download HTML").click()
    assert download.value.suggested_filename.endswith("first-1.0.html")
    assert all(name in Path(download.value.path()).read_text() for name in ["first 1.0", *passed])


def test_a_failed_check_comes_first_and_links_its_evidence(page, run):
    client = Client(f"{run}/mcp")
    client.tools()
    client.post(client.call_message(), {"accept": "application/json"})
    open_dashboard(page, run, "tab=verdicts")
    first = page.locator(".result").first
    expect(first).to_have_attribute("data-verdict", "fail")
    first.get_by_role("link", name="#").click()
    expect(page.locator("#entry h2")).to_have_text("tools/call debug-tool")


def test_a_pin_shows_and_resets(page, run):
    client = Client(f"{run}/mcp")
    open_dashboard(page, run, "")
    client.call(variant="view-wrong-mime", pin=True)
    pin = page.locator(f'[data-key="pin {run.rpartition("/")[2]}"]')
    expect(pin).to_contain_text("view-wrong-mime")
    pin.get_by_role("button", name="Reset").click()
    expect(pin).to_have_count(0)
    assert client.read_linked_view()["contents"][0]["mimeType"] == "text/html;profile=mcp-app"


@pytest.mark.parametrize("fragment", ["", "variant=flow-input-loop", "tab=traffic", "tab=calls", "tab=verdicts"])
def test_nothing_overflows_a_narrow_screen(page, run, fragment):
    page.set_viewport_size({"width": 320, "height": 640})
    Client(f"{run}/mcp", name="n" * 200).call(variant="result-image-with-structured")
    open_dashboard(page, run, fragment)
    if "variant" in fragment:
        expect(page.locator("#variant figure").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_on_a_narrow_screen_the_focus_follows_from_the_list_to_the_detail_and_back(page, run):
    page.set_viewport_size({"width": 320, "height": 640})
    open_dashboard(page, run, "")
    row = page.locator('#variants [data-key="sse-crlf"]')
    row.press("Enter")
    expect(page.locator("#variant")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()


def test_the_token_opens_the_page_and_goes_nowhere_else(page):
    with running_server("--token", ODD_TOKEN, "--public-url", "https://tunnel.example") as server:
        Client(f"{server.url}/mcp").call()
        page.goto(server.url)
        expect(page.locator("#unlock")).to_contain_text("printed at start-up")
        expect(page.locator("#variant")).to_contain_text("https://tunnel.example/mcp")
        page.get_by_label("Token").fill(ODD_TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#traffic-count")).to_have_text("1")

        page.evaluate("localStorage.clear()")
        link = next(word for word in server.output.split() if "?token=" in word)
        page.goto(f"{link}#tab=traffic")
        requests = []
        page.context.on("request", lambda request: requests.append(request))
        expect(page.locator("#entries a")).to_have_count(1)
        assert "token" not in page.url and page.context.cookies() == []
        page.get_by_role("link", name="Catalogue").click()
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="Render debug-tool").click()
        expect(opened.value.locator("html")).to_have_attribute("data-delivered", "result")
        for request in requests:
            if not request.url.startswith(f"{server.url}/api/"):
                assert "s3cret" not in request.url + str(request.headers)
        assert "s3cret" not in server.output.partition("Add it to a host")[2]


def test_a_page_on_another_port_can_neither_read_nor_reset_nor_frame(page, server, run):
    client = Client(f"{run}/mcp")
    client.call(variant="view-wrong-mime", pin=True)
    with running_server() as neighbour:
        page.goto(f"{neighbour.url}/healthz")
        attempt = "([url, method]) => fetch(url, {method}).then((reply) => reply.status, () => 'blocked')"
        api = run.replace("/run/", "/api/runs/")
        assert page.evaluate(attempt, [f"{run}/mcp", "GET"]) == 405
        assert page.evaluate(attempt, [f"{api}/journal", "GET"]) == "blocked"
        assert page.evaluate(attempt, [f"{api}/pin", "DELETE"]) == "blocked"
        with page.expect_event("requestfailed") as framing:
            page.evaluate(
                "(src) => document.body.append(Object.assign(document.createElement('iframe'), {src}))", server.url
            )
        assert "BLOCKED_BY_RESPONSE" in framing.value.failure
    assert client.read_linked_view()["contents"][0]["mimeType"] == "text/html"
    client.call(pin=True)
