"""How a client asks for a task, polls it, answers it and cancels it."""

from collections.abc import Callable
from itertools import pairwise

from debug_server.host_checks.registry import (
    Assessment,
    Group,
    broken,
    fact,
    inapplicable,
    of_client,
    passed,
    worst,
)
from debug_server.host_checks.requests import variants_of
from debug_server.host_checks.seen import Seen
from debug_server.journal.entries import TaskNote, Traffic
from debug_server.protocol.spec import LEGACY_VERSION, core_clause
from debug_server.protocol.tasks import FINAL_STATUSES, STATUS_METHOD, core_task_clause, extension_clause

# Each request about one task with what it was told, from the call that made the task on.
History = list[tuple[Traffic, TaskNote]]

# A timer that fires on time may still put two requests closer together on the way.
_EARLY_SHARE = 0.8
_SPARE_POLLS = 2


def _histories(seen: Seen) -> list[tuple[History, int]]:
    by_id: dict[str, History] = {}
    for entry in (request.entry for request in seen.requests):
        if entry.task:
            by_id.setdefault(entry.task.id, []).append((entry, entry.task))
    return [(history, history[-1][0].seq) for history in by_id.values()]


client = of_client("Tasks")
each_task: Group[History] = Group("Tasks", "wire", _histories)


def _first(history: History, test: Callable[[Traffic, TaskNote], bool]) -> History:
    """The history from the first request that fits on; empty if none does."""
    return next((history[index:] for index, step in enumerate(history) if test(*step)), [])


@client(
    "call-asks-for-task",
    "Asks for a task where the tool needs one, and only where it offers one",
    "must",
    core_task_clause("tool-level-negotiation"),
    needs="a task variant",
)
def asks_for_task(seen: Seen) -> Assessment | None:
    calls = [request.entry for request in seen.sent("tools/call") if not request.is_modern]
    if not calls and seen.sent("tools/call"):
        return inapplicable("In the modern era only the server decides on a task.")
    can_ask = any(call.task_mismatch == "not-offered" or (call.task and not call.task_mismatch) for call in calls)

    def judged(call: Traffic) -> Assessment | None:
        if call.task_mismatch == "not-offered":
            return broken("It asked for a task of a tool that offers none.", call.seq)
        if call.task_mismatch and call.error_code is not None:
            if can_ask:
                return broken("It uses tasks, but made a plain call of a tool that requires one.", call.seq)
            return fact("It does not use tasks, so it cannot call a tool that requires one.", call.seq)
        if call.task and not call.task_mismatch:
            return passed("It asked for a task of a tool that offers one.", call.seq)
        is_test = any(variant.family == "task" for variant in variants_of(call))
        return passed("It made a plain call of a tool that needs no task.", call.seq) if is_test else None

    return worst(map(judged, calls))


@client(
    "poll-starts",
    "Follows a task that it has allowed",
    "must",
    extension_clause("capability-negotiation"),
    needs="the variant task-required",
    legacy_clause=core_task_clause("getting-tasks"),
)
def poll_starts(seen: Seen) -> Assessment | None:
    if followed := [history[1][0] for history, _ in _histories(seen) if len(history) > 1]:
        return passed("It asked about its task.", followed[-1].seq)
    run = seen.variant_run
    if not (run and run.call and run.call.task and "poll-starts" in run.variant.checks and seen.is_over):
        return None
    # A modern host may get the outcome as a notification.
    has_listened = any(STATUS_METHOD["modern"] in request.entry.sent_methods for request in seen.requests)
    if has_listened or run.driver.ending in ("cancelled", "hung"):
        return None
    if run.call.era == "modern":
        return broken("It declared the tasks extension, got a task, and never asked about it.", run.call.seq)
    return broken("It asked for a task, and never for its result.", run.call.seq, level="should")


