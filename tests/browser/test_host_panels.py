"""The reference host's log and console, over many messages."""

from playwright.sync_api import expect

from tests.reference_host.scripted import PUPPET, RESULT, view_contents

pytest_plugins = ["tests.reference_host.host_fixtures"]

FLOOD = "(times) => { for (let n = 0; n < times; n++) post({method: 'notifications/message', params: {data: n}}) }"


def test_the_log_names_tools_marks_failures_and_filters(host, scripted):
    host.call("show", panel="log").shake_hands().expect(call="result")
    scripted.scripts["tools/call"] = {**RESULT, "isError": True}
    host.ask("tools/call", {"name": "for-app"})
    host.ask("tools/call", {"name": "unlisted"})
    host.page.get_by_test_id("log-failures").check()
    rows = host.page.locator("#log > :visible .row")
    expect(rows).to_have_text(["tools/call replyfor-appisError"] * 2 + ["tools/call replyunlistederror -32602"])
    host.page.get_by_test_id("log-filter").fill("SERVER for-app")
    expect(rows).to_have_count(1)
    host.shows("log-summary", "The filter shows 1 of")


def test_the_log_follows_until_the_reader_opens_an_entry_and_says_what_it_dropped(host):
    host.call("show", panel="log").shake_hands().view.evaluate(FLOOD, 100)
    rows = host.page.locator("#log > details")
    expect(rows.filter(has_text="notifications/message")).to_have_count(100)
    host.page.get_by_test_id("log-summary").scroll_into_view_if_needed()
    expect(rows.last).to_be_in_viewport()
    rows.last.locator("summary").click()
    opened = host.page.locator("#log > [open] summary")
    expect(host.page.get_by_role("button", name="Go to the latest")).to_be_visible()
    host.view.evaluate(FLOOD, 600)
    host.shows("log-summary", "Dropped")
    expect(opened).to_be_in_viewport()
    host.page.get_by_role("button", name="Go to the latest").click()
    host.view.evaluate(FLOOD, 5)
    expect(rows.last).to_be_in_viewport()
    host.shows("tab-messages", "last 100 of 705")


def test_the_console_has_logging_and_what_the_sandbox_blocked_until_the_next_view(host, scripted):
    code = """console.log("rows: %d", 3, {a: [1]}); confirm("Sure?");
      console.debug("Parsed message", 1); console.debug("details"); console.table([7]); open("https://example.test/");
      for (let n = 0; n < 30; n++) console.error("row", n);"""
    scripted.scripts["resources/read"] = view_contents(f"{PUPPET}<script>{code}</script>")
    host.call("show").shake_hands().click("view-errors")
    for text in ("rows: 3 {a: [1]}", "details", "[7]", "called confirm()", "open a window", "shows 20 of this sort"):
        host.shows("console", text)
    expect(host.page.get_by_test_id("console")).not_to_contain_text("Parsed message")
    host.shows("view-errors", "20 errors, 2 warnings")
    scripted.scripts["resources/read"] = view_contents()
    host.click("call")
    host.expect(calls="2", **{"view-errors": "0"}).shake_hands()
    expect(host.page.get_by_test_id("console")).to_be_empty()
