import json

import pytest

from tests.support.client import Client, http, messages_of, stdio_client, text_of
from tests.support.schemas import schema_errors
from tests.support.server import running_server, wait_for

TOKEN = {"progressToken": "mine"}
LOG_LEVEL = "io.modelcontextprotocol/logLevel"
LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]


def heard(client, variant, meta=None, **arguments):
    """The params of each notification, and the text of the result."""
    *notifications, reply = client.exchange(client.call_message(meta=meta, variant=variant, **arguments))
    for notification in notifications:
        assert schema_errors(client.version, "ServerNotification", notification) == []
    return [notification.get("params") for notification in notifications], text_of(reply["result"])


def logged(client, variant, level):
    if client.era == "legacy":
        client.result("logging/setLevel", {"level": level})
    return heard(client, variant, {LOG_LEVEL: level} if client.era == "modern" else None)


def state_of_call(client):
    run, _, name = client.url.removesuffix("/mcp").rpartition("/run/")
    entries = http.get(f"{run}/api/runs/{name}/journal").json()["entries"]
    return next((entry["state"] for entry in entries if entry.get("method") == "tools/call"), None)


def test_progress(client):
    steps, text = heard(client, "flow-progress", TOKEN)
    assert steps == [TOKEN | {"progress": n, "total": 5, "message": f"Step {n} of 5"} for n in range(1, 6)]
    assert text.startswith("Sent 5 of 5 progress notifications.\n")


def test_progress_with_no_total(client):
    assert heard(client, "flow-progress-no-total", TOKEN)[0] == [TOKEN | {"progress": n} for n in (0.25, 0.5, 1.75)]


def test_progress_backwards(client):
    assert [step["progress"] for step in heard(client, "flow-progress-backwards", TOKEN)[0]] == [20, 60, 40, 100]


def test_progress_with_the_wrong_token(client):
    steps, _ = heard(client, "flow-progress-wrong-token", TOKEN)
    assert [step["progressToken"] for step in steps] == ["a-token-that-no-request-gave"] * 3


def test_progress_flood_arrives_whole_and_in_order(client):
    *steps, reply = client.exchange(client.call_message(meta={"progressToken": 0}, variant="flow-progress-flood"))
    assert [step["params"] for step in steps] == [
        {"progressToken": 0, "progress": n, "total": 500} for n in range(1, 501)
    ]
    assert "Sent 500 of 500" in text_of(reply["result"])


def test_progress_keeps_rising_after_a_delay(client):
    values = [step["progress"] for step in heard(client, "flow-progress-no-total", TOKEN, delayMs=10)[0]]
    assert values == [0, 10, 10.25, 10.5, 11.75]


def test_progress_says_that_it_needs_a_token(client):
    steps, text = heard(client, "flow-progress-flood")
    assert steps == [] and "500 not sent: the request has no _meta.progressToken" in text


def test_progress_says_that_it_needs_a_stream(client):
    message = client.call_message(meta=TOKEN, variant="flow-progress-flood")
    (reply,) = messages_of(client.post(message, {"accept": "application/json"}))
    assert "Sent 0 of 500" in text_of(reply["result"]) and "Accept header" in text_of(reply["result"])


def test_logging_follows_the_level(client):
    messages, text = logged(client, "flow-logging", "warning")
    assert [message["level"] for message in messages] == LEVELS[3:]
    assert {type(message["data"]) for message in messages} == {str, dict}
    assert "Sent 5 of 8 log messages. 3 not sent: the client set the level warning." in text


def test_logging_with_no_level_is_silent_in_the_modern_era_alone(client):
    messages, text = heard(client, "flow-logging")
    assert [message["level"] for message in messages] == ([] if client.era == "modern" else LEVELS)
    assert (LOG_LEVEL in text) == (client.era == "modern")


def test_an_unknown_log_level_is_refused(server):
    client = Client(f"{server.new_run()}/mcp")
    (reply,) = client.exchange(client.call_message(meta={LOG_LEVEL: "loud"}, variant="flow-logging"))
    assert reply["error"]["code"] == -32602


