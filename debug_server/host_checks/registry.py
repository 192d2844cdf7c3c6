"""What a check is, and how its findings become a verdict."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from debug_server.host_checks.clauses import LEGACY_CLAUSES
from debug_server.host_checks.mounts import Mount
from debug_server.host_checks.observations import Asked, ModelReport
from debug_server.host_checks.requests import Request
from debug_server.host_checks.seen import Seen
from debug_server.report.model import Result, Source
from debug_server.text import printable

# A fact is something that an app's author needs to know, and that no host can get wrong.
Level = Literal["must", "should", "fact"]
Subject = TypeVar("Subject")

ONE_MOUNT = "one mount"
_NOT_SHOWN = {"wire": "No request has shown it.", "view": "The view has reported, but had not seen this."}

_GRAVEST_FIRST = ("broken", "pass", "info", "not-applicable", "not-observed")


class Finding(NamedTuple):
    kind: Literal["broken", "pass", "info", "not-applicable", "not-observed"]
    evidence: str
    # The journal entry that shows it.
    seq: int = 0
    # Whether the same host always gives these very words, so that a baseline can keep them.
    is_trait: bool = False


def held(evidence: str, seq: int = 0) -> Finding:
    return Finding("pass", evidence, seq)


def broken(evidence: str, seq: int = 0) -> Finding:
    return Finding("broken", evidence, seq)


def fact(evidence: str, seq: int = 0) -> Finding:
    return Finding("info", evidence, seq)


def trait(evidence: str, seq: int = 0) -> Finding:
    """A fact that holds no time, port, count or digest."""
    return Finding("info", evidence, seq, is_trait=True)


def inapplicable(reason: str) -> Finding:
    return Finding("not-applicable", reason)


def unclear(reason: str) -> Finding:
    return Finding("not-observed", reason)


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
    find: Callable[[Seen], Iterable[tuple[Finding | None, int]]]

    def apply(self, seen: Seen) -> Result:
        about = {"id": self.id, "title": self.title, "group": self.group, "clause": self.clause, "source": self.source}
        try:
            finding = self._weigh(seen)
        except Exception as error:
            evidence = printable(f"This check failed: {error!r}", 300)
            return Result.model_validate(about | {"verdict": "error", "evidence": evidence, "seq": None})
        if_broken = "fail" if self.level == "must" else "warn"
        found = {
            "verdict": if_broken if finding.kind == "broken" else finding.kind,
            "evidence": finding.evidence,
            "outcome": {"fact": finding.evidence} if finding.is_trait else {},
            "seq": finding.seq or None,
            "clause": self._clause_for(seen, finding.seq),
        }
        return Result.model_validate(about | found)

    def _clause_for(self, seen: Seen, seq: int) -> str:
        return LEGACY_CLAUSES[self.clause] if self.clause in LEGACY_CLAUSES and seen.spoke_legacy(seq) else self.clause

    def _weigh(self, seen: Seen) -> Finding:
        """The latest of the gravest findings, so that a good request never hides a bad one."""
        counts: Counter[str] = Counter()
        latest: dict[str, tuple[Finding, int]] = {}
        for found, seq in self.find(seen):
            if found is not None:
                counts[found.kind] += 1
                latest[found.kind] = found, seq
        kind = next((kind for kind in _GRAVEST_FIRST if counts[kind]), None)
        if kind is None:
            wanted = _NOT_SHOWN[self.source] if self.needs == ONE_MOUNT else f"Needs {self.needs}."
            return unclear(seen.why_silent(self.source) or wanted)
        finding, seq = latest[kind]
        is_mixed = kind == "broken" and counts["pass"]
        share = f" Broken {counts['broken']} of {counts['broken'] + counts['pass']} times." if is_mixed else ""
        return finding._replace(evidence=finding.evidence + share, seq=finding.seq or seq)


CHECKS: dict[str, Check] = {}


@dataclass(frozen=True)
class Group(Generic[Subject]):
    """A decorator for the checks of one group. Each is asked about every subject, and may have nothing to say."""

    name: str
    source: Source
    subjects: Callable[[Seen], Iterable[tuple[Subject, int]]]

    def __call__(
        self, check_id: str, title: str, level: Level, clause: str, needs: str = ONE_MOUNT
    ) -> Callable[[Callable[[Subject], Finding | None]], None]:
        def register(examine: Callable[[Subject], Finding | None]) -> None:
            def find(seen: Seen) -> Iterable[tuple[Finding | None, int]]:
                return ((examine(subject), seq) for subject, seq in self.subjects(seen))

            if check_id in CHECKS:
                raise ValueError(f"two checks are named {check_id}")
            CHECKS[check_id] = Check(check_id, title, level, clause, needs, self.name, self.source, find)

        return register


def of_client(group: str) -> Group[Seen]:
    return Group(group, "wire", lambda seen: [(seen, 0)] if seen.requests else [])


def of_each_request(group: str, method: str | None = None) -> Group[Request]:
    def subjects(seen: Seen) -> Iterable[tuple[Request, int]]:
        return ((request, request.entry.seq) for request in (seen.sent(method) if method else seen.requests))

    return Group(group, "wire", subjects)


def of_each_mount(group: str) -> Group[Mount]:
    return Group(group, "view", lambda seen: [(mount, mount.event.seq) for mount in seen.fair_mounts])


def of_model(group: str, *, every_answer: bool = False) -> Group[ModelReport]:
    """By default its last answer alone, which may make up for what an earlier one left out."""
    return Group(group, "model", lambda seen: seen.model_reports[0 if every_answer else -1 :])
