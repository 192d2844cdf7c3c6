"""How far each call of the tool got."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Literal

from debug_server.host_checks.mounts import CallComparison, MountIndex
from debug_server.host_checks.observations import LOOKUP_EVENT, Lookup, read_event
from debug_server.host_checks.requests import calls_debug_tool, variants_of, was_answered
from debug_server.host_checks.seen import entries_by_client
from debug_server.journal.entries import Entry, Event, Traffic
from debug_server.journal.store import Run
from debug_server.names import VIEW_URI
from debug_server.protocol.outline import Difference
from debug_server.protocol.spec import Json

Milestone = Literal[
    "listed", "called", "answered", "view-read", "view-called", "script-ran", "handshake", "result-delivered"
]
STAGES: tuple[Milestone, ...] = ("listed", "called", "view-read", "script-ran", "handshake", "result-delivered")
# Another server's view reports nothing. It is seen to run only if it calls a tool that no model may call.
_RELAYED_STAGES: tuple[Milestone, ...] = ("listed", "called", "answered", "view-read", "view-called")


@dataclass
class Journey:
    call: Traffic
    client: str
    # The stages that were observed, each with the seq of the entry that shows it.
    reached: dict[Milestone, int]
    is_from_view: bool = False
    read_comparison: Callable[[], CallComparison | None] | None = field(default=None, repr=False)
    # The seq of the last GET that came back for the call's stream.
    resumed_by: int | None = None
    # The seq of the latest read of its view, if that failed.
    failed_read: int | None = None

    @cached_property
    def comparison(self) -> CallComparison | None:
        """From the latest view that reported on this call."""
        return self.read_comparison() if self.read_comparison else None

    @property
    def seq(self) -> int:
        return self.call.seq

    @property
    def variant(self) -> str | None:
        return ",".join(self.call.variants) or None

    @property
    def fields(self) -> list[Difference]:
        """Sent against received, intact fields included. Empty if nothing could be compared."""
        return self.comparison.fields if self.comparison else []

    @property
    def differences(self) -> list[Difference] | None:
        """None unless the result was compared."""
        if not (self.comparison and self.comparison.record.result and self.comparison.record.view.result):
            return None
        return [each for each in self.fields if each.change != "intact"]

    @property
    def stages(self) -> tuple[Milestone, ...]:
        if not self.call.is_relayed:
            return STAGES
        return _RELAYED_STAGES if self.call.view and not self.call.is_app_only else _RELAYED_STAGES[:3]

    def describe(self) -> Json:
        differences = self.differences
        return {
            "seq": self.seq,
            "started": self.call.started,
            "client": self.client,
            "fromView": self.is_from_view,
            "endpoint": self.call.endpoint,
            "tool": self.call.name,
            "variant": self.variant,
            "state": self.call.state,
            "status": self.call.status,
            "problem": self.call.problem,
            "transport": self.call.transport,
            "batch": self.call.batch,
            "resumedBy": self.resumed_by,
            "stages": {stage: "yes" if stage in self.reached else "not-observed" for stage in self.stages},
            "view": self.call.view,
            "failedRead": self.failed_read,
            "reason": self.call.reason,
            "evidence": self.reached,
            "fields": [asdict(each) for each in self.fields],
            "differences": None if differences is None else [asdict(each) for each in differences],
        }


def journeys(run: Run) -> list[Journey]:
    """One for each call of `debug-tool`, or of a tool that stands for it, oldest first."""
    found = [each for client, entries in entries_by_client(run).items() for each in _of_client(client, entries)]
    return sorted(found, key=lambda journey: journey.seq)


def _of_client(client: str, entries: Sequence[Entry]) -> Iterator[Journey]:
    by_seq: dict[int | None, Journey] = {}
    listings: dict[str, int] = {}
    # By endpoint and URI: the latest read, which a host may have cached, and the calls that still wait for one.
    reads: dict[tuple[str, str], int] = {}
    waiting: dict[tuple[str, str], list[Journey]] = {}
    failed_reads: dict[tuple[str, str], int] = {}
    # By endpoint, the latest relayed call that links a view.
    opened: dict[str, Journey] = {}
    for entry in entries:
        if isinstance(entry, Event):
            lookup = read_event(entry, Lookup) if entry.type == LOOKUP_EVENT else None
            if lookup and lookup.call in by_seq:
                _note_view(by_seq[lookup.call], entry, lookup.clues.has_result)
        elif entry.resumes and entry.resumes in by_seq:
            by_seq[entry.resumes].resumed_by = entry.seq
        elif entry.method == "tools/list" and was_answered(entry):
            listings[entry.endpoint] = entry.seq
        elif entry.method == "resources/read" and was_answered(entry):
            reads[entry.endpoint, entry.name] = entry.seq
            for journey in waiting.pop((entry.endpoint, entry.name), []):
                # A read after the call's view has run is for a later call.
                if not {"view-read", "script-ran"} <= journey.reached.keys():
                    journey.reached["view-read"] = entry.seq
        elif entry.method == "resources/read" and entry.state != "open":
            failed_reads[entry.endpoint, entry.name] = entry.seq
        elif calls_debug_tool(entry):
            journey = by_seq[entry.seq] = Journey(entry, client, {"called": entry.seq})
            if entry.endpoint in listings and not (entry.is_relayed and entry.view is None):
                journey.reached["listed"] = listings[entry.endpoint]
            view = (entry.endpoint, next((each.view_uri for each in variants_of(entry)), VIEW_URI))
            if entry.is_relayed:
                view = (entry.endpoint, "" if entry.is_app_only else entry.view or "")
                _note_relayed(journey, opened)
            if view in reads:
                journey.reached["view-read"] = reads[view]
            # A read that follows several calls cannot be laid to any but the last.
            waiting[view] = [journey]
    for journey in by_seq.values():
        if "view-read" not in journey.reached:
            journey.failed_read = failed_reads.get((journey.call.endpoint, journey.call.view or ""))
    mounts = MountIndex(entries)
    for later in (each for calls in mounts.later_calls.values() for each in calls.values()):
        if later.heading.call in by_seq:
            by_seq[later.heading.call].read_comparison = later.read
            by_seq[later.heading.call].is_from_view |= later.heading.clues.is_own_call
            _note_view(by_seq[later.heading.call], later.event, later.heading.clues.has_result)
    for name, (event, heading) in mounts.latest.items():
        if heading.call in by_seq:
            by_seq[heading.call].read_comparison = partial(mounts.read, name)
            _note_view(by_seq[heading.call], event, heading.clues.has_result)
    yield from by_seq.values()


def _note_relayed(journey: Journey, opened: dict[str, Journey]) -> None:
    call = journey.call
    # An error with a reason is the relay's own.
    if call.response.size and (was_answered(call) or (call.error_code is not None and not call.reason)):
        journey.reached["answered"] = call.seq
    journey.is_from_view = call.is_app_only
    if call.is_app_only and (opener := opened.get(call.endpoint)):
        opener.reached.setdefault("view-called", call.seq)
    elif call.view and not call.is_app_only:
        opened[call.endpoint] = journey


def _note_view(journey: Journey, event: Event, has_result: bool) -> None:
    """A view speaks to the server only once its `ui/initialize` has been answered."""
    journey.reached.setdefault("script-ran", event.seq)
    journey.reached.setdefault("handshake", event.seq)
    if has_result:
        journey.reached.setdefault("result-delivered", event.seq)
