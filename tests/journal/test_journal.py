"""The journal holds what really crossed the wire, and no credentials."""

import hashlib
import json
import re
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.journal.body import Body
from debug_server.journal.entries import Event
from debug_server.journal.store import Journal
from debug_server.settings import Limits
from tests.support.client import Client, http
from tests.support.server import running_server, wait_for


def journal(client):
    return http.get(client.url.replace("/run/", "/api/runs/").replace("/mcp", "/journal")).json()


def last_call(client, state):
    def found():
        calls = [entry for entry in journal(client)["entries"] if entry.get("method") == "tools/call"]
        return calls and calls[-1]["state"] == state and calls[-1]

    return wait_for(found)


@pytest.mark.parametrize(
    ("arguments", "state"),
    [
        ({}, "done"),
        ({"resultSize": 1_000_000}, "done"),
        ({"variant": "sse-crlf"}, "done"),
        ({"variant": "http-truncated"}, "cut"),
        ({"delayMs": 10, "meta": {"progressToken": 1}}, "done"),
    ],
)
def test_an_entry_matches_the_socket(client, arguments, state):
    message = client.call_message(**arguments)
    sent = client.raw(message)
    entry = last_call(client, state)
    assert (entry["era"], entry["client"], entry["variant"]) == (
        client.era,
        "test-client 1.0",
        arguments.get("variant"),
    )
    assert json.loads(entry["request"]["body"]) == message and entry["durationMs"] > 0
    response = entry["response"]
    assert (response["status"], response["size"]) == (sent.status, len(sent.body))
    assert response["sha256"] == hashlib.sha256(sent.body).hexdigest()
    assert sent.body.decode().startswith(response["body"]) and response["truncated"] == ("resultSize" in arguments)
    assert response["headers"].items() <= sent.headers.items()


def test_a_hung_call_shows_while_it_hangs_and_when_its_caller_leaves(client):
    client.tools()
    with client.send_on_socket(client.call_message(variant="http-hang")):
        assert last_call(client, "open")["response"]["status"] is None
    assert last_call(client, "left")["response"]["size"] == 0


def test_a_cancelled_call(client):
    message = client.call_message(meta={"progressToken": 1}, delayMs=600_000)
    with client.stream(message) as messages:
        next(messages)
        if client.era == "legacy":
            client.notify("notifications/cancelled", {"requestId": message["id"]})
            assert [message for message in messages if "id" in message] == []
    assert '"result"' not in last_call(client, "cancelled" if client.era == "legacy" else "left")["response"]["body"]


def test_credentials_reach_no_store_log_or_terminal(tmp_path):
    log = tmp_path / "log"
    with running_server("--log-file", log) as server:
        client = Client(f"{server.new_run()}/mcp")
        headers = {"authorization": "Bearer hunter2-a", "cookie": "id=hunter2-b", "x-api-key": "hunter2-c"}
        message = client.call_message(meta={"accessToken": "hunter2-d", "progressToken": "visible"})
        http.post(f"{client.url}?api_key=hunter2-e&page=1", json=message, headers=client.headers_for(message) | headers)
        assert client.call(rawResult='{"password": "hunter2-f"}') == {"password": "hunter2-f"}
        client.call("debug-log", type="note", payload={"client_secret": 'a"hunter2-g'})
        client.reply("resources/read", {"uri": "https://me:hunter2-h@example.com/a?page=2&access_token=hunter2-i"})
        client.call(rawResult=json.dumps({"apiKey": 'a"hunter2-j', "cookie": ["hunter2-k"]}))
        assert "hunter2-l" in client.refusal(seed={"token": "hunter2-l"})
        client.call(rawResult=json.dumps({"token": "x" * 40 + "hunter2-m" * 40}), variant="http-trickle")
        client.call(rawResult=json.dumps({"credentials": {"user": ["a", "hunter2-o"]}, "token": 8675309}, indent=1))
        assert "hunter2-p" in client.refusal(seed={"secret": {"pin": 8675309, "word": "hunter2-p"}})
        asked = Client(client.url, "legacy", capabilities={"elicitation": {}})
        with asked.stream(asked.call_message(variant="flow-elicitation")) as messages:
            answer = {"action": "accept", "content": {"password": "hunter2-n"}}
            asked.post({"jsonrpc": "2.0", "id": next(messages)["id"], "result": answer})
            assert "hunter2-n" in str(list(messages))
        stored = json.dumps(journal(client))
        printed = server.output
    assert not re.search("hunter2|8675309", stored + printed + log.read_text())
    assert all(kept in stored for kept in ("Bearer [masked]", "page=1", "page=2", "visible"))


@given(st.lists(st.binary(max_size=30)), st.integers(1, 60))
def test_a_body_is_an_excerpt_and_a_digest_of_the_whole(chunks, room):
    body, whole = Body(room), b"".join(chunks)
    for chunk in chunks:
        body.add(chunk, may_hold_secrets=False)
    assert (body.excerpt, body.size) == (whole[:room], len(whole))
    assert body.describe()["sha256"] == hashlib.sha256(whole).hexdigest()


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 4000)), max_size=40))
def test_the_oldest_entries_are_dropped_and_counted(arrivals):
    store = Journal(Limits(journal_entries=6, journal_bytes=10_000))
    for run, size in arrivals:
        payload = Body(size)
        payload.add(b"1" * size)
        store.add(Event(run=run, client="", endpoint="/mcp", type="note", payload=payload))
    kept = [entry for run in store.runs.values() for entry in run.entries]
    assert len(kept) <= 6 and sum(entry.weight for entry in kept) <= 10_000
    for name, run in store.runs.items():
        own = [seq for seq, arrival in enumerate(arrivals, 1) if arrival[0] == name]
        assert [entry.seq for entry in run.entries] == own[run.dropped :] and run.dropped <= len(own)


def test_a_head_request_gets_no_body(server):
    client = Client(f"{server.new_run()}/mcp")
    http.head(client.url)
    assert wait_for(lambda: journal(client)["entries"][0]["state"] == "done")
    assert journal(client)["entries"][0]["response"]["size"] == 0


def test_a_call_with_no_session_is_left_and_not_cancelled(server):
    client = Client(f"{server.new_run()}/mcp", "legacy", handshake=False)
    with client.stream(client.call_message(meta={"progressToken": 1}, delayMs=600_000)) as messages:
        next(messages)
    last_call(client, "left")
    client.call(delayMs=50)
    assert journal(client)["entries"][0]["state"] == "left"


def test_a_call_that_never_got_its_reply_is_not_done(tmp_path):
    with ExitStack() as callers, running_server("--log-file", tmp_path / "log") as server:
        url = f"{server.url}/mcp"
        ended, *others = (
            Client(url, "legacy"),
            Client(url, "legacy"),
            Client(url, "legacy", handshake=False),
            Client(url),
        )
        for client in (ended, *others):
            message = client.call_message(meta={"progressToken": 1}, delayMs=600_000)
            connection = callers.enter_context(client.send_on_socket(message))
            assert any(b"progress" in line for line in connection.makefile("rb"))
        http.delete(url, headers=ended.headers_for(None))
        wait_for(lambda: "(cancelled)" in server.output)
    entries = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert [entry["state"] for entry in entries if entry["method"] == "tools/call"] == ["cancelled", *["stopped"] * 3]
