"""What each bridge variant posts, as a host on the official AppBridge receives it."""

import pytest
from playwright.sync_api import expect

from tests.support.appbridge import AppBridgeHost
from tests.support.reference_view import expect_step

INITIALIZE, INITIALIZED = "ui/initialize", "ui/notifications/initialized"
SIZE = "ui/notifications/size-changed"


@pytest.fixture
def mount(page, site, server):
    """Opens the variant without waiting for a handshake that may never come."""

    def mount(name):
        host = AppBridgeHost(page, site).connect(f"{server.new_run()}/variant/bridge-{name}/mcp", "modern")
        page.evaluate("() => { host.open({ tool: 'debug-tool', args: {} }); }")
        expect(host.view.locator("#variant")).to_contain_text(f"bridge-{name}")
        return host

    return mount


def posted(host):
    """All that the view has posted so far: messages keep their order, so a last one flushes the rest."""
    host.frame.evaluate("parent.postMessage('flush', '*')")
    host.page.wait_for_function("host.received.includes('flush')")
    return host.page.evaluate("host.received.splice(host.received.indexOf('flush'), 1) && host.received")


def methods(host):
    return [message.get("method") for message in posted(host) if isinstance(message, dict)]


def sizes(host):
    return [message["params"] for message in posted(host) if message.get("method") == SIZE]


def reply_to(host, request_id):
    found = "id => host.received.find(message => message.id === id && !message.method)"
    return host.page.wait_for_function(found, arg=request_id).json_value()


def ask(host, method, params=None):
    host.post({"jsonrpc": "2.0", "id": method, "method": method, "params": params or {}})


def test_no_handshake(mount):
    host = mount("no-handshake")
    expect(host.view.locator("#step-handshake")).to_contain_text("never sent")
    assert posted(host) == []


def test_no_initialized(mount):
    host = mount("no-initialized")
    expect(host.view.locator("#step-handshake")).to_contain_text("never finished")
    sent = methods(host)
    assert sent[0] == INITIALIZE and INITIALIZED not in sent


def test_slow_handshake(mount):
    host = mount("slow-handshake")
    host.wait_for(INITIALIZE)
    assert host.frame.evaluate("performance.now()") >= 5000
    expect_step(host.view, "result")


@pytest.mark.parametrize(
    ("name", "method", "fields"),
    [
        ("client-info", INITIALIZE, {"protocolVersion", "clientInfo", "appCapabilities"}),
        ("no-capabilities", INITIALIZE, {"protocolVersion", "appInfo"}),
        ("core-initialize", "initialize", {"protocolVersion", "clientInfo", "capabilities"}),
    ],
)
def test_openings_that_the_official_bridge_refuses(mount, name, method, fields):
    host = mount(name)
    assert host.wait_for(method)["params"].keys() == fields
    expect_step(host.view, "handshake", "failed")
    assert methods(host) == [method]


def test_unknown_version(mount):
    host = mount("unknown-version")
    assert host.wait_for(INITIALIZE)["params"]["protocolVersion"] == "2099-01-01"
    expect_step(host.view, "result")


def test_double_handshake(mount):
    host = mount("double-handshake")
    host.wait_for(INITIALIZED, 2)
    assert [method for method in methods(host) if "initialize" in (method or "")] == [INITIALIZE, INITIALIZED] * 2


def test_early_request(mount):
    host = mount("early-request")
    expect_step(host.view, "result")
    assert methods(host)[:2] == ["tools/call", INITIALIZE]


def test_late_handlers_miss_what_comes_first_and_get_what_comes_later(mount):
    host = mount("late-handlers")
    expect(host.view.get_by_text("not handled by this view").first).to_be_attached()
    expect(host.view.locator("#input")).to_contain_text("None has arrived")
    host.page.evaluate(
        "setInterval(host.post, 200, {jsonrpc: '2.0', method: 'ui/notifications/tool-input', params: {arguments: {}}})"
    )
    expect_step(host.view, "input")


@pytest.mark.parametrize(
    ("name", "is_as_described"),
    [
        ("zero-height", lambda size: size == {"height": 0}),
        ("too-wide", lambda size: size["width"] == 5000 and size["height"] > 0),
        ("size-string", lambda size: size["height"].endswith("px")),
    ],
)
def test_reported_sizes(mount, name, is_as_described):
    host = mount(name)
    host.wait_for(SIZE)
    assert all(map(is_as_described, sizes(host)))


def test_no_size(mount):
    host = mount("no-size")
    expect_step(host.view, "result")
    assert sizes(host) == []


def test_full_height_reports_its_frame_and_not_its_content(mount):
    host = mount("full-height")
    expect_step(host.view, "result")
    host.page.evaluate("host.frame.style.height = '123px'")
    host.page.wait_for_function("host.received.some(message => message.params?.height === host.frame.clientHeight)")
    frame, content = host.frame.evaluate("[innerHeight, document.querySelector('main').offsetHeight]")
    assert sizes(host)[-1] == {"height": frame} and frame < content


def test_growing(mount):
    host = mount("growing")
    host.page.wait_for_function("host.frame.clientHeight > 1500")
    host.page.evaluate("host.bridge.sendHostContextChange({containerDimensions: {maxHeight: 100}})")
    host.page.wait_for_function("host.frame.clientHeight > 2000")
    before, last = sizes(host)[-2:]
    assert last["height"] > before["height"]


def test_noise(mount):
    host = mount("noise")
    expect_step(host.view, "result")
    messages = posted(host)
    noise = [message for message in messages if not (isinstance(message, dict) and "jsonrpc" in message)]
    assert messages[:9] == noise[:9] == noise[9:]
    assert {type(message) for message in noise} == {str, type(None), int, list, dict}


def test_unknown_method(mount):
    host = mount("unknown-method")
    expect(host.view.locator("#unknown-reply")).to_contain_text("-32601")
    assert "id" in host.wait_for("ui/no-such-method") and "id" not in host.wait_for("ui/notifications/no-such-event")


def test_ignores_teardown(mount):
    host = mount("ignores-teardown")
    expect_step(host.view, "result")
    ask(host, "ui/resource-teardown")
    ask(host, "ping")
    assert reply_to(host, "ping")["result"] == {}
    host.page.wait_for_timeout(1000)
    assert "ui/resource-teardown" not in [message.get("id") for message in posted(host)]


def test_teardown_error(mount):
    host = mount("teardown-error")
    expect_step(host.view, "result")
    ask(host, "ui/resource-teardown")
    assert reply_to(host, "ui/resource-teardown")["error"]["code"] == -32601


def test_app_tools(mount):
    host = mount("app-tools")
    expect_step(host.view, "result")
    assert host.wait_for(INITIALIZE)["params"]["appCapabilities"]["tools"] == {}
    listed = host.page.evaluate("host.bridge.listTools({})")["tools"]
    assert [tool["name"] for tool in listed] == ["read-counter", "add-to-counter"]

    def call(name, **arguments):
        return host.page.evaluate("params => host.bridge.callTool(params)", {"name": name, "arguments": arguments})

    call("add-to-counter", amount=3)
    assert call("add-to-counter", amount="many")["isError"] and call("no-such-tool")["isError"]
    assert call("read-counter")["structuredContent"] == {"counter": 3}
    expect(host.view.locator("#counter")).to_have_text("3")
