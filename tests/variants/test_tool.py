import json
import re
from base64 import b64encode

import pytest

from tests.support.client import VIEW_URI, Client, text_of


@pytest.fixture
def connect(server, era):
    return lambda variant: Client(f"{server.new_run()}/variant/{variant}/mcp", era)


def view_config(client, tool="debug-tool"):
    html = client.read_linked_view(tool)["contents"][0]["text"]
    return json.loads(re.search(r'id="config">(.*?)</script>', html)[1])


def pages(client):
    page = client.result("tools/list")
    yield page
    while "nextCursor" in page:
        yield (page := client.result("tools/list", {"cursor": page["nextCursor"]}))


def names(page):
    return [tool["name"] for tool in page["tools"]]


@pytest.mark.parametrize(
    ("variant", "visibility"),
    [
        ("tool-model-only", ["model"]),
        ("tool-app-only", ["app"]),
        ("tool-visibility-empty", []),
        ("tool-visibility-unknown", ["model", "app", "agent"]),
    ],
)
def test_visibility(connect, variant, visibility):
    client = connect(variant)
    assert client.tools()["debug-tool"]["_meta"]["ui"]["visibility"] == visibility
    assert view_config(client)["tryTool"] == "debug-tool"


def test_an_unlisted_tool_answers(connect):
    client = connect("tool-app-only-unlisted")
    assert "debug-refresh" not in client.tools() and view_config(client)["tryTool"] == "debug-refresh"
    assert "timestamp" in client.call("debug-refresh")["structuredContent"]


def test_refresh_unlinked(connect):
    client = connect("tool-refresh-unlinked")
    assert client.tools()["debug-refresh"]["_meta"]["ui"] == {"visibility": ["app"]}
    assert view_config(client)["tryTool"] == "debug-refresh"


@pytest.mark.parametrize(
    ("variant", "pattern"),
    [
        ("tool-name-dotted", r"debug\.tool\.v2"),
        ("tool-name-long", r"[a-z-]{128}"),
        ("tool-name-too-long", r"[a-z-]{160}"),
        ("tool-name-spaces", r"\w+( \w+)+"),
    ],
)
def test_names(connect, variant, pattern):
    client = connect(variant)
    name, tool = next(iter(client.tools().items()))
    assert re.fullmatch(pattern, name) and "debug-tool" not in client.tools()
    assert tool["_meta"]["ui"]["resourceUri"] == VIEW_URI and view_config(client, name)["tool"]["name"] == name
    assert client.call(name)["structuredContent"]["config"]["variant"] == variant


def test_name_duplicate(connect):
    assert names(connect("tool-name-duplicate").result("tools/list")).count("debug-tool") == 2


@pytest.mark.parametrize(("variant", "count"), [("tool-paginated", 3), ("tool-cursor-empty", 2)])
def test_the_pages_hold_each_tool_once_and_the_wanted_one_last(connect, client, variant, count):
    listing = list(pages(connect(variant)))
    assert len(listing) == count and names(listing[-1]) == ["debug-tool"]
    assert sorted(name for page in listing for name in names(page)) == sorted(client.tools())
    assert (listing[0]["nextCursor"] == "") == (variant == "tool-cursor-empty")


def test_cursor_loop(connect):
    listing = pages(connect("tool-cursor-loop"))
    first = next(listing)
    assert first["nextCursor"] and next(listing) == next(listing) == first


@pytest.mark.parametrize("variant", ["tool-paginated", "tool-cursor-loop", "tool-name-duplicate"])
def test_a_cursor_that_was_never_given_out_is_an_error(connect, variant):
    assert connect(variant).reply("tools/list", {"cursor": "made-up"})["error"]["code"] == -32602


def test_a_tool_appears_for_its_caller_alone(connect, era):
    client = connect("tool-list-changed")
    before = client.tools().keys()
    with client.listening() as notifications:
        for added in ("debug-added-1", "debug-added-2"):
            assert re.search(r"has a new tool.*\nSent 1 of 1 list changes", text_of(client.call()))
            assert next(notifications)["method"] == "notifications/tools/list_changed"
            assert "has a new tool" not in text_of(client.call(added))
            assert client.tools().keys() - before == {added}
    assert Client(client.url, era, name="another-client").tools().keys() == before


def test_a_change_that_nobody_listened_for_is_said_to_be_unannounced(connect):
    assert "Sent 0 of 1 list changes. 1 not sent: this client has no" in text_of(connect("tool-list-changed").call())


@pytest.mark.parametrize(
    ("variant", "name", "value", "header"),
    [
        ("tool-header-param", "locale", "de_DE", "de_DE"),
        ("tool-header-param-encoded", "city", "Zürich", f"=?base64?{b64encode('Zürich'.encode()).decode()}?="),
    ],
)
def test_a_parameter_must_be_mirrored(server, variant, name, value, header):
    client = Client(f"{server.new_run()}/variant/{variant}/mcp", "modern")
    assert client.tools()["debug-tool"]["inputSchema"]["properties"][name]["x-mcp-header"] == name.title()
    message = client.call_message(**{name: value})
    for headers in ({}, {f"mcp-param-{name}": "other"}):
        response = client.post(message, headers)
        assert (response.status_code, response.json()["error"]["code"]) == (400, -32020)
    result = client.post(message, {f"mcp-param-{name}": header}).json()["result"]
    assert result["structuredContent"]["config"][name] == value


def test_header_param_invalid(server):
    client = Client(f"{server.new_run()}/variant/tool-header-param-invalid/mcp", "modern")
    assert " " in client.tools()["debug-tool"]["inputSchema"]["properties"]["locale"]["x-mcp-header"]
