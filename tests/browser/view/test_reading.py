"""What a reader does while messages keep coming: searching, scrolling, and reading small print."""

import json
from base64 import b64encode

from playwright.sync_api import expect

from tests.support.reference_view import copied_json, expect_step
from tests.support.verdicts import expect_report

CHANGED = "ui/notifications/host-context-changed"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><circle r="4"/></svg>'
# Each text on show whose contrast with its background, by WCAG 2, is under 4.5 to 1.
PALE_TEXTS = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const paint = (colour) => {
        pen.fillStyle = colour;
        pen.fillRect(0, 0, 1, 1);
        const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
        const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => linear(byte / 255));
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const behind = (node) => {
        if (node.parentElement) behind(node.parentElement);
        return paint(getComputedStyle(node).backgroundColor);
    };
    const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
    const shown = [...document.querySelectorAll("main *")].filter((node) => hasText(node) && node.checkVisibility());
    return shown.flatMap((node) => {
        const ratio = behind(node) / paint(getComputedStyle(node).color);
        return Math.max(ratio, 1 / ratio) < 4.5 ? node.textContent : [];
    });
}"""


def test_the_filter_finds_probes_badges_and_copied_json(host, server):
    view = host.connect(f"{server.new_run()}/mcp").open({"largeInput": 'two "quoted"\nlines'})
    expect_report(view)
    rows, search = view.locator(".timeline > details:visible"), view.get_by_label("Filter")
    entries = copied_json(host.page, view.get_by_role("button", name="Copy as JSON"))["entries"]
    counts = {
        '"method": "ui/no-such-method", "params"': 1,
        "ping probe reply": 1,
        '"method": "ui/initialize"': 1,
        'largeInput: "two "quoted" lines"': 1,
        json.dumps(entries[0]["message"], indent=2): 1,
        json.dumps(entries[1], indent=2): 1,
        "nowhere at all": 0,
    }
    for query, number in counts.items():
        search.fill(query)
        expect(rows, query).to_have_count(number)


def test_the_timeline_keeps_its_place_while_old_rows_are_dropped(host, view):
    flood = "([from, to]) => { for (let n = from; n < to; n++) host.post({jsonrpc: '2.0', method: `note/${n}/`}); }"
    host.page.evaluate(flood, [0, 1000])
    expect(view.locator(".timeline > details").last).to_contain_text("note/999/")
    row = view.locator(".timeline > details", has_text="note/500/")
    row.locator("summary").first.click()
    top = row.bounding_box()["y"]
    host.page.evaluate(flood, [1000, 1020])
    expect(view.locator(".timeline > details").last).to_contain_text("note/1019/")
    expect(view.locator(".tally")).to_contain_text("older dropped")
    assert abs(row.bounding_box()["y"] - top) < 2 and row.get_attribute("open") is not None


def test_a_change_of_context_leaves_the_rest_of_the_host_tab_as_it_was(host, view):
    view.get_by_role("tab", name="Host").click()
    for name in ("availableDisplayModes", "updateModelContext"):
        view.locator("#host summary", has_text=name).click()
    host.notify(CHANGED, {"theme": "dark", "locale": "nb-NO"})
    expect(view.locator("#host")).to_contain_text("nb-NO")
    expect(view.locator("#host [open]")).to_have_count(2)
    expect(view.locator("#host summary", has_text="updateModelContext")).to_be_focused()


def test_in_the_inspector_a_valid_svg_is_not_called_corrupt_and_all_text_can_be_read(page, server, inspector):
    texts = [SVG, SVG[:-3]]
    blocks = [
        {"type": "image", "mimeType": "image/svg+xml", "data": b64encode(text.encode()).decode()} for text in texts
    ]
    view = inspector.open_app(page, f"{server.new_run()}/mcp", {"rawResult": json.dumps({"content": blocks})})
    expect_step(view, "result")
    valid, cut = view.locator("[data-block=image]").nth(0), view.locator("[data-block=image]").nth(1)
    expect(valid).to_contain_text("blocks data: URLs in img-src. The data is a valid SVG")
    expect(cut).to_contain_text("does not decode in this browser either")
    expect_report(view)
    for tab in view.get_by_role("tab").all():
        tab.press("Enter")
        assert view.locator("html").evaluate(PALE_TEXTS) == []
