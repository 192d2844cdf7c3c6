"""One mount of the reference view: its reports, beside the calls that they tell of."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Generic, TypeVar

from debug_server.host_checks.observations import (
    CALL_EVENT,
    PATIENCE_SECONDS,
    PROBE_EVENT,
    PROBE_VALUE,
    REPORT_EVENT,
    Asked,
    Compared,
    Heard,
    Lookup,
    Reported,
    ViewReport,
    read_event,
)
from debug_server.host_checks.requests import Request, has_odd_delivery, variants_of, was_answered
from debug_server.journal.entries import Entry, Event, Traffic
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import Difference, compare
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.requirements import Requirement

INPUT = "ui/notifications/tool-input"
PARTIAL_INPUT = "ui/notifications/tool-input-partial"
RESULT = "ui/notifications/tool-result"
CANCELLED = "ui/notifications/tool-cancelled"
CONTEXT_CHANGED = "ui/notifications/host-context-changed"
TEARDOWN = "ui/resource-teardown"
_INTACT_TRIAL = {"sample": PROBE_VALUE}

Subject = TypeVar("Subject")


def allows_altering(requirement: Requirement, legality: str | None) -> bool:
    if legality == "violation":
        return not requirement & (Requirement.DELIVER | Requirement.REFUSE)
    return legality == "unusual" and Requirement.MAY_REFUSE in requirement


@dataclass
class Past(Generic[Subject]):
    """An event that is read only if its content is asked for. A long session has many."""

    event: Event
    heading: Lookup
    read: Callable[[], Subject | None]

    @cached_property
    def content(self) -> Subject | None:
        return self.read()


@dataclass
class CallComparison:
    """One call, as the server and the view each had it."""

    event: Event
    record: Compared
    # None if no call could be singled out, or the journal has dropped it.
    call: Traffic | None

    @property
    def is_legal(self) -> bool:
        """False if the server's answer broke the spec on purpose, or may have."""
        if self.call is None:
            return not self.event.variants and not self.record.clues.later
        legalities = [variant.legality.get(self.call.era) for variant in variants_of(self.call)]
        return not self.record.is_raw and "violation" not in legalities

    @property
    def may_alter(self) -> bool:
        """Whether a host may repair the result, or leave out what it cannot take."""
        if self.call is None or self.record.is_raw:
            return not self.is_legal
        return any(
            allows_altering(variant.requirement, variant.legality.get(self.call.era))
            for variant in variants_of(self.call)
        )

    @property
    def gave_result(self) -> bool:
        """Whether we sent a result that a host has no ground to refuse."""
        if self.call is None or has_odd_delivery(self.call):
            return False
        return was_answered(self.call) and self.is_legal and self.record.result is not None

    @cached_property
    def fields(self) -> list[Difference]:
        record, view = self.record, self.record.view
        # The arguments of the view's own call travel the other way.
        arguments = (view.input, record.input) if record.clues.is_own_call else (record.input, view.input)
        pairs = (("/arguments", *arguments), ("/result", record.result, view.result))
        return [field for path, sent, got in pairs if sent and got for field in compare(path, sent, got)]

    def differences_under(self, path: str) -> list[Difference]:
        return [each for each in self.fields if f"{each.path}/".startswith(f"{path}/") and each.change != "intact"]


@dataclass
class Mount(CallComparison):
    """A report, with the call that the view was mounted for."""

    record: Reported
    # The arguments of the view's trial call as they reached the server.
    trial: Json | None
    reached_model_only: bool
    # False if another mount had the call first. This one may be waiting for an equal call that is yet to be made.
    is_first: bool
    # Only the latest report has these: the reports before it, the view's own calls, and the host's later deliveries.
    earlier: Sequence[Past["Mount"]] = ()
    own_calls: Sequence[Past[CallComparison]] = ()
    deliveries: Sequence[Past[CallComparison]] = ()

    @property
    def view(self) -> ViewReport:
        return self.record.view

    @property
    def variant(self) -> Variant | None:
        """The variant whose view this is."""
        return CATALOGUE.get(self.record.clues.variant or "")

    @property
    def misbehaves(self) -> bool:
        """Whether the view breaks the bridge on purpose, so that what followed is not the host's fault."""
        return self.variant is not None and self.variant.family == "bridge"

    @property
    def context(self) -> Json:
        return member(self.view.greeting, "hostContext")

    @property
    def capabilities(self) -> Json:
        return member(self.view.greeting, "hostCapabilities")

    def declares(self, capability: str) -> bool:
        return self.capabilities.get(capability) not in (None, False)

    def heard(self, method: str) -> list[Heard]:
        """Not what came about a call that the view itself made."""
        return [message for message in self.view.heard if message.method == method and not message.after_call]

    def asked(self, method: str) -> list[Asked]:
        return [request for request in self.view.asked if request.method == method]

    def probe(self, name: str) -> Asked | None:
        """The first: when the checks run again, the view keeps an earlier probe only if it never got a reply."""
        return next((request for request in self.view.asked if request.probe == name), None)

    @property
    def was_cancelled(self) -> bool:
        return self.call is not None and self.call.state in ("cancelled", "left")

    @property
    def has_waited(self) -> bool:
        """Whether the call ended so long before the report that the view should have heard.

        Both clocks must agree, since a host may hold a report back until a person approves it.
        """
        if self.call is None or self.call.seconds is None or not self.is_first:
            return False
        since_start = min(self.event.started - self.call.started, self.view.waited)
        return since_start > self.call.seconds + PATIENCE_SECONDS


