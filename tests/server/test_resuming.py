"""Coming back to a stream with `Last-Event-ID`."""

import json
import re
from contextlib import contextmanager

import pytest

from tests.support.client import Client, http, messages_of, text_of
from tests.support.server import running_server, wait_for
from tests.support.verdicts import journal_of


def ids_in(response):
    return re.findall(r"^id: (.*)$", response.text, re.MULTILINE)


def resume(client, event_id):
    return http.get(client.url, headers=client.headers_for(None) | {"last-event-id": event_id})


@contextmanager
def first_event_id(client, message):
    with http.stream("POST", client.url, json=message, headers=client.headers_for(message)) as response:
        yield next(response.iter_lines()).removeprefix("id: ")


@pytest.fixture
def legacy(server):
    return Client(f"{server.new_run()}/mcp", "legacy")


@pytest.mark.parametrize(("version", "is_primed"), [("2025-06-18", False), ("2025-11-25", True)])
def test_only_a_revision_that_expects_it_gets_an_empty_first_event(server, version, is_primed):
    client = Client(f"{server.url}/mcp", "legacy", version=version)
    response = client.post(client.call_message(meta={"progressToken": 1}, delayMs=1))
    assert ("data: \n" in response.text) == is_primed and len(set(ids_in(response))) == 3 + is_primed


def test_a_modern_stream_has_no_ids(server):
    client = Client(f"{server.url}/mcp")
    assert ids_in(client.post(client.call_message(meta={"progressToken": 1}, delayMs=1))) == []


def test_a_caller_that_left_gets_the_rest_and_the_call_then_counts_as_answered(legacy):
    with first_event_id(legacy, legacy.call_message(meta={"progressToken": 1}, delayMs=700)) as event_id:
        pass
    *progress, reply = messages_of(resume(legacy, event_id))
    assert [each["params"]["progress"] for each in progress] == [0, 233, 467, 700] and "result" in reply
    call, again = journal_of(legacy.url)[2:]
    assert (call["state"], again["resumes"]) == ("done", call["seq"])


def test_each_event_is_replayed_from_its_place_and_on_its_own_stream_alone(legacy):
    first, _ = (legacy.post(legacy.call_message(meta={"progressToken": name}, delayMs=1)) for name in "ab")
    *earlier, last = ids_in(first)
    for place, event_id in enumerate(earlier):
        assert messages_of(resume(legacy, event_id)) == messages_of(first)[place:]
    assert resume(legacy, last).status_code == 204


def test_another_session_gets_none_of_it(legacy):
    legacy.call(delayMs=1, seed=1)
    other = Client(legacy.url, "legacy")
    event_id = ids_in(other.post(other.call_message(delayMs=1, seed=2)))[0]
    assert messages_of(resume(other, event_id))[-1]["result"]["structuredContent"]["config"]["seed"] == 2


def test_a_call_that_the_server_disconnects_is_not_answered_until_the_client_is_back(legacy):
    response = legacy.post(legacy.call_message(variant="sse-resume"))
    assert messages_of(response) == [] and journal_of(legacy.url)[2]["state"] == "cut"
    (reply,) = messages_of(resume(legacy, ids_in(response)[-1]))
    assert "second connection" in text_of(reply["result"]) and journal_of(legacy.url)[2]["state"] == "done"


def test_a_question_can_be_answered_after_coming_back(server):
    client = Client(f"{server.new_run()}/mcp", "legacy", capabilities={"roots": {}})
    with first_event_id(client, client.call_message(variant="flow-roots")) as event_id:
        pass
    with http.stream("GET", client.url, headers=client.headers_for(None) | {"last-event-id": event_id}) as response:
        messages = (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data: {"))
        client.post({"jsonrpc": "2.0", "id": next(messages)["id"], "result": {"roots": [{"uri": "file:///work"}]}})
        assert "file:///work" in text_of(next(messages)["result"])


def test_what_is_no_longer_kept_is_refused_by_the_limit_s_name():
    with running_server(env={"DEBUG_SERVER_MAX_REPLAY_BYTES": "100000"}) as server:
        client = Client(f"{server.url}/mcp", "legacy")
        sizes = (1000, 50_000, 50_000, 200_000)
        first_ids = [ids_in(client.post(client.call_message(delayMs=1, resultSize=size)))[0] for size in sizes]
        responses = [resume(client, event_id) for event_id in first_ids]
        assert [response.status_code for response in responses] == [410, 410, 200, 410]
        assert "DEBUG_SERVER_MAX_REPLAY_BYTES" in responses[0].text


def test_a_change_goes_to_only_one_of_two_listening_streams(legacy):
    with legacy.listening(), legacy.listening():
        legacy.call(variant="flow-list-changed")
    streams = wait_for(lambda: [each for each in journal_of(legacy.url) if each["request"]["verb"] == "GET"])
    assert sorted(each["response"]["body"].count("list_changed") for each in streams) == [0, 2]
