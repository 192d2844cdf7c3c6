"""Against an older release's baseline, our own changes are listed apart, and the host's still count."""

import json
import shutil
import sys

import pytest

from debug_server.report.baseline import Baseline, compare, updated
from debug_server.report.model import Report, Result
from tests.hosts.testing import Run, faulty
from tests.report.making import SAMPLE_BASELINE
from tests.support.client import TOKEN
from tests.support.paths import TESTS

INTACT = {"call": "intact"}
TEXT = {"call": "delivered", "model-content": "text whole"}
NO_TEXT = {"call": "delivered", "model-content": "text missing (silent)"}
CUT = {"call": "delivered", "model-content": "text cut to the first 500 characters (announced)"}
GIVEN, NOT_GIVEN = {"model-structured": "given"}, {"model-structured": "not given"}
NOW = {"sent": "text #0"}


def got(blocks):
    return {"call": "delivered", "model-content": blocks}


def cut_to(length):
    return got(f"text cut to the first {length} characters (announced)")


def altered(changes):
    return {"call": "changed", "changes": changes}


IMAGE_ALONE = got("2 text missing (silent); image attached")


def entry(verdict, outcome=None, **more):
    return {"verdict": verdict, "outcome": outcome or {}, **more}


def report(release="2", **entries):
    return Report(host="", release=release, results=[Result(id=name, **each) for name, each in entries.items()])


def kinds(before, after):
    return [change.kind for change in compare(updated(None, before), after)]


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (entry("fail", INTACT), entry("warn", INTACT), "upgrade"),
        (entry("pass", INTACT), entry("fail", INTACT | {"list-pagination": "broken"}), "upgrade"),
        (
            entry("not-observed", {"call": "not-observed"}),
            entry("warn", {"call": "changed", "changes": "x"}),
            "upgrade",
        ),
        (entry("pass", {"call": "delivered"}), entry("warn", TEXT | {"model-order": "changed"}), "upgrade"),
        (entry("pass", TEXT), entry("warn", TEXT | {"model-order": "changed"}), "regressed"),
        (entry("fail", {"call": "rejected"}), entry("warn", {"call": "hung"}), "fixed"),
        (entry("pass", INTACT | {"view": "running"}), entry("pass", INTACT), "changed"),
        # The variant is no longer run, since the host cannot reach it.
        (entry("not-observed", INTACT), entry("not-observed"), "upgrade"),
        (entry("pass", INTACT), entry("not-observed"), "no longer observed"),
        # The variant no longer sends structuredContent.
        (entry("warn", NO_TEXT | GIVEN), entry("info", CUT, **NOW), "upgrade"),
        (entry("pass", TEXT | NOT_GIVEN), entry("pass", TEXT, **NOW), "upgrade"),
        (entry("pass", TEXT | NOT_GIVEN), entry("info", CUT, **NOW), "changed"),
        (entry("pass", TEXT | GIVEN), entry("warn", NO_TEXT, **NOW), "regressed"),
        (entry("warn", NO_TEXT | GIVEN), entry("warn", {"call": "hung-before-call"}, sent="#0"), "changed"),
        (entry("warn", NO_TEXT | GIVEN), entry("fail", {"call": "crashed"}, **NOW), "regressed"),
        (entry("warn", NO_TEXT | GIVEN), entry("warn", {"call": "rejected"}, **NOW), "changed"),
        # Only the blocks that it stood in for, or took room from, may fare otherwise.
        (entry("warn", IMAGE_ALONE | GIVEN), entry("pass", got("2 text whole; image attached"), **NOW), "upgrade"),
        (entry("warn", IMAGE_ALONE | GIVEN), entry("warn", got("2 text whole; image missing"), **NOW), "changed"),
        (entry("pass", TEXT | GIVEN), entry("info", CUT, **NOW), "changed"),
        (entry("info", CUT | GIVEN), entry("info", cut_to("1,000"), **NOW), "upgrade"),
        (entry("info", CUT | GIVEN), entry("info", cut_to("100"), **NOW), "changed"),
        (entry("warn", altered("dropped /structuredContent")), entry("pass", INTACT, **NOW), "upgrade"),
        (
            entry("warn", altered("dropped /structuredContent")),
            entry("warn", altered("dropped /_meta"), **NOW),
            "changed",
        ),
        (
            entry("warn", {"call": "delivered", "model": "structuredContent, no text"}),
            entry("pass", TEXT, **NOW),
            "upgrade",
        ),
        # It has changed in another way.
        (entry("pass", TEXT), entry("info", CUT, sent="text #1"), "upgrade"),
        (entry("pass", TEXT, sent="text #1"), entry("warn", NO_TEXT, sent="text #2"), "regressed"),
        # Checks.
        (entry("pass"), entry("fail"), "regressed"),
        (entry("fail"), entry("pass"), "fixed"),
        (entry("pass"), entry("not-observed"), "no longer observed"),
        (entry("not-observed"), entry("fail"), "upgrade"),
        (entry("fail"), entry("warn"), "upgrade"),
        (entry("fail"), entry("info", causedBy=["another"]), "upgrade"),
        (entry("pass"), entry("fail", revisions=["stricter"]), "upgrade"),
        (entry("pass", revisions=["stricter"]), entry("fail", revisions=["stricter", "milder"]), "regressed"),
        (entry("fail"), entry("not-applicable", revisions=["milder"]), "upgrade"),
    ],
)
def test_whose_change_it_is(before, after, kind):
    assert kinds(report("1", a=before), report(a=after)) == [kind]
    assert kinds(report(a=before), report(a=after)) not in ([], ["upgrade"])


