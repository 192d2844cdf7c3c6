"""The rows of a run by hand: one for each variant that the host got, seen only by the wire and the view."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from debug_server.host_checks.checks import CHECKS
from debug_server.host_checks.driver_report import DriverReport
from debug_server.host_checks.journeys import STAGES, Journey, journeys
from debug_server.host_checks.logins import logins_of
from debug_server.host_checks.observations import REPORT_EVENT, Lookup, read_event
from debug_server.host_checks.rows import checks_for, grade, ungraded
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.variant_run import SentResult, VariantRun
from debug_server.journal.entries import Entry, Event, Traffic
from debug_server.journal.store import Run
from debug_server.report.model import Result, Verdict
from debug_server.variants import CATALOGUE, Variant

# A person may call twice. A good call never hides a bad one, nor does a silent call hide one that showed something.
_MOST_TELLING_FIRST: tuple[Verdict, ...] = ("fail", "warn", "error", "info", "pass", "not-observed", "not-applicable")


class Visit:
    """One client's part of a run."""

    def __init__(self, run: Run, client: str, read_result: Callable[[int], SentResult | None]) -> None:
        self._read_result = read_result
        self._journeys: dict[str | None, list[Journey]] = defaultdict(list)
        own = [journey for journey in journeys(run) if journey.client == client]
        for journey in own:
            self._journeys[journey.variant].append(journey)
        self._logins = logins_of(
            run, [each for each in run.entries if isinstance(each, Traffic) and each.client == client]
        )
        calls = {journey.seq for journey in own}
        # By variant, the latest request that it was in force for.
        self._latest: dict[str, Traffic] = {}
        # Calls by their tool and variants; all else by its endpoint and variants.
        self._calls: dict[tuple[str, tuple[str, ...]], list[Traffic]] = defaultdict(list)
        self._others: dict[tuple[str, tuple[str, ...]], list[Traffic]] = defaultdict(list)
        # By the seq of the call that each tells of, the latest.
        self._view_reports: dict[int | None, Event] = {}
        for entry in run.entries:
            if isinstance(entry, Event) and entry.type == REPORT_EVENT and (heading := read_event(entry, Lookup)):
                self._view_reports[heading.call] = entry
            elif isinstance(entry, Traffic) and (entry.client == client or entry.seq in calls):
                self._latest |= dict.fromkeys(entry.variants, entry)
                if entry.method == "tools/call":
                    self._calls[entry.name, entry.variants].append(entry)
                # A view's own reads are many, and say nothing of a variant.
                elif entry.method != "resources/read" or not entry.name.startswith("debug://"):
                    self._others[entry.endpoint, entry.variants].append(entry)

    def rows(self) -> Iterator[Result]:
        for variant in (variant for variant in CATALOGUE.values() if variant.id in self._latest):
            own = self._journeys[variant.id][::-1]
            # Of the calls on which no view reported, the one that got furthest says all that they can.
            furthest = max(own, key=lambda each: len(each.reached), default=None)
            telling = [each for each in own if each.seq in self._view_reports]
            graded = [self._grade(variant, journey) for journey in telling] or [self._grade(variant, furthest)]
            yield min(graded, key=lambda result: _MOST_TELLING_FIRST.index(result.verdict))

    def _grade(self, variant: Variant, journey: Journey | None) -> Result:
        if journey is None:
            row = ungraded(variant, self._latest[variant.id].era)
            row.evidence = "The host reached this variant, but made no call with only this variant."
            row.outcome = {"call": "not-made"}
            return row
        entries, driver = self._entries(variant, journey), DriverReport("returned", sees_results=False, is_final=False)
        run = VariantRun(variant, entries, driver, self._read_result, journey.call.name)
        logins = [each for each in self._logins if variant.id in each.requests[0][0].variants]
        seen = Seen(entries, is_complete=False, variant_run=run, logins=logins)
        row, _ = grade(seen, {name: CHECKS[name].apply(seen) for name in checks_for(variant)})
        row.outcome = row.outcome | {"request": journey.call.state}
        if run.view is None:
            row.outcome["reached"] = max(journey.reached, key=STAGES.index)
        return row

    def _entries(self, variant: Variant, journey: Journey) -> list[Entry]:
        """The traffic as it would be on a run that had this variant alone, and no later call."""
        call, alone = journey.call, (variant.id,)
        calls = [each for each in self._calls[call.name, alone] if each.seq <= call.seq]
        others = self._others[call.endpoint, ()] + self._others[call.endpoint, alone]
        if call.connection:
            calls, others = _of_session(call.connection, calls), _of_session(call.connection, others)
        view_report = self._view_reports.get(call.seq)
        entries: list[Entry] = [*others, *calls, *([view_report] if view_report else [])]
        return sorted(entries, key=lambda each: each.seq)


def _of_session(session: str, entries: list[Traffic]) -> list[Traffic]:
    """Another session may be another copy of the host. But some hosts list and read in sessions of their own."""
    lacking = {"tools/list", "resources/read"} - {each.method for each in entries if each.connection == session}
    return [each for each in entries if each.connection in (session, None) or each.method in lacking]
