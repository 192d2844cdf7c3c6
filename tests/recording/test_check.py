"""`check` and `diff` on a recording: what it lacks is not observed, and is nobody's fault."""

import gzip
from pathlib import Path

import pytest

from debug_server.check import check, diff
from debug_server.check.collect import recorded
from debug_server.report.files import SavedFileError
from tests.recording.taping import JSON, STREAM, Reply, call, event, post, record, replayed, request, result
from tests.support.client import APPS

SAMPLE = Path(__file__).with_name("format-1.jsonl")
URI = "ui://shop/stock.html"
TOOL = {"name": "echo", "description": "Echoes.", "inputSchema": {"type": "object"}}
LINKED = TOOL | {"_meta": {"ui": {"resourceUri": URI}}}
GOOD = {"content": [{"type": "text", "text": "hi"}], "structuredContent": {}}


def hello(capabilities=APPS):
    asked = request("initialize", {"protocolVersion": "2025-06-18", "capabilities": capabilities})
    offered = {"tools": {}, "resources": {}, "prompts": {}} | APPS
    greeting = {"protocolVersion": "2025-06-18", "capabilities": offered, "serverInfo": {"name": "s", "version": "1"}}
    return asked, Reply(result(greeting).chunks, [*JSON, ("mcp-session-id", "s")])


def listed(method, **value):
    return request(method, mcp_session_id="s"), result(value)


def view(mime_type="text/html;profile=mcp-app"):
    read = {"contents": [{"uri": URI, "mimeType": mime_type, "text": "<!doctype html><p>Stock"}]}
    return request("resources/read", {"uri": URI}, mcp_session_id="s"), result(read)


def verdicts(checkup):
    return {stage.id: stage.verdict for stage in checkup.stages}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bug.json"


@pytest.mark.parametrize("capabilities", [APPS, {}])
@pytest.mark.parametrize("more", [[], [listed("tools/list", tools=[TOOL], nextCursor="2")]])
def test_what_the_host_never_asked_for_is_not_observed(path, capabilities, more):
    checkup = check(record(path, hello(capabilities), *more), calls={"echo": {}})
    assert checkup.errors + checkup.warnings == []
    assert verdicts(checkup) == dict.fromkeys(verdicts(checkup), "not-observed") | {"discovery": "pass"}


def test_an_unread_view_and_a_call_with_no_end_are_no_fault(path):
    record(path, hello(), listed("tools/list", tools=[LINKED]), (call(), Reply([b'{"result":'], is_whole=False)))
    path.write_bytes(path.read_bytes()[:-9])
    checkup = check(path)
    said = {stage.id: stage.evidence for stage in checkup.stages}
    assert checkup.errors + checkup.warnings == []
    assert f"no read of {URI}" in said["view"] and "no complete reply to tools/call echo" in said["connection"]
    assert (verdicts(checkup)["link"], verdicts(checkup)["result"]) == ("pass", "not-observed")


@pytest.mark.parametrize("capabilities", [APPS, {}])
def test_a_fault_in_any_call_is_found(path, capabilities):
    packed = Reply([gzip.compress(result({"content": "hi"}).body)], [*JSON, ("content-encoding", "gzip")])
    calls = [(call(), reply) for reply in (result(GOOD), packed, result(GOOD))]
    checkup = check(record(path, hello(capabilities), listed("tools/list", tools=[LINKED]), view("text/plain"), *calls))
    assert {"result", "view"} <= {each.outcome["stage"] for each in checkup.errors}
    assert not checkup.ok and not checkup.could_not_look


@pytest.mark.parametrize(("capabilities", "rules"), [({"sampling": {}}, []), ({}, ["rpc.undeclared-request"])])
def test_a_reply_is_held_against_what_the_recorded_host_asked_for(path, capabilities, rules):
    progress = event(method="notifications/progress", params={"progressToken": 0, "progress": 1})
    stream = Reply([progress, event(id=0, method="sampling/createMessage"), event(id=1, result=GOOD)], STREAM)
    record(path, hello(capabilities), listed("tools/list", tools=[TOOL]), (call(meta={"progressToken": 0}), stream))
    assert [each.id for each in check(path).findings if each.verdict != "info"] == rules


def test_past_the_limit_it_says_so(path, monkeypatch):
    monkeypatch.setattr(recorded, "_MOST_REPLIES", 3)
    calls = [(call(), result(GOOD | {"structuredContent": {"a": number}})) for number in range(4)]
    stage = check(record(path, hello(), listed("tools/list", tools=[TOOL]), *calls)).stages[-1]
    assert stage.verdict == "not-observed" and "3 requests not checked" in stage.evidence


def test_a_batch_and_a_body_that_was_not_kept_are_not_observed(path):
    batch = post([call().message], mcp_session_id="s"), Reply([b'[{"jsonrpc":"2.0","id":1,"result":{"content":1}}]'])
    broken = call("other"), Reply([gzip.compress(b"{}")[:-8] + bytes(8)], [*JSON, ("content-encoding", "gzip")])
    checkup = check(record(path, hello(), listed("tools/list", tools=[TOOL]), (call(), result(GOOD)), batch, broken))
    stage = checkup.stages[-1]
    assert (stage.verdict, checkup.errors) == ("not-observed", [])
    assert "in a batch" in stage.evidence and "was not recorded" in stage.evidence


def test_a_recording_with_no_reply_cannot_be_checked(path):
    with pytest.raises(SavedFileError, match="has no reply that could be checked"):
        check(record(path))


def test_diff_compares_only_what_both_hold(tmp_path):
    whole = [view(), listed("resources/list", resources=[{"uri": URI, "name": "a"}]), (call(), result(GOOD))]
    first = record(tmp_path / "a", hello(), listed("tools/list", tools=[LINKED]), *whole)
    second = record(tmp_path / "b", hello(), listed("tools/list", tools=[LINKED | {"description": "Other."}]))
    comparison = diff(first, second)
    assert [(each.subject, each.id) for each in comparison.differences] == [("echo", "description")]
    gaps = " ".join(each.evidence for each in comparison.not_compared)
    assert "no resources/list" in gaps and f"no read of {URI}" in gaps


def test_format_1_opens():
    asked = call("a", id=5, password="mine"), call("b"), call("c"), request("tools/list")
    hidden, broken, packed, _ = replayed(SAMPLE, *asked)
    assert hidden.chunks == [b'data: {"id": 5, "result": {"content": [], "token": "[hidden]', b'"}}\n\n']
    assert (broken.status, broken.body, broken.is_whole) == (502, b"\xff<html>", False)
    assert gzip.decompress(packed.body) == result(GOOD).body
    assert "connection.not-json" in {each.id for each in check(SAMPLE).findings}
