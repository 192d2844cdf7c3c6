"""Sorts a run's entries by client, and reads one client's for the checks."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from debug_server.host_checks.logins import Login
from debug_server.host_checks.model_input import ModelInput
from debug_server.host_checks.mounts import MountIndex
from debug_server.host_checks.observations import LOOKUP_EVENT, MODEL_EVENT, ModelReport, read_event
from debug_server.host_checks.requests import Request
from debug_server.host_checks.variant_run import VariantRun
from debug_server.host_checks.watched_mount import watched_mount
from debug_server.journal.entries import Entry, Event, ModelTraffic, Traffic, header_fields
from debug_server.journal.store import Run
from debug_server.protocol.spec import CLIENT_INFO_KEY
from debug_server.protocol.values import member
from debug_server.report.model import Source

UNNAMED = "unnamed client"
# Each view's report asks for a judging, and waits for it. So a mount before these is judged only once.
_RECENT_MOUNTS = 100
_MOST_MODEL_REQUESTS = 300


def entries_by_client(run: Run) -> dict[str, list[Entry]]:
    """A legacy request with no live session is journalled under its User-Agent; here it goes back to its client."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    session_owners: dict[str | None, str] = {}
    # By User-Agent and endpoint, the handshake whose session has not been used so far.
    unused: dict[tuple[str, str], Traffic] = {}
    agents: dict[str, tuple[str, str]] = {}
    # On stdio, a line that is no request names no client, and may come before any that does.
    on_stdio = (each for each in run.entries if isinstance(each, Traffic) and not each.verb and each.client)
    process_owners = {each.connection: each.client for each in on_stdio}
    for entry in run.entries:
        if not isinstance(entry, Entry):
            continue
        name = entry.client
        if isinstance(entry, Traffic) and (entry.verb == "OPTIONS" or not (entry.verb or entry.request.size)):
            # A browser's preflight, or a notification of our own on stdio.
            continue
        if isinstance(entry, Traffic) and entry.connection and entry.method == "initialize":
            agent = agents[entry.connection] = (
                header_fields(entry.request_headers).get("user-agent", ""),
                entry.endpoint,
            )
            session_owners[entry.connection], unused[agent] = name, entry
        elif entry.connection:
            if entry.connection in agents:
                unused.pop(agents.pop(entry.connection), None)
        elif session_owners and (isinstance(entry, Event) or entry.era == "legacy"):
            session = header_fields(entry.request_headers).get("mcp-session-id") if isinstance(entry, Traffic) else None
            handshake = None if session else unused.get((name, entry.endpoint))
            name = handshake.client if handshake else session_owners.get(session, name)
        if not name and isinstance(entry, Traffic) and not entry.verb:
            name = process_owners.get(entry.connection, "")
        entries[name or UNNAMED].append(entry)
    return dict(entries)


def model_inputs(run: Run, entries: Sequence[Entry]) -> list[tuple[ModelInput, int]]:
    """What the scripted model got in answer to the known-good calls among these entries, each with its place."""
    requests = [entry for entry in run.entries if isinstance(entry, ModelTraffic)][-_MOST_MODEL_REQUESTS:]
    calls = {entry.seq for entry in entries if not entry.variants} if requests else set()
    inputs = ((entry.model_input.json(), entry.seq) for entry in requests)
    return [(ModelInput.model_validate(got), seq) for got, seq in inputs if got and got["call"] in calls]


def client_of(run: Run, entry: Entry) -> str:
    owners = (name for name, entries in entries_by_client(run).items() if entry in entries)
    return next(owners, entry.client or UNNAMED)


def last_caller(entries: Mapping[str, Sequence[Entry]]) -> str:
    """The client that last called a tool; failing that, the last to send anything."""

    def recency(name: str) -> tuple[int, int]:
        calls = (each.seq for each in reversed(entries[name]) if getattr(each, "method", "") == "tools/call")
        return next(calls, 0), entries[name][-1].seq

    return max(entries, key=recency, default="no client yet")


