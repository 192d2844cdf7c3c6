"""Which transport a client uses, how it comes back to a stream that the server has disconnected, and batches."""

from collections.abc import Iterator

from debug_server.host_checks.registry import Assessment, broken, inapplicable, listing, of_client, passed, trait, worst
from debug_server.host_checks.requests import calls_debug_tool, variants_of, was_answered
from debug_server.host_checks.seen import Seen
from debug_server.journal.entries import Traffic
from debug_server.protocol.spec import BATCH_VERSION, LEGACY_VERSION, core_clause
from debug_server.variants.requirements import BATCHED_PINGS

client = of_client("Transport")

POLLING = core_clause("basic/transports#sending-messages-to-the-server", LEGACY_VERSION)

_NEEDS = "the variant sse-resume"
_NO_RESUMING = inapplicable("Only the legacy era on Streamable HTTP resumes streams.")
_NAMES = {"streamable-http": "Streamable HTTP", "sse": "HTTP+SSE", "stdio": "stdio"}
# Timers fire a little early, and the server notes a stream's end just after the client has seen it.
_EARLY_SECONDS = 0.05
_PATIENCE_SECONDS = 2


@client("transport-kind", "Uses a transport", "fact", core_clause("basic/transports"), needs="an accepted request")
def transport_kind(seen: Seen) -> Assessment | None:
    used = {_NAMES[request.entry.transport] for request in seen.requests if (request.entry.status or 0) < 400}
    return trait(f"It uses {listing(sorted(used))}.") if used else None


def _disconnected(seen: Seen) -> Iterator[tuple[Traffic, float, Traffic | None]]:
    """Each call whose stream we disconnected, when the client was told to come back, and the GET by which it did."""
    comebacks = {request.entry.resumes: request.entry for request in reversed(seen.requests)}
    for call in (request.entry for request in seen.requests):
        if call.retry_ms is not None and call.seconds is not None:
            yield call, call.started + call.seconds + call.retry_ms / 1000, comebacks.get(call.seq)


@client("stream-resume", "Resumes a stream that the server disconnects", "should", POLLING, needs=_NEEDS)
def resume(seen: Seen) -> Assessment | None:
    def judged(call: Traffic, due: float, comeback: Traffic | None) -> Assessment | None:
        if comeback is not None:
            return passed("It reconnected with a GET that has Last-Event-ID.", comeback.seq)
        session = (request.entry for request in seen.requests if request.entry.connection == call.connection)
        if seen.is_over or any(later.started > due + _PATIENCE_SECONDS for later in session):
            return broken("No GET with Last-Event-ID asked for the call's result.", call.seq)
        return None

    return worst(judged(*each) for each in _disconnected(seen)) if seen.uses_legacy_http else _NO_RESUMING


@client("stream-retry", "Waits as long as retry says before it reconnects", "must", POLLING, needs=_NEEDS)
def retry(seen: Seen) -> Assessment | None:
    def judged(call: Traffic, due: float, comeback: Traffic | None) -> Assessment | None:
        if comeback is None:
            return None
        if comeback.started < due - _EARLY_SECONDS:
            return broken(f"It was told to wait {call.retry_ms} ms, and reconnected sooner.", comeback.seq)
        return passed(f"It waited the {call.retry_ms} ms that it was told to.", comeback.seq)

    return worst(judged(*each) for each in _disconnected(seen)) if seen.uses_legacy_http else _NO_RESUMING


@client(
    "batch-receive",
    "Answers the requests in a batch",
    "must",
    core_clause("basic#batching", BATCH_VERSION),
    needs="the variant era-batch-requests",
)
def batch_receive(seen: Seen) -> Assessment | None:
    def judged(call: Traffic) -> Assessment | None:
        entries = (request.entry for request in seen.requests)
        later = [entry for entry in entries if entry.connection == call.connection and entry.seq > call.seq]
        if {entry.request_id for entry in later if not entry.method}.issuperset(BATCHED_PINGS):
            return passed("It answered both pings of the batch.", call.seq)
        if seen.is_over or any(entry.started > call.started + _PATIENCE_SECONDS for entry in later):
            return broken(f"It agreed to {BATCH_VERSION}, and left a batch unanswered.", call.seq)
        return None

    calls = (request.entry for request in seen.sent("tools/call") if calls_debug_tool(request.entry))
    return worst(
        judged(call)
        for call in calls
        if (was_answered(call) or (seen.is_over and call.status == 200 and call.error_code is None))
        and any("batch-receive" in variant.checks for variant in variants_of(call))
    )
