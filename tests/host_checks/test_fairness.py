"""A host is not blamed for what this server made it do, and passes only what it was seen to do."""

import json

import pytest

from debug_server.host_checks import CHECKS
from tests.host_checks.model_faults import take_tour
from tests.host_checks.wire_faults import ASKABLE, WIRE_FAULTS, post_without, retry_of
from tests.support.client import HEADERS, Client, http, stdio_client, text_of
from tests.support.server import wait_for
from tests.support.verdicts import Verdicts, journal_of


@pytest.fixture
def run(server):
    return server.new_run()


def until_call_is(run, state):
    wait_for(lambda: [entry["state"] for entry in journal_of(run) if entry["method"] == "tools/call"] == [state])


@pytest.mark.parametrize("variant", ["http-401", "http-429", "http-fails-once"])
def test_a_request_that_was_turned_away_may_be_sent_again_with_its_id(run, variant):
    client = Client(f"{run}/variant/{variant}/mcp", "legacy")
    message = client.call_message(meta={"progressToken": 1})
    assert client.post(message).status_code > 400
    client.post(message)
    assert Verdicts(run).problems == {}


def test_following_a_redirect_repeats_no_id(run):
    client = Client(f"{run}/variant/http-redirect/mcp?redirected=1", "legacy")
    message = client.call_message()
    url = client.url.partition("?")[0]
    assert http.post(url, json=message, headers=client.headers_for(message), follow_redirects=True).history
    assert Verdicts(run).problems == {}


def test_a_client_may_leave_a_server_of_an_unknown_version(run):
    client = Client(f"{run}/variant/era-unknown-version/mcp", "legacy", handshake=False)
    client.result("initialize", client.initialize_params)
    # It tries the older HTTP+SSE transport, which starts with a GET, and then gives up the session.
    http.get(client.url, headers={"accept": "text/event-stream"})
    http.delete(client.url, headers={"mcp-session-id": client.session})
    assert Verdicts(run).problems == {}


def test_a_batch_that_names_no_version_may_be_of_one_that_has_batches(run):
    client = Client(f"{run}/variant/http-no-session/mcp", "legacy", version="2025-03-26")
    http.post(client.url, json=[client.call_message()], headers=HEADERS)
    assert Verdicts(run).problems == {}


def test_a_retry_owes_no_state_where_none_was_given(run):
    client = Client(f"{run}/mcp", capabilities=ASKABLE)
    client.call(variant="flow-elicitation")
    client.post(retry_of(client, client.call(variant="flow-input-empty"), variant="flow-input-empty"))
    assert Verdicts(run).problems == {}


def test_a_retry_may_have_the_id_of_another_copys_call(run):
    one, other = (Client(f"{run}/variant/flow-elicitation/mcp", capabilities=ASKABLE) for _ in range(2))
    asked = one.call()
    other.tools()
    other.call()
    one.post(retry_of(one, asked))
    assert Verdicts(run).problems == {}


def test_a_modern_cancellation_on_stdio_is_its_clients():
    with stdio_client("modern") as client:
        message = client.call_message(delayMs=30_000)
        client.send(message)
        client.tools()
        client.notify("notifications/cancelled", {"requestId": message["id"]})
        text = wait_for(
            lambda: "cancel-signal" in (text := text_of(client.call("debug-report"))).split("Not ")[0] and text
        )
    sections = dict(section.split(":\n", 1) for section in text.split("\n\n") if ":\n" in section)
    assert "Problems" not in sections and "legacy" not in sections["Facts"]
    assert "cancel-reference" in sections["Passed"] and "initialize-first" in sections["Not applicable"]


def test_closing_a_stream_that_had_its_reply_is_no_cancellation(run):
    client = Client(f"{run}/variant/sse-stays-open/mcp")
    with client.stream(client.call_message()) as messages:
        assert "result" in next(messages)
    until_call_is(run, "left")
    assert Verdicts(run)["cancel-signal"] == "not-observed"


