"""The reference host as an Apps host, judged by what a view receives."""

import base64
import json
from pathlib import Path

import jsonschema
import pytest
from playwright.sync_api import expect

from debug_server.protocol.spec import APP_MIME_TYPE
from tests.reference_host.scripted import HELLO, PUPPET, RESULT, URI, event, tool, view_contents
from tests.support.paths import PEERS
from tests.support.server import wait_for

pytest_plugins = ["tests.reference_host.host_fixtures"]


SCHEMA = json.loads((PEERS / "@modelcontextprotocol/ext-apps/dist/src/generated/schema.json").read_text())["$defs"]


def test_the_view_hears_nothing_until_initialized_then_input_and_result_once(host, scripted):
    host.call("show", {"a": 1}).expect(call="result", handshake="loaded")
    assert host.ask("tools/call", {"name": "plain"})["error"]["code"] == -32600
    assert host.ask("ui/initialize", {"clientInfo": HELLO["appInfo"]})["error"]["code"] == -32602
    hello = host.ask("ui/initialize", HELLO)["result"]
    host.click("theme")
    assert host.received() == []
    for _ in range(2):
        host.tell("ui/notifications/initialized")
        host.ask("ui/initialize", HELLO)
    assert [(each["method"].split("/")[-1], each["params"]) for each in host.received()] == [
        ("tool-input", {"arguments": {"a": 1}}),
        ("tool-result", {"resultType": "complete", **RESULT}),
        ("host-context-changed", {"theme": "dark"}),
    ]
    assert hello["hostContext"]["toolInfo"] == {"id": scripted.seen("tools/call")[0].id, "tool": scripted.tools[0]}
    # The published schema lets no value have both a width and a height.
    assert hello["hostContext"].pop("containerDimensions").keys() == {"width", "maxHeight"}
    jsonschema.validate(hello, SCHEMA["McpUiInitializeResult"])
    names = {option["const"] for option in SCHEMA["McpUiStyleVariableKey"]["anyOf"]}
    assert set(hello["hostContext"]["styles"]["variables"]) == names
    assert host.state["model"] == "done"


@pytest.mark.parametrize(
    ("script", "delivered"),
    [({**RESULT, "isError": True}, "tool-result"), ({"content": None}, "tool-cancelled")],
)
def test_an_error_result_is_delivered_and_a_failure_is_a_cancellation(host, scripted, script, delivered):
    scripted.scripts["tools/call"] = script
    host.call("show").shake_hands().expect(settled="true")
    assert [each["method"].split("/")[-1] for each in host.received()] == ["tool-input", delivered]


def test_each_unfit_resource_is_refused_and_the_result_still_shows(host, scripted):
    unfit = {
        'mimeType is "text/html"': view_contents(mimeType="text/html"),
        "2 contents": {"contents": view_contents()["contents"] * 2},
        "0 contents": {"contents": []},
        "neither text nor blob": {"contents": [{"uri": URI, "mimeType": APP_MIME_TYPE}]},
        "not base64": {"contents": [{"uri": URI, "mimeType": APP_MIME_TYPE, "blob": "!!!!"}]},
        "ui://other": view_contents(uri="ui://other"),
        "cannot be read": lambda request: request.reply(error={"code": -32602, "message": "gone"}),
    }
    host.open().expect(connection="connected")
    for number, (reason, script) in enumerate(unfit.items(), 1):
        scripted.scripts["resources/read"] = script
        host.click("call")
        host.expect(calls=str(number), view="refused", call="result").shows("view-problem", reason)
        expect(host.page.get_by_test_id("sandbox")).to_have_count(0)


def test_a_blob_is_read_as_utf8(host, scripted):
    blob = base64.b64encode(PUPPET.encode()).decode()
    scripted.scripts["resources/read"] = {"contents": [{"uri": URI, "mimeType": APP_MIME_TYPE, "blob": blob}]}
    assert host.call("show").shake_hands().view.inner_text("p") == "é € 😀"