def test_logging_unasked(client):
    assert [message["level"] for message in heard(client, "flow-logging-unasked")[0]] == LEVELS
    assert [message["level"] for message in logged(client, "flow-logging-unasked", "alert")[0]] == LEVELS


def test_nothing_is_unasked_where_a_modern_request_asks_for_every_level(server):
    messages, text = logged(Client(f"{server.new_run()}/mcp"), "flow-logging-unasked", "debug")
    assert messages == [] and "none that it did not ask for" in text


def test_list_changes_reach_the_listening_stream(client):
    with client.listening() as changes:
        assert "Sent 2 of 2 list changes." in heard(client, "flow-list-changed")[1]
        methods = [next(changes)["method"] for _ in range(2)]
    assert methods == ["notifications/tools/list_changed", "notifications/resources/list_changed"]


def test_list_changes_pass_another_caller_by_and_say_that_nobody_listened(client):
    with Client(client.url, client.era, name="bystander").listening():
        assert "Sent 0 of 2 list changes. 2 not sent: this client has no" in heard(client, "flow-list-changed")[1]


def test_cancel_stops_the_call(client):
    message = client.call_message(meta=TOKEN, variant="flow-cancel")
    with client.stream(message) as messages:
        assert next(messages)["params"]["message"] == "Cancel this call now"
        if client.era == "legacy":
            client.notify("notifications/cancelled", {"requestId": message["id"]})
            assert not any("result" in later for later in messages)
    wait_for(lambda: state_of_call(client) == ("cancelled" if client.era == "legacy" else "left"))


def test_ignores_cancel_replies_after_a_legacy_cancellation(server):
    client = Client(f"{server.new_run()}/mcp", "legacy")
    message = client.call_message(variant="flow-ignores-cancel")
    with client.stream(message) as messages:
        wait_for(lambda: state_of_call(client) == "open")
        assert client.notify("notifications/cancelled", {"requestId": message["id"]}).status_code == 202
        (reply,) = messages
    assert reply["id"] == message["id"] and "sent after the call was cancelled" in text_of(reply["result"])
    assert state_of_call(client) == "cancelled" and "isError" not in client.call()


@pytest.mark.parametrize(("options", "reason"), [({}, "closing the stream"), ({"era": "legacy"}, "no session")])
def test_ignores_cancel_says_where_it_cannot(server, options, reason):
    assert reason in Client(f"{server.new_run()}/mcp", handshake=False, **options).refusal(
        variant="flow-ignores-cancel"
    )


def test_ignores_cancel_says_when_nobody_cancelled():
    with running_server(env={"DEBUG_SERVER_MAX_WAIT_SECONDS": "1"}) as hasty:
        text = text_of(Client(f"{hasty.url}/mcp", "legacy").call(variant="flow-ignores-cancel"))
    assert text.startswith("No cancellation reached the server")


def test_over_stdio(era):
    with stdio_client(era) as client:
        assert len(heard(client, "flow-progress-no-total", TOKEN)[0]) == 3
        assert [message["level"] for message in logged(client, "flow-logging", "alert")[0]] == LEVELS[-2:]

        stopped = client.call_message(meta=TOKEN, variant="flow-cancel")
        client.send(stopped)
        assert json.loads(client.line())["method"] == "notifications/progress"
        client.notify("notifications/cancelled", {"requestId": stopped["id"]})

        outlasting = client.call_message(variant="flow-ignores-cancel")
        client.send(outlasting)
        assert "debug-tool" in client.tools()
        late = client.exchange(
            {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": outlasting["id"]}}
        )[-1]
        assert late["id"] == outlasting["id"] and "sent after the call was cancelled" in text_of(late["result"])

        if era == "modern":
            client.send(client.message("subscriptions/listen", {"notifications": {"toolsListChanged": True}}))
            assert json.loads(client.line())["method"] == "notifications/subscriptions/acknowledged"
        changes, text = heard(client, "flow-list-changed")
        assert len(changes) == (1 if era == "modern" else 2) and f"Sent {len(changes)} of 2" in text
