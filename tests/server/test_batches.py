"""JSON-RPC batches, which 2025-03-26 alone has."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.protocol import jsonrpc
from tests.support.client import HEADERS, Client, http, messages_of, stdio_client, text_of
from tests.support.schemas import schema_errors
from tests.support.verdicts import Verdicts, journal_of

OLD = "2025-03-26"
NOTIFICATION = {"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}
VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@pytest.fixture
def old(server):
    return Client(f"{server.new_run()}/mcp", "legacy", version=OLD)


def post(client, batch):
    return http.post(client.url, json=batch, headers=client.headers_for({"method": "ping"}))


def test_each_request_gets_its_reply_and_its_own_entry(old):
    batch = [old.message("ping"), NOTIFICATION, old.call_message(seed=7)]
    pong, result = replies = post(old, batch).json()
    assert schema_errors(OLD, "JSONRPCBatchResponse", replies) == []
    assert pong == {"jsonrpc": "2.0", "id": batch[0]["id"], "result": {}}
    assert result["result"] == old.call(seed=7)
    whole, *members = journal_of(old.url)[2:6]
    assert [(each["method"], each["batch"]) for each in members] == [(each["method"], whole["seq"]) for each in batch]
    assert all(each[side]["body"] in whole[side]["body"] for each in members for side in ("request", "response"))


def test_a_batch_draws_no_blame(old):
    post(old, [old.message("tools/list"), old.call_message()])
    assert Verdicts(old.url.removesuffix("/mcp")).problems == {}


def test_progress_comes_before_the_replies(old):
    batch = [old.call_message(meta={"progressToken": number}, delayMs=10) for number in range(2)]
    *progress, replies = messages_of(post(old, batch))
    assert sorted(each["params"]["progressToken"] for each in progress) == [0, 0, 1, 1]
    assert [each["id"] for each in replies] == [each["id"] for each in batch]


def test_notifications_alone_get_202(old):
    response = post(old, [NOTIFICATION] * 2)
    assert (response.status_code, response.content) == (202, b"")


def test_a_cancelled_request_is_left_out(old):
    slow, ping = old.call_message(delayMs=600_000), old.message("ping")
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": slow["id"]}}
    assert messages_of(post(old, [slow, cancel, ping])) == [[{"jsonrpc": "2.0", "id": ping["id"], "result": {}}]]


def test_a_bad_member_spoils_no_other(old):
    batch = [5, [old.message("ping")], old.message("initialize", old.initialize_params), old.message("ping")]
    assert [each.get("error", {}).get("code") for each in post(old, batch).json()] == [-32600] * 3 + [None]
    (reply,) = post(old, [old.call_message(variant="http-500")]).json()
    assert "one request of a batch" in text_of(reply["result"])


def test_with_no_session_and_no_version_a_batch_is_taken(server):
    response = http.post(f"{server.url}/mcp", json=[{"jsonrpc": "2.0", "id": 1, "method": "ping"}], headers=HEADERS)
    assert response.json() == [{"jsonrpc": "2.0", "id": 1, "result": {}}]


@pytest.mark.parametrize(("size", "cause"), [(0, "one or more"), (101, "DEBUG_SERVER_MAX_BATCH_MESSAGES")])
def test_an_empty_or_a_long_batch_is_refused(old, size, cause):
    response = post(old, [NOTIFICATION] * size)
    assert response.status_code == 400 and cause in response.json()["error"]["message"]


def test_another_revision_is_told_that_it_has_none(client):
    response = post(client, [client.message("ping")])
    assert response.status_code == 400 and f"{client.version} has no batches" in response.json()["error"]["message"]


def test_on_stdio():
    with stdio_client("legacy", version=OLD) as client:
        client.send([client.message("ping"), client.call_message()])
        assert [len(each["result"]) for each in json.loads(client.line())] == [0, 3]


@given(st.lists(VALUES), st.sampled_from([None, 2]))
def test_members_are_cut_out_as_they_were_written(values, indent):
    body = json.dumps(values, indent=indent, ensure_ascii=False).encode()
    members = jsonrpc.parse(body).members()
    assert list(map(json.loads, members)) == values and all(member in body for member in members)