def test_a_partial_update_leaves_the_other_entries_with_their_release():
    old = updated(None, report("", a=entry("fail", INTACT), b=entry("fail", INTACT)))
    saved = updated(old, report(a=entry("warn", INTACT)), {"a"}.__contains__).as_json()
    changes = compare(Baseline.model_validate(saved), report(a=entry("info", INTACT), b=entry("warn", INTACT)))
    assert [(change.id, change.kind) for change in changes] == [("a", "fixed"), ("b", "upgrade")]


def test_a_check_is_compared_only_where_both_runs_had_the_variant_that_decided_it():
    whole, partial = report(v=entry("pass", INTACT), check=entry("warn", seenIn="v")), report(check=entry("pass"))
    baseline, selects = updated(None, whole), {"check"}.__contains__
    assert compare(baseline, partial, selects) == [] and updated(baseline, partial, selects) == baseline
    assert [change.kind for change in compare(baseline, report(check=entry("fail")), selects)] == ["regressed"]
    assert kinds(partial, whole) == ["new", "new"]


def agent(*faults):
    return ["--agent", "--", sys.executable, "-S", TESTS / "agents" / "agent.py", *faults]


@pytest.mark.parametrize(
    ("sample", "host", "worse", "caught"),
    [
        ("0.2.1-command", faulty(), faulty("drops-meta"), {"known-good", "result-many-blocks", "result-image-jpeg"}),
        ("0.3.0-agent", agent(), agent("drops-images", "reverses"), {"result-image-jpeg", "result-many-blocks"}),
        ("0.3.0-agent", None, agent("cut-at=30000"), {"size-64k"}),
    ],
    ids=["0.2.1", "0.3.0", "0.3.0-cut"],
)
def test_a_baseline_that_an_earlier_release_wrote(server, tmp_path, sample, host, worse, caught):
    baseline = shutil.copy(SAMPLE_BASELINE.with_name(f"baseline-{sample}.json"), tmp_path)
    only = "result-many-blocks,result-image-jpeg,size-64k,tool-header-param-invalid" if host else "size-64k"
    words = ["--server", server.url, "--token", TOKEN, "--only", only, "--baseline", baseline]
    if host:
        same = Run(*words, *host)
        assert same.status == 0, same.output
        assert {change["kind"] for change in same.report["changes"]} - {"new"} == {"upgrade"}
    changed = Run(*words, *worse)
    differences = {change["id"] for change in changed.report["changes"] if change["kind"] not in ("new", "upgrade")}
    assert changed.status == 1 and differences >= caught, json.dumps(changed.report["changes"])
