"""What a check is, and how its findings become a verdict."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Generic, Literal, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from debug_server.host_checks.model_input import ModelInput
from debug_server.host_checks.mounts import Mount, Past
from debug_server.host_checks.observations import Asked, ModelReport
from debug_server.host_checks.requests import Request
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.variant_run import VariantRun
from debug_server.journal.entries import Event
from debug_server.protocol.clauses import clause_in
from debug_server.protocol.spec import SILENT, Era
from debug_server.report.baseline_entry import Revision
from debug_server.report.model import Result, Source
from debug_server.text import printable

# A fact is something that an app's author needs to know, and that no host can get wrong.
Level = Literal["must", "should", "fact"]
Subject = TypeVar("Subject")

BROKEN = ("fail", "warn")
ONE_MOUNT = "one mount"
_NOT_SHOWN = {"wire": "No request has shown it.", "view": "The view has reported, but had not seen this."}

_WORST_FIRST = ("broken", "pass", "info", "not-applicable", "not-observed")


class Assessment(NamedTuple):
    kind: Literal["broken", "pass", "info", "not-applicable", "not-observed"]
    evidence: str
    # The journal entry that shows it.
    seq: int = 0
    # Whether the same host always gives these very words, so that a baseline can keep them.
    is_trait: bool = False
    # Broken only because something had not come yet. It is withdrawn if that does come.
    is_overdue: bool = False
    # In place of the check's own, where this fault or this revision has another.
    level: Level | None = None


Examine = Callable[[Subject], Assessment | None]


def passed(evidence: str, seq: int = 0) -> Assessment:
    return Assessment("pass", evidence, seq)


def broken(evidence: str, seq: int = 0, *, level: Level | None = None) -> Assessment:
    return Assessment("broken", evidence, seq, level=level)


def overdue(evidence: str) -> Assessment:
    return Assessment("broken", evidence, is_overdue=True)


def worst(findings: Iterable[Assessment | None]) -> Assessment | None:
    """Of equally grave ones, the first."""
    return min(filter(None, findings), key=lambda finding: _WORST_FIRST.index(finding.kind), default=None)


def fact(evidence: str, seq: int = 0) -> Assessment:
    return Assessment("info", evidence, seq)


def trait(evidence: str, seq: int = 0) -> Assessment:
    """A fact that holds no time, port, count or digest."""
    return Assessment("info", evidence, seq, is_trait=True)


def inapplicable(reason: str) -> Assessment:
    return Assessment("not-applicable", reason)


def unclear(reason: str) -> Assessment:
    return Assessment("not-observed", reason)


def quote(value: object, limit: int = 120) -> str:
    """A host's value as a short piece of evidence."""
    if value is None:
        return "absent"
    try:
        return printable(json.dumps(value, ensure_ascii=False), limit)
    except RecursionError:
        return "a deeply nested value"


def describe(request: Asked) -> str:
    """What a view's request got."""
    if request.outcome == "none":
        return f"no reply in {request.seconds:.0f} s"
    return f"the {request.outcome} {quote(request.reply)}"


def bad_reply(request: Asked, evidence: str) -> Assessment:
    """A reply that is only missing may still come."""
    return overdue(evidence) if request.outcome == "none" else broken(evidence)