@each_task(
    "poll-interval",
    "Polls a task no faster than its poll interval",
    "should",
    extension_clause("task-polling"),
    needs="the variant task-slow",
    legacy_clause=core_task_clause("getting-tasks"),
)
def poll_interval(history: History) -> Assessment | None:
    # The first poll may come at once, and so may one after an answer or a notification.
    if any("task-notifications" in entry.variants for entry, _ in history):
        return None
    gaps = [
        (later.started - earlier.started, told.poll_ms, later.seq)
        for (earlier, told), (later, _) in pairwise(history)
        if earlier.method == later.method == "tasks/get" and told.status == "working" and told.poll_ms
    ]
    early = [(asked, seq) for seconds, asked, seq in gaps if seconds * 1000 < asked * _EARLY_SHARE]
    if len(early) >= _SPARE_POLLS and len(early) * 3 > len(gaps):
        asked, seq = early[-1]
        return broken(
            f"{len(early)} of {len(gaps)} polls were sent too soon. It was last asked to wait {asked} ms.", seq
        )
    if len(gaps) > len(early):
        return passed("It waited between polls as long as it was asked to.")
    if any(entry.method == "tasks/result" for entry, _ in history):
        return inapplicable("It waited on tasks/result instead of polling.")
    return None


@each_task(
    "poll-ends",
    "Stops polling a task that has ended",
    "should",
    extension_clause("task-polling"),
    needs="a task that ends",
    legacy_clause=core_task_clause("getting-tasks"),
)
def poll_ends(history: History) -> Assessment | None:
    ended = _first(history, lambda entry, told: entry.method != "tools/call" and told.status in FINAL_STATUSES)
    if not ended:
        return None
    status, more = ended[0][1].status, sum(entry.method == "tasks/get" for entry, _ in ended[1:])
    if more > _SPARE_POLLS:
        return broken(f"It was told that the task is {status}, and polled {more} more times.")
    return passed(f"It stopped polling once the task was {status}.")


@each_task(
    "poll-answers-input",
    "Answers a task that waits for input",
    "should",
    extension_clause("task-update-requests"),
    needs="the variant task-input",
    legacy_clause=core_task_clause("input-required-status"),
)
def answers_input(history: History) -> Assessment | None:
    waiting = _first(history, lambda entry, told: told.status == "input_required")
    way = "tasks/update" if history[0][0].era == "modern" else "tasks/result"
    is_asked = any(entry.sent_methods for entry, _ in history if entry.method == "tasks/result")
    if is_asked or any(entry.method == way for entry, _ in waiting):
        return passed(f"It sent {way} for the task that waited for input.")
    if any(entry.method == "tasks/cancel" for entry, _ in waiting):
        return fact("It cancelled the task that waited for input.")
    # A modern host may go on polling while its user fills in the form.
    if way == "tasks/result" and len(waiting) > 1 + _SPARE_POLLS:
        return broken("It was told input_required, and kept polling with no tasks/result.")
    return None


@client(
    "cancel-task",
    "Cancels a task with tasks/cancel",
    "must",
    extension_clause("task-cancellation"),
    needs="a task that is cancelled",
    legacy_clause=core_clause("basic/utilities/cancellation#behavior-requirements", LEGACY_VERSION),
)
def cancel_task(seen: Seen) -> Assessment | None:
    first_polls = {history[0][0]: history[1][0] for history, _ in _histories(seen) if len(history) > 1}
    for notice, request in seen.cancellations:
        # Before its first poll, the host may not have known of the task.
        poll = first_polls.get(request.entry) if request and request.entry.method == "tools/call" else None
        if poll and poll.seq < notice.entry.seq:
            return broken("It sent notifications/cancelled for the call, which does not end a task.", notice.entry.seq)
    if cancels := [request.entry for request in seen.sent("tasks/cancel") if request.entry.task]:
        return passed("It sent tasks/cancel.", cancels[-1].seq)
    if (run := seen.variant_run) and run.call and run.call.task and run.driver.ending == "cancelled":
        return broken("The call was cancelled, and its task was left running.", run.call.seq, level="should")
    return None
