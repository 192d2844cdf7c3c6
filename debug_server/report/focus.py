"""What a report covers, and what of it a reader needs first."""

from collections import Counter
from collections.abc import Callable, Collection

from debug_server.report.evidence import why_unusable
from debug_server.report.model import Report, Result
from debug_server.report.terminal import NEEDS_ATTENTION, tally
from debug_server.text import printable

_UNSEEN = ("not-observed", "not-applicable")
_MOST_WITH_ONE_REASON = 5
_MAX_NOTE = 200


def note(report: Report, name: str) -> str:
    """A fact about the whole run, such as `era`, `only` or `unusable`. Empty if the report has none."""
    return printable(str((report.model_extra or {}).get(name) or ""), _MAX_NOTE)


def era_of(report: Report) -> str:
    return (era := note(report, "era")) and f"{era} era"


def selection_of(report: Report) -> str:
    return (only := note(report, "only")) and f"partial run: --only {only}"


def attention_first(report: Report) -> Report:
    """Failures, errors and warnings move to a group of their own, at the top."""
    grave = [
        result.model_copy(update={"group": "Needs attention"})
        for verdict in NEEDS_ATTENTION
        for result in report.results
        if result.verdict == verdict
    ]
    others = [result for result in report.results if result.verdict not in NEEDS_ATTENTION]
    return report.model_copy(update={"results": grave + others})


def for_terminal(report: Report, checks: Collection[str], asked: Callable[[str], bool] | None) -> tuple[Report, str]:
    """The results that are worth a line, and a footer that accounts for the others.

    `asked` tells the ids that `--only` chose. What needs attention is always shown, asked for or not.
    """
    shown: list[Result] = []
    unasked: list[Result] = []
    unseen: list[Result] = []
    reasons = Counter(result.evidence for result in report.results if result.verdict in _UNSEEN)
    for result in report.results:
        is_check = result.id in checks
        if result.verdict in NEEDS_ATTENTION or (asked and is_check and asked(result.id)):
            shown.append(result)
        elif asked and is_check:
            unasked.append(result)
        elif result.verdict in _UNSEEN and (is_check or reasons[result.evidence] > _MOST_WITH_ONE_REASON):
            unseen.append(result)
        else:
            shown.append(result)
    title = ", ".join(filter(None, [report.host, era_of(report), selection_of(report)]))
    lines = attention_first(Report(host=title, results=[*shown, *_by_reason(unseen, checks), *_unasked(unasked)]))
    hint = "--json and --html list every result" if unseen or unasked else ""
    warning = "this run does not count" if why_unusable(report) else ""
    return lines, "; ".join(filter(None, [tally(report.results), warning, selection_of(report), hint]))


def _by_reason(unseen: list[Result], checks: Collection[str]) -> list[Result]:
    """A line for each reason that many share, and one that names the rest."""
    reasons = Counter(result.evidence for result in unseen)
    folds: dict[tuple[str, str], list[Result]] = {}
    for result in unseen:
        reason = result.evidence if reasons[result.evidence] > _MOST_WITH_ONE_REASON else ""
        folds.setdefault((result.verdict, reason), []).append(result)
    lines = []
    for (_, reason), same in sorted(folds.items(), key=lambda fold: -len(fold[1])):
        noun = "check" if all(result.id in checks for result in same) else "result"
        evidence = reason or ", ".join(result.id for result in same)
        lines.append(Result(id=_count(same, noun), verdict=same[0].verdict, group="Not judged", evidence=evidence))
    return lines


def _unasked(checks: list[Result]) -> list[Result]:
    line = Result(id=_count(checks, "check"), verdict="info", group="Not asked for", evidence=tally(checks))
    return [line] if checks else []


def _count(results: list[Result], noun: str) -> str:
    return f"{len(results)} {noun}{'s' * (len(results) != 1)}"
