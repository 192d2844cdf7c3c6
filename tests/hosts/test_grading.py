"""What must hold of any grade, whatever the variant and whatever the host did."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.hosts.driver import Reply
from debug_server.hosts.drivers.command import last_line
from debug_server.hosts.grading import grade
from debug_server.hosts.observation import Observation
from debug_server.hosts.outcome import outcome_of
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.hosts.wire import Wire
from debug_server.journal.entries import Body, Traffic
from debug_server.protocol.outline import outline
from debug_server.variants import CATALOGUE
from debug_server.variants.duties import BATCHED_PINGS

SENT = {"content": [{"type": "text", "text": "Hello [TEXT-123ABC]"}], "_meta": {"own": "META-123ABC"}}
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*SENT, "isError", "text"]), inner),
    max_leaves=8,
)
VIEWS = st.none() | st.builds(
    ViewSighting,
    stage=st.sampled_from(["not-shown", "shown", "running"]),
    got=st.sampled_from(["nothing", "cancelled"]),
)


def exchange(method, name="", era="legacy", **facts):
    place = {"run": "", "client": "", "endpoint": "/mcp", "connection": "c", "verb": "POST", "target": "/mcp"}
    request = {"method": method, "name": name, "era": era, "version": "", "request_id": 7, "request_headers": b""}
    return Traffic(**place, **request, request=Body(0), response=Body(0), status=200, state="done", **facts).describe()


CALL = exchange("tools/call", "debug-tool")
HELLO = exchange("initialize", advertises_apps=True)


def graded(name, *traffic, ending="returned", view=None, lost=""):
    """For a host that lists the tools, sends `traffic`, and makes a next call that works."""
    entries = [exchange("tools/list"), *traffic, exchange("tools/call", "debug-model-only")]
    wire = Wire(entries, "debug-tool", sent=None if lost else SENT, lost=lost)
    seen = Observation(wire, ending, "", Reply(SENT), view, recovered=True)
    return grade(CATALOGUE[name], "legacy", seen, outcome_of(seen, CATALOGUE[name], sees_results=True)).verdict


def running(name=None, **more):
    return ViewSighting("running", name, **{"got": "result", "result": outline(SENT), **more})


def test_declining_a_view_takes_reading_it():
    read = exchange("resources/read", CATALOGUE["view-wrong-mime"].view_uri)
    assert graded("view-wrong-mime", HELLO, CALL, read, view=ViewSighting()) == "pass"
    assert graded("view-wrong-mime", HELLO, CALL, view=ViewSighting()) == "not-observed"


def test_only_a_host_that_claims_views_owes_one():
    assert graded("sse-plain", HELLO, CALL, view=ViewSighting()) == "fail"
    assert graded("sse-plain", CALL, view=ViewSighting()) == "pass"
    assert graded("view-blob", CALL, view=ViewSighting()) == "not-observed"


@pytest.mark.parametrize(("calls", "verdict"), [(1, "pass"), (2, "fail")])
def test_a_call_that_reached_the_server_was_not_refused(calls, verdict):
    view = running("tool-model-only", own_call="refused")
    assert graded("tool-model-only", *[CALL] * calls, view=view) == verdict


@pytest.mark.parametrize(
    ("request_id", "got", "verdict"), [(7, "cancelled", "pass"), (8, "cancelled", "warn"), (7, "result", "warn")]
)
def test_a_cancellation_names_the_call_and_keeps_its_result_from_the_view(request_id, got, verdict):
    notice = exchange("notifications/cancelled", cancels=request_id)
    assert graded("flow-cancel", CALL, notice, ending="cancelled", view=running(got=got)) == verdict


@pytest.mark.parametrize(("ending", "verdict"), [("cancelled", "pass"), ("hung", "not-observed")])
def test_a_stream_that_closed_because_we_ended_the_host_is_no_cancellation(ending, verdict):
    assert graded("flow-cancel", CALL | {"era": "modern", "state": "left"}, ending=ending) == verdict


@pytest.mark.parametrize(("waited", "verdict"), [(0.5, "pass"), (0.1, "fail")])
def test_a_stream_is_resumed_no_sooner_than_the_server_said(waited, verdict):
    call = exchange("tools/call", "debug-tool", seq=1, started=100, seconds=0, retry_ms=500)
    assert graded("sse-resume", call, exchange("", resumes=1, started=100 + waited)) == verdict


@pytest.mark.parametrize(("answered", "verdict"), [(2, "pass"), (1, "fail")])
def test_each_request_of_a_batch_needs_its_answer(answered, verdict):
    answers = [exchange("") | {"id": ping} for ping in BATCHED_PINGS[:answered]]
    assert graded("era-batch-requests", HELLO, CALL, *answers) == verdict


@pytest.mark.parametrize(("status", "carriage"), [(202, {"transport": "sse"}), (None, {"batch": 1})])
def test_a_next_call_works_though_its_reply_travelled_elsewhere(status, carriage):
    again = exchange("tools/call", "debug-model-only", **carriage)
    again["response"]["status"] = status
    seen = Observation(Wire([CALL, again], "debug-tool"), "rejected", recovered=True)
    assert outcome_of(seen, CATALOGUE["error-internal"], sees_results=True)["next-call"] == "works"


def test_a_result_that_the_server_has_lost_is_our_failure():
    assert graded("sse-plain", CALL, lost="It is gone.") == "error"


@settings(max_examples=600)
@given(
    variant=st.sampled_from(list(CATALOGUE.values())),
    requests=st.integers(0, 2),
    ending=st.sampled_from(["returned", "rejected", "hung", "crashed", "driver-error"]),
    reply=st.builds(Reply, st.just(SENT) | ANY_JSON, st.none() | st.text()),
    view=VIEWS,
    recovered=st.none() | st.booleans(),
)
def test_only_what_was_seen_to_go_right_passes(variant, requests, ending, reply, view, recovered):
    era = next(iter(variant.legality))
    traffic = [exchange("tools/list", "", era), exchange("tools/call", variant.tool, era)][:requests]
    seen = Observation(Wire(traffic, variant.tool, sent=SENT), ending, "why", reply, view, recovered)
    outcome = outcome_of(seen, variant, sees_results=True)
    found = grade(variant, era, seen, outcome)
    assert found.evidence
    assert next(iter(outcome.words)) == "call"
    if found.verdict == "pass":
        # The wire holds no next call, so nothing but a delivery can pass.
        assert (ending, requests) == ("returned", 2)
        assert recovered is not False
        assert not outcome.losses
        assert reply != Reply()


@given(st.binary(), st.dictionaries(st.text(), st.text()), st.sampled_from(["utf-8", "utf-8-sig"]), st.text(" \r\n"))
def test_the_last_line_is_read_whatever_comes_before_it(noise, said, encoding, end):
    assert last_line(noise + b"\n" + (json.dumps(said, ensure_ascii=False) + end).encode(encoding)) == said
