"""The report of a run that nobody scripted: a result for each variant that the host met, then the checks.

Variants are graded as `debug-server test` grades them, but only the wire and the view were watching.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from debug_server.host_checks.journeys import STAGES
from debug_server.host_checks.observations import REPORT_EVENT
from debug_server.hosts.grading import grade, ungraded
from debug_server.hosts.live import LiveServer, ServerError
from debug_server.hosts.observation import Observation
from debug_server.hosts.outcome import outcome_of
from debug_server.hosts.wire import Wire
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.report.evidence import loss_reason, why_unusable, without_pass
from debug_server.report.model import Report, Result, Verdict
from debug_server.report.terminal import NEEDS_ATTENTION
from debug_server.variants import CATALOGUE, Variant

# A person may call twice. A good call never hides a bad one, nor does a silent call hide one that showed something.
_MOST_TELLING_FIRST: tuple[Verdict, ...] = ("fail", "warn", "error", "info", "pass", "not-observed", "not-applicable")


def run_report(server: LiveServer, run: str, client: str | None = None) -> Report:
    """`client` is a name or a part of one; by default, the client that last called a tool."""
    report = server.report(run)
    clients = (report.model_extra or {})["clients"]
    # A run that has lost everything has no client to choose, and its report says why.
    if (
        client is not None
        and (clients or not why_unusable(report))
        and (name := _client_named(client, clients)) != report.host
    ):
        report = server.report(run, name)
    command = ["debug-server", "report", "--server", server.url, "--run", run, "--client", report.host, "--only"]
    for check in report.results:
        check.reproduce = shlex.join([*command, check.id]) if check.verdict in NEEDS_ATTENTION else ""
    notes = report.model_extra or {}
    journeys = [each for each in notes.pop("journeys") if each["client"] == report.host]
    notes["calls"] = len(journeys)
    visit = _Visit(server, run, report.host, journeys)
    report.results[:0] = visit.results()
    # The journal is read after the checks, and may have lost entries in between.
    if visit.dropped:
        notes["unusable"] = why_unusable(report) or loss_reason(visit.dropped)
        report.results = list(map(without_pass, report.results))
    return report


class _Visit:
    """One client's part of a run."""

    def __init__(self, server: LiveServer, run: str, client: str, journeys: list[Json]) -> None:
        self._server, self._run = server, run
        self._journeys: dict[str | None, list[Json]] = defaultdict(list)
        for journey in journeys:
            self._journeys[journey["variant"]].append(journey)
        calls = {journey["seq"] for journey in journeys}
        self._met: set[str] = set()
        # Calls by their tool and variant; all else by its endpoint and variant.
        self._calls: dict[tuple[str, str | None], list[Json]] = defaultdict(list)
        self._others: dict[tuple[str, str | None], list[Json]] = defaultdict(list)
        # By the seq of the call that each tells of, the latest.
        self._view_reports: dict[int | None, Json] = {}
        journal = server.journal(run)
        self.dropped: int = journal["dropped"]
        for entry in journal["entries"]:
            if entry.get("type") == REPORT_EVENT:
                self._view_reports[member(entry, "payload").get("call")] = entry
            elif entry["kind"] == "exchange" and (entry["client"] == client or entry["seq"] in calls):
                self._met.update((entry["variant"] or "").split(","))
                if entry["method"] == "tools/call":
                    self._calls[entry["name"], entry["variant"]].append(entry)
                # A view's own reads are many, and say nothing of a variant.
                elif entry["method"] != "resources/read" or not entry["name"].startswith("debug://"):
                    self._others[entry["endpoint"], entry["variant"]].append(entry)

    def results(self) -> Iterator[Result]:
        for variant in (variant for variant in CATALOGUE.values() if variant.id in self._met):
            journeys = self._journeys[variant.id]
            # Of the calls on which no view reported, the one that got furthest says all that they can.
            furthest = max(reversed(journeys), key=lambda each: len(each["evidence"]), default=None)
            telling = [each for each in reversed(journeys) if each["seq"] in self._view_reports]
            graded = [self._grade(variant, journey) for journey in telling] or [self._grade(variant, furthest)]
            yield min(graded, key=lambda result: _MOST_TELLING_FIRST.index(result.verdict))

    def _grade(self, variant: Variant, journey: Json | None) -> Result:
        result = ungraded(variant, f"debug-server serve --variant {variant.id}  # then call the tool from the host")
        wire = journey and self._wire(variant, journey)
        if not (journey and wire and wire.era):
            result.evidence = "The host reached this variant, but made no call that met it alone."
            result.outcome = {"call": "not-made"}
            return result
        seen = Observation(wire, "returned", view=wire.reported_view())
        if seen.view and seen.view.got == "result":
            try:
                wire.sent, wire.markers = self._server.result_of(self._run, journey["seq"])
            except ServerError as error:
                result.verdict, result.evidence = "error", str(error)
                return result
        outcome = outcome_of(seen, variant, sees_results=False)
        # An era that the variant invites the host to fall back to is not among its own.
        graded = grade(
            variant, wire.era if wire.era in variant.legality else next(iter(variant.legality)), seen, outcome
        )
        result.verdict, result.evidence, result.source = graded.verdict, graded.evidence, graded.source
        result.outcome = outcome.words | {"request": journey["state"]}
        if seen.view is None:
            result.outcome["reached"] = max(journey["evidence"], key=STAGES.index)
        return result

    def _wire(self, variant: Variant, journey: Json) -> Wire:
        """The traffic as it would be on a run that had this variant alone, and ended with this call."""
        calls = [each for each in self._calls[journey["tool"], variant.id] if each["seq"] <= journey["seq"]]
        others = self._others[journey["endpoint"], None] + self._others[journey["endpoint"], variant.id]
        if session := next((each["connection"] for each in calls if each["seq"] == journey["seq"]), None):
            calls, others = _of_session(session, calls), _of_session(session, others)
        view_report = self._view_reports.get(journey["seq"])
        return Wire([*others, *calls, *([view_report] if view_report else [])], journey["tool"])


def _of_session(session: str, entries: list[Json]) -> list[Json]:
    """Another session may be another copy of the host. But some hosts list and read in sessions of their own."""
    lacking = {"tools/list", "resources/read"} - {each["method"] for each in entries if each["connection"] == session}
    return [each for each in entries if each["connection"] in (session, None) or each["method"] in lacking]


def _client_named(typed: str, clients: list[str]) -> str:
    found = [typed] if typed in clients else [name for name in clients if typed.strip().lower() in name.lower()]
    if len(found) != 1:
        names = ", ".join(map(repr, (found or clients)[:20])) or "none"
        raise ServerError(
            f"{'several clients match' if found else 'no client matches'} {typed!r}. The run has {names}."
        )
    return found[0]
