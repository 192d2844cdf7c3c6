"""What a host did last time, and how a report differs from that."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, model_validator
from rich.console import Console
from rich.text import Text

from debug_server.protocol.redaction import redact
from debug_server.report.baseline_entry import SEVERITY, BaselineEntry
from debug_server.report.model import FORMAT, Report, Verdict
from debug_server.report.terminal import print_lines
from debug_server.report.upgrades import is_from_upgrade
from debug_server.text import printable

Kind = Literal["regressed", "no longer observed", "changed", "fixed", "new", "upgrade"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_STYLES = dict(
    zip(KINDS, ("bold red", "bold yellow", "bold yellow", "bold green", "bold cyan", "bold cyan"), strict=True)
)
UPGRADE_NOTE = "This release grades, observes or sends these differently. Nothing that both saw has changed."

# As in "Claude 1.2", "curl/8.5.0" and "(via mcp-remote 0.1.29)", but not "team 2".
_VERSION = re.compile(r"/v?\d[\w.+-]*|(?<=\s)v?\d+\.\d[\w.+-]*")

Selection = Callable[[str], bool]


class Baseline(BaseModel):
    """It has no version of the host, so that a new one changes the file only where it behaves otherwise."""

    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    # Whose behaviour it records. Files of earlier releases do not say.
    client: str | None = None
    # The release that judged each entry that does not name its own.
    release: str = ""
    entries: dict[str, BaselineEntry]

    @model_validator(mode="after")
    def _name_each_release(self) -> Self:
        for entry in self.entries.values():
            entry.release = entry.release if "release" in entry.model_fields_set else self.release
        return self

    def as_json(self) -> dict[str, Any]:
        entries = {name: entry.as_json(self.release) for name, entry in sorted(self.entries.items())}
        unknown = {name for name in ("client", "release") if not getattr(self, name)}
        return self.model_dump(exclude={"entries", *unknown}) | {"entries": entries}


@dataclass(frozen=True)
class BaselineChange:
    id: str
    kind: Kind
    before: BaselineEntry | None
    # None if the report has no such result.
    after: BaselineEntry | None

    @property
    def is_difference(self) -> bool:
        return self.kind not in ("new", "upgrade")

    @property
    def is_worth_a_line(self) -> bool:
        if self.is_difference or self.after is None:
            return True
        if self.kind == "upgrade" and self.before:
            return self.before.verdict != self.after.verdict
        return is_observed(self.after.verdict)

    @property
    def loses_evidence(self) -> bool:
        """Whether taking it in would drop something that was observed."""
        if self.before is None or self.kind != "no longer observed":
            return False
        return is_observed(self.before.verdict) or bool(self.before.outcome)

    @property
    def summary(self) -> str:
        """Only what differs, as in "pass -> fail; call: rejected -> hung"."""
        before, after = self.before, self.after
        if before is None or after is None:
            return f"was {before.verdict}; this run has no such result" if before else after.verdict if after else ""
        verdicts = f"{before.verdict} -> {after.verdict}"
        return "; ".join(
            [f"still {after.verdict}" if before.verdict == after.verdict else verdicts]
            + [
                f"{key}: {before.outcome.get(key, '(none)')} -> {after.outcome.get(key, '(none)')}"
                for key in before.outcome | after.outcome
                if before.outcome.get(key) != after.outcome.get(key)
            ]
        )

    def as_json(self) -> dict[str, Any]:
        before, after = (
            entry and entry.as_json("") | {"outcome": entry.outcome} for entry in (self.before, self.after)
        )
        return {"id": self.id, "kind": self.kind, "before": before, "after": after}


def is_observed(verdict: Verdict) -> bool:
    return verdict in SEVERITY


def client_of(report: Report) -> str | None:
    """The client's name without any version. None if the report does not say."""
    notes = report.model_extra or {}
    name = notes.get("clientName") or notes.get("client") or (report.host if "run" in notes else "")
    return " ".join(_VERSION.sub("", redact(str(name))).split()) or None


