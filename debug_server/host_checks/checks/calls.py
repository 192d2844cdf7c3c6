"""Progress and cancellation, on the wire."""

from debug_server.host_checks.registry import Assessment, broken, fact, held, of_client, quote
from debug_server.host_checks.requests import Request, has_odd_delivery
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.values import is_id
from debug_server.protocol.spec import LEGACY_VERSION, core_clause

client = of_client("Calls")


@client(
    "call-progress-token",
    "Asks for progress with a valid token of its own",
    "must",
    core_clause("basic/patterns/progress#progress-flow"),
)
def progress_token(seen: Seen) -> Assessment | None:
    calls = [call for call in seen.sent("tools/call") if call.message]
    finding = fact("It does not ask for progress.", calls[-1].entry.seq) if calls else None
    holders: dict[object, Request] = {}
    for call in (call for call in calls if "progressToken" in call.meta):
        entry, token = call.entry, call.meta["progressToken"]
        if not is_id(token):
            return broken("Its progressToken is neither a string nor an integer.", entry.seq)
        if call.has_session:
            if (holder := holders.get((entry.connection, token))) and call.clashes_with(holder):
                return broken(f"Two open calls had the progressToken {quote(token)}.", entry.seq)
            holders[entry.connection, token] = call
        finding = held("It asks for progress.", entry.seq)
    return finding


@client(
    "cancel-signal",
    "Cancels a call in the way that its era has",
    "should",
    core_clause("basic/patterns/cancellation#transport-specific-cancellation"),
    needs="a slow call that is cancelled",
)
def cancel_signal(seen: Seen) -> Assessment | None:
    finding = None
    notices = {
        (each.entry.connection, quote(each.params.get("requestId"))) for each in seen.sent("notifications/cancelled")
    }
    last_heard = {each.entry.connection: each.entry.started for each in seen.requests if each.is_post}
    for entry in (call.entry for call in seen.sent("tools/call") if call.entry.state in ("left", "cancelled")):
        if entry.era == "modern" and entry.verb:
            # A host that has had a reply, or part of a bad one, leaves for that reason.
            if not (has_odd_delivery(entry) and entry.response.size):
                finding = held("It closed the call's stream.", entry.seq)
        elif (entry.connection, quote(entry.request_id)) in notices:
            finding = held("It sent notifications/cancelled.", entry.seq)
        # A host that has shut down owes no notification, and a variant's delivery may drive one away.
        elif (
            entry.state == "left"
            and entry.connection
            and not entry.variants
            and last_heard[entry.connection] > entry.started + (entry.seconds or 0) + 1
        ):
            return broken("It dropped a call and carried on, with no notifications/cancelled.", entry.seq)
    return finding


@client(
    "cancel-reference",
    "Cancels only requests that it made, and never initialize",
    "must",
    core_clause("basic/utilities/cancellation#behavior-requirements", LEGACY_VERSION),
    needs="a notifications/cancelled",
)
def cancel_reference(seen: Seen) -> Assessment | None:
    notices = [notice for notice in seen.sent("notifications/cancelled") if notice.message]
    # On HTTP a request may be aborted before it arrives, or be overtaken by its cancellation.
    made = {
        (r.entry.connection, quote(r.entry.request_id)): r.entry.method
        for r in seen.requests
        if notices and r.entry.method and r.entry.request_id is not None
    }
    finding = None
    for notice in notices:
        target = quote(notice.params.get("requestId"))
        method = made.get((notice.entry.connection, target))
        if method == "initialize":
            return broken("It cancelled initialize.", notice.entry.seq)
        if method:
            finding = held(f"It cancelled its own {method}.", notice.entry.seq)
        elif seen.is_complete and not notice.entry.verb:
            return broken(f"It cancelled the request {target}, which it never sent.", notice.entry.seq)
    return finding