def listing(names: Iterable[str], most: int = 12) -> str:
    words = [printable(name, 160) for name in names]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "") or "none"


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    level: Level
    clause: str
    # What must happen for the check to be decided.
    needs: str
    group: str
    source: Source
    find: Callable[[Seen], Iterable[tuple[Assessment | None, int]]]
    # The checks whose fault explains this one's.
    caused_by: tuple[str, ...] = ()
    # Add one when it comes to find other faults than before, so that an older baseline does not blame the host.
    revisions: tuple[Revision, ...] = ()
    # Only where `clause_in` would not find the legacy spec's section.
    legacy_clause: str = ""

    def clause_in(self, era: Era) -> str:
        return (era == "legacy" and self.legacy_clause) or clause_in(era, self.clause)

    def apply(self, seen: Seen) -> Result:
        if result := self.decide(seen):
            return result
        wanted = _NOT_SHOWN[self.source] if self.needs == ONE_MOUNT else f"Needs {self.needs}."
        return self._result(seen, unclear(seen.why_silent(self.source) or wanted))

    def decide(self, seen: Seen) -> Result | None:
        """None if it has nothing to say."""
        try:
            finding = self._weigh(seen)
        except Exception as error:
            result = self._result(seen, unclear(printable(f"This check failed: {error!r}", 300)))
            return result.model_copy(update={"verdict": "error"})
        return finding and self._result(seen, finding)

    def _result(self, seen: Seen, finding: Assessment) -> Result:
        if_broken = "fail" if self._is_must(finding) else "warn"
        about = {"id": self.id, "title": self.title, "group": self.group, "source": self.source}
        found = {
            "verdict": if_broken if finding.kind == "broken" else finding.kind,
            "evidence": finding.evidence,
            "outcome": {"fact": finding.evidence} if finding.is_trait else {},
            "seq": finding.seq or None,
            "clause": self.clause_in("legacy" if seen.spoke_legacy(finding.seq) else "modern"),
        }
        return Result.model_validate(about | found | ({"revisions": [*self.revisions]} if self.revisions else {}))

    def _is_must(self, finding: Assessment) -> bool:
        return (finding.level or self.level) == "must"

    def _weigh(self, seen: Seen) -> Assessment | None:
        """The latest of the worst findings, so that a good request never hides a bad one."""
        counts: Counter[str] = Counter()
        latest: dict[str, tuple[Assessment, int]] = {}
        for found, seq in self.find(seen):
            if found is not None:
                counts[found.kind] += 1
                # A broken SHOULD never hides a broken MUST.
                if found.kind not in latest or self._is_must(found) or not self._is_must(latest[found.kind][0]):
                    latest[found.kind] = found, seq
        kind = next((kind for kind in _WORST_FIRST if counts[kind]), None)
        if kind is None:
            return None
        finding, seq = latest[kind]
        is_mixed = kind == "broken" and counts["pass"]
        share = f" Failed {counts['broken']} of {counts['broken'] + counts['pass']} times." if is_mixed else ""
        return finding._replace(evidence=finding.evidence + share, seq=finding.seq or seq)


CHECKS: dict[str, Check] = {}
# These have no row of their own in a report. Together they judge each variant's.
ROW_CHECKS: dict[str, Check] = {}


def with_causes(results: list[Result]) -> list[Result]:
    """A fault that another explains becomes a note that points to it."""
    faults = {result.id for result in results if result.verdict in BROKEN}

    def explained(result: Result) -> Result:
        causes = [name for name in CHECKS[result.id].caused_by if name in faults] if result.id in faults else []
        if not causes:
            return result
        evidence = f"{result.evidence} The cause is {causes[0]}."
        return result.model_copy(update={"verdict": "info", "evidence": evidence, "causedBy": causes[:1]})

    return list(map(explained, results))


@dataclass(frozen=True)
class Group(Generic[Subject]):
    """A decorator for the checks of one group. Each is asked about every subject, and may have nothing to say."""

    name: str
    source: Source
    subjects: Callable[[Seen], Iterable[tuple[Subject, int]]]
    ask: Callable[[Examine[Subject], Subject], Assessment | None] = lambda examine, subject: examine(subject)
    # The findings on older subjects, which are not read again.
    recall: Callable[[Examine[Subject], Seen], Iterable[Assessment | None]] = lambda examine, seen: ()

    def __call__(
        self,
        check_id: str,
        title: str,
        level: Level,
        clause: str,
        needs: str = ONE_MOUNT,
        *,
        caused_by: tuple[str, ...] = (),
        revisions: tuple[Revision, ...] = (),
        legacy_clause: str = "",
    ) -> Callable[[Examine[Subject]], None]:
        def register(examine: Examine[Subject]) -> None:
            def find(seen: Seen) -> Iterable[tuple[Assessment | None, int]]:
                yield from ((finding, 0) for finding in self.recall(examine, seen))
                yield from ((self.ask(examine, subject), seq) for subject, seq in self.subjects(seen))

            if check_id in CHECKS:
                raise ValueError(f"two checks are named {check_id}")
            CHECKS[check_id] = Check(
                check_id, title, level, clause, needs, self.name, self.source, find, caused_by, revisions, legacy_clause
            )

        return register


