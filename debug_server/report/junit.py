"""Renders a report as JUnit XML, in which a test case fails exactly where the command's exit status would."""

from collections.abc import Sequence
from io import BytesIO

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from debug_server.report.baseline import BaselineChange, is_observed
from debug_server.report.model import Report, Result
from debug_server.text import printable

_MAX_TEXT = 10_000


def render_junit(
    report: Report,
    changes: Sequence[BaselineChange] | None = None,
    unusable: str | None = None,
    *,
    is_accepted: bool = False,
) -> str:
    """`changes` are against a baseline, if there was one. `is_accepted` if the report has just become the baseline."""
    changes = [] if is_accepted and not unusable else changes
    changed = {change.id: change for change in changes or ()}
    more = [Result(id=change.id, group="baseline") for change in changed.values() if change.after is None]
    if unusable:
        more.append(Result(id="run", group="run", verdict="error", evidence=unusable))
    groups: dict[str, list[TestCase]] = {}
    for result in [*report.results, *more]:
        case = _case(result, changed.get(result.id), is_compared=changes is not None)
        groups.setdefault(case.classname or "", []).append(case)
    document = JUnitXml(_text(report.host))
    for name, cases in groups.items():
        suite = TestSuite(name)
        suite.add_property("host", _text(report.host))
        suite.add_testcases(cases)
        document.append(suite)  # type: ignore[no-untyped-call]
    document.update_statistics()  # type: ignore[no-untyped-call]
    document.write(written := BytesIO(), pretty=True)
    return written.getvalue().decode()


def _case(result: Result, change: BaselineChange | None, *, is_compared: bool) -> TestCase:
    case = TestCase(_text(result.id), _text(f"debug-server.{result.group or 'results'}"))
    details = _details(result)
    ending = _ending(result, change, is_compared)
    if ending is None:
        case.system_out = details
    else:
        ending.text = details
        case.result = [ending]
    return case


def _ending(result: Result, change: BaselineChange | None, is_compared: bool) -> Failure | Error | Skipped | None:
    said = _text(result.evidence or result.verdict)
    if result.verdict == "error":
        return Error(said, "error")
    if change and change.is_difference:
        return Failure(_text(f"{change.kind}: {change.summary}"), change.kind)
    if result.verdict == "fail" and is_compared:
        how = "as in" if not change else "by this release, unlike in" if change.kind == "upgrade" else "and is new to"
        return Skipped(f"fails, {how} the baseline: {said}", "fail")
    if result.verdict == "fail":
        return Failure(said, "fail")
    return None if is_observed(result.verdict) else Skipped(f"{result.verdict}: {said}", result.verdict)


def _details(result: Result) -> str:
    fields = {
        "verdict": result.verdict,
        "about": ": ".join(filter(None, [result.subject, result.title])),
        "expected": result.expected,
        "got": result.evidence,
        "outcome": "; ".join(f"{key}: {word}" for key, word in result.outcome.items()),
        "fix": result.fix,
        "see": result.clause,
        "reproduce": result.reproduce,
    }
    return "\n".join(_text(f"{label}: {text}") for label, text in fields.items() if text)


def _text(text: str) -> str:
    """XML has no way to write most control characters or a lone surrogate."""
    return printable(text, _MAX_TEXT)
