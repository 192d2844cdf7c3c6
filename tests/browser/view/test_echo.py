"""What the view shows of the input, the result and the host, however broken they are."""

import pytest
from playwright.sync_api import expect

from tests.support.reference_view import copied_json, expect_step, view_html

RESULT = "ui/notifications/tool-result"
MARKUP = "<img src=x onerror=\"throw Error('ran')\"><b id=injected>"
ODD_VALUES = [None, True, 7, "", MARKUP, [], [None], {}, {"toString": 1}]


def test_partial_input_then_input_then_cancellation(host, view):
    host.page.evaluate("host.bridge.sendToolInputPartial({arguments: {city: 'Lis'}})")
    expect_step(view, "input", "waiting")
    expect(view.locator("#input")).to_contain_text('city: "Lis"')
    host.page.evaluate("host.bridge.sendToolInput({arguments: {city: 'Lisbon'}})")
    expect_step(view, "input")
    expect(view.locator("#input")).to_contain_text('city: "Lisbon"')
    expect(view.locator("#input .badge")).to_have_text(["1 partial input"])
    host.page.evaluate("host.bridge.sendToolCancelled({reason: 'the user left'})")
    expect_step(view, "result", "failed")
    expect(view.locator("#cancellation")).to_contain_text("the user left")


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        ("just words", ["not an object", '"just words"']),
        ({"content": None, "isError": "yes"}, ["content is not an array", "null", 'isError: "yes"']),
        ({"content": ["bare", {"type": "video", "url": "v"}]}, ["not an object", '"bare"', "unknown type", 'url: "v"']),
        ({"content": [{"type": "text", "text": 7}]}, ["malformed", "text: 7"]),
        ({"content": [{"type": "image", "data": "%%%", "mimeType": "image/png"}]}, ["does not decode", "%%%"]),
        ({"content": [{"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}]}, ["does not decode", "AAAA"]),
        ({"content": [{"type": "text", "text": MARKUP, "annotations": {"priority": 1}}]}, [MARKUP, "priority: 1"]),
        ({"content": [], "structuredContent": None, "extra": 5}, ["structuredContentnull", "_metaabsent", "extra: 5"]),
    ],
)
def test_a_broken_result_is_shown_as_it_came(host, view, result, shown):
    host.notify(RESULT, result)
    for text in shown:
        expect(view.locator("#result")).to_contain_text(text)
    assert copied_json(host.page, view.locator("#result").get_by_role("button", name="Copy JSON")) == result


def test_no_value_in_any_field_throws_or_becomes_markup(host):
    view = host.mount(view_html(), bridge=False)
    host.wait_for("ui/initialize")
    host.post({"jsonrpc": "2.0", "id": 1, "result": {"hostInfo": {"name": MARKUP, "version": {"toString": 1}}}})
    messages = []
    for odd in ODD_VALUES:
        fields = dict.fromkeys(["text", "data", "blob", "mimeType", "uri", "name", "resource"], odd)
        types = ["text", "image", "audio", "resource", "resource_link", odd]
        blocks = [*({"type": type_, **fields} for type_ in types), {"type": "resource", "resource": fields}, odd]
        notice = {"debug-server/notice": dict.fromkeys(["variant", "text", "readUri", "tryTool"], odd)}
        context = dict.fromkeys(["theme", "displayMode", "styles", "safeAreaInsets", "availableDisplayModes"], odd)
        messages += [
            *((method, odd) for method in ["tool-input-partial", "tool-input", "tool-result", "host-context-changed"]),
            ("tool-input", {"arguments": odd}),
            ("tool-cancelled", {"reason": odd}),
            ("host-context-changed", context),
            ("tool-result", dict.fromkeys(["content", "structuredContent", "_meta", "isError"], odd)),
            ("tool-result", {"content": blocks, "_meta": notice}),
        ]
    for method, params in messages:
        host.notify(f"ui/notifications/{method}", params)
    expect(view.locator("#result")).to_contain_text(f"delivered {3 * len(ODD_VALUES)} times")
    expect(view.locator("#host-name")).to_contain_text(MARKUP)
    expect(view.locator("#injected")).to_have_count(0)


@pytest.mark.parametrize(
    "build",
    [
        "({content: [{type: 'text', text: 'START' + 'x'.repeat(1e7) + 'END'}]})",
        "({content: [], structuredContent: {rows: Array.from({length: 4e5}, (_, id) => ({id, name: 'a row'}))}})",
        "({content: Array.from({length: 3e5}, () => ({type: 'text', text: 'one of many'}))})",
        "({content: [], _meta: Array.from({length: 1000}).reduce(inner => ({inner}), 'x'.repeat(1e7))})",
    ],
    ids=["text", "rows", "blocks", "deep"],
)
def test_a_10_mb_result_builds_a_small_page(host, view, build):
    length = host.page.evaluate(f"""() => {{
        const params = {build};
        host.post({{jsonrpc: "2.0", method: "{RESULT}", params}});
        return JSON.stringify(params).length;
    }}""")
    assert length > 10_000_000
    expect(view.locator("#result")).to_contain_text(f"{length:,} characters")
    view.locator(".timeline > details", has_text=RESULT).click()
    expect(view.locator(".timeline .json")).to_be_visible()
    assert view.locator("main *").count() < 2000
    assert len(view.locator("main").text_content()) < 30_000


def test_long_text_shows_both_ends_and_unfolds_to_the_whole(host, view):
    text = "START" + "😀é" * 1500 + "END"
    host.notify(RESULT, {"content": [{"type": "text", "text": text}]})
    block = view.locator("[data-block=text]")
    expect(block).to_contain_text("3,008 characters")
    shown = block.locator("pre").text_content()
    assert shown.startswith("START") and shown.endswith("END") and len(shown) < 1000
    while block.get_by_role("button").count():
        block.get_by_role("button").click()
    assert block.locator("pre").text_content() == text


def test_the_host_panel_follows_the_context_and_reports_window_openai(host, view):
    view.get_by_role("tab", name="Host").click()
    expect(view.locator("[data-field=hostCapabilities]")).to_contain_text("openLinks: {}")
    expect(view.locator("[data-field=frame]")).to_contain_text("window.openai: false")
    host.page.evaluate("host.bridge.sendHostContextChange({locale: 'pt-PT'})")
    expect(view.locator("[data-field=hostContext]")).to_contain_text('locale: "pt-PT"')
    expect(view.locator("[data-field=hostContext]")).to_contain_text('platform: "web"')
    view = host.mount(view_html().replace("<head>", "<head><script>window.openai = {}</script>"))
    expect(view.locator("#host-badges")).to_contain_text("window.openai")
