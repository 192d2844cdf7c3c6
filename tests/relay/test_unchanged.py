"""Between two sides on Streamable HTTP, the proxy changes nothing."""

import json
import threading

import pytest

from debug_server.client.target import Target
from debug_server.relay.app import why_keyed
from debug_server.settings import Settings
from tests.interop.test_conformance import required_scenarios, run_suite
from tests.reference_host.scripted import event, scripted_server
from tests.support.client import HEADERS, Client, http
from tests.support.proxy import running_proxy
from tests.support.server import wait_for

RAW_RESULT = '{ "content":[{"type":"text","text":"é\\ud83d"}], "n":123456789012345678901234567890, "f":1.0e0}'
DELIVERIES = [
    *("none", "rpc-invalid-json", "rpc-wrong-id", "rpc-duplicate", "sse-cr", "sse-bom", "sse-cut", "sse-unterminated"),
    *("http-truncated", "http-gzip", "http-bom", "http-wrong-type"),
]
SECRET = "sk-0123456789abcdef"


@pytest.fixture(scope="module")
def ours(server):
    with running_proxy(f"{server.new_run()}/mcp") as proxy:
        yield proxy


@pytest.fixture(scope="module")
def shared():
    with scripted_server() as server, running_proxy(server.url, "-H", f"Authorization: Bearer {SECRET}") as proxy:
        yield server, proxy


@pytest.fixture
def scripted(shared):
    shared[0].reset()
    return shared[0]


@pytest.fixture
def proxy(shared):
    return shared[1]


@pytest.mark.parametrize(
    "arguments",
    [{"variant": name, "rawResult": RAW_RESULT} for name in DELIVERIES]
    + [{"variant": name} for name in ("http-401", "http-502-html", "http-empty", "http-202")],
    ids=lambda arguments: arguments["variant"],
)
def test_a_reply_is_the_same_with_and_without_it(server, ours, arguments):
    clients = [Client(f"{base}/mcp") for base in (server.new_run(), ours.url)]
    direct, relayed = (client.raw(client.call_message(**arguments)) for client in clients)
    assert b"cannot be combined" not in direct.body
    for reply in (direct, relayed):
        del reply.headers["date"]
    assert (relayed.status, relayed.headers, relayed.body) == (direct.status, direct.headers, direct.body)
    assert relayed.is_complete == direct.is_complete


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_the_conformance_suite_passes_through_it(server, tmp_path, revision):
    with running_proxy(f"{server.new_run()}/conformance/mcp") as proxy:
        status, checks = run_suite(f"{proxy.url}/mcp", revision, tmp_path)
    required = required_scenarios(revision)
    assert [check for name in required for check in checks[name] if check["status"] not in ("SUCCESS", "INFO")] == []
    assert status == 0 and all(any(check["status"] == "SUCCESS" for check in checks[name]) for name in required)


def test_a_request_arrives_as_it_was_sent_with_the_users_header(scripted, proxy):
    body = b'{ "jsonrpc":"1.0",\n"id":1.5, "method":"odd" }'
    http.post(f"{proxy.url}/mcp?a=%20b", content=body, headers={"x-own": "1", "authorization": "Bearer the-hosts"})
    (request,) = scripted.requests
    assert (request.path, request.message, request.headers["x-own"]) == ("/mcp?a=%20b", json.loads(body), "1")
    assert request.headers["content-length"] == str(len(body))
    assert request.headers.get_all("authorization") == [f"Bearer {SECRET}"]


def test_an_event_passes_before_the_next_is_written_and_a_host_that_leaves_closes_the_call(scripted, proxy):
    go_on = threading.Event()

    def slow(request):
        request.stream(event(method="first"))
        go_on.wait(60)
        request.write(event(method="second"))
        request.hold()

    scripted.scripts["tools/call"] = slow
    client = Client(f"{proxy.url}/mcp")
    with client.stream(client.call_message("show")) as messages:
        assert next(messages)["method"] == "first"
        go_on.set()
        assert next(messages)["method"] == "second"
    wait_for(lambda: scripted.requests[0].closed_by_client)


def test_a_repeated_header_stays_repeated(scripted, proxy):
    scripted.scripts["ping"] = lambda request: request.raw("{}", **{"set-cookie": "a=1", "Set-Cookie": "b=2"})
    client = Client(f"{proxy.url}/mcp")
    assert client.post(client.message("ping")).headers.get_list("set-cookie") == ["a=1", "b=2"]


def test_a_redirect_is_followed_only_within_the_targets_origin(scripted, proxy):
    client = Client(f"{proxy.url}/mcp")
    scripted.scripts["ping"] = lambda request: {} if request.path == "/mcp/" else request.raw("", 307, location="mcp/")
    assert "result" in client.reply("ping")
    with scripted_server() as other:
        scripted.scripts["ping"] = lambda request: request.raw("", 307, location=other.url)
        refused = client.post(client.message("ping"))
        assert (refused.status_code, other.requests, "location" in refused.headers) == (502, [], False)
    assert "another origin" in refused.json()["error"]["message"]


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://localhost:5173"},
        {"origin": "null"},
        {"sec-fetch-site": "same-origin"},
        {"x-forwarded-for": "192.0.2.1"},
        {"forwarded": "for=192.0.2.1"},
        {"host": "192.0.2.1"},
        {"host": "localhost:1"},
    ],
)
def test_a_page_or_a_tunnel_needs_the_key(ours, headers):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    for path in ("/mcp", "/sse", "/run/a/variant/sse-plain/mcp", "/key/wrong/mcp", "/key//mcp"):
        assert http.post(ours.origin + path, json=message, headers=headers).status_code == 403
    keyed = http.post(f"{ours.origin}{ours.key}/mcp", json=message, headers=HEADERS | headers)
    assert keyed.status_code == (403 if headers.get("origin") == "null" else 200)


