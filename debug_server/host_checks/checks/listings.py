"""Pagination, list changes and caching."""

from collections import defaultdict

from debug_server.host_checks.observations import PROBE_KEY
from debug_server.host_checks.registry import (
    Assessment,
    Level,
    broken,
    fact,
    listing,
    of_client,
    passed,
    quote,
    unclear,
)
from debug_server.host_checks.requests import Request, calls_debug_tool, variants_of, was_answered
from debug_server.host_checks.seen import Seen
from debug_server.journal.entries import Traffic
from debug_server.protocol.spec import apps_clause, core_clause
from debug_server.protocol.values import member
from debug_server.variants.points import FLOW, LISTING
from debug_server.variants.steps import Announce

client = of_client("Listings and caching")

PAGINATION = core_clause("server/utilities/pagination#implementation-guidelines")


@client("list-pagination", "Follows nextCursor", "should", PAGINATION, needs="a listing of several pages")
def pagination(seen: Seen) -> Assessment | None:
    pages = [page for page in seen.sent("tools/list") if PROBE_KEY not in page.meta]
    # By endpoint and cursor, the sessions that asked for that page.
    followed: dict[tuple[str, str], set[str | None]] = defaultdict(set)
    for page in (page for page in pages if "cursor" in page.params):
        followed[page.entry.endpoint, str(page.params["cursor"])].add(page.entry.connection)
    last_calls = {(call.entry.endpoint, call.entry.connection): call for call in seen.sent("tools/call")}
    finding = None
    for page in pages:
        if (cursor := page.entry.next_cursor) is None:
            continue
        followers = followed[page.entry.endpoint, cursor]
        call = last_calls.get((page.entry.endpoint, page.entry.connection))
        went_on = call is not None and call.entry.seq > page.entry.seq and call.may_follow(page)
        if (went_on and page.entry.connection not in followers) or (seen.is_over and not followers):
            # The modern spec says that an empty cursor MUST NOT end a listing.
            level: Level = "must" if page.is_modern and cursor == "" else "should"
            return broken(f"It continued without asking for the page at {quote(cursor)}.", page.entry.seq, level=level)
        if followers:
            finding = finding or passed("It asked for the next page.", page.entry.seq)
        else:
            finding = unclear(f"It has not asked for the page at {quote(cursor)} so far.")
    return finding


@client("list-cursor-opaque", "Returns a cursor unchanged", "must", PAGINATION, needs="a listing of several pages")
def cursor_opaque(seen: Seen) -> Assessment | None:
    finding, given = None, set[str | None]()
    for page in seen.sent("tools/list"):
        if (cursor := page.params.get("cursor")) is not None and given - {None}:
            if isinstance(cursor, str) and cursor in given:
                finding = passed("Each cursor is one that the server gave.", page.entry.seq)
            elif seen.is_complete:
                return broken(f"It sent the cursor {quote(cursor)}, which the server never gave.", page.entry.seq)
        given.add(page.entry.next_cursor)
    return finding


def _is_stream(request: Request) -> bool:
    entry = request.entry
    return (entry.verb == "GET" or entry.method == "subscriptions/listen") and entry.status in (200, None)


@client(
    "list-listening",
    "Listens for changes",
    "fact",
    core_clause("basic/transports/streamable-http#receiving-messages"),
    needs="a stream that it opens",
)
def listening(seen: Seen) -> Assessment | None:
    for stream in [request for request in seen.requests if _is_stream(request)][-1:]:
        if not stream.is_modern:
            return fact("It opened a GET stream.", stream.entry.seq)
        wanted = [name for name, value in member(stream.params, "notifications").items() if value]
        return fact(f"It subscribed to {listing(wanted)}.", stream.entry.seq)
    return None


def _changes_listing(call: Traffic) -> bool:
    return bool(call.pinned) or any({FLOW, LISTING} <= variant.changes.keys() for variant in variants_of(call))


@client(
    "list-changed",
    "Lists the tools again when told that they changed",
    "should",
    core_clause("server/utilities/caching#interaction-with-notifications"),
    needs="a pin, then another call",
)
def list_changed(seen: Seen) -> Assessment | None:
    findings = [finding for requests in seen.by_session() if (finding := _after_change(requests))]
    return min(findings, key=lambda finding: ("broken", "info", "pass").index(finding.kind), default=None)


def _after_change(requests: list[Request]) -> Assessment | None:
    told = [r.entry for r in requests if _is_stream(r) and Announce("tools").method in r.entry.sent_methods]
    finding, pin = None, None
    for request in requests if told else ():
        entry = request.entry
        if pin and entry.endpoint == pin.endpoint and entry.method == "tools/list" and PROBE_KEY not in request.meta:
            finding, pin = passed("It listed the tools again after the change.", entry.seq), None
        elif pin and entry.endpoint == pin.endpoint and calls_debug_tool(entry) and entry.started > pin.started + 1:
            evidence = "It was told that the tools had changed, and called one without listing them."
            if not request.has_session:
                return fact(f"{evidence} Or one copy of it listened and another called: they look the same.", entry.seq)
            # The modern spec says that the notification invalidates the list; the legacy one only shows it.
            return (broken if request.is_modern else fact)(evidence, entry.seq)
        elif calls_debug_tool(entry) and _changes_listing(entry) and not finding:
            is_heard = any(
                stream.seq < entry.seq and (stream.seconds is None or stream.started + stream.seconds > entry.started)
                for stream in told
                if stream.endpoint == entry.endpoint
            )
            pin = entry if is_heard else None
    return finding


def _view_reads(seen: Seen) -> list[Request]:
    reads = seen.sent("resources/read")
    return [read for read in reads if read.entry.name.startswith("ui://") and was_answered(read.entry)]


@client("resource-read", "When it reads the view", "fact", apps_clause("behavior"))
def view_read(seen: Seen) -> Assessment | None:
    first_call = next((call.entry for call in seen.sent("tools/call") if calls_debug_tool(call.entry)), None)
    reads = _view_reads(seen)
    if not reads or first_call is None or not seen.is_complete:
        return None
    # Some hosts read in a session of their own.
    reads = [read for read in reads if read.entry.connection == first_call.connection] or reads
    when = "before" if reads[0].entry.seq < first_call.seq else "after"
    return fact(f"It first read the view {when} it first called the tool.", reads[0].entry.seq)


@client(
    "resource-caching", "Whether it reads the view for each mount", "fact", apps_clause("behavior"), needs="two mounts"
)
def view_caching(seen: Seen) -> Assessment | None:
    if seen.mount_count < 2 or not seen.is_complete:
        return None
    reads = len(_view_reads(seen))
    habit = "so it caches views" if reads < seen.mount_count else "so no cache shows"
    return fact(f"Mounts: {seen.mount_count}; reads of a view: {reads}; {habit}.")
