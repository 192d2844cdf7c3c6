"""The reference host's parsers, against independent implementations."""

import base64
import json

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.documents import VIEWS


@pytest.fixture(scope="module")
def run(browser):
    """Calls `function(module, ...arguments)` in the page, with the modules as they are on disk."""
    page = browser.new_page()
    page.route("**/*", lambda route: route.fulfill(path=VIEWS / route.request.url.split("/", 3)[3]))
    page.route("**/main.js", lambda route: route.abort())
    page.goto("http://localhost/host/index.html")
    return lambda module, function, *arguments: page.evaluate(
        f"async text => ({function})(await import('./{module}'), ...JSON.parse(text))", json.dumps(arguments)
    )


LINES = st.sampled_from(
    ["", "", "data: a", "data:b ", "data", "data:  é\u2028", ": note", "event: other", "event: message", "id: 7"]
)


@settings(max_examples=200)
@given(st.lists(LINES, max_size=14), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 9))
def test_events_are_the_same_however_the_stream_is_framed_and_cut(run, lines, newline, size):
    def stream(separator):
        return "".join(line + separator for line in lines)

    response = httpx2.Response(
        200, headers={"content-type": "text/event-stream"}, text=stream("\n"), request=httpx2.Request("GET", "/")
    )
    expected = [each.data for each in httpx2.EventSource(response) if each.event == "message" and each.data.strip()]
    chunks = [stream(newline)[start : start + size] for start in range(0, len(stream(newline)), size)]
    feed = "({EventParser}, chunks, parser = new EventParser()) => chunks.flatMap((each) => parser.feed(each))"
    assert run("client/sse.js", feed, chunks) == expected


@given(st.text() | st.text("=?base64 \t").map("=?base64?{}?=".format))
def test_a_header_value_is_safe_and_decodes_to_itself(run, value):
    sent = run("client/headers.js", "({encodeHeaderValue}, value) => encodeHeaderValue(value)", value)
    assert sent.isascii() and sent.isprintable() and sent == sent.strip()
    is_encoded = sent.startswith("=?base64?") and sent.endswith("?=")
    assert (base64.b64decode(sent[9:-2]).decode() if is_encoded else sent) == value


@pytest.mark.parametrize(
    ("schema", "template"),
    [
        ({"properties": {"a": {"default": False}, "b": {"type": "string"}, "c": True}}, {"a": False}),
        (
            {"required": ["a", "b"], "properties": {"a": {"enum": ["x"]}, "b": {"type": ["null", "integer"]}}},
            {"a": "x", "b": 0},
        ),
        ({"required": ["a"], "properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"type": "array"}}}, {"a": []}),
        ({"oneOf": [{"required": ["a"], "properties": {"a": {"type": "string"}}}]}, {"a": ""}),
        ({"$ref": "#"}, {}),
        ({"required": 5, "properties": {"a": None}}, {}),
    ],
)
def test_the_template_holds_defaults_and_required_blanks(run, schema, template):
    assert run("form/template.js", "({argumentTemplate}, schema) => argumentTemplate(schema)", schema) == template