class MountIndex:
    """The mounts that one client's entries tell of. A report is read in full only when its mount is asked for."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        # By mount, the latest report and its heading; the mount that reported last comes last.
        self.latest: dict[str, tuple[Event, Lookup]] = {}
        # By mount, and then by number.
        self.later_calls: dict[str, dict[int, Past[CallComparison]]] = defaultdict(dict)
        self._earlier: dict[str, list[Past[Mount]]] = defaultdict(list)
        # By mount, the last report for which the server still had the call and its result.
        self._matched: dict[str, tuple[Event, Lookup]] = {}
        self._calls = {entry.seq: entry for entry in entries if isinstance(entry, Traffic)}
        self._trials: dict[str, Json] = {}
        self._reached: set[str] = set()
        self._first_mounts: dict[int | None, str] = {}
        for entry in entries:
            if isinstance(entry, Traffic):
                if entry.name == MODEL_ONLY_TOOL:
                    self._reached.add(str(member(Request(entry).params, "arguments").get("mount")))
            elif entry.type == PROBE_EVENT and isinstance(payload := entry.payload.json(), dict):
                # A trial that arrived changed stands.
                if self._trials.get(name := str(payload.get("mount")), _INTACT_TRIAL).get("sample") == PROBE_VALUE:
                    self._trials[name] = payload
            elif entry.type == CALL_EVENT and (heading := read_event(entry, Lookup)):
                later = Past(entry, heading, partial(self._read_call, entry))
                self.later_calls[heading.clues.mount].setdefault(heading.clues.later, later)
            elif entry.type == REPORT_EVENT and (heading := read_event(entry, Lookup)):
                name = heading.clues.mount
                if heading.call and heading.clues.has_result:
                    self._matched[name] = (entry, heading)
                elif name in self._matched:
                    heading.call = self._matched[name][1].call
                self._first_mounts.setdefault(heading.call, name)
                if before := self.latest.pop(name, None):
                    self._earlier[name].append(Past(*before, partial(self._read_report, before[0])))
                self.latest[name] = (entry, heading)

    def read(self, name: str) -> Mount | None:
        if (mount := self._read_report(self.latest[name][0])) is None:
            return None
        later = self.later_calls.get(name, {}).values()
        mount.earlier = self._earlier.get(name, ())
        mount.own_calls = [each for each in later if each.heading.clues.is_own_call]
        mount.deliveries = [each for each in later if not each.heading.clues.is_own_call]
        return mount

    def past(self, name: str) -> Past[Mount]:
        return Past(*self.latest[name], partial(self.read, name))

    def _read_report(self, event: Event) -> Mount | None:
        if (record := read_event(event, Reported)) is None:
            return None
        name = record.clues.mount
        if record.call is None and record.clues.has_result and name in self._matched:
            # The server keeps only so many calls, and has since let this one go.
            kept = read_event(self._matched[name][0], Compared) or record
            record.call, record.input, record.result, record.is_raw = kept.call, kept.input, kept.result, kept.is_raw
        call, is_first = self._calls.get(record.call or 0), self._first_mounts.get(record.call) == name
        return Mount(event, record, call, self._trials.get(name), name in self._reached, is_first)

    def _read_call(self, event: Event) -> CallComparison | None:
        record = read_event(event, Compared)
        return CallComparison(event, record, self._calls.get(record.call or 0)) if record else None
