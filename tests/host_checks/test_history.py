"""A later report of a view never hides what an earlier one showed, unless that was only a wait that has ended."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.host_checks import judge
from debug_server.journal.body import Body
from debug_server.journal.entries import Event
from debug_server.journal.store import Run
from debug_server.protocol.outline import outline
from tests.host_checks.test_reports import RECORD, calls_of, clues_of, look_up
from tests.support.client import text_of
from tests.support.verdicts import Verdicts

VIEW = RECORD["view"]
LINK = {"method": "ui/open-link", "outcome": "result", "reply": {}}
FAULTS = {
    "frame-fixed-size": {"size": VIEW["size"] | {"container": {"width": 500}}},
    "csp-eval": {"loads": {"eval": "allowed"}},
    "message-ping": {"asked": [{"method": "ping", "probe": "ping", "outcome": "error"}]},
    "message-one-reply": {"strayReplies": 1},
    "request-open-link": {"asked": [LINK | {"outcome": "error", "reply": {"code": -32601}}, LINK]},
}
NO_PONG = {"asked": [{"method": "ping", "probe": "ping", "seconds": 9}]}


def judged_after_each(changes):
    run = Run("history")
    for seq, change in enumerate(changes, 1):
        body = Body(1 << 20)
        body.add(json.dumps(RECORD | {"view": VIEW | change}).encode())
        run.entries.append(Event(run=run.name, client="c", endpoint="/mcp", type="view-report", payload=body, seq=seq))
        yield {result.id: result for result in judge(run).results}


@given(st.lists(st.sampled_from([None, *FAULTS]), min_size=1, max_size=5))
def test_the_problems_are_those_of_all_reports_so_far(faults):
    for count, results in enumerate(judged_after_each(FAULTS.get(fault, {}) for fault in faults), 1):
        problems = {check for check, result in results.items() if result.verdict in ("fail", "warn")}
        assert problems == set(faults[:count]) - {None}


def test_a_fault_stays_however_many_mounts_follow():
    run = Run("many")
    for seq in range(1, 121):
        clues, body = RECORD["clues"] | {"mount": f"{seq:08}"}, Body(1 << 20)
        view = VIEW | {"clues": clues} | (FAULTS["csp-eval"] if seq == 1 else {})
        body.add(json.dumps(RECORD | {"clues": clues, "view": view}).encode())
        run.entries.append(Event(run=run.name, client="c", endpoint="/mcp", type="view-report", payload=body, seq=seq))
    for report in (judge(run), judge(run)):
        problems = [(result.id, result.seq) for result in report.results if result.verdict in ("fail", "warn", "error")]
        assert problems == [("csp-eval", 1)] and report.mounts == report.mountsJudged == 120


def test_an_earlier_fault_points_at_its_own_report():
    *_, results = judged_after_each([{}, FAULTS["csp-eval"], {}])
    assert results["csp-eval"].seq == 2 and "earlier report" in results["csp-eval"].evidence


@pytest.mark.parametrize(("later", "verdict"), [({}, "pass"), ({"asked": []}, "fail")], ids=["came", "forgotten"])
def test_a_missing_reply_is_withdrawn_only_when_it_comes(later, verdict):
    waiting, results = judged_after_each([NO_PONG, later])
    assert (waiting["message-ping"].verdict, results["message-ping"].verdict) == ("fail", verdict)
    assert "no reply in 9 s" in results["message-ping"].evidence


def test_a_mount_keeps_its_comparison_when_the_server_has_let_its_call_go(client):
    result = client.call(seed=1)
    report = VIEW | {"clues": clues_of("a", {"seed": 1}, result), "result": outline(result)}
    client.call("debug-log", type="view-report", payload=report)
    for _ in range(100):
        client.call(seed=2)
    assert look_up(client, "a", {"seed": 1}, result)["call"] is None
    client.call("debug-log", type="view-report", payload=report)
    assert Verdicts(client.url.removesuffix("/mcp"))["output-content"] == "pass"


def own(number, **more):
    return {"later": number, "isOwnCall": True, "tool": "debug-tool", "seconds": 60, **more}


def test_a_call_from_the_view_is_never_taken_for_an_equal_one(client):
    result = client.call()
    assert look_up(client, "a", {}, result)["call"] == calls_of(client)[0]["seq"]
    # The host answered from its cache.
    assert look_up(client, "a", {}, result, **own(1))["call"] is None
    client.call()
    found = [look_up(client, "a", {}, result, **own(number))["call"] for number in (2, 3, 2)]
    assert found == [calls_of(client)[1]["seq"], None, calls_of(client)[1]["seq"]]


@pytest.mark.parametrize(
    ("variant", "got", "verdict"),
    [
        ("none", {"error": {"code": -1, "message": "Too large"}}, "warn"),
        ("none", {"result": outline({"content": [], "isError": True})}, "warn"),
        ("result-unknown-block", {"error": {"code": -1, "message": "Invalid"}}, "not-observed"),
        ("result-unknown-block", {"result": outline({"content": []})}, "info"),
    ],
)
def test_a_host_may_refuse_a_views_result_only_if_it_was_broken(client, variant, got, verdict):
    client.call(variant=variant)
    clues = clues_of("a", {"variant": variant}, **own(1, hasResult="result" in got))
    report = VIEW | {"clues": {"mount": "a", "seconds": 3600}, "calls": [{"clues": clues, **got}]}
    client.call("debug-log", type="view-report", payload=report)
    assert Verdicts(client.url.removesuffix("/mcp"))["proxy-result"] == verdict


def test_only_the_server_says_what_it_sent_for_a_later_call(client):
    assert "Only the server" in text_of(client.call("debug-log", type="view-call", payload={}))
