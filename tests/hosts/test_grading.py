"""What must hold of any grade, whatever the variant and whatever the host did."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.hosts.driver import Reply
from debug_server.hosts.drivers.command import last_line
from debug_server.hosts.grading import grade
from debug_server.hosts.outcome import outcome_of
from debug_server.hosts.trial import Observation
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.hosts.wire import Wire
from debug_server.variants import CATALOGUE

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


def exchange(method, name, era):
    part = {"verb": "POST", "status": 200, "body": "{}", "truncated": False}
    about = {"kind": "exchange", "state": "done", "problem": "", "request": part, "response": part}
    return about | {"method": method, "name": name, "era": era}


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
    graded = grade(variant, era, seen, outcome)
    assert graded.evidence
    assert next(iter(outcome.words)) == "call"
    if graded.verdict == "pass":
        # The wire holds no next call, so nothing but a delivery can pass.
        assert (ending, requests) == ("returned", 2)
        assert recovered is not False
        assert not outcome.losses
        assert reply != Reply()


@given(st.binary(), st.dictionaries(st.text(), st.text()), st.sampled_from(["utf-8", "utf-8-sig"]), st.text(" \r\n"))
def test_the_last_line_is_read_whatever_comes_before_it(noise, said, encoding, end):
    assert last_line(noise + b"\n" + (json.dumps(said, ensure_ascii=False) + end).encode(encoding)) == said