def test_with_the_users_credential_a_local_program_needs_the_key_too(scripted, proxy):
    for path in ("/mcp", "/sse", "/run/a/variant/sse-plain/mcp"):
        refused = http.post(proxy.origin + path, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        assert refused.status_code == 403 and "adds your credentials" in refused.text
    assert scripted.requests == [] and proxy.api("relay").json()["keyPath"] == proxy.key


@pytest.mark.parametrize(
    ("where", "is_keyed"),
    [
        ("localhost:3000/mcp", False),
        ("localhost:3000/mcp?t=1", True),
        ("http://me:word@localhost:3000/mcp", True),
        ("https://shop.example/mcp", True),
        (["node", "server.js"], True),
    ],
)
def test_only_a_server_that_any_local_program_could_call_needs_no_key(where, is_keyed):
    assert bool(why_keyed(Settings(), Target.at(where))) == is_keyed


def test_the_key_opens_nothing_else_and_is_in_no_record(scripted, proxy):
    run = proxy.new_run().removeprefix(proxy.url)
    page = {"sec-fetch-site": "same-site", "cookie": "of=another-app", "referer": proxy.url}
    reply = http.post(f"{proxy.url}{run}/mcp", json={"id": 1, "method": "tools/list"}, headers=page)
    assert reply.headers["content-security-policy"] == "sandbox"
    assert not {"cookie", "referer"} & set(scripted.requests[0].headers)
    assert proxy.of_run(run, "journal")["entries"][0]["request"]["target"] == f"{run}/mcp"
    assert http.get(f"{proxy.url}/api/runs", auth=None).status_code == 403
    assert http.get(f"{proxy.origin}/api/runs/default/findings", auth=None).status_code == 401
    assert http.get(f"{proxy.origin}/host").status_code == 404


def test_behind_a_tunnel_every_caller_needs_the_key_and_a_server_that_is_down_is_named():
    with scripted_server() as gone:
        pass
    with running_proxy(gone.url, "--public-url", "https://tunnel.example") as proxy:
        message = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        assert http.post(f"{proxy.origin}/mcp", json=message).status_code == 403
        keyed = http.post(f"{proxy.url}/mcp", json=message, headers={"host": "tunnel.example"})
    assert (keyed.status_code, keyed.json()["id"]) == (502, 1)
    assert f"nothing answers on port {gone.server_port}" in keyed.json()["error"]["message"]


def test_the_dashboard_has_findings_and_journeys_from_the_hosts_requests_alone(scripted, proxy):
    base = proxy.new_run()
    scripted.scripts["resources/read"]["contents"][0]["mimeType"] = "text/html"
    client = Client(f"{base}/mcp", "legacy")
    uri = client.tools()["show"]["_meta"]["ui"]["resourceUri"]
    client.call("show")

    def journey():
        return proxy.of_run(base, "calls")["journeys"][0]

    def rules():
        return {each["id"] for each in proxy.of_run(base, "findings")["hosts"][0]["findings"]}

    assert (journey()["view"], list(journey()["evidence"])) == (uri, ["called", "listed", "answered"])
    before = rules()
    client.read(uri)
    client.call("for-app")
    assert {"view-read", "view-called"} <= set(journey()["evidence"])
    assert "view.mime-type" in rules() - before
    scripted.scripts["resources/read"]["contents"][0]["mimeType"] = "text/html;profile=mcp-app"
    client.read(uri)
    assert "view.mime-type" not in rules()
    assert len(scripted.requests) == 7
    assert not {"fail", "warn", "error"} & {each["verdict"] for each in proxy.of_run(base, "report")["results"]}


def test_memory_stays_bounded_on_a_large_reply_an_endless_event_and_a_stalled_reader(scripted, proxy):
    written = []

    def flood(request):
        request.raw("data: ", kind=request.params["kind"])
        for _ in range(request.params["megabytes"]):
            request.write("x" * 10**6)
            written.append(1)

    scripted.scripts["flood"] = flood
    client, before = Client(f"{proxy.url}/mcp"), proxy.peak_megabytes
    with client.send_on_socket(client.message("flood", {"kind": "application/json", "megabytes": 200})):
        for kind in ("application/json", "text/event-stream"):
            assert len(client.post(client.message("flood", {"kind": kind, "megabytes": 60})).content) == 60 * 10**6 + 6
        # The server of the reader that stalled has been held back.
        assert len(written) < 60 + 60 + 50
    assert proxy.peak_megabytes - before < 50
