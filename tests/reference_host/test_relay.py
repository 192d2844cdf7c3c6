import json
import sys

import httpx2
import psutil
import pytest

from tests.reference_host.scripted import previewing, scripted_server
from tests.support.server import free_port, wait_for

SECRET = "sk-0123456789abcdef"
FROM_PAGE = {"sec-fetch-site": "same-origin"}
# Answers with its process id and all that it has been sent, and never answers "hang".
CHILD = """
import json, os, sys
print("a banner", flush=True)
seen = []
for line in sys.stdin:
    seen.append(message := json.loads(line))
    if message["method"] == "die":
        sys.exit("out of luck")
    if token := message.get("params", {}).get("_meta", {}).get("progressToken"):
        print(json.dumps({"method": "notifications/progress", "params": {"progressToken": token}}), flush=True)
    if "id" in message and message["method"] != "hang":
        result = {"pid": os.getpid(), "seen": seen, "ids": len({each.get("id") for each in seen})}
        print(json.dumps({"id": message["id"], "result": result}), flush=True)
"""


def post(site, method, headers=FROM_PAGE, **fields):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, **fields}
    return httpx2.post(site.origin + site.endpoint, json=message, headers=headers, timeout=60)


def last_event(response):
    return json.loads(response.text.strip().rpartition("data: ")[2])


@pytest.fixture(scope="module")
def relayed():
    headers = {"Authorization": f"Bearer {SECRET}", "X-Stage": "test"}
    with scripted_server() as server, previewing(server.url, headers) as site:
        yield server, site


def test_headers_reach_the_target_and_never_the_page(relayed):
    server, site = relayed

    def echo(request):
        request.raw(f"a test of {SECRET[:9]}", **{"set-cookie": "a=b", "x-echo": SECRET})
        request.write(SECRET[9:])

    server.scripts["echo"] = echo
    response = post(site, "echo", {**FROM_PAGE, "cookie": "of=another-app", "mcp-name": "n"})
    sent = server.seen("echo")[0].headers
    assert (sent["authorization"], sent["mcp-name"], sent["cookie"]) == (f"Bearer {SECRET}", "n", None)
    assert response.text == "a test of [hidden]"
    assert not {"set-cookie", "x-echo"} & set(response.headers)
    assert SECRET not in httpx2.get(site.url()).text


def test_a_redirect_to_another_origin_is_not_followed(relayed):
    server, site = relayed
    with scripted_server() as other:
        server.scripts["move"] = lambda request: request.raw("", 307, location=other.url)
        response = post(site, "move")
        assert (response.status_code, other.requests) == (502, [])
    assert "another origin" in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"sec-fetch-site": "same-site"},
        {**FROM_PAGE, "origin": "http://127.0.0.1:1"},
        {**FROM_PAGE, "host": "evil.test"},
    ],
)
def test_only_the_page_may_use_the_relay(relayed, headers):
    server, site = relayed
    assert post(site, "stranger", headers).status_code == 403
    assert httpx2.post(f"{site.origin}/mcp", json={"method": "stranger"}, headers=FROM_PAGE).status_code == 404
    assert site.endpoint not in httpx2.get(f"{site.origin}/host").text
    assert not server.seen("stranger")


def test_a_target_that_is_down_is_named():
    with previewing(url := f"http://127.0.0.1:{free_port()}/mcp") as site:
        response = post(site, "ping")
    assert (response.status_code, url in response.text) == (502, True)


def test_stdio_requests_that_share_an_id_are_kept_apart_and_a_closed_one_is_cancelled():
    said = []
    with previewing([sys.executable, "-c", CHILD], say=said.append) as site:
        hang = {"id": "same", "method": "hang", "params": {"_meta": {"progressToken": "mine"}}}
        with httpx2.stream("POST", site.origin + site.endpoint, json=hang, headers=FROM_PAGE, timeout=60) as hanging:
            lines = hanging.iter_lines()
            assert '"progressToken": "mine"' in next(lines)
            reply = last_event(post(site, "ping", id="same"))
        first, _ = reply["result"]["seen"]
        assert (reply["id"], reply["result"]["ids"]) == ("same", 2)
        cancelled = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": first["id"]}}
        wait_for(lambda: cancelled in last_event(post(site, "ping"))["result"]["seen"])
    assert "a banner" in said[0]
    assert not psutil.pid_exists(reply["result"]["pid"])


def test_a_child_that_dies_is_reported_and_each_connection_gets_a_new_one():
    with previewing([sys.executable, "-c", CHILD]) as site:
        first, second = (last_event(post(site, "initialize"))["result"]["pid"] for _ in range(2))
        assert first != second
        assert not psutil.pid_exists(first)
        assert "out of luck" in post(site, "die").text.rpartition("exited with 1")[2]
        assert post(site, "ping").status_code == 502
        assert "result" in last_event(post(site, "initialize"))


def test_each_tab_has_a_process_until_it_leaves_or_the_limit_is_reached(monkeypatch):
    monkeypatch.setattr("debug_server.reference_host.previewed.MOST_PROCESSES", 2)
    tabs = [{**FROM_PAGE, "debug-server-tab": name} for name in "abc"]
    with previewing([sys.executable, "-c", CHILD]) as site:
        pids = [last_event(post(site, "initialize", tab))["result"]["pid"] for tab in tabs]
        assert "at most 2 tabs" in post(site, "ping", tabs[0]).text
        httpx2.post(site.origin + site.endpoint.replace("/mcp", "/leave"), headers=tabs[2], timeout=60)
        assert list(map(psutil.pid_exists, pids)) == [False, True, False]
        assert last_event(post(site, "ping", tabs[1]))["result"]["pid"] == pids[1]


def test_a_reply_to_no_open_request_is_named_in_the_terminal():
    said = []
    with previewing([sys.executable, "-c", 'input(); print(\'{"id": "1", "result": {}}\')'], say=said.append) as site:
        assert post(site, "ping").status_code == 502
    assert any("answers no open request" in line and '"id": "1"' in line for line in said)
