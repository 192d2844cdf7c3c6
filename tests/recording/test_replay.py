"""Which recorded reply a request gets, and how it is fitted."""

import asyncio
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.relay.recording import replay as replay_module
from debug_server.relay.upstream import NoReply, UpstreamRequest
from tests.recording.taping import (
    JSON,
    STREAM,
    Reply,
    Taping,
    ask,
    call,
    event,
    lines_of,
    nothing_yet,
    open_replay,
    post,
    record,
    replayed,
    request,
    result,
    split,
)
from tests.support.client import APPS, sse_messages

# Whatever could be taken for an id, a token or the end of an object.
TRICKY_TEXT = st.lists(st.sampled_from(['"id":1', "\\", '"', "{", "}", "\n\n", "é", "x" * 1500])).map("".join)
TRICKY = st.recursive(
    st.just(1) | TRICKY_TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "method", "progressToken", "a"]), inner),
    max_leaves=8,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bug.jsonl"


def hello(name, capabilities=None):
    return request("initialize", {"clientInfo": {"name": name}, "capabilities": capabilities or {}})


def progress(token):
    return event(method="notifications/progress", params={"progressToken": token, "progress": 1})


@given(TRICKY, st.lists(st.integers(0), max_size=8), st.booleans(), st.booleans(), st.sampled_from([22, 'é"', 10**30]))
def test_only_the_id_and_the_token_change(value, cuts, is_stream, is_id_first, new_id):
    def body(own_id, token):
        members = [("id", own_id), ("result", {"a": value})]
        reply = json.dumps(dict(members if is_id_first else reversed(members))).encode()
        return progress(token) + event(id=1, method="ping") + b"data: %b\r\n\r\n" % reply if is_stream else reply

    def reply(data):
        return Reply(split(data, cuts), [*(STREAM if is_stream else JSON), ("content-length", str(len(data)))])

    with tempfile.TemporaryDirectory() as folder:
        path = record(Path(folder, "r"), (call(meta={"progressToken": 1}), reply(body(1, 1))))
        [got] = replayed(path, call(id=new_id, meta={"progressToken": "new", "traceparent": "x"}, session="other"))
    wanted = reply(body(new_id, "new"))
    assert (got.body, got.headers) == (wanted.body, wanted.headers)


def test_a_host_that_asks_for_no_progress_gets_none(path):
    chunks = split(progress("p") + event(id=1, result={}), [30])
    record(path, (call(meta={"progressToken": "p"}), Reply(chunks, STREAM)))
    assert replayed(path, call(id=2))[0].body == event(id=2, result={})


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        (b'{"id":99}', b'{"id":99}'),
        (b'{"id":"1"}', b'{"id":"5"}'),
        (b'{"id":1,"result":{\xff', b'{"id":5,"result":{\xff'),
    ],
)
def test_a_fault_stays_one(path, recorded, expected):
    assert replayed(record(path, (call(), Reply([recorded]))), call(id=5))[0].body == expected


def test_a_server_that_gave_no_reply_gives_none_again(path):
    with pytest.raises(NoReply, match="it exited with 3"):
        replayed(record(path, (call(), NoReply("it exited with 3"))), call())


def test_a_batch(path):
    def batch(*ids):
        return post([call(name, id).message for name, id in zip("ab", ids, strict=True)])

    record(path, (batch(1, 2), Reply([b'[{"id":2,"result":"b"},{"id":1,"result":"a"}]'])))
    assert replayed(path, batch(2, 3))[0].message == [{"id": 3, "result": "b"}, {"id": 2, "result": "a"}]


def test_repeats_go_in_order_and_a_new_session_starts_over(path):
    record(path, (call(a=1, b=2), result(1)), (call(a=2), result("other")), (call(a=1, b=2), result(2)))
    asked = [call(b=2, a=1.0), call(a=1, b=2), call(a=1, b=2), call(a=1, b=2, session="new")]
    assert [each.message["result"] for each in replayed(path, *asked)] == [1, 2, 2, 1]


