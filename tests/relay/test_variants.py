"""Variants on servers that we did not write, with their own tool names and view URIs."""

import base64
import sys
from pathlib import Path

import pytest

from debug_server.variants import CATALOGUE
from debug_server.variants.fixtures import fixture_reason
from debug_server.variants.points import DELIVERY, READ_FLOW, VIEW
from tests.support.client import Client, StdioClient, http, text_of
from tests.support.proxy import EVERYTHING, REACT_APP, running_proxy
from tests.support.server import run_command

PYTHON_SERVER = [sys.executable, str(Path(__file__).with_name("python_server.py"))]
TIDE = {"name": "tide", "arguments": {"port": "Oslo"}}


@pytest.fixture(scope="module")
def tides():
    with running_proxy("--", *PYTHON_SERVER) as proxy:
        yield lambda variant: Client(f"{proxy.url}/variant/{variant}/mcp" if variant else f"{proxy.url}/mcp")


def test_every_delivery_and_view_read_variant_is_a_transform():
    reads = [each for each in CATALOGUE.values() if {VIEW, READ_FLOW} & set(each.changes)]
    wanted = [each for each in CATALOGUE.values() if DELIVERY in each.changes and each.family in ("rpc", "sse", "http")]
    wanted += [each for each in reads if next(iter(each.changes.values())).__module__.endswith(("_read", "_mime"))]
    assert len(wanted) > 50 and {each.id: fixture_reason(each) for each in wanted if fixture_reason(each)} == {}


@pytest.mark.parametrize(
    ("variant", "reason"),
    [
        ("view-csp-declared", "own view"),
        ("schema-output-array", "other tools do not have"),
        ("view-links-differ", "names debug-tool"),
        ("flow-elicitation", "own session"),
        ("result-link-after-text", "own resources"),
        ("prompt-list-changed", "own session"),
    ],
)
def test_a_variant_that_needs_our_server_is_a_fixture(variant, reason):
    assert reason in fixture_reason(CATALOGUE[variant])


def test_a_fixture_is_refused_with_its_reason(tides):
    refused = http.post(tides("view-csp-declared").url, json={})
    assert (refused.status_code, "because it serves debug-server's own view" in refused.text) == (404, True)
    done = run_command("proxy", "--variant", "bridge-noise", "--", *PYTHON_SERVER)
    assert (done.returncode, "bridge-noise cannot act on your server" in done.stderr) == (2, True)


def test_a_result_of_the_python_sdk_is_changed_and_the_rest_of_it_stays(tides):
    plain = tides(None).result("tools/call", TIDE)
    assert plain.pop("structuredContent") == {"Oslo": 1.5}
    assert tides("result-text-only").result("tools/call", TIDE) == plain
    assert tides("error-internal").reply("tools/call", TIDE)["error"]["code"] == -32603
    assert tides("error-with-structured").result("tools/call", TIDE)["structuredContent"].keys() == {"Oslo", "error"}
    large = tides("size-1m").result("tools/call", TIDE)
    assert large["content"][0] == plain["content"][0] and len(text_of(large)) > 2**20
    image = tides("result-image-jpeg").result("tools/call", TIDE)["content"]
    assert image[0] == plain["content"][0] and image[1]["mimeType"] == "image/jpeg"


def test_its_delivery_is_changed(tides):
    def raw(variant):
        client = tides(variant)
        return client.raw(client.message("tools/call", TIDE))

    assert b'"Oslo":1.5' in (crlf := raw("sse-crlf").body) and crlf.endswith(b"\r\n\r\n")
    assert (raw("http-429").status, raw("http-truncated").is_complete) == (429, False)
    assert raw("rpc-invalid-json").body.strip().endswith(b",}")
    client = tides("flow-progress-backwards")
    *before, last = client.exchange(client.message("tools/call", TIDE, {"progressToken": 1}))
    assert [each["params"]["progress"] for each in before] == [20, 60, 40, 100] and "result" in last


