"""Progress, cancellation and repeated requests, on the wire."""

from debug_server.spec import LEGACY_VERSION, core_clause
from debug_server.verdicts.registry import Finding, broken, fact, held, inapplicable, of_client, of_each_request, quote
from debug_server.verdicts.requests import Request
from debug_server.verdicts.seen import Seen

client, each_call = of_client("Calls"), of_each_request("Calls", "tools/call")


@each_call(
    "call-progress-token",
    "Asks for progress with a valid token",
    "must",
    core_clause("basic/patterns/progress#progress-flow"),
)
def progress_token(call: Request) -> Finding | None:
    if not call.message:
        return None
    token = call.meta.get("progressToken")
    if "progressToken" not in call.meta:
        return fact("It does not ask for progress.")
    if isinstance(token, str) or type(token) is int:
        return held("It asks for progress.")
    return broken("Its progressToken is neither a string nor an integer.")


@client(
    "cancel-signal",
    "Cancels a call in the way that its era has",
    "should",
    core_clause("basic/patterns/cancellation#transport-specific-cancellation"),
    needs="a slow call that is cancelled",
)
def cancel_signal(seen: Seen) -> Finding | None:
    finding = None
    notices = {
        (each.entry.connection, quote(each.params.get("requestId"))) for each in seen.sent("notifications/cancelled")
    }
    last_heard = {each.entry.connection: each.entry.started for each in seen.requests if each.is_post}
    for entry in (call.entry for call in seen.sent("tools/call") if call.entry.state in ("left", "cancelled")):
        if entry.era == "modern" and entry.verb:
            finding = held("It closed the call's stream.", entry.seq)
        elif entry.state == "cancelled" or (entry.connection, quote(entry.request_id)) in notices:
            finding = held("It sent notifications/cancelled.", entry.seq)
        # A host that has shut down owes no notification, and a variant's delivery may drive one away.
        elif (
            entry.connection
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
def cancel_reference(seen: Seen) -> Finding | None:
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


@client(
    "call-request-state",
    "Echoes requestState when it repeats a call with input",
    "must",
    core_clause("basic/patterns/mrtr#client-requirements-basic-workflow"),
    needs="a modern call that asks for input",
)
def request_state(seen: Seen) -> Finding | None:
    if not any(request.is_modern for request in seen.requests):
        return inapplicable("The legacy era asks for input with requests of the server's.")
    finding, given = None, set[str]()
    for call in seen.sent("tools/call"):
        if given and ("inputResponses" in call.params or "requestState" in call.params):
            state = call.params.get("requestState")
            if isinstance(state, str) and state in given:
                finding = held("It echoed requestState exactly.", call.entry.seq)
            elif seen.is_complete and not call.entry.request.masked:
                return broken(f"On the repeated call, requestState is {quote(state)}.", call.entry.seq)
        if b'"requestState"' in call.entry.response.excerpt:
            given.add(str((call.result or {}).get("requestState")))
    return finding