def test_each_host_gets_a_session_of_its_own_and_the_replies_of_one_like_it(path):
    def greeting(session):
        return Reply(result({}).chunks, [*JSON, ("mcp-session-id", session)])

    record(
        path,
        *((hello("a"), greeting("plain")), (hello("a", APPS), greeting("apps"))),
        *((call(session="plain"), result("text")), (call(session="apps"), result("view"))),
    )
    first, second, called = replayed(path, hello("b", APPS), hello("c", APPS), call(session="apps-2"))
    assert [dict(each.headers)["mcp-session-id"] for each in (first, second)] == ["apps", "apps-2"]
    assert called.message["result"] == "view"


def test_a_request_matches_though_its_credential_was_hidden(path):
    exchanges = (call("a", password="Planted_1"), result("a")), (call("b", note="use Planted_2 now"), result("b"))
    record(path, *exchanges, headers={"authorization": "Planted_2"})
    asked = call("a", password="another"), call("b", note="use Planted_2 now"), call("b", note="use nothing now")
    assert [each.message.get("result") for each in replayed(path, *asked)] == ["a", "b", None]


@pytest.mark.parametrize(
    ("asked", "status", "code", "said"),
    [
        (
            call("weather", city="Berne"),
            200,
            -32602,
            'closest is tools/call {"arguments": {"city": "Bern"}, "name": "weather"}',
        ),
        (request("prompts/list"), 200, -32601, "has no prompts/list. The closest is tools/list."),
        (
            request("tools/list", {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}),
            400,
            -32000,
            "legacy era",
        ),
    ],
)
def test_no_match_names_the_nearest(path, asked, status, code, said):
    recorded = [
        call("news", city="Berne"),
        call("weather", city="Tokyo"),
        call("weather", city="Bern"),
        request("tools/list"),
    ]
    [got] = replayed(record(path, *((each, result({})) for each in recorded)), asked)
    assert (got.status, got.message["id"], got.message["error"]["code"]) == (status, 1, code)
    assert said in got.message["error"]["message"]


def test_the_recorded_pauses_are_kept(path, monkeypatch):
    lines = lines_of(record(path, (call(), Reply([b"a", b"b"]))))
    path.write_text(
        "".join(
            json.dumps(line | {"ms": ms}) + "\n" for line, ms in zip(lines, [0, 1e5, 2e5, 2e5, 5e5, 5e5], strict=True)
        )
    )
    waits = []

    async def note(seconds):
        waits.append(round(seconds, -2))

    monkeypatch.setattr(replay_module.asyncio, "sleep", note)
    assert replayed(path, call())[0].chunks == [b"a", b"b"]
    assert waits == [100, 100, 400, 400]


def test_what_followed_an_answer_or_a_call_waits_for_it(path):
    answer, listen = post({"jsonrpc": "2.0", "id": "q", "result": {}}, mcp_session_id="s"), UpstreamRequest("GET", {})

    async def run():
        taping = Taping(path)
        asking = [
            event(id="q", method="roots/list"),
            lambda: taping.exchange(answer, Reply([], [], 202)),
            event(id=1, result={}),
        ]
        news = [
            lambda: taping.exchange(call(), Reply(asking, STREAM)),
            event(method="notifications/tools/list_changed"),
        ]
        await taping.exchange(listen, Reply(news, STREAM))
        await taping.recorder.close()

        replay, heard, got = open_replay(path), nothing_yet(), nothing_yet()
        listening = asyncio.create_task(replay.forward(listen, heard))
        await asyncio.wait([listening], timeout=0.05)
        assert heard.chunks == []
        calling = asyncio.create_task(replay.forward(call(id=8), got))
        await listening
        await asyncio.wait([calling], timeout=0.05)
        assert len(heard.chunks) == 1 and not got.is_whole
        assert (await ask(replay, answer)).status == 202
        await calling
        assert [each["id"] for each in sse_messages(got.body.decode())] == ["q", 8]
        await replay.close()

    asyncio.run(run())
