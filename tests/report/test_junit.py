from xml.etree import ElementTree

from hypothesis import given

from debug_server.report.baseline import compare, updated
from debug_server.report.junit import render_junit
from tests.report.making import any_text, filled_with, report_of, verdicts


def endings(xml):
    cases = ElementTree.fromstring(xml).iter("testcase")
    return {case.get("name"): next((part.tag for part in case if part.tag != "system-out"), "passed") for case in cases}


def test_only_what_was_observed_passes():
    report = report_of(a="pass", b="info", c="warn", d="fail", e="error", f="not-observed", g="not-applicable")
    xml = render_junit(report)
    assert list(endings(xml).values()) == [*["passed"] * 3, "failure", "error", "skipped", "skipped"]
    root = ElementTree.fromstring(xml)
    for element in (root, root.find("testsuite")):
        assert [element.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["7", "1", "1", "2"]
    assert "reproduce: again d" in root.find(".//failure").text


def test_with_a_baseline_the_differences_fail():
    baseline = updated(None, report_of(known="fail", fixed="fail", gone="pass", silent="pass", same="pass"))
    report = report_of(known="fail", fixed="pass", silent="not-observed", same="pass", new="fail")
    changes = compare(baseline, report)
    assert endings(render_junit(report, changes)) == {
        **dict.fromkeys(["fixed", "gone", "silent"], "failure"),
        **dict.fromkeys(["known", "new"], "skipped"),
        "same": "passed",
    }
    assert "failure" not in endings(render_junit(report, changes, is_accepted=True)).values()


def test_a_run_that_does_not_count_is_an_error():
    assert endings(render_junit(report_of(a="pass"), unusable="interrupted")) == {"a": "passed", "run": "error"}


@given(any_text, verdicts)
def test_any_text_gives_valid_xml(text, verdict):
    assert len(endings(render_junit(filled_with(text, verdict), unusable=text).encode())) >= 1
