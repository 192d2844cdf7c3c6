"""Progress and cancellation, on the wire."""

from debug_server.host_checks.registry import Assessment, broken, fact, of_client, passed, quote, worst
from debug_server.host_checks.requests import Request, has_odd_delivery, variants_of, was_answered
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.values import is_id
from debug_server.protocol.spec import core_clause
from debug_server.variants.points import DELIVERY

client = of_client("Calls")

# For this long, a cancellation may have crossed the reply on its way, on a busy machine.
_CROSSING_SECONDS = 10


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
        finding = passed("It asks for progress.", entry.seq)
    return finding


@client(
    "cancel-signal",
    "Cancels a call in the way that its era requires",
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
                finding = passed("It closed the call's stream.", entry.seq)
        elif (entry.connection, quote(entry.request_id)) in notices:
            finding = passed("It sent notifications/cancelled.", entry.seq)
        # A host that has shut down owes no notification, and a variant's delivery may drive one away.
        elif (
            entry.state == "left"
            and entry.connection
            and not entry.variants
            and last_heard[entry.connection] > entry.started + (entry.seconds or 0) + 1
        ):
            return broken("It dropped a call and continued, with no notifications/cancelled.", entry.seq)
    if (run := seen.variant_run) and run.call and run.call.task:
        # `cancel-task` judges this.
        return None
    if run and run.call and run.driver.ending == "cancelled" and not run.sent_cancellation:
        is_must = (run.call.era, run.call.transport) == ("modern", "stdio")
        return broken(
            "The call was cancelled, and the server was not told.", run.call.seq, level="must" if is_must else None
        )
    if run and not run.sent_cancellation:
        # The stream closed because the host was ended.
        return None
    return finding


@client(
    "cancel-reference",
    "Cancels only its own open requests, and never initialize",
    "must",
    core_clause("basic/patterns/cancellation#behavior-requirements"),
    needs="a notifications/cancelled",
    revisions=("stricter",),
)
def cancel_reference(seen: Seen) -> Assessment | None:
    findings = []
    for notice, request in seen.cancellations:
        if request:
            findings.append(_cancellation_of(request, notice, seen))
        # On HTTP a request may be aborted before it arrives.
        elif seen.is_complete and not notice.entry.verb:
            target = quote(notice.params.get("requestId"))
            findings.append(broken(f"It cancelled the request {target}, which it never sent.", notice.entry.seq))
    return worst(findings)


def _cancellation_of(request: Request, notice: Request, seen: Seen) -> Assessment | None:
    entry, seq = request.entry, notice.entry.seq
    if entry.method == "initialize":
        return broken("It cancelled initialize.", seq)
    if entry.task and entry.method == "tools/call":
        # `cancel-task` judges this.
        return None
    if any(got.call == entry.seq and got.result and got.result.has_any and at < seq for got, at in seen.model_inputs):
        return broken("It cancelled a tools/call after it had given the result to the model.", seq)
    # A reply that a variant spoilt may not count as one.
    is_plain = not any(
        DELIVERY in each.changes or each.legality.get(entry.era) != "valid" for each in variants_of(entry)
    )
    late = notice.entry.started - entry.started - (entry.seconds or 0)
    if not (was_answered(entry) and is_plain and late > 0):
        return passed(f"It cancelled its own {entry.method}.", seq)
    if late > _CROSSING_SECONDS and request.has_session:
        return broken(f"It cancelled a {entry.method} that was answered long before.", seq)
    return fact(
        f"It cancelled a {entry.method} that was already answered. "
        "The reply and the cancellation may have been sent at the same time.",
        seq,
    )
