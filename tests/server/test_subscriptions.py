"""The streams that carry change notifications."""

import json

import pytest

from tests.support.client import Client, http, stdio_client, text_of
from tests.support.server import running_server

EVERYTHING = {"toolsListChanged": True, "promptsListChanged": True, "resourceSubscriptions": ["test://static-text"]}
NO_PROMPTS = {name: value for name, value in EVERYTHING.items() if name != "promptsListChanged"}


@pytest.mark.parametrize(("path", "granted"), [("/variant/prompt-undeclared/mcp", NO_PROMPTS), ("/mcp", EVERYTHING)])
def test_only_what_the_capabilities_offer_is_acknowledged(server, path, granted):
    client = Client(server.new_run() + path)
    with client.stream(client.message("subscriptions/listen", {"notifications": EVERYTHING})) as messages:
        assert next(messages)["params"]["notifications"] == granted


def assert_closes(reply):
    assert reply["result"]["resultType"] == "complete"
    assert reply["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == reply["id"]


def test_a_subscription_gets_its_closing_result_when_the_input_ends():
    with stdio_client("modern") as client:
        client.send(client.message("subscriptions/listen", {"notifications": EVERYTHING}))
        client.process.stdin.close()
        client.process.stdin = None
        _, closing = map(json.loads, client.process.stdout)
    assert_closes(closing)


def test_a_subscription_gets_its_closing_result_when_the_server_stops():
    with running_server() as server, Client(f"{server.url}/mcp").listening() as messages:
        server.process.terminate()
        (closing,) = messages
    assert_closes(closing)


def test_a_session_does_not_hear_for_another_of_the_same_name(server):
    url = f"{server.new_run()}/mcp"
    listener, caller = Client(url, "legacy"), Client(url, "legacy")
    with listener.listening():
        assert "Sent 0 of 2" in text_of(caller.call(variant="flow-list-changed"))
        assert "Sent 2 " in text_of(listener.call(variant="flow-list-changed"))


def test_a_stream_that_asks_to_resume_starts_afresh(server):
    client = Client(f"{server.new_run()}/mcp", "legacy")
    with http.stream("GET", client.url, headers=client.headers_for(None) | {"last-event-id": "7"}) as response:
        assert response.status_code == 200
        client.call(variant="flow-list-changed")
        assert any("tools/list_changed" in line for line in response.iter_lines())
