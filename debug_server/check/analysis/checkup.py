"""The outcome of a check: one report, and the shapes that are derived from it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from debug_server.check.analysis.causes import in_fixing_order, start_with
from debug_server.check.analysis.judge import Finding, judge
from debug_server.check.analysis.stages import GROUP, TITLES, describe_stages
from debug_server.check.collect.observed import Survey
from debug_server.check.compare.snapshot import Snapshot, take_snapshot
from debug_server.check.rule import Severity
from debug_server.protocol.spec import Json
from debug_server.protocol.values import counted, dig, some
from debug_server.report.model import Report, Result, Verdict
from debug_server.report.terminal import CAUSED_BY, print_report

VERDICT_OF: dict[Severity, Verdict] = {"error": "fail", "warning": "warn", "note": "info"}
SEVERITY_OF = {verdict: severity for severity, verdict in VERDICT_OF.items()}

FailOn = Literal["error", "warning"]

WORDS: dict[Verdict, str] = {**SEVERITY_OF, "pass": "ok", "not-observed": "not run", "not-applicable": "n/a"}


class Picture(NamedTuple):
    view: str
    theme: str
    png: bytes


@dataclass(frozen=True)
class Checkup:
    """Nothing in it holds a header's value."""

    report: Report
    snapshot: Snapshot
    # A browser was asked for and could not be started.
    lacks_browser: bool = False
    # The rules whose findings can explain a failure, the likeliest first.
    start_with: tuple[str, ...] = ()
    # The rules that were ignored and had findings.
    ignored: tuple[str, ...] = ()
    fail_on: FailOn = "error"
    pictures: tuple[Picture, ...] = field(default=(), repr=False)
    # Something that was asked for is behind a login, and there were no credentials for it.
    needs_login: bool = False

    @classmethod
    def of(cls, survey: Survey, ignore: frozenset[str] = frozenset(), fail_on: FailOn = "error") -> "Checkup":
        everything = [each for each in judge(survey) if not survey.is_overheard or _is_shown_by_traffic(survey, each)]
        ignored = [finding for finding in everything if finding.rule.id in ignore]
        judged = in_fixing_order([finding for finding in everything if finding.rule.id not in ignore])
        findings = [_result(survey, finding) for finding in judged]
        snapshot = take_snapshot(survey, findings)
        stages = describe_stages(survey, judged)
        ignored_in = Counter[str](finding.stage for finding in ignored)
        for result in stages:
            said = [result.evidence, f"{ignored_in[result.id]:,} ignored" if ignored_in[result.id] else ""]
            result.evidence = survey.target.redact("; ".join(filter(None, said)))
        return cls(
            Report(host=survey.target.label, results=findings + stages),
            snapshot,
            survey.lacks_browser,
            tuple(start_with(judged)),
            tuple(sorted({finding.rule.id for finding in ignored})),
            fail_on,
            tuple(
                Picture(survey.target.redact(mounted.subject), theme, picture)
                for mounted in survey.mounts
                for theme, picture in mounted.pictures.items()
            ),
            any(_needs_login(finding) for finding in judged),
        )

    @property
    def findings(self) -> list[Result]:
        """In the order to fix them. An effect follows its cause, and has that rule's id in `outcome["causedBy"]`."""
        return [result for result in self.report.results if result.group != GROUP]

    @property
    def stages(self) -> list[Result]:
        return [result for result in self.report.results if result.group == GROUP]

    @property
    def errors(self) -> list[Result]:
        return [finding for finding in self.findings if finding.verdict == "fail"]

    @property
    def warnings(self) -> list[Result]:
        return [finding for finding in self.findings if finding.verdict == "warn"]

    @property
    def ok(self) -> bool:
        """What was asked for could run, and found no error; with `fail_on="warning"`, no warning either."""
        return bool(self.snapshot.eras) and not (self.failures or self.lacks_browser or self.needs_login)

    @property
    def failures(self) -> list[Result]:
        return self.errors + (self.warnings if self.fail_on == "warning" else [])

    @property
    def could_not_look(self) -> bool:
        """It is not ok, but through no known fault of the server's: it was out of reach, or would not let us in."""
        shut_out = ("connection.unreachable", "connection.tls", "connection.login")
        if self.snapshot.eras:
            return (self.lacks_browser or self.needs_login) and not self.failures
        return all(each.id in shut_out for each in (self.failures if self.needs_login else self.errors))

    def as_json(self) -> Json:
        return {
            "format": self.report.format,
            "target": self.report.host,
            "ok": self.ok,
            "startWith": list(self.start_with),
            "ignored": list(self.ignored),
            "findings": [
                {
                    "rule": finding.id,
                    "severity": SEVERITY_OF[finding.verdict],
                    "subject": finding.subject,
                    "message": finding.evidence,
                    "fix": finding.fix,
                    "clause": finding.clause,
                    "expected": finding.expected,
                    "stage": finding.outcome["stage"],
                    "eras": finding.outcome["eras"].split(),
                    **({CAUSED_BY: finding.outcome[CAUSED_BY]} if CAUSED_BY in finding.outcome else {}),
                }
                for finding in self.findings
            ],
            "stages": [
                {
                    "stage": stage.id,
                    "title": stage.title,
                    "verdict": stage.verdict,
                    "detail": stage.evidence,
                    **stage.outcome,
                }
                for stage in self.stages
            ],
        }

    def print(self, notes: bool = False) -> None:
        """Without `notes`, only the ids of the notes are printed."""
        results: list[Result] = []
        folded: list[str] = []
        for finding in self.findings:
            if CAUSED_BY not in finding.outcome:
                severity = SEVERITY_OF[finding.verdict]
            if severity == "note" and not notes:
                folded.append(finding.id)
            else:
                results.append(finding.model_copy(update={"group": f"{severity.capitalize()}s"}))
        if folded:
            said = f"{some(dict.fromkeys(folded), 8)}; add --notes to read them"
            results.append(Result(id=f"{len(folded):,} collapsed", verdict="info", group="Notes", evidence=said))
        report = Report(host=self.report.host, results=results + self.stages)
        print_report(report, words=WORDS, detailed=SEVERITY_OF, footer=self.summary)

    @property
    def summary(self) -> str:
        """The counts, what was not checked, and where to start."""
        causes = [finding.verdict for finding in self.findings if CAUSED_BY not in finding.outcome]
        said = ", ".join(counted(causes.count(verdict), word) for word, verdict in VERDICT_OF.items())
        if effects := len(self.findings) - len(causes):
            said += f", and {counted(effects, 'effect')} of these"
        unrun = [each.id for each in self.stages if each.outcome["ran"] != "yes" and each.verdict != "not-applicable"]
        said += f". Not checked, or not in full: {', '.join(unrun)}." if unrun else "."
        if self.needs_login and not self.errors and "login.failed" not in self.start_with:
            said += " To check what is behind the login, add --login or a token in --header."
        if self.ignored:
            said += f" Ignored: {some(self.ignored)}."
        if self.start_with:
            first, *rest = self.start_with
            said += f" Start with {first}" + (f", then {some(rest, 3)}." if rest else ".")
        return said