class Seen:
    """All that one client did. Unless `is_complete`, the absence of an earlier request proves nothing."""

    def __init__(
        self,
        entries: Sequence[Entry],
        *,
        is_complete: bool,
        model_inputs: Sequence[tuple[ModelInput, int]] = (),
        model_requests: Sequence[ModelTraffic] = (),
        variant_run: VariantRun | None = None,
        logins: Sequence[Login] = (),
    ) -> None:
        self.model_inputs = model_inputs
        self.model_requests = model_requests
        self.logins = logins
        self.is_complete = is_complete
        self.variant_run = run = variant_run
        # A driver has finished with the host, so what has not happened never will.
        self.is_over = run is not None and run.driver.is_final and run.driver.ending not in ("crashed", "driver-error")
        self.requests = [Request(entry) for entry in entries if isinstance(entry, Traffic)]
        self.events = [entry for entry in entries if isinstance(entry, Event)]
        index = MountIndex(entries)
        self.mount_count = len(index.latest)
        self.mounts = [mount for name in list(index.latest)[-_RECENT_MOUNTS:] if (mount := index.read(name))]
        self.older_mounts = [index.past(name) for name in list(index.latest)[:-_RECENT_MOUNTS]]
        self.fair_mounts = [mount for mount in self.mounts if not mount.misbehaves]
        view = run and (run.driver.view or (None if self.fair_mounts else run.view))
        self.watched_mount = watched_mount(run, view) if run and view else None
        reports = ((read_event(event, ModelReport), event.seq) for event in self.events if event.type == MODEL_EVENT)
        self.model_reports = [(report, seq) for report, seq in reports if report is not None]
        for report, _ in self.model_reports:
            report.claims_apps = (
                bool(index.latest) or not is_complete or any(each.entry.advertises_apps for each in self.requests)
            )
        self._by_method: dict[str, list[Request]] = defaultdict(list)
        for request in self.requests:
            self._by_method[request.entry.method].append(request)

    def sent(self, method: str) -> list[Request]:
        return self._by_method.get(method, [])

    @cached_property
    def cancellations(self) -> list[tuple[Request, Request | None]]:
        """Each `notifications/cancelled`, with the request that it names."""
        notices = [notice for notice in self.sent("notifications/cancelled") if notice.message]
        by_id: dict[tuple[str | None, str], list[Request]] = defaultdict(list)
        for request in self.requests if notices else ():
            if request.entry.method and request.entry.request_id is not None:
                by_id[request.entry.connection, repr(request.entry.request_id)].append(request)

        def named_by(notice: Traffic) -> Request | None:
            # The modern era frees an id once it is answered. On HTTP a cancellation may overtake its request.
            same = by_id.get((notice.connection, repr(notice.cancels)), [])
            place = bisect(same, notice.seq, key=lambda each: each.entry.seq)
            return same[max(place - 1, 0)] if same else None

        return [(notice, named_by(notice.entry)) for notice in notices]

    @property
    def client_name(self) -> str:
        """The name in its `clientInfo`, without the version. Empty if it gave none."""
        infos = (member(each.meta, CLIENT_INFO_KEY) or member(each.params, "clientInfo") for each in self.requests)
        return next((info["name"][:200] for info in infos if isinstance(info.get("name"), str)), "")

    def by_session(self) -> list[list[Request]]:
        """The requests of each session. Those with none are one group, which may be from several copies of a host."""
        sessions: dict[str | None, list[Request]] = defaultdict(list)
        for request in self.requests:
            sessions[request.entry.connection].append(request)
        return list(sessions.values())

    @property
    def uses_legacy_http(self) -> bool:
        """Only the legacy era on Streamable HTTP has sessions, and streams that can be resumed."""
        return any(request.entry.transport == "streamable-http" and not request.is_modern for request in self.requests)

    def spoke_legacy(self, seq: int) -> bool:
        """At that entry of the journal, or else at the last."""
        earlier = (request for request in reversed(self.requests) if not seq or request.entry.seq <= seq)
        return next((not request.is_modern for request in earlier), False)

    def why_silent(self, source: Source) -> str:
        """Why no check of this source could be decided, if there is one reason for them all."""
        if source != "view" or self.fair_mounts:
            return ""
        if self.mounts:
            return "Only views that misbehave on purpose have reported."
        if any(event.type == LOOKUP_EVENT for event in self.events):
            return "A view ran, but its report has not arrived through the host. The view can copy its report."
        return "No view has reported."
