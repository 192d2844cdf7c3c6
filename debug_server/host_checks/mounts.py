"""One mount of the reference view: its latest report, beside the call that it was mounted for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from debug_server.host_checks.observations import (
    PATIENCE_SECONDS,
    PROBE_EVENT,
    REPORT_EVENT,
    Asked,
    Heard,
    Lookup,
    Reported,
    ViewReport,
    read_event,
)
from debug_server.host_checks.requests import Request, variants_of
from debug_server.journal.entries import Entry, Event, Traffic
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import Difference, compare
from debug_server.protocol.spec import Json
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.context import member

INPUT = "ui/notifications/tool-input"
PARTIAL_INPUT = "ui/notifications/tool-input-partial"
RESULT = "ui/notifications/tool-result"
CANCELLED = "ui/notifications/tool-cancelled"
CONTEXT_CHANGED = "ui/notifications/host-context-changed"
TEARDOWN = "ui/resource-teardown"


@dataclass
class Mount:
    event: Event
    record: Reported
    # None if no call could be singled out, or the journal has dropped it.
    call: Traffic | None
    # The arguments of the view's trial call as they reached the server.
    trial: Json | None
    reached_model_only: bool
    # False if another mount had the call first. This one may be waiting for an equal call that is yet to be made.
    is_first: bool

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
    def is_legal(self) -> bool:
        """False if the server's answer broke the spec on purpose, or may have."""
        if self.call is None:
            return not self.event.variants
        legalities = [variant.legality.get(self.call.era) for variant in variants_of(self.call)]
        return not self.record.is_raw and "violation" not in legalities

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
        return next((request for request in reversed(self.view.asked) if request.probe == name), None)

    @property
    def has_waited(self) -> bool:
        """Whether the call ended so long before the report that the view should have heard.

        Both clocks must agree, since a host may hold a report back until a person approves it.
        """
        if self.call is None or self.call.seconds is None or not self.is_first:
            return False
        since_start = min(self.event.started - self.call.started, self.view.waited)
        return since_start > self.call.seconds + PATIENCE_SECONDS

    @cached_property
    def fields(self) -> list[Difference]:
        pairs = (("/arguments", self.record.input, self.view.input), ("/result", self.record.result, self.view.result))
        return [field for path, sent, got in pairs if sent and got for field in compare(path, sent, got)]


class MountIndex:
    """The mounts that one client's entries tell of. A report is read in full only when its mount is asked for."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        # By mount, the latest report and its heading; the mount that reported last comes last.
        self.latest: dict[str, tuple[Event, Lookup]] = {}
        self._calls = {entry.seq: entry for entry in entries if isinstance(entry, Traffic)}
        self._trials: dict[str, Json] = {}
        self._reached: set[str] = set()
        self._first_mounts: dict[int | None, str] = {}
        for entry in entries:
            if isinstance(entry, Traffic):
                if entry.name == MODEL_ONLY_TOOL:
                    self._reached.add(str(member(Request(entry).params, "arguments").get("mount")))
            elif entry.type == PROBE_EVENT and isinstance(payload := entry.payload.json(), dict):
                self._trials[str(payload.get("mount"))] = payload
            elif entry.type == REPORT_EVENT and (heading := read_event(entry, Lookup)):
                self._first_mounts.setdefault(heading.call, heading.clues.mount)
                self.latest.pop(heading.clues.mount, None)
                self.latest[heading.clues.mount] = (entry, heading)

    def read(self, name: str) -> Mount | None:
        event = self.latest[name][0]
        if (record := read_event(event, Reported)) is None:
            return None
        call, is_first = self._calls.get(record.call or 0), self._first_mounts.get(record.call) == name
        return Mount(event, record, call, self._trials.get(name), name in self._reached, is_first)