def _is_shown_by_traffic(survey: Survey, finding: Finding) -> bool:
    """False for what follows only from the requests that `check` itself would have sent."""
    hellos = [visit.hello for visit in survey.visits if visit.era in finding.eras]
    if any("id" not in hello.request for hello in hellos):
        return finding.stage != "discovery" and finding.subject not in [hello.method for hello in hellos]
    if finding.rule.id == "discovery.old-version":
        return any(
            dig(each.request, "params", "protocolVersion") != dig(each.result, "protocolVersion") for each in hellos
        )
    return True


def _needs_login(finding: Finding) -> bool:
    """Tools and views work without prompts, templates and the list of resources."""
    is_needed = finding.stage != "listing" or finding.subject == "tools/list"
    return finding.rule.id == "connection.login" and finding.severity == "note" and is_needed


def _result(survey: Survey, finding: Finding) -> Result:
    spoken = {visit.era for visit in survey.open_visits}
    only = [f"in the {finding.eras[0]} era"] if len(finding.eras) == 1 and len(spoken) > 1 else []
    only += [] if finding.with_apps else ["without Apps"]
    redact = survey.target.redact
    return Result(
        id=finding.rule.id,
        verdict=VERDICT_OF[finding.severity],
        source="view" if finding.stage == "browser" else "wire",
        group=TITLES[finding.stage],
        subject=redact(finding.subject),
        evidence=redact(finding.message) + (f" (seen {' '.join(only)})" if only else ""),
        expected=finding.rule.expected,
        fix=finding.fix if finding.fix == finding.rule.fix else redact(finding.fix),
        clause=finding.clause,
        outcome={"stage": finding.stage, "eras": " ".join(finding.eras)}
        | ({CAUSED_BY: finding.cause.rule.id} if finding.cause else {}),
    )