def test_visibility_holds_in_both_directions(host, scripted):
    host.call("for-app").expect(call="refused")
    assert host.page.get_by_test_id("tool").locator("option").all_inner_texts() == ["show (view)", "plain", "for-model"]
    host.call("show").shake_hands()
    assert host.ask("tools/call", {"name": "for-app"})["result"]["_meta"] == RESULT["_meta"]
    assert "not visible" in host.ask("tools/call", {"name": "for-model"})["error"]["message"]
    assert "lists no tool" in host.ask("tools/call", {"name": "unlisted"})["error"]["message"]
    assert [each["name"] for each in host.ask("tools/list")["result"]["tools"]] == ["show", "plain", "for-app"]
    assert [request.params["name"] for request in scripted.seen("tools/call")] == ["show", "for-app"]


def test_a_views_requests_are_proxied_with_their_errors_progress_and_cancellation(host, scripted):
    host.call("show").shake_hands().expect(call="result")
    assert host.ask("resources/read", {"uri": URI})["result"]["contents"] == view_contents()["contents"]
    error = {"code": 7, "message": "no", "data": {"why": [1]}}
    scripted.scripts["tools/call"] = lambda request: request.reply(error=error)
    assert host.ask("tools/call", {"name": "plain"})["error"] == error

    def work(request):
        progress = {"progressToken": request.params["_meta"]["progressToken"], "progress": 1}
        request.stream(event(method="notifications/progress", params=progress))
        request.hold()

    scripted.scripts["tools/call"] = work
    host.view.evaluate("post({id: 9, method: 'tools/call', params: {name: 'plain', _meta: {progressToken: 'mine'}}})")
    assert host.wait_for("notifications/progress") == {"progressToken": "mine", "progress": 1}
    host.tell("notifications/cancelled", {"requestId": 9})
    wait_for(lambda: scripted.seen("tools/call")[-1].closed_by_client)


def test_noise_is_ignored_and_an_unknown_method_is_refused(host):
    host.call("show").shake_hands()
    host.view.evaluate("""() => {
      const loop = {}; loop.loop = loop;
      for (const noise of [null, "x", 1n, [], loop, {jsonrpc: "2.0", method: 5}]) parent.postMessage(noise, "*");
      for (let count = 0; count < 5000; count++) post({method: "notifications/message", params: {data: count}});
    }""")
    assert host.ask("constructor")["error"]["code"] == -32601
    host.shows("notices", "not JSON-RPC")


