"""Reads and works the reference view, given its Playwright frame locator."""

import json

from playwright.sync_api import expect

from debug_server.documents import document

TOOL = {
    "name": "debug-tool",
    "inputSchema": {
        "type": "object",
        "properties": {
            "contentType": {"type": "string", "enum": ["text", "image"], "default": "text"},
            "largeInput": {"type": "string", "description": "A <b>large</b> argument"},
            "includeMeta": {"type": "boolean", "default": True},
            "delayMs": {"type": "integer", "default": 0},
        },
    },
}


def view_html(**config):
    """The view as the server assembles it, for tests that need no server."""
    defaults = {"version": "1.2.3", "server": None, "tool": TOOL, "variant": None, "tryTool": None}
    return document("reference", defaults | config)


def expect_step(view, step, state="done"):
    expect(view.locator(f"#step-{step}")).to_have_attribute("data-state", state)


def open_control(view, title):
    view.get_by_role("tab", name="Requests").click()
    control = view.locator("#requests details[data-method]").filter(has_text=title).first
    if control.get_attribute("open") is None:
        # By key, since a click can miss while the host is still resizing the frame.
        control.locator("summary").first.press("Enter")
    return control


def send(control):
    """Presses Send, and returns where the reply shows."""
    control.get_by_role("button", name="Send").press("Enter")
    return control.locator(".reply")


def copied_json(page, button):
    """Clicks a copy button, and reads the clipboard by pasting into the host's page."""
    button = button.element_handle()
    button.click()
    button.wait_for_selector("xpath=self::*[text()='Copied']")
    field = page.evaluate_handle("document.body.appendChild(document.createElement('textarea'))").as_element()
    field.click()
    page.keyboard.press("ControlOrMeta+V")
    return json.loads(page.wait_for_function("field => field.value", arg=field).json_value())
