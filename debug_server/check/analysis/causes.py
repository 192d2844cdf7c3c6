"""Puts findings in the order to fix them, with each effect behind its cause."""

from fnmatch import filter as matching
from functools import cache
from typing import get_args

from debug_server.check.analysis.judge import Finding
from debug_server.check.collect.observed import Stage
from debug_server.check.rule import RULES, SEVERITIES

_STAGES = get_args(Stage)


def in_fixing_order(findings: list[Finding]) -> list[Finding]:
    """Sets each finding's `cause`, and raises a cause to the severity of its worst effect."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=_urgency):
        by_rule.setdefault(finding.rule.id, []).append(finding)
    for effect in findings:
        candidates = (
            next((cause for cause in by_rule.get(rule_id, []) if _explains(cause, effect)), None)
            for rule_id in possible_causes(effect.caused_by)
        )
        effect.cause = min(filter(None, candidates), key=_urgency, default=None)
    families: dict[Finding, list[Finding]] = {}
    for finding in sorted(findings, key=_depth):
        families.setdefault(_root(finding), []).append(finding)
    for root, family in families.items():
        root.severity = min((each.severity for each in family), key=SEVERITIES.index)
        family.remove(root)
        for effect in family:
            effect.cause, effect.with_apps = root, effect.with_apps or root.with_apps
    return [finding for root in sorted(families, key=_urgency) for finding in (root, *families[root])]


def start_with(ordered: list[Finding]) -> list[str]:
    """The rules that can explain a failure: those of the errors, or with no error, of the warnings."""
    roots = [finding for finding in ordered if not finding.cause]
    errors = [finding for finding in roots if finding.severity == "error"]
    warnings = [finding for finding in roots if finding.severity == "warning" and not finding.aside]
    return list(dict.fromkeys(finding.rule.id for finding in errors or warnings))


@cache
def possible_causes(patterns: tuple[str, ...]) -> frozenset[str]:
    """The rules that match, the rules that can cause those, and so on."""
    found: set[str] = set()
    pending = list(patterns)
    while pending:
        for rule_id in set(matching(RULES, pending.pop())) - found:
            found.add(rule_id)
            pending += RULES[rule_id].caused_by
    return frozenset(found)


def _explains(cause: Finding, effect: Finding) -> bool:
    is_related = not cause.scope or not effect.scope or not cause.scope.isdisjoint(effect.scope)
    # A blocked image draws the same rule as a blocked script, toned down, and cannot be why nothing runs.
    is_weak = cause.aside or _rank(cause.severity) > _rank(cause.rule.severity)
    is_too_weak = is_weak and _rank(cause.severity) > _rank(effect.severity)
    return is_related and not is_too_weak and cause.rule is not effect.rule and _root(cause) is not effect


def _root(finding: Finding) -> Finding:
    while finding.cause:
        finding = finding.cause
    return finding


def _rank(severity: str) -> int:
    return SEVERITIES.index(severity)


def _depth(finding: Finding) -> tuple[int, int, str]:
    """Earlier stages first, and within one, the findings that fewer things can cause."""
    return _STAGES.index(finding.stage), len(possible_causes(finding.caused_by)), finding.rule.id


def _urgency(finding: Finding) -> tuple[int, bool, tuple[int, int, str]]:
    return _rank(finding.severity), finding.aside, _depth(finding)