def test_a_views_state_outlasts_a_reload_and_not_a_new_call(host, scripted):
    def restored():
        return host.shake_hands().hello["hostContext"]["viewState"]

    assert host.call("show") and restored() is None
    most = host.hello["hostCapabilities"]["viewState"]["maxBytes"]
    state = {"a": "é" * ((most - len('{"a":""}')) // 2)}
    assert host.ask("ui/set-view-state", {"state": state})["result"] == {}
    for refused in ({"a": state["a"] + "x"}, [], "text"):
        assert host.ask("ui/set-view-state", {"state": refused})["error"]["code"] == -32602
    host.page.reload()
    assert restored() == state
    host.click("call")
    assert host.expect(calls="2") and restored() is None
    assert not scripted.seen("ui/set-view-state")


@pytest.mark.parametrize(("query", "mode"), [({}, "fullscreen"), ({"inline": "1"}, "inline")])
def test_a_view_starts_in_the_mode_that_its_resource_prefers(host, scripted, query, mode):
    ui = {"availableDisplayModes": ["sidebar", "fullscreen"], "preferredDisplayMode": "fullscreen"}
    scripted.scripts["resources/read"] = view_contents(_meta={"ui": ui})
    assert host.call("show", **query).shake_hands().hello["hostContext"]["displayMode"] == mode
    assert host.ask("ui/request-display-mode", {"mode": "pip"})["result"] == {"mode": mode}


def test_size_and_display_modes_follow_what_the_view_declared(host):
    host.call("show").shake_hands(availableDisplayModes=["inline", "fullscreen"])
    frame = host.page.get_by_test_id("sandbox")
    for asked, given in [(555, 555), (10**9, host.hello["hostContext"]["containerDimensions"]["maxHeight"])]:
        host.tell("ui/notifications/size-changed", {"height": asked})
        expect(frame).to_have_css("height", f"{given}px")
    assert host.ask("ui/request-display-mode", {"mode": "pip"})["result"] == {"mode": "inline"}
    assert host.ask("ui/request-display-mode", {"mode": "fullscreen"})["result"] == {"mode": "fullscreen"}
    change = next(each["params"] for each in host.received() if "displayMode" in each["params"])
    box = frame.bounding_box()
    assert change["containerDimensions"] == pytest.approx({"width": box["width"], "height": box["height"]}, abs=1)
    host.click("mode-inline")
    assert host.received()[-1]["params"]["displayMode"] == "inline"


def test_requests_that_share_an_id_all_end_with_their_view(host):
    host.call("show").shake_hands()
    host.view.evaluate("""() => {
      waiting.set("same", () => {});
      for (const _ of [1, 2]) post({id: "same", method: "ui/open-link", params: {url: "https://a.test/"}});
    }""")
    host.expect(questions="2").click("teardown")
    host.expect(view="closed", questions="0")


def test_messages_add_up_and_model_context_is_replaced(host):
    host.call("show").shake_hands()
    for text in ("<i>one</i>", "two"):
        content = [{"type": "text", "text": text}]
        assert host.ask("ui/message", {"role": "user", "content": content})["result"] == {}
        assert host.ask("ui/update-model-context", {"content": content})["result"] == {}
    host.shows("messages", "<i>one</i>")
    expect(host.page.get_by_test_id("model-context").locator("pre")).to_have_text("two")
    assert host.ask("ui/message", {"role": "assistant", "content": content})["error"]["code"] == -32602


def test_links_and_downloads_ask_first(host, scripted):
    host.call("show").shake_hands()
    for url in ("javascript:alert(1)", host.site.url(call="1")):
        assert "error" in host.ask("ui/open-link", {"url": url})
    start = "([method, params]) => { window.answer = ask(method, params); }"
    host.view.evaluate(start, ["ui/open-link", {"url": scripted.origin}])
    host.click("decline")
    assert host.view.evaluate("answer")["result"] == {"isError": True}
    assert len(host.page.context.pages) == 1
    host.view.evaluate(start, ["ui/open-link", {"url": scripted.origin}])
    with host.page.context.expect_page():
        host.click("accept")
    assert host.view.evaluate("answer")["result"] == {}
    file = {"type": "resource", "resource": {"uri": "file:///../..\\.a b.txt", "text": "é"}}
    host.view.evaluate(start, ["ui/download-file", {"contents": [file]}])
    with host.page.expect_download() as download:
        host.click("accept")
    assert download.value.suggested_filename == "a_b.txt"
    assert Path(download.value.path()).read_text("utf-8") == "é"


def test_a_views_tools_are_listed_called_and_gone_with_it(host):
    host.call("show").expect(handshake="loaded")
    host.view.evaluate("given => Object.assign(answers, given)", {"tools/list": {"tools": []}, "tools/call": RESULT})
    host.shake_hands(tools={"listChanged": True}).wait_for("tools/list")
    host.view.evaluate("tool => answers['tools/list'].tools.push(tool)", tool("move"))
    host.tell("notifications/tools/list_changed")
    host.click("tab-view-tools")
    host.shows("view-tool", "from the view puppet 1")
    host.click("call-view-tool")
    host.shows("view-tool-result", "done")
    host.tell("ui/notifications/request-teardown")
    host.expect(view="closed")
    expect(host.page.get_by_test_id("view-tool")).to_have_count(0)


def test_teardown_serves_the_view_while_it_waits_but_does_not_wait_for_ever(host, scripted):
    host.call("show").shake_hands().expect(call="result")
    host.view.evaluate("""() => {
      delete answers["ui/resource-teardown"];
      addEventListener("message", ({data}) => {
        if (data.method === "ui/resource-teardown") ask("tools/call", {name: "for-app"});
      });
    }""")
    host.page.get_by_test_id("tool").select_option("plain")
    host.click("call")
    host.expect(calls="2", call="result", view="none").shows("notices", "did not answer ui/resource-teardown")
    assert [request.params["name"] for request in scripted.seen("tools/call")] == ["show", "for-app", "plain"]
    assert len(scripted.seen("server/discover")) == 1
