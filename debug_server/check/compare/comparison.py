"""Two snapshots side by side, or one beside our known-good output."""

from dataclasses import dataclass
from typing import Any

from debug_server.check.compare.changes import SECTIONS, changes_between, described, hidden_places, paired
from debug_server.check.compare.snapshot import FAILED, Contract, Snapshot
from debug_server.check.rule import RULES
from debug_server.names import DEBUG_TOOL, VIEW_URI
from debug_server.protocol.spec import Json
from debug_server.protocol.values import ABSENT, counted, dig, kind_of, some
from debug_server.report.model import Report, Result, Verdict
from debug_server.report.terminal import print_report

KNOWN_GOOD = "known-good"
NOT_COMPARED = "Not compared"

_WORDS: dict[Verdict, str] = {"fail": "differs", "not-observed": "unknown"}
_CAPABILITIES, _DESCRIPTOR, _LINK, _VIEW_READ, _METADATA, _RESULT_SHAPE, _PROMPTS, _TEMPLATES = SECTIONS
_SECTION_OF_STAGE = {
    **dict.fromkeys(["connection", "discovery"], _CAPABILITIES),
    "listing": _DESCRIPTOR,
    "link": _LINK,
    **dict.fromkeys(["view", "html", "bridge", "browser"], _VIEW_READ),
    "policy": _METADATA,
    "result": _RESULT_SHAPE,
}
# Notes are legal and mostly harmless, but these two are why a host shows no view, or one with no data.
_NOTES_THAT_MATTER = ("link.none", "result.no-structured")


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    report: Report

    @property
    def differences(self) -> list[Result]:
        return [result for result in self.report.results if result.verdict == "fail"]

    @property
    def not_compared(self) -> list[Result]:
        return [result for result in self.report.results if result.verdict == "not-observed"]

    def as_json(self) -> Json:
        return {
            "format": self.report.format,
            "a": self.first,
            "b": self.second,
            "differences": [
                {"section": each.group, "subject": each.subject, "path": each.id, **each.outcome, "fix": each.fix}
                for each in self.differences
            ],
            "notCompared": [{"section": each.id, "reason": each.evidence} for each in self.not_compared],
        }

    def print(self) -> None:
        gaps = (
            f" Not compared: {', '.join(dict.fromkeys(each.id for each in self.not_compared))}."
            if self.not_compared
            else ""
        )
        print_report(self.report, words=_WORDS, footer=f"{counted(len(self.differences), 'difference')}.{gaps}")


def compare(first: Snapshot, second: Snapshot) -> Comparison:
    """Every change from the first to the second."""
    shared = len(paired(first, second))
    results = [
        Result(
            id=change.path
            or ("added" if change.before == "absent" else "removed" if change.after == "absent" else "whole"),
            verdict="fail",
            group=change.section,
            subject=change.subject,
            evidence=f"{change.before} → {change.after}"
            + (f" (in the {eras[0]} era)" if len(eras) == 1 < shared else ""),
            outcome={"a": change.before, "b": change.after, "eras": " ".join(eras)},
        )
        for change, eras in changes_between(first, second).items()
    ]
    calls = [
        {name: arguments for side in each.eras.values() for name, arguments in side.arguments.items()}
        for each in (first, second)
    ]
    compared = {name for _, before, after in paired(first, second) for name in before.results if name in after.results}
    if unpaired := sorted((calls[0] | calls[1]).keys() - compared):
        results.append(
            _gap(_RESULT_SHAPE, f"called on one side only, or in different eras: {some(unpaired)}; add --call")
        )
    elif not compared:
        results.append(_gap(_RESULT_SHAPE, "no tool was called; add --call TOOL[=JSON]"))
    if other := sorted(name for name in compared if calls[0].get(name) != calls[1].get(name)):
        results.append(_gap("Arguments", f"the two sides were called with different ones: {some(other)}"))
    if older := [each.target for each in (first, second) if not all(side.has_offers for side in each.eras.values())]:
        reason = f"the snapshot of {older[0]} is from a release that did not save them; save it again"
        results += [_gap(section, reason) for section in (_PROMPTS, _TEMPLATES)]
    if hidden := list(dict.fromkeys(hidden_places(first) + hidden_places(second))):
        results.append(_gap("Hidden values", f"what looks like a credential is hidden in {some(hidden)}"))
    results += _unread(first) + _unread(second)
    return Comparison(first.target, second.target, Report(host=f"{first.target} → {second.target}", results=results))


def compare_with_known_good(theirs: Snapshot, ours: Snapshot) -> Comparison:
    """The differences that matter to a host are those that a rule objects to."""
    results = [_beside_ours(finding, ours) for finding in theirs.findings if _matters(finding)]
    results.sort(key=lambda result: SECTIONS.index(result.group))
    if not any(contract.results for contract in theirs.eras.values()):
        results.append(_gap(_RESULT_SHAPE, "no tool was called; add --call TOOL[=JSON]"))
    if not any(FAILED not in read for contract in theirs.eras.values() for read in contract.views.values()):
        results.append(_gap(_METADATA, "no view was read"))
    results += _unread(theirs)
    return Comparison(theirs.target, KNOWN_GOOD, Report(host=f"{theirs.target}, beside {KNOWN_GOOD}", results=results))


def _matters(finding: Result) -> bool:
    # How an endpoint treats browsers and bad requests is no part of the contract.
    if finding.outcome.get("stage") == "connection":
        return finding.verdict == "fail"
    return finding.verdict != "info" or finding.id in _NOTES_THAT_MATTER


def _beside_ours(finding: Result, ours: Snapshot) -> Result:
    field = RULES[finding.id].field if finding.id in RULES else ""
    root, _, path = field.partition(".")
    steps = [int(step) if step.isdecimal() else step for step in path.split(".")]
    good = dig(_exemplar(ours.eras["modern"], root), *steps) if field else ABSENT
    expected = finding.expected if good is ABSENT else f"{KNOWN_GOOD} has {_outline(good, root)}. {finding.expected}"
    return finding.model_copy(
        update={
            "id": path.replace(".0", "[0]") or finding.id,
            "verdict": "fail",
            "title": f"({finding.id})" if path else "",
            "group": _SECTION_OF_STAGE.get(finding.outcome.get("stage", ""), _CAPABILITIES),
            "expected": expected,
            "outcome": {
                "a": finding.evidence,
                "b": expected,
                "eras": finding.outcome.get("eras", ""),
                "rule": finding.id,
            },
        }
    )


def _outline(value: Any, root: str) -> str:
    """Our sample data would only distract; its type is what a host depends on."""
    if isinstance(value, str):
        return described(value)
    if root == "result" or not isinstance(value, dict | list):
        return kind_of(value)
    return f"an object with {some(value) or 'no keys'}" if isinstance(value, dict) else counted(len(value), "item")


def _exemplar(contract: Contract, root: str) -> Any:
    parts = {
        "tool": dig(contract.tools, DEBUG_TOOL),
        "view": dig(contract.views, VIEW_URI),
        "result": dig(contract.results, DEBUG_TOOL),
    }
    return parts.get(root, contract.server)


def _unread(snapshot: Snapshot) -> list[Result]:
    return [
        _gap(_SECTION_OF_STAGE.get(stage, stage), f"{snapshot.target}: {gap}") for stage, gap in snapshot.gaps.items()
    ]


def _gap(section: str, reason: str) -> Result:
    return Result(id=section, verdict="not-observed", group=NOT_COMPARED, evidence=reason)
