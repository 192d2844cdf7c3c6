"""Both eras on one endpoint, held against the official schemas."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import HEADERS, MODERN, VIEW_URI, Client, http
from tests.support.schemas import RESULT_TYPES, VERSIONS, schema_errors
from tests.support.server import wait_for

SUPPORTED = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
CONTENT_TYPES = ("text", "image", "audio", "resource", "resourceLink", "mixed")


@pytest.mark.parametrize("version", VERSIONS)
def test_every_known_good_reply_is_valid(server, version):
    client = Client(f"{server.new_run()}/mcp", "modern" if version == MODERN else "legacy", version=version)
    calls = [{"contentType": kind, "simulateError": error} for kind in CONTENT_TYPES for error in (False, True)]
    calls += [{"resultSize": 5000, "sizeIn": where} for where in ("text", "structuredContent", "meta", "image")]
    calls += [{"variant": "view-wrong-mime"}, {"seed": "bad"}, {"includeMeta": False}]
    requests = [
        ("server/discover", {}) if version == MODERN else ("initialize", client.initialize_params),
        *((method, {}) for method in ("tools/list", "resources/list", "resources/templates/list", "prompts/list")),
        ("prompts/get", {"name": "debug-tour"}),
        *(("resources/read", {"uri": uri}) for uri in (VIEW_URI, "debug://sample/en_US/0/1.txt")),
        *(("tools/call", {"name": "debug-tool", "arguments": arguments}) for arguments in calls),
        *(
            ("tools/call", {"name": name})
            for name in ("debug-refresh", "debug-log", "debug-model-only", "debug-report")
        ),
    ]
    for method, params in requests:
        reply = client.reply(method, params)
        assert schema_errors(version, "JSONRPCMessage", reply) == []
        assert schema_errors(version, RESULT_TYPES[method], reply["result"]) == [], params


def test_the_schemas_can_fail():
    assert schema_errors(MODERN, "CallToolResult", {"content": []}) == ["$: 'resultType' is a required property"]


def test_discovery_advertises_apps(server):
    result = Client(f"{server.url}/mcp").result("server/discover")
    assert result["supportedVersions"] == SUPPORTED
    assert "io.modelcontextprotocol/ui" in result["capabilities"]["extensions"]
    assert (result["resultType"], result["ttlMs"], result["cacheScope"]) == ("complete", 0, "private")


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_initialize_agrees_to_each_legacy_version(server, version):
    client = Client(f"{server.url}/mcp", "legacy", version=version)
    assert client.discovery["protocolVersion"] == version
    assert client.call().keys() == {"content", "structuredContent", "_meta"}
    assert client.result("ping") == {}


def test_a_block_that_the_version_lacks_is_refused(server):
    assert "were added in 2025-03-26" in Client(f"{server.url}/mcp", "legacy", version="2024-11-05").refusal(
        contentType="audio"
    )


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/run/bare/mcp"])
def test_a_bare_post_is_answered(server, path):
    call = {"name": "debug-tool", "arguments": {"contentType": "resourceLink"}}
    response = http.post(server.url + path, json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    assert response.json()["result"]["content"][0]["type"] == "resource_link"


@pytest.mark.parametrize(
    "headers", [{"mcp-method": "tools/list"}, {"mcp-name": "other"}, {"mcp-protocol-version": "2025-11-25"}]
)
def test_a_header_mismatch_is_400(server, headers):
    client = Client(f"{server.url}/mcp")
    response = client.post(client.call_message(), headers)
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32020)


def test_a_modern_body_with_no_headers_is_400(server):
    response = http.post(f"{server.url}/mcp", json=Client(server.url).call_message())
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32020)


def test_an_unsupported_version_is_400_with_the_versions(server):
    client = Client(f"{server.url}/mcp", version="2099-01-01")
    response = client.post(client.message("tools/list"))
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (400, -32022)
    assert error["data"] == {"supported": SUPPORTED, "requested": "2099-01-01"}


@pytest.mark.parametrize("method", ["no/such", "ping", "logging/setLevel"])
def test_an_unknown_modern_method_is_404(server, method):
    client = Client(f"{server.url}/mcp")
    response = client.post(client.message(method))
    assert (response.status_code, response.json()["error"]["code"]) == (404, -32601)


def test_a_notification_gets_an_empty_202(client):
    response = client.notify("notifications/roots/list_changed")
    assert (response.status_code, response.content) == (202, b"")


def test_unknown_names_are_errors(client):
    error = client.reply("tools/call", {"name": "debug_tool"})["error"]
    assert error["code"] == -32602 and "Try debug-tool" in error["message"]
    error = client.reply("resources/read", {"uri": "ui://nothing"})["error"]
    assert (error["code"], error["data"]) == (-32602 if client.era == "modern" else -32002, {"uri": "ui://nothing"})
    assert "arguments" in client.reply("tools/call", {"name": "debug-tool", "arguments": []})["error"]["message"]


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"{}", {"content-type": "text/plain"}, 415, "Content-Type"),
        (b"{}", {"accept": "text/html"}, 406, "Accept"),
        (b"\xef\xbb\xbf{}", {}, 400, "byte order mark"),
        (b"{", {}, 400, "Parse error"),
        (b"[" * 100_000, {}, 400, "Parse error"),
        (b" " * (16 * 2**20 + 1), {}, 413, "DEBUG_SERVER_MAX_REQUEST_BYTES"),
        (b"{}", {"mcp-session-id": "gone"}, 404, "initialize"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_why(server, body, headers, status, cause):
    response = http.post(f"{server.url}/mcp", content=body, headers=HEADERS | headers)
    assert response.status_code == status and cause in response.json()["error"]["message"]


def test_a_session_can_be_ended(server):
    client = Client(f"{server.url}/mcp", "legacy")
    assert http.delete(client.url, headers={"mcp-session-id": client.session}).status_code == 200
    assert client.post(client.message("ping")).status_code == 404


def test_one_session_mixes_json_and_streamed_replies(server):
    client = Client(f"{server.url}/mcp", "legacy")
    messages = [client.call_message(meta={"progressToken": n}, seed=n, delayMs=n % 2 * 100) for n in range(12)]
    with ThreadPoolExecutor(12) as pool:
        responses = list(pool.map(client.post, messages))
    for number, response in enumerate(responses):
        assert response.headers["content-type"].startswith("text/event-stream" if number % 2 else "application/json")
        assert ("notifications/progress" in response.text) == bool(number % 2)
        assert f'"seed":{number},' in response.text


def test_an_id_that_is_still_open_is_refused(server):
    client = Client(f"{server.url}/mcp", "legacy")
    message = client.call_message(meta={"progressToken": 1}, delayMs=60_000)
    with client.stream(message) as messages:
        next(messages)
        assert "still open" in client.post(message).json()["error"]["message"]
        client.notify("notifications/cancelled", {"requestId": message["id"]})


def test_a_cancelled_call_that_takes_no_stream_still_ends(server):
    client = Client(f"{server.url}/mcp", "legacy")
    message = client.call_message(delayMs=600_000)
    with ThreadPoolExecutor(1) as pool:
        response = pool.submit(client.post, message, {"accept": "application/json"})
        wait_for(lambda: client.notify("notifications/cancelled", {"requestId": message["id"]}) and response.done())
    assert response.result().json()["error"]["code"] == -32800


@pytest.mark.parametrize("listing", ["tools", "resources", "resources/templates", "prompts"])
def test_a_cursor_that_was_never_given_out_is_refused(client, listing):
    assert client.reply(f"{listing}/list", {"cursor": "made-up"})["error"]["code"] == -32602
