"""What the view does when a result or its own configuration asks it to try something."""

import pytest
from playwright.sync_api import expect

from tests.support.reference_view import view_html


def deliver(host, **notice):
    notice = {"variant": "some-variant", "text": "Read this first.", **notice}
    host.notify("ui/notifications/tool-result", {"content": [], "_meta": {"debug-server/notice": notice}})


def scripted(host, **config):
    view = host.mount(view_html(**config), bridge=False)
    host.wait_for("ui/initialize")
    host.post({"jsonrpc": "2.0", "id": 1, "result": {"hostCapabilities": {"serverTools": {}}}})
    return view


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"error": {"code": -32602, "message": "what came"}}, "refused"),
        ({"result": {"content": [{"type": "text", "text": "what came"}]}}, "allowed"),
        ({"result": {"content": [{"type": "text", "text": "what came"}], "isError": True}}, "unclear"),
    ],
)
def test_the_outcome_of_a_tried_call_is_what_was_observed(host, reply, outcome):
    view = scripted(host, tryTool="hidden")
    call = host.wait_for("tools/call")
    assert call["params"] == {"name": "hidden", "arguments": {}}
    expect(view.locator("[data-tried=waiting]")).to_be_visible()
    host.post({"jsonrpc": "2.0", "id": call["id"], **reply})
    expect(view.locator(f"[data-tried={outcome}]")).to_contain_text("what came")


def test_a_notice_acts_once_however_often_it_is_delivered(host):
    view = scripted(host, tryTool="hidden")
    for _ in range(3):
        deliver(host, tryTool="hidden", readUri="ui://broken")
    expect(view.locator("#result")).to_contain_text("delivered 3 times")
    host.post({"jsonrpc": "2.0", "id": host.wait_for("resources/read")["id"], "error": {"message": "no such view"}})
    expect(view.locator("#notice")).to_contain_text("Read this first.")
    expect(view.locator("[data-read]")).to_contain_text("no such view")
    assert (len(host.received("tools/call")), len(host.received("resources/read"))) == (1, 1)
