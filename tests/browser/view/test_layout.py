"""Size, theme, narrow frames and the keyboard."""

import pytest
from playwright.sync_api import expect

from tests.support.reference_view import expect_step, open_control, send, view_html

SIZE_CHANGED = "ui/notifications/size-changed"


def expect_frame_to_fit(host):
    host.frame.wait_for_function("innerHeight === Math.ceil(document.body.getBoundingClientRect().height)")


def test_it_takes_the_hosts_theme_and_variables(host):
    body = host.mount(view_html(), context={"theme": "dark"}).locator("body")
    expect(body).to_have_css("background-color", "rgb(21, 23, 28)")
    host.page.emulate_media(color_scheme="dark")
    host.page.evaluate("host.bridge.sendHostContextChange({theme: 'light'})")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    variables = {"--color-background-primary": "light-dark(rgb(1, 2, 3), red)", "--font-sans": "serif"}
    insets = {"top": 20, "right": 0, "bottom": 0, "left": 0}
    host.notify("ui/notifications/host-context-changed", {"styles": {"variables": variables}, "safeAreaInsets": insets})
    expect(body).to_have_css("background-color", "rgb(1, 2, 3)")
    expect(body).to_have_css("font-family", "serif")
    expect(body).to_have_css("padding-top", "20px")


def test_the_frame_grows_and_shrinks_with_the_content_until_a_size_is_set_by_hand(host, view):
    for tab in ["Requests", "Timeline"]:
        view.get_by_role("tab", name=tab).click()
        expect_frame_to_fit(host)
    control = open_control(view, "Report a size")
    expect(send(control)).to_contain_text("Sent")
    host.frame.wait_for_function("innerHeight === 400")
    control.get_by_role("button", name="Follow the content").click()
    expect_frame_to_fit(host)
    assert len(host.received(SIZE_CHANGED)) < 15


def test_it_asks_for_no_more_than_the_hosts_max_height(host):
    host.mount(view_html(), context={"containerDimensions": {"maxHeight": 300}})
    assert host.wait_for(SIZE_CHANGED)["params"] == {"height": 300}
    host.page.evaluate("host.bridge.sendHostContextChange({containerDimensions: {maxHeight: 5000}})")
    expect_frame_to_fit(host)


@pytest.mark.parametrize("content_type", ["mixed", "resource", "resourceLink"])
def test_nothing_overflows_at_320_px(host, server, content_type):
    host.page.set_viewport_size({"width": 320, "height": 700})
    arguments = {"contentType": content_type, "largeInput": "x" * 3000, "variant": "view-multiple-contents"}
    view = host.connect(f"{server.new_run()}/mcp").open(arguments)
    expect_step(view, "result")
    for tab in view.get_by_role("tab").all():
        tab.click()
        assert host.frame.evaluate("document.documentElement.scrollWidth") <= 320, tab.inner_text()


def test_it_works_by_keyboard_alone(host, view):
    press = host.page.keyboard.press
    expect_step(view, "handshake")
    host.frame.evaluate("focus()")
    for name in ("Compare", "Copy report"):
        press("Tab")
        expect(view.get_by_role("button", name=name)).to_be_focused()
    press("Tab")
    expect(view.get_by_role("tab", name="Timeline")).to_be_focused()
    press("ArrowLeft")
    press("ArrowLeft")
    expect(view.get_by_role("tab", name="Requests", selected=True)).to_be_focused()
    # Into the second control, and Enter in its first field.
    for key in ["Tab", "Tab", "Enter", "Tab", "Enter"]:
        press(key)
    assert host.wait_for("tools/call")["params"]["name"] == "debug-log"
