"""A view's host is not blamed for what it may do or was made to do, and passes only what it was seen to do."""

import pytest
from playwright.sync_api import expect

from tests.host_checks.view_faults import CHANGED, INPUT, RESULT, greeting
from tests.support.reference_view import expect_step, open_control, send
from tests.support.verdicts import ReferenceHost, Verdicts, expect_report, journal_of, receiving, sending


def test_a_host_that_speaks_straight_after_its_reply_has_not_waited(page, server):
    hasty = greeting(f"post(m); return post({{jsonrpc: '2.0', method: '{CHANGED}', params: {{theme: 'dark'}}}})")
    host = ReferenceHost(page, server, [hasty]).open()
    assert list(host.settled().problems) == ["message-not-early"]
    expect(host.view.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_notification_with_an_id_reaches_no_view(page, server):
    host = ReferenceHost(page, server, [sending(INPUT, "m.id = 'input'")]).open()
    assert list(host.settled().problems) == ["message-json-rpc", "input-sent"]


@pytest.mark.parametrize(
    ("label", "change"), [("ping reply", "m.error = null"), ("ui/no-such-method reply", "delete m.error.message")]
)
def test_a_reply_has_a_result_or_a_whole_error(page, server, label, change):
    assert list(ReferenceHost(page, server, [sending(label, change)]).open().settled().problems) == ["message-json-rpc"]


def test_the_view_takes_its_mode_from_the_reply(page, server):
    host = ReferenceHost(page, server, [sending(CHANGED, "return")]).open()
    host.settled()
    send(open_control(host.view, "Change display mode"))
    expect(host.view.locator("#host-badges")).to_contain_text("fullscreen")
    verdicts = host.until(lambda verdicts: verdicts["display-mode-notified"] == "warn")
    assert list(verdicts.problems) == ["display-mode-notified"]


def test_a_host_need_not_announce_that_its_window_was_resized(page, server):
    host = ReferenceHost(page, server, [sending(CHANGED, "return")]).open()
    assert host.settled()["frame-fixed-size"] == "pass"
    page.set_viewport_size({"width": 1100, "height": 900})
    send(open_control(host.view, "Send a message"))
    verdicts = host.until(lambda verdicts: verdicts["request-message"] == "pass")
    assert (verdicts.problems, verdicts["frame-fixed-size"]) == ({}, "pass")


def test_a_host_may_deliver_a_call_that_the_user_made_in_the_view(page, server):
    echo = f"if (m.result?.structuredContent?.config) post({{jsonrpc: '2.0', method: '{RESULT}', params: m.result}})"
    host = ReferenceHost(page, server, [sending("tools/call reply", echo)]).open()
    host.settled()
    host.view.get_by_role("tab", name="Call tool").click()
    send(host.view.locator("#call"))
    expect(host.view.locator("#result")).to_contain_text("delivered 2 times")
    expect(host.view.locator("#result .warn")).to_have_count(0)


def test_the_view_lists_no_tools_in_a_host_that_offers_none(page, server):
    counting = receiving("tools/list", "window.listed = true")
    host = ReferenceHost(page, server, [greeting("delete m.result.hostCapabilities.serverTools"), counting]).open()
    expect_report(host.view, "refused")
    assert page.evaluate("window.listed") is None


def test_a_view_that_shows_another_tools_result_is_not_held_against_an_earlier_call(appbridge, server):
    run = server.new_run()
    expect_report(appbridge.connect(f"{run}/mcp").open(enforceVisibility=True))
    before = Verdicts(run).problems
    view = appbridge.open(tool="debug-refresh", enforceVisibility=True)
    expect_step(view, "result")
    expect_report(view)
    assert Verdicts(run).problems == before
    expect(view.locator("#comparison")).to_contain_text("not compared")


def test_a_reply_that_never_left_is_not_missed(page, server):
    host = ReferenceHost(page, server, [sending("ui/notifications/tool-cancelled", "return")])
    host.open({"variant": "sse-no-reply"}, era="legacy")
    host.until(
        lambda _: any(
            e["payload"]["view"]["waited"] > 5 for e in journal_of(host.run) if e.get("type") == "view-report"
        )
    )
    assert Verdicts(host.run).having("fail") == {}
