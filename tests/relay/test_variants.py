"""Variants on servers that we did not write, with their own tool names and view URIs."""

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
        ("schema-ref", "other tools do not have"),
        ("view-links-differ", "names debug-tool"),
        ("flow-elicitation", "own session"),
        ("result-link-after-text", "own resources"),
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


def test_a_servers_own_progress_passes_before_the_changed_reply():
    with running_proxy("--", *EVERYTHING) as proxy:
        client = Client(f"{proxy.url}/variant/rpc-extra-field/mcp", "legacy")
        call = client.call_message("trigger-long-running-operation", {"progressToken": 1}, duration=0.1, steps=2)
        *before, last = client.exchange(call)
    assert [each["params"]["progress"] for each in before if each["method"].endswith("progress")] == [1, 2]
    assert "traceId" in last and "completed" in text_of(last["result"])
