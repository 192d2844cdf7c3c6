"""The handshake, the checks on each message, and the timeline."""

import pytest
from playwright.sync_api import expect

from tests.support.reference_view import copied_json, expect_step, view_html

pytestmark = pytest.mark.site_isolation

GREETING = {"protocolVersion": "2026-01-26", "hostInfo": {"name": "Scripted", "version": "9"}, "hostCapabilities": {}}
RESULT = {"jsonrpc": "2.0", "method": "ui/notifications/tool-result", "params": {"content": []}}
# A page cannot change its origin and keep its frames, so only a made-up event has the parent as source and another.
FROM_ELSEWHERE = """data => dispatchEvent(
    new MessageEvent("message", {data, source: parent, origin: "http://elsewhere.test"}))"""


def rows(view, direction=None):
    return view.locator(f".timeline > details{f'[data-direction={direction}]' if direction else ''}:visible")


def test_without_script_the_strip_says_that_only_the_html_came(host):
    host.page.evaluate(
        """srcdoc => document.body.append(
            Object.assign(document.createElement("iframe"), {name: "view", sandbox: "", srcdoc}))""",
        view_html(),
    )
    expect_step(host.view, "html")
    expect(host.view.locator("#step-script")).to_contain_text("has not run")
    expect(host.view.locator("#no-script")).to_be_visible()


def test_a_silent_host_is_named_and_a_late_reply_still_counts(host):
    view = host.mount(view_html(), bridge=False)
    expect(view.locator("#banners")).to_contain_text("No reply to ui/initialize")
    expect_step(view, "script")
    expect_step(view, "handshake", "waiting")
    assert [message["method"] for message in host.received()] == ["ui/initialize"]
    host.post({"jsonrpc": "2.0", "id": 1, "result": GREETING})
    expect_step(view, "handshake")
    expect(view.locator("#host-name")).to_have_text("in Scripted 9")
    expect(view.locator("#banners")).to_be_empty()


@pytest.mark.parametrize("reply", [{"error": {"code": -32601, "message": "no apps here"}}, {"result": "no apps here"}])
def test_a_failed_handshake_shows_the_reply(host, reply):
    view = host.mount(view_html(), bridge=False)
    host.post({"jsonrpc": "2.0", "id": host.wait_for("ui/initialize")["id"], **reply})
    expect_step(view, "handshake", "failed")
    expect(view.locator("#banners")).to_contain_text("no apps here")
    assert not host.received("ui/notifications/initialized")


def test_a_result_sent_before_the_handshake_is_shown_and_marked(host):
    view = host.mount(view_html(), bridge=False)
    host.wait_for("ui/initialize")
    host.post(RESULT)
    expect_step(view, "result")
    expect(rows(view, "in")).to_contain_text("before the handshake")
    expect(view.locator("#step-input")).to_contain_text("not yet")


def test_a_message_from_another_window_or_origin_is_logged_and_ignored(host, view):
    host.frame.evaluate("data => postMessage(data, '*')", RESULT)
    expect(rows(view, "ignored")).to_contain_text(["not from the parent window"])
    host.frame.evaluate(FROM_ELSEWHERE, RESULT)
    expect(rows(view, "ignored").last).to_contain_text("not from the host's origin")
    expect(view.locator("#step-result")).to_contain_text("not yet")


def test_after_the_handshake_it_posts_only_to_the_origin_that_answered(host):
    view = host.mount(view_html(), bridge=False)
    host.wait_for("ui/initialize")
    host.frame.evaluate(FROM_ELSEWHERE, {"jsonrpc": "2.0", "id": 1, "result": GREETING})
    expect(rows(view, "out").nth(1)).to_contain_text("ui/notifications/initialized")
    # Messages keep their order, so whatever the view posted to this host has come before this one.
    host.frame.evaluate("parent.postMessage({method: 'last'}, '*')")
    host.wait_for("last")
    assert [message["method"] for message in host.received()] == ["ui/initialize", "last"]


