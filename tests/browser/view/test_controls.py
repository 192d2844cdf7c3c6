"""Each control sends what the official schemas describe, and shows the reply."""

import json
import re

from jsonschema import Draft202012Validator
from playwright.sync_api import expect

from debug_server.protocol.spec import LEGACY_VERSION
from tests.support.paths import PEERS
from tests.support.reference_view import expect_step, open_control, send, view_html
from tests.support.schemas import schema_errors

EXT_APPS = PEERS / "@modelcontextprotocol" / "ext-apps" / "dist" / "src"
APPS_SCHEMAS = {
    schema["properties"]["method"]["const"]: schema
    for schema in json.loads((EXT_APPS / "generated" / "schema.json").read_text())["$defs"].values()
    if "const" in schema.get("properties", {}).get("method", {})
}
# The methods that ext-apps takes from the core protocol, by the name of their type.
CORE_TYPES = {
    "tools/call": "CallToolRequest",
    "tools/list": "ListToolsRequest",
    "resources/list": "ListResourcesRequest",
    "resources/templates/list": "ListResourceTemplatesRequest",
    "resources/read": "ReadResourceRequest",
    "prompts/list": "ListPromptsRequest",
    "sampling/createMessage": "CreateMessageRequest",
    "ping": "PingRequest",
    "notifications/message": "LoggingMessageNotification",
}
SENT_BY_HOSTS = re.compile(r"ui/notifications/(tool-|sandbox-|host-context)|ui/resource-teardown")


def is_probe(message):
    return "debug-server/probe" in message["params"].get("_meta", {})


def test_every_request_that_a_view_can_make_has_a_control_that_sends_it_validly(host, server):
    view = host.connect(f"{server.new_run()}/mcp").open()
    expect_step(view, "result")
    view.get_by_role("tab", name="Requests").click()
    for control in view.locator("#requests details[data-method]").all():
        control.locator("summary").first.click()
        choices = control.locator("select")
        for index in range(choices.locator("option").count() or 1):
            if choices.count():
                choices.select_option(index=index)
            expect(send(control)).to_contain_text(re.compile("Reply|Sent"))
        # AppBridge does not forward tools/list, nor prompts/list to a server with no prompts.
        if control.get_attribute("data-method") not in ("tools/list", "prompts/list"):
            assert control.locator(".reply .bad").count() == 0, control.inner_text()
    expect(view.locator("#banners")).to_contain_text("announced teardown")

    sent = [message for message in host.received() if "method" in message and not is_probe(message)]
    for message in sent:
        method = message["method"]
        if method in CORE_TYPES:
            assert schema_errors(LEGACY_VERSION, CORE_TYPES[method], message) == []
        else:
            Draft202012Validator(APPS_SCHEMAS[method]).validate({"method": method, "params": message["params"]})
    from_views = {method for method in APPS_SCHEMAS if not SENT_BY_HOSTS.match(method)}
    assert {message["method"] for message in sent} == from_views | set(CORE_TYPES)
    request_types = re.search(r"type AppRequest = (.*);", (EXT_APPS / "types.d.ts").read_text())[1].split(" | ")
    assert {name for name in request_types if not name.startswith("McpUi")} <= set(CORE_TYPES.values())


def test_the_call_form_has_each_parameter_and_shows_the_result(host, server):
    view = host.connect(f"{server.new_run()}/mcp").open()
    view.get_by_role("tab", name="Call tool").click()
    panel = view.locator("#call")
    for name in host.page.evaluate("host.tools.find(tool => tool.name === 'debug-tool').inputSchema.properties"):
        expect(panel.get_by_label(name, exact=True)).to_be_visible()
    panel.get_by_label("contentType").select_option("image")
    panel.get_by_label("multipleBlocks").uncheck()
    panel.get_by_label("seed").fill("5")
    panel.get_by_label("fill largeInput").fill("200000")
    reply = send(panel)
    expect(reply.locator("[data-block=image] img")).to_have_count(1)
    expect(reply).to_contain_text("largeInputLength: 200000")
    arguments = {"contentType": "image", "multipleBlocks": False, "seed": 5, "largeInput": "x" * 200_000}
    assert [call["params"]["arguments"] for call in host.received("tools/call") if not is_probe(call)] == [arguments]


def test_a_call_shows_progress_and_can_be_cancelled(host):
    view = host.mount(view_html(), bridge=False)
    view.get_by_role("tab", name="Call tool").click()
    reply = send(view.locator("#call"))
    call = host.wait_for("tools/call")
    host.notify("notifications/progress", {**call["params"]["_meta"], "progress": 2, "total": 5})
    expect(reply).to_contain_text("Progress: 2 of 5")
    reply.get_by_role("button", name="Cancel").click()
    assert host.wait_for("notifications/cancelled")["params"]["requestId"] == call["id"]


def test_a_field_that_cannot_be_read_is_named_and_nothing_is_sent(host, view):
    control = open_control(view, "Save view state")
    control.get_by_label("state").fill("{oops")
    expect(send(control)).to_contain_text("Not sent: state is not JSON")
    expect(control.get_by_label("state")).to_have_value("{oops")
    assert not host.received("ui/set-view-state")


def test_a_control_says_when_the_host_does_not_offer_it_and_shows_the_refusal(host):
    view = host.mount(view_html(), capabilities={})
    control = open_control(view, "List tools")
    expect(control).to_contain_text("does not declare serverTools")
    expect(send(control)).to_contain_text("-32601")
    control = open_control(view, "Change display mode")
    expect(control.get_by_role("button")).to_have_text("Send")
    control.get_by_label("mode").select_option("pip")
    expect(control.get_by_role("button")).to_have_text("Send anyway")