def test_its_listing_is_changed_and_a_renamed_tool_still_answers(tides):
    renamed = tides("tool-name-dotted")
    assert list(renamed.tools()) == ["debug.tool.v2"]
    assert renamed.call("debug.tool.v2", port="Oslo")["structuredContent"] == {"Oslo": 1.5}
    paged = tides("tool-cursor-empty")
    assert paged.result("tools/list")["nextCursor"] == ""
    assert [tool["name"] for tool in paged.result("tools/list", {"cursor": ""})["tools"]] == ["tide"]
    assert tides("view-uri-mismatch").read_linked_view("tide")["contents"][0]["uri"] == "ui://tides/chart.html"


def test_the_view_of_a_published_app_is_changed_for_a_host_on_stdio():
    with running_proxy("--stdio", "--variant", "view-wrong-mime", "--", *REACT_APP, "--stdio") as proxy:
        client = StdioClient(proxy.process, "legacy")
        (view,) = client.read_linked_view("get-time")["contents"]
        findings = proxy.api("runs/default/findings").json()["hosts"][0]["findings"]
    assert (view["uri"], view["mimeType"]) == ("ui://get-time/mcp-app.html", "text/html")
    # The fault is ours, so it is no finding on the server.
    assert not [each for each in findings if each["verdict"] == "fail"]


def test_its_visibility_and_a_parameters_type_are_changed(tides):
    assert tides("tool-app-only").tools()["tide"]["_meta"]["ui"]["visibility"] == ["app"]
    assert tides("schema-type-array").tools()["tide"]["inputSchema"]["properties"]["port"]["type"] == ["string", "null"]
    assert "has none" in tides("prompt-icons").reply("prompts/list")["error"]["message"]


@pytest.fixture(scope="module")
def everything():
    """All of its clients share a session, and so a process."""
    with running_proxy("--", *EVERYTHING) as proxy:
        client = Client(f"{proxy.url}/mcp", "legacy")

        def at(variant):
            client.url = f"{proxy.url}/variant/{variant}/mcp" if variant else f"{proxy.url}/mcp"
            return client

        yield at


def test_another_servers_prompts_are_changed_and_a_renamed_one_still_answers(everything):
    prompts = everything(None).result("prompts/list")["prompts"]
    pages, cursor = [], {}
    for _ in range(3):
        pages.append(page := everything("prompt-paginated").result("prompts/list", cursor))
        cursor = {"cursor": page.get("nextCursor")}
    assert [page["prompts"] for page in pages] == [prompts[:-1], [], prompts[-1:]]
    name = everything("prompt-name-spaces").result("prompts/list")["prompts"][-1]["name"]
    asked = {"name": name, "arguments": {"resourceType": "Text", "resourceId": "1"}}
    assert " " in name and everything("prompt-name-spaces").result("prompts/get", asked)["messages"]
    own, added = everything("prompt-image").result("prompts/get", {"name": prompts[0]["name"]})["messages"]
    assert (own["content"]["type"], added["content"]["type"]) == ("text", "image")


def test_another_servers_resources_are_changed(everything):
    resources = everything(None).result("resources/list")["resources"]
    uri = resources[0]["uri"]
    assert "name" not in everything("resource-no-name").result("resources/list")["resources"][-1]
    text = everything(None).read(uri)["contents"][0]["text"]
    assert base64.b64decode(everything("resource-blob").read(uri)["contents"][0]["blob"]).decode() == text
    assert everything("resource-not-found").reply("resources/read", {"uri": uri})["error"]["data"] == {"uri": uri}


def test_a_servers_own_progress_passes_before_the_changed_reply(everything):
    client = everything("rpc-extra-field")
    call = client.call_message("trigger-long-running-operation", {"progressToken": 1}, duration=0.1, steps=2)
    *before, last = client.exchange(call)
    assert [each["params"]["progress"] for each in before if each["method"].endswith("progress")] == [1, 2]
    assert "traceId" in last and "completed" in text_of(last["result"])