def test_ending_the_session_is_no_cancellation(run):
    client = Client(f"{run}/mcp", "legacy")
    message = client.call_message(delayMs=30_000)
    with client.send_on_socket(message):
        until_call_is(run, "open")
        http.delete(client.url, headers=client.headers_for(message))
        until_call_is(run, "cancelled")
    assert Verdicts(run)["cancel-signal"] == "not-observed"


def test_the_views_own_listing_is_not_the_hosts(run):
    client = Client(f"{run}/mcp")
    with client.listening() as notifications:
        client.call(variant="view-wrong-mime", pin=True)
        next(notifications)
        client.post(client.message("tools/list", meta={"debug-server/probe": "tools"}))
    assert Verdicts(run)["list-changed"] == "not-observed"


def test_a_name_that_is_not_ascii_must_be_encoded(run):
    client = Client(f"{run}/mcp")
    client.post(client.call_message("é"), {"mcp-name": "=?base64?w6k=?="})
    assert Verdicts(run)["header-name"] == "pass"
    client.post(client.call_message("é"), {"mcp-name": b"\xe9"})
    assert Verdicts(run)["header-name"] == "fail"


def test_a_modern_notification_needs_no_headers(run):
    client = Client(f"{run}/mcp")
    notice = client.message("notifications/cancelled", {"requestId": 9})
    del notice["id"]
    post_without(client, notice, "mcp-protocol-version")
    assert Verdicts(run).problems == {}


@pytest.mark.parametrize("outcome", [{"result": {}, "error": None}, {"error": "no"}, {"error": {"code": "7"}}], ids=str)
def test_a_malformed_reply_breaks_the_envelope(run, outcome):
    Client(f"{run}/mcp", "legacy").post({"jsonrpc": "2.0", "id": 1} | outcome)
    assert list(Verdicts(run).problems) == ["jsonrpc-envelope"]


def test_two_open_calls_of_a_session_may_not_share_a_progress_token(run):
    client = Client(f"{run}/mcp", "legacy")
    token = {"progressToken": "same"}
    with client.send_on_socket(client.call_message(meta=token, delayMs=30_000)):
        until_call_is(run, "open")
        client.post(client.call_message(meta=token))
        assert list(Verdicts(run).problems) == ["call-progress-token"]


def test_two_open_modern_requests_on_stdio_may_not_share_an_id():
    with stdio_client("modern") as client:
        message = client.call_message(delayMs=30_000)
        client.send(message)
        client.exchange(message)
        client.notify("notifications/cancelled", {"requestId": message["id"]})
        assert "- fail: jsonrpc-request-ids" in text_of(client.call("debug-report"))


def test_a_leak_to_the_model_is_not_undone_by_a_later_answer(run):
    client = Client(f"{run}/mcp")
    take_tour(client, shown=json.dumps, offered=list)
    take_tour(client)
    assert list(Verdicts(run).problems) == ["model-meta", "visibility-app-only"]


def test_a_legacy_client_is_sent_to_the_legacy_spec(run):
    WIRE_FAULTS["cancel-signal"](run, faulty=True)
    judged = [result for result in Verdicts(run).by_id.values() if result["verdict"] in ("pass", "warn")]
    # Only the modern spec has extensions, though MCP Apps uses them in both eras.
    assert [result["id"] for result in judged if "2026-07-28" in result["clause"]] == ["client-extensions"]
    assert "2026-07-28" in CHECKS["cancel-signal"].clause


def test_a_malformed_discovery_does_not_take_away_the_prompts_that_initialize_declared(server):
    url = f"{(run := server.new_run())}/variant/era-discover-garbage/mcp"
    assert "capabilities" not in Client(url, "modern").result("server/discover")
    assert Client(url, "legacy").result("prompts/list")["prompts"]
    assert Verdicts(run)["capabilities-respected"] == "not-observed"