def test_it_works_under_a_parent_whose_origin_cannot_be_named(page):
    relay = f"""<iframe sandbox="allow-scripts"></iframe><script>
        onmessage = ({{data, source}}) => {{
          if (source === parent) document.querySelector("iframe").srcdoc = data;
          else if (data.id) source.postMessage({{jsonrpc: "2.0", id: data.id, result: {GREETING}}}, "*");
          else document.body.append(data.method + " ");
        }}</script>"""
    page.evaluate(
        """([srcdoc, html]) => document.body.append(Object.assign(document.createElement("iframe"),
            {sandbox: "allow-scripts", srcdoc, onload() { this.contentWindow.postMessage(html, "*"); }}))""",
        [relay, view_html()],
    )
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("ui/notifications/initialized")


def test_opened_on_its_own_it_says_that_it_has_no_host(page):
    page.set_content(view_html())
    expect(page.locator("#banners")).to_contain_text("not in a frame")


def test_it_answers_ping_teardown_and_unknown_requests(host, view):
    for number, method in enumerate(["ping", "ui/resource-teardown", "made/up"], 100):
        host.post({"jsonrpc": "2.0", "id": number, "method": method, "params": {}})
    host.page.wait_for_function("host.received.some(message => message.id === 102)")
    replies = {message["id"]: message for message in host.received() if "method" not in message}
    assert (replies[100]["result"], replies[101]["result"], replies[102]["error"]["code"]) == ({}, {}, -32601)
    expect(view.locator("#banners")).to_contain_text("announced teardown")


def test_the_timeline_holds_whatever_came(host, view):
    host.notify("made/up", {"needle": "a+b"})
    host.page.evaluate("""() => {
        const loop = {big: 1n, map: new Map([[1, 2]]), bytes: new Uint8Array(3), nothing: undefined};
        loop.loop = loop;
        const stray = {jsonrpc: "2.0", id: 77, result: {}};
        for (const message of ["plain words", null, undefined, [1], stray, loop]) host.post(message);
    }""")
    expect(rows(view, "in").last).to_contain_text("not handled by this view")
    expect(rows(view, "ignored")).to_contain_text(["plain words", "null", "JSON-RPC", "[1]", "no open request", "big"])
    rows(view, "ignored").last.click()
    expect(rows(view, "ignored").last.locator(".json .warn")).to_have_text(
        ["<BigInt 1>", "<Map of 1>", "<Uint8Array of 3>", "<undefined>", "<cycle>"]
    )


def test_the_timeline_filters_and_copies_what_is_on_show(host, view):
    host.notify("made/up", {"padding": "x" * 5000, "needle": "a+(b"})
    view.get_by_label("Direction").select_option("in")
    expect(rows(view)).to_contain_text(["ui/initialize", "made/up"])
    expect(rows(view, "out")).to_have_count(0)
    view.get_by_label("Filter").fill("A+(B")
    expect(rows(view)).to_have_count(1)
    # This frame has no clipboard-write permission.
    [entry] = copied_json(host.page, view.get_by_role("button", name="Copy as JSON"))["entries"]
    assert entry["message"]["params"] == {"padding": "x" * 5000, "needle": "a+(b"}
    assert (entry["direction"], entry["origin"]) == ("in", host.page.evaluate("origin"))


def test_where_all_copying_is_denied_the_text_is_offered_selected(host, view):
    host.frame.evaluate("void (document.execCommand = () => false)")
    view.get_by_role("button", name="Copy as JSON").click()
    field = view.get_by_label("Text to copy")
    expect(field).to_be_focused()
    assert "ui/initialize" in field.evaluate("field => field.value.slice(field.selectionStart, field.selectionEnd)")


def test_a_flood_drops_the_oldest_messages_and_counts_them(host):
    view = host.mount(view_html(), bridge=False)
    host.wait_for("ui/initialize")
    host.page.evaluate("for (let number = 1; number <= 1200; number++) host.post(`noise ${number}`)")
    expect(view.locator(".tally")).to_have_text("1,000 of 1,000 messages; 201 older dropped")
    expect(rows(view).first).to_contain_text("noise 201")
    view.locator(".tally").scroll_into_view_if_needed()
    expect(rows(view).last).to_be_in_viewport()
