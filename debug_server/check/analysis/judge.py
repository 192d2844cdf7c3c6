"""Applies every rule to what was seen, and gives each finding once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import debug_server.check.rules  # noqa: F401
from debug_server.check.collect.observed import Document, SeenCall, Stage, Survey, Tool, View, Visit
from debug_server.check.collect.replies import CallOutput, SeenReply
from debug_server.check.rule import RULES, SEVERITIES, Rule, Severity, Sighting
from debug_server.protocol.spec import Era

MAX_FINDINGS_FOR_ONE_SUBJECT = 50


@dataclass(eq=False)
class Finding:
    rule: Rule
    severity: Severity
    stage: Stage
    subject: str
    message: str
    fix: str
    clause: str
    caused_by: tuple[str, ...]
    aside: bool
    # The tools and views that it is about; empty if it is about the whole server.
    scope: frozenset[str]
    cause: "Finding | None" = None
    eras: list[Era] = field(default_factory=list)
    # False if it showed only when the client did not advertise Apps.
    with_apps: bool = False


def judge(survey: Survey) -> list[Finding]:
    rules_by_kind: dict[type, list[Rule]] = {}
    for rule in RULES.values():
        rules_by_kind.setdefault(rule.kind, []).append(rule)
    findings: dict[tuple[str, str, int], Finding] = {}
    for visit, subject in _subjects(survey):
        for rule in rules_by_kind.get(type(subject), []):
            places: dict[str, int] = {}
            for said in islice(rule.apply(subject), MAX_FINDINGS_FOR_ONE_SUBJECT):
                new = _finding(rule, subject, Sighting(said) if isinstance(said, str) else said)
                # The same mistake reads a little differently in each era, so its place identifies it, not its words.
                places[new.subject] = places.get(new.subject, 0) + 1
                finding = findings.setdefault((rule.id, new.subject, places[new.subject]), new)
                if SEVERITIES.index(new.severity) < SEVERITIES.index(finding.severity):
                    finding.severity, finding.message = new.severity, new.message
                    finding.fix, finding.clause = new.fix, new.clause
                    finding.caused_by, finding.aside = new.caused_by, new.aside
                # Probes are sent in one visit only, so its lack of Apps says nothing.
                finding.with_apps |= (
                    visit is None or visit.apps or rule.apply.__module__.endswith((".probes", ".sessions"))
                )
                if visit and visit.era not in finding.eras:
                    finding.eras.append(visit.era)
    return list(findings.values())


def _finding(rule: Rule, subject: Any, seen: Sighting) -> Finding:
    severity = seen.severity or rule.severity
    view = subject.view if isinstance(subject, Document) else subject
    if isinstance(view, View) and not view.is_mounted_by_hosts:
        # No MCP Apps host reads it yet, so its faults are only what will break next.
        severity = max(severity, "warning", key=SEVERITIES.index)
    if isinstance(subject, SeenReply) and subject.is_optional and rule.stage == "connection":
        severity = max(severity, "warning", key=SEVERITIES.index)
    stage = subject.stage if isinstance(subject, SeenReply) else rule.stage
    about = seen.subject or getattr(subject, "subject", "")
    return Finding(
        rule,
        severity,
        stage,
        about,
        seen.message,
        seen.fix or rule.fix,
        seen.clause or rule.clause,
        caused_by=rule.caused_by if seen.caused_by is None else seen.caused_by,
        aside=rule.aside if seen.aside is None else seen.aside,
        scope=_scope(subject),
    )


def _scope(subject: Any) -> frozenset[str]:
    if isinstance(view := getattr(subject, "view", subject), View):
        return frozenset([view.uri, *(tool.subject for tool in view.tools)])
    if isinstance(subject, SeenReply):
        return frozenset(filter(None, [subject.name]))
    return frozenset([subject.subject] if isinstance(subject, Tool | SeenCall | CallOutput) else [])


def _subjects(survey: Survey) -> Iterator[tuple[Visit | None, Any]]:
    yield None, survey.target
    yield None, survey
    yield from ((None, each) for each in (survey.login_walk, survey.sign_in) if each)
    for visit in survey.open_visits + survey.failed_visits:
        yield visit, visit
        yield from ((visit, reply) for reply in _replies(survey, visit))
        yield from ((visit, tool) for tool in _tools_to_judge(survey, visit))
        for view in visit.views:
            yield visit, view
            if view.html.strip():
                yield visit, view.document
        for call in visit.calls:
            yield visit, call
            if call.is_finished:
                yield visit, CallOutput(call, call.exchange.result or {})
    yield from ((None, mounted) for mounted in survey.mounts)


def _replies(survey: Survey, visit: Visit) -> Iterator[SeenReply]:
    pages = visit.tools.pages if "tools" in visit.capabilities or visit.tools.arrived else []
    yield from (SeenReply(visit, exchange, "connection", survey.target) for exchange in visit.handshake)
    yield from (SeenReply(visit, page, "listing", survey.target) for page in pages)
    optional = [*visit.resources.pages, *visit.templates.pages, *visit.prompts.pages, *visit.further]
    yield from (SeenReply(visit, exchange, "listing", survey.target, is_optional=True) for exchange in optional)
    yield from (SeenReply(visit, view.read, "view", survey.target) for view in visit.views)
    yield from (SeenReply(visit, step, "result", survey.target) for call in visit.calls for step in call.exchanges)


def _tools_to_judge(survey: Survey, visit: Visit) -> list[Tool]:
    with_apps = survey.visit(visit.era)
    judged = with_apps.tools.by_name if with_apps and with_apps is not visit else {}
    return [tool for tool in visit.described_tools if judged.get(tool.subject) != tool.descriptor]
