"""Requests that the server does not take are told the cause, with the status that the spec gives."""

import pytest

from tests.support.client import MODERN, Client, http


@pytest.mark.parametrize("verb", ["POST", "GET", "DELETE"])
@pytest.mark.parametrize("version", ["2026-01-26", MODERN])
def test_a_session_is_told_of_a_version_header_that_it_cannot_have(server, verb, version):
    client = Client(f"{server.new_run()}/mcp", "legacy")
    headers = client.headers_for(None) | {"mcp-protocol-version": version}
    response = http.request(verb, client.url, json=client.message("ping") if verb == "POST" else None, headers=headers)
    message = response.json()["error"]["message"]
    assert response.status_code == 400 and version in message and "2025-11-25" in message
    entries = http.get(client.url.replace("/run/", "/api/runs/").replace("/mcp", "/journal")).json()["entries"]
    assert {(entry["era"], entry["client"]) for entry in entries} == {("legacy", "test-client 1.0")}


def test_an_unknown_version_header_alone_is_told_the_versions(server):
    client = Client(f"{server.url}/mcp", "legacy", handshake=False)
    response = client.post(client.message("tools/list"), {"mcp-protocol-version": "2026-01-26"})
    error = response.json()["error"]
    assert (response.status_code, error["code"], error["data"]["requested"]) == (400, -32022, "2026-01-26")
    assert {MODERN, "2025-11-25"} <= set(error["data"]["supported"])


def test_initialize_negotiates_whatever_version_its_header_offers(server):
    client = Client(f"{server.url}/mcp", "legacy", version=MODERN, handshake=False)
    response = client.post(client.message("initialize", client.initialize_params), {"mcp-protocol-version": MODERN})
    assert response.json()["result"]["protocolVersion"] == "2025-11-25"


def test_a_bad_initialize_names_the_field(server):
    client = Client(f"{server.url}/mcp", "legacy", handshake=False)
    error = client.reply("initialize", client.initialize_params | {"clientInfo": {"name": "a"}})["error"]
    assert error["code"] == -32602 and "clientInfo.version" in error["message"]


def test_a_subscription_that_takes_no_stream_is_told_the_header(server):
    client = Client(f"{server.url}/mcp")
    response = client.post(
        client.message("subscriptions/listen", {"notifications": {}}), {"accept": "application/json"}
    )
    assert response.status_code == 406 and "text/event-stream" in response.json()["error"]["message"]
