"""The outcome of a check: one report, and the shapes that are derived from it."""

from dataclasses import dataclass

from debug_server.check.analysis.judge import Finding, judge
from debug_server.check.analysis.stages import GROUP, TITLES, describe_stages
from debug_server.check.collect.observed import Survey
from debug_server.check.compare.snapshot import Snapshot, take_snapshot
from debug_server.check.rule import SEVERITIES, Severity
from debug_server.check.rules.duties import DUTIES
from debug_server.protocol.spec import Json
from debug_server.protocol.values import counted, some
from debug_server.report.model import Report, Result, Verdict
from debug_server.report.terminal import print_report

VERDICT_OF: dict[Severity, Verdict] = {"error": "fail", "warning": "warn", "note": "info"}
SEVERITY_OF = {verdict: severity for severity, verdict in VERDICT_OF.items()}

_WORDS: dict[Verdict, str] = {**SEVERITY_OF, "pass": "ok", "not-observed": "not run", "not-applicable": "n/a"}
# Many servers have these faults, and their views show all the same.
_SELDOM_THE_CAUSE = (
    "connection.get",
    "connection.any-origin",
    "connection.notification-status",
    "html.no-doctype",
    "rpc.logging",
    "rpc.unasked-notification",
)


@dataclass(frozen=True)
class Checkup:
    """Nothing in it holds a header's value."""

    report: Report
    snapshot: Snapshot
    # A browser was asked for and could not be started.
    lacks_browser: bool = False

    @classmethod
    def of(cls, survey: Survey) -> "Checkup":
        order = list(TITLES)
        judged = sorted(
            judge(survey), key=lambda each: (order.index(each.stage), SEVERITIES.index(each.severity), each.rule.id)
        )
        findings = [_result(survey, finding) for finding in judged]
        snapshot = take_snapshot(survey, findings)
        stages = describe_stages(survey, judged)
        for result in stages:
            result.evidence = survey.target.redact(result.evidence)
        return cls(
            Report(host=survey.target.label, results=findings + stages),
            snapshot,
            survey.lacks_browser,
        )

    @property
    def findings(self) -> list[Result]:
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
        """What was asked for could run, and found no error."""
        return bool(self.snapshot.eras) and not self.errors and not self.lacks_browser

    @property
    def could_not_look(self) -> bool:
        """It is not ok, but through no known fault of the server's: it was out of reach, or would not let us in."""
        shut_out = ("connection.unreachable", "connection.tls", "connection.login")
        return not self.ok and all(error.id in shut_out and not self.snapshot.eras for error in self.errors)

    def as_json(self) -> Json:
        return {
            "format": self.report.format,
            "target": self.report.host,
            "ok": self.ok,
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

    def print(self) -> None:
        counts = [
            counted(sum(each.verdict == verdict for each in self.findings), word)
            for word, verdict in VERDICT_OF.items()
        ]
        unrun = [stage for stage in self.stages if stage.outcome["ran"] != "yes" and stage.verdict != "not-applicable"]
        footer = ", ".join(counts) + (
            f". Not checked, or not in full: {', '.join(stage.id for stage in unrun)}." if unrun else "."
        )
        if suspects := self._suspects():
            footer += f" Start with {suspects[0]}" + (f", then {some(suspects[1:], 3)}." if suspects[1:] else ".")
        print_report(self.report, words=_WORDS, detailed=SEVERITY_OF, footer=footer)

    def _suspects(self) -> list[str]:
        """The rules to look at, the likeliest cause of a missing view first."""
        suspects = sorted(
            self.errors + self.warnings, key=lambda finding: finding.id in _SELDOM_THE_CAUSE or finding.id in DUTIES
        )
        return list(dict.fromkeys(finding.id for finding in suspects))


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
        outcome={"stage": finding.stage, "eras": " ".join(finding.eras)},
    )
