"""The reader's place outlasts polls, other clients, Back and a reload."""

from playwright.sync_api import expect

from tests.support.client import Client
from tests.support.dashboard import go_to, next_poll, open_dashboard


def test_an_open_call_keeps_its_sections_and_selection_as_it_goes_on(page, run):
    client = Client(f"{run}/mcp")
    with client.stream(client.call_message(meta={"progressToken": 1}, delayMs=60_000)):
        open_dashboard(page, run, "tab=traffic")
        page.locator("#entries a").click()
        headers = page.locator("#entry figure").last.locator('[data-key="headers"]')
        headers.locator("summary").click()
        headers.locator("pre").evaluate("(pre) => getSelection().selectAllChildren(pre)")
        events = page.locator('#entry [data-key="events 0"] > summary')
        expect(events).not_to_have_text(events.inner_text())
    expect(page.locator("#entry")).to_contain_text("the client disconnected")
    expect(headers.locator("pre")).to_be_visible()
    expect(headers.locator("summary")).to_be_focused()
    assert "text/event-stream" in page.evaluate("String(getSelection())")


def test_a_pause_says_so_and_outlasts_a_reload(page, run):
    client, rows = Client(f"{run}/mcp"), page.locator("#entries a")
    client.call()
    open_dashboard(page, run, "tab=traffic")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#status")).to_have_text("paused")
    client.tools()
    expect(page.locator("#traffic-count")).to_have_text("2")
    expect(rows).to_have_count(1)
    expect(page.locator("#notices")).to_contain_text("Paused. What is shown is from")
    go_to(page, "calls")
    expect(page.locator("#status")).to_have_text("live")
    page.go_back()
    page.reload()
    expect(rows).to_have_count(2)
    expect(page.locator("#status")).to_have_text("paused")
    client.tools()
    page.get_by_role("button", name="Resume").click()
    expect(rows).to_have_count(3)
    expect(page.locator("#status")).to_have_text("live")


def test_a_reload_and_a_second_tab_have_the_same_filters_and_theme(page, run):
    client = Client(f"{run}/mcp")
    client.call(simulateError=True)
    client.tools()
    open_dashboard(page, run, "")
    page.locator("#search").press_sequentially("crlf")
    page.locator("#family").select_option("sse")
    go_to(page, "traffic")
    page.locator("#filter").fill("tools")
    page.locator("#kind").select_option("problem")
    page.locator("#traffic-client").select_option("test-client 1.0")
    page.locator("#entries a").click()
    page.get_by_role("button", name="Theme").click()
    page.reload()
    second = page.context.new_page()
    second.goto(page.url)
    for tab in (second, page):
        tab.bring_to_front()
        expect(tab.locator("#entries a")).to_contain_text(["isError"])
        expect(tab.locator("#entry h2")).to_have_text("tools/call debug-tool")
        fields = [tab.locator(name).input_value() for name in ("#filter", "#kind", "#traffic-client")]
        assert fields == ["tools", "problem", "test-client 1.0"]
        expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
        go_to(tab, "catalogue")
        expect(tab.locator("#variants a b")).to_have_text(["sse-crlf"])
        expect(tab.locator("#family")).to_have_value("sse")


def test_verdicts_stay_with_their_host_when_another_calls(page, run):
    Client(f"{run}/mcp", name="first").call()
    open_dashboard(page, run, "tab=verdicts")
    Client(f"{run}/mcp", name="second").call()
    expect(page.locator("#other-hosts")).to_have_text("1 more in this run")
    expect(page.locator("#host")).to_have_value("first 1.0")
    page.reload()
    expect(page.locator('.result[data-key="client-info"]')).to_contain_text("first 1.0")


def test_evidence_is_brought_into_sight_and_back_returns_to_the_verdict(page, run):
    client = Client(f"{run}/mcp")
    client.post(client.call_message(), {"accept": "application/json"})
    for _ in range(220):
        client.call("debug-refresh")
    open_dashboard(page, run, "tab=verdicts&filter=nothing-matches")
    link = page.locator(".result").first.get_by_role("link", name="#")
    number = link.inner_text()
    page.locator("main").evaluate("(main) => main.scrollTo(0, 40)")
    link.click()
    row = page.locator("#entries [aria-current]")
    expect(row).to_contain_text(f"{number} ·")
    expect(row).to_be_in_viewport()
    expect(page.locator("#entries .gap")).to_have_text("45 rows not shown")
    page.go_back()
    expect(page.locator("main")).to_have_js_property("scrollTop", 40)
    page.reload()
    expect(page.locator("main")).to_have_js_property("scrollTop", 40)

    # The list is now scrolled to its end, and does not have the next entry yet.
    go_to(page, "traffic")
    go_to(page, "calls")
    client.call()
    expect(page.locator("#journeys article")).to_have_count(2)
    page.locator("#journeys h3 a").first.click()
    expect(row).to_be_in_viewport()


def test_new_calls_do_not_push_away_what_is_being_read(page, run):
    client = Client(f"{run}/mcp")
    for _ in range(30):
        client.call()
    open_dashboard(page, run, "tab=calls")
    key = page.locator("#journeys article").last.get_attribute("data-key")
    card = page.locator(f'#journeys [data-key="{key}"]')
    card.scroll_into_view_if_needed()
    top = card.bounding_box()["y"]
    for _ in range(40):
        client.call()
    expect(page.locator("#calls-note")).to_contain_text("of 70 calls")
    next_poll(page)
    assert abs(card.bounding_box()["y"] - top) < 2
