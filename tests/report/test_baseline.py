import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.host_checks import CHECKS
from debug_server.report.baseline import Baseline, compare, updated
from debug_server.report.saved import read_saved
from debug_server.variants import CATALOGUE
from tests.report.making import SAMPLE_BASELINE, SAMPLE_REPORT, report_of, verdicts

judged = st.tuples(verdicts.filter(lambda verdict: verdict != "error"), st.sampled_from(["", "hung", "rejected"]))
reports = st.dictionaries(st.sampled_from("abcde"), judged.map(" ".join)).map(lambda results: report_of(**results))


@pytest.mark.parametrize(
    ("before", "after", "kind", "summary"),
    [
        ("pass", "fail", "regressed", "pass -> fail"),
        ("warn", "fail", "regressed", "warn -> fail"),
        ("not-observed", "warn", "regressed", "not-observed -> warn"),
        ("fail hung", "pass intact", "fixed", "fail -> pass; call: hung -> intact"),
        ("info rejected", "info hung", "changed", "still info; call: rejected -> hung"),
        ("not-observed", "pass intact", "changed", "not-observed -> pass; call: (none) -> intact"),
        ("fail", "not-observed", "no longer observed", "fail -> not-observed"),
        ("fail", "not-applicable", "no longer observed", "fail -> not-applicable"),
    ],
)
def test_kinds_of_difference(before, after, kind, summary):
    (change,) = compare(updated(None, report_of(a=before)), report_of(a=after))
    assert (change.kind, change.summary, change.is_difference) == (kind, summary, True)


def test_a_new_result_is_no_difference_and_a_stale_entry_is():
    changes = compare(updated(None, report_of(gone="not-observed")), report_of(added="fail"))
    assert [(each.id, each.kind, each.is_difference) for each in changes] == [
        ("gone", "no longer observed", True),
        ("added", "new", False),
    ]


def test_our_own_failure_is_no_change_and_never_enters_a_baseline():
    before = updated(None, report_of(a="pass intact"))
    assert compare(before, report_of(a="error", b="error")) == []
    assert updated(before, report_of(a="error", b="error")) == before


@given(reports, reports)
def test_an_updated_baseline_agrees_with_its_report_whatever_it_held(old, new):
    baseline = updated(updated(None, old), new)
    assert compare(baseline, new) == []
    backwards = new.model_copy(update={"results": new.results[::-1], "host": "its next version"})
    assert json.dumps(baseline.as_json()) == json.dumps(updated(None, backwards).as_json())


@given(reports, reports)
def test_entries_outside_a_selection_are_neither_compared_nor_lost(old, new):
    selects = {"a", "b"}.__contains__
    new.results = [result for result in new.results if selects(result.id)]
    before = updated(None, old)
    assert all(selects(change.id) for change in compare(before, new, selects))
    outside = {name: entry for name, entry in before.entries.items() if not selects(name)}
    assert updated(before, new, selects).entries == outside | updated(None, new).entries


def test_what_a_person_or_a_later_release_added_is_kept():
    baseline = Baseline.model_validate({"about": "x", "entries": {"a": {"verdict": "fail", "note": "bug 12"}}})
    assert compare(baseline, report_of(a="fail")) == []
    assert updated(baseline, report_of(a="warn")).as_json() == {
        "format": 1,
        "about": "x",
        "entries": {"a": {"verdict": "warn", "note": "bug 12"}},
    }


def test_the_files_of_format_1_open_whole():
    report, baseline = read_saved(SAMPLE_REPORT, "a report"), read_saved(SAMPLE_BASELINE, "a baseline")
    assert report.model_dump(exclude_unset=True) == json.loads(SAMPLE_REPORT.read_bytes())
    assert baseline.as_json() == updated(None, report).as_json() == json.loads(SAMPLE_BASELINE.read_bytes())


def test_no_check_shares_its_id_with_a_variant():
    assert CHECKS.keys() & CATALOGUE.keys() == set()