def of_row(check_id: str, title: str) -> Callable[[Examine[VariantRun]], None]:
    """Its clause is the variant's. What it finds broken is a `warn`, unless it says that a MUST was."""

    def register(examine: Examine[VariantRun]) -> None:
        def find(seen: Seen) -> Iterable[tuple[Assessment | None, int]]:
            return [(examine(seen.variant_run), 0)] if seen.variant_run else []

        ROW_CHECKS[check_id] = Check(check_id, title, "should", SILENT, "a variant", "A variant's row", "driver", find)

    return register


def of_client(group: str, source: Source = "wire") -> Group[Seen]:
    return Group(group, source, lambda seen: [(seen, 0)] if seen.requests else [])


def of_each_request(group: str, method: str | None = None) -> Group[Request]:
    def subjects(seen: Seen) -> Iterable[tuple[Request, int]]:
        return ((request, request.entry.seq) for request in (seen.sent(method) if method else seen.requests))

    return Group(group, "wire", subjects)


def of_each_mount(group: str, *, watched: bool = False) -> Group[Mount]:
    """`watched` adds the view that a driver watched, of which only the call's outcome and its loads are known."""

    def subjects(seen: Seen) -> Iterable[tuple[Mount, int]]:
        mounts = [*seen.fair_mounts, seen.watched_mount] if watched and seen.watched_mount else seen.fair_mounts
        return ((mount, mount.event.seq) for mount in mounts)

    def recall(examine: Examine[Mount], seen: Seen) -> Iterable[Assessment | None]:
        return (finding_on(mount, _if_fair(examine)) for mount in seen.older_mounts)

    return Group(group, "view", subjects, _across_reports, recall)


# Each report of a view asks for a judging, which must not read all the earlier ones again.
_PAST_FINDINGS: WeakKeyDictionary[Event, dict[object, Assessment | None]] = WeakKeyDictionary()


def finding_on(past: Past[Subject], examine: Examine[Subject]) -> Assessment | None:
    known = _PAST_FINDINGS.setdefault(past.event, {})
    if examine not in known:
        found = examine(past.content) if past.content else None
        known[examine] = found and found._replace(seq=past.event.seq)
    return known[examine]


@cache
def _if_fair(examine: Examine[Mount]) -> Examine[Mount]:
    return lambda mount: None if mount.misbehaves else _across_reports(examine, mount)


@cache
def _faults_only(examine: Examine[Mount]) -> Examine[Mount]:
    return lambda mount: found if (found := examine(mount)) and found.kind == "broken" else None


def _across_reports(examine: Examine[Mount], mount: Mount) -> Assessment | None:
    """What the latest report shows, unless an earlier one showed a fault."""
    latest = examine(mount)
    if latest and latest.kind == "broken":
        return latest
    faults = [fault for report in mount.earlier if (fault := finding_on(report, _faults_only(examine)))]
    if not faults:
        return latest
    if latest and latest.kind == "pass" and all(fault.is_overdue for fault in faults):
        return latest._replace(evidence=f"{latest.evidence} It was late. Earlier: {faults[-1].evidence}")
    fault = min(faults, key=lambda fault: fault.is_overdue)
    return fault._replace(evidence=f"{fault.evidence} This is from an earlier report, and it still counts.")


def of_model(group: str, *, every_answer: bool = False) -> Group[ModelReport | ModelInput]:
    """By default the known-good calls, and the tour's last answer, which may make up for an earlier one."""

    def subjects(seen: Seen) -> Iterable[tuple[ModelReport | ModelInput, int]]:
        yield from seen.model_reports[0 if every_answer else -1 :]
        yield from seen.model_inputs
        if every_answer and not seen.model_inputs and seen.variant_run and seen.variant_run.model_input:
            yield seen.variant_run.model_input, 0

    return Group(group, "model", subjects)