def entries_of(report: Report) -> dict[str, BaselineEntry]:
    """A failure of our own says nothing of the host, so it is neither compared nor kept."""
    release = release_of(report)
    return {result.id: BaselineEntry.of(result, release) for result in report.results if result.verdict != "error"}


def release_of(report: Report) -> str:
    return str((report.model_extra or {}).get("release") or "")


def _comparable(baseline: Baseline, report: Report) -> dict[str, BaselineEntry]:
    """Without the checks that a variant decided which this run did not have, unless they are worse now."""
    now = entries_of(report)

    def is_comparable(before: BaselineEntry | None, after: BaselineEntry) -> bool:
        return before is None or not before.seen_in or before.seen_in in now or after.severity > before.severity

    return {name: entry for name, entry in now.items() if is_comparable(baseline.entries.get(name), entry)}


def compare(baseline: Baseline, report: Report, selects: Selection | None = None) -> list[BaselineChange]:
    """The worst kind first. An entry with no result is missed only if the run `selects` it; by default, all."""
    now, ran = _comparable(baseline, report), {result.id for result in report.results}
    missed = [name for name in baseline.entries if name not in ran and (selects is None or selects(name))]
    changes = [
        BaselineChange(name, kind, before, after)
        for name in [*now, *missed]
        if (kind := _kind(before := baseline.entries.get(name), after := now.get(name), baseline))
    ]
    return sorted(changes, key=lambda change: KINDS.index(change.kind))


def updated(baseline: Baseline | None, report: Report, selects: Selection | None = None) -> Baseline:
    """The baseline with what `compare` finds taken in."""
    baseline = baseline or Baseline(entries={})
    entries = dict(baseline.entries)
    for change in compare(baseline, report, selects):
        if change.after is None:
            del entries[change.id]
    for name, entry in _comparable(baseline, report).items():
        entries[name] = entries.get(name, entry).model_copy(update=dict(entry))
    about = {"client": client_of(report) or baseline.client, "release": release_of(report)}
    return baseline.model_copy(update={"entries": entries} | about)


def tally_changes(changes: Iterable[BaselineChange]) -> str:
    counts = Counter(change.kind for change in changes)
    return ", ".join(f"{counts[kind]} {kind}" for kind in KINDS if counts[kind]) or "no differences"


def print_changes(changes: Sequence[BaselineChange], report: Report, name: str, console: Console) -> None:
    commands = {result.id: result.reproduce for result in report.results}
    width = max((len(change.id) for change in changes), default=0)
    lines = [Text(), Text(printable(f"Against {name}: {tally_changes(changes)}"), "bold")]
    for kind, same in groupby(changes, lambda change: change.kind):
        lines += [Text(), Text(kind, _STYLES[kind]), *([Text(f"  {UPGRADE_NOTE}", "dim")] * (kind == "upgrade"))]
        of_kind = list(same)
        shown = [each for each in of_kind if each.is_worth_a_line]
        for change in shown:
            lines.append(Text(printable(f"  {change.id.ljust(min(width, 32))}  {change.summary}", 2000)))
            if change.is_difference and kind != "fixed" and commands.get(change.id):
                lines.append(Text.assemble(("    try  ", "dim"), printable(commands[change.id], 2000)))
        if left_out := len(of_kind) - len(shown):
            which = "with the same verdict" if kind == "upgrade" else "not observed or not applicable"
            lines.append(Text(f"  {left_out} {which}; --json and --html list them", "dim"))
    print_lines([*lines, Text()] if changes else lines, console)


def _kind(before: BaselineEntry | None, after: BaselineEntry | None, baseline: Baseline) -> Kind | None:
    if before is None:
        return "new"
    if after is None:
        return "no longer observed"
    if (before.verdict, before.outcome) == (after.verdict, after.outcome):
        return None
    if is_from_upgrade(before, after):
        return "upgrade"
    if after.seen_in and after.seen_in not in baseline.entries and after.severity >= before.severity:
        return "new"
    if is_observed(before.verdict) and not is_observed(after.verdict):
        return "no longer observed"
    return (
        "regressed" if after.severity > before.severity else "fixed" if after.severity < before.severity else "changed"
    )
