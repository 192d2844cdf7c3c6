"""Whether a host can follow a call's task to its result."""

from collections.abc import Iterator
from datetime import datetime

from debug_server.check.collect.observed import SeenCall
from debug_server.check.collect.replies import CallOutput, refusal
from debug_server.check.collect.tasks import SeenTask
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import METHOD_NOT_FOUND, Era, Json
from debug_server.protocol.tasks import (
    FINAL_STATUSES,
    POLL_FIELD,
    RELATED_TASK_KEY,
    STATUSES,
    TASKS_EXTENSION,
    TTL_FIELD,
    core_task_clause,
    created_task,
    extension_clause,
)
from debug_server.protocol.values import NUMBER, dig, field_problems, shown, text_at

_TIMES = ("createdAt", "lastUpdatedAt")
_DETAIL = {"completed": "result", "failed": "error", "input_required": "inputRequests"}


def _clause(era: Era, legacy_anchor: str) -> str:
    return core_task_clause(legacy_anchor) if era == "legacy" else ""


def _is_time(text: str) -> bool:
    try:
        return bool(datetime.fromisoformat(text))
    except ValueError:
        return False


def _state_problems(state: Json, era: Era) -> Iterator[str]:
    duration, ttl = int if era == "modern" else NUMBER, TTL_FIELD[era]
    required = dict.fromkeys(("taskId", "status", *_TIMES), str)
    yield from field_problems(state, "", required, {"statusMessage": str, POLL_FIELD[era]: duration})
    if ttl not in state:
        other = next((name for name in TTL_FIELD.values() if name in state), None)
        yield f"{ttl} is absent" + (f' ("{other}", its name in the other era, is there instead)' if other else "")
    elif state[ttl] is not None:
        yield from field_problems(state, "", {ttl: duration})
    if isinstance(status := state.get("status"), str) and status not in STATUSES:
        yield f"status is {shown(status)}, not one of {', '.join(STATUSES)}"
    for name in _TIMES:
        if isinstance(state.get(name), str) and not _is_time(state[name]):
            yield f"{name} is not an ISO 8601 time"


@rule(
    SeenCall,
    "result.task-shape",
    "error",
    extension_clause("tasks-1"),
    expected="A task has an id, a known status, two times, and a time to live under the name that its era has.",
    fix="Fix that field. The legacy era has ttl and pollInterval; the modern one has ttlMs and "
    "pollIntervalMs. The official SDKs reject a task that does not fit.",
)
def task_shape(call: SeenCall) -> Findings:
    if task := call.task:
        problems = (problem for state in (task.created, *task.polled) for problem in _state_problems(state, task.era))
        yield from (Sighting(problem, clause=_clause(task.era, "task")) for problem in dict.fromkeys(problems))


@rule(
    SeenCall,
    "result.task-start",
    "warning",
    core_task_clause("task-status-lifecycle"),
    expected="A legacy call that asks for a task gets one, with the status working.",
    fix="Answer with a task whose status is working, and give the result in tasks/result.",
)
def task_start(call: SeenCall) -> Findings:
    result = call.rounds[0].result
    if call.visit.era == "modern" or not call.asks_for_task or result is None:
        return
    if call.task is None and result.get("isError") is not True:
        fix = "Answer with a task, or remove execution.taskSupport from the tool."
        yield Sighting("the tool offers tasks and was asked for one, but the reply has none", fix)
    elif call.task and call.task.created.get("status") in STATUSES[1:]:
        yield f"the task begins as {call.task.created['status']}"


def _has_expired(task: SeenTask) -> bool:
    ttl = task.last.get(TTL_FIELD[task.era])
    return isinstance(ttl, int | float) and task.seconds * 1000 >= ttl


@rule(
    SeenCall,
    "result.task-lost",
    "error",
    extension_clause("task-creation"),
    expected="tasks/get finds a task from its creation until its time to live expires.",
    fix="Store the task before you answer the call, in a place that every copy of the server reads.",
    caused_by=("result.task-shape",),
)
def task_lost(call: SeenCall) -> Findings:
    task = call.task
    if task is None or not (polls := task.sent("tasks/get")) or not (said := refusal(polls[-1])):
        return
    clause = _clause(task.era, "ttl-and-resource-management")
    if dig(polls[-1].error, "code") == METHOD_NOT_FOUND:
        yield Sighting(f"tasks/get got {said}", "Register a handler for tasks/get.", clause=clause)
    elif _has_expired(task):
        fix = "Give the task a time to live that is longer than its work."
        yield Sighting(f"the task expired before it ended; tasks/get got {said}", fix, "warning", clause=clause)
    else:
        yield Sighting(f"tasks/get got {said}", clause=clause)


@rule(
    SeenCall,
    "result.task-detail",
    "error",
    extension_clause("response"),
    expected="A modern task contains its result if completed, its error if failed, "
    "and its questions if input_required.",
    fix="Put it in the reply to tasks/get. A result with isError also goes there, with the status completed.",
)
def task_detail(call: SeenCall) -> Findings:
    if call.task and call.task.era == "modern":
        states = ((text_at(state, "status"), state) for state in call.task.polled)
        yield from dict.fromkeys(
            f"the status is {status}, and {problem}"
            for status, state in states
            if status in _DETAIL
            for problem in field_problems(state, "", {_DETAIL[status]: dict})
        )


@rule(
    CallOutput,
    "result.task-unrelated",
    "warning",
    core_task_clause("related-task-metadata"),
    expected="The reply to tasks/result names its task in `_meta`.",
    fix=f'Add _meta["{RELATED_TASK_KEY}"] = {{"taskId": ...}} to the result.',
    aside=True,
)
def task_unrelated(output: CallOutput) -> Findings:
    task = output.call.task
    named = dig(output.result, "_meta", RELATED_TASK_KEY, "taskId")
    if task and task.era == "legacy" and named != task.created.get("taskId"):
        yield f"the id under {RELATED_TASK_KEY} is {'that of another task' if named else shown(named)}"


@rule(
    SeenCall,
    "result.task-unfinished",
    "warning",
    extension_clause("task-polling"),
    expected="A task ends with a result or an error, so that they can be checked.",
    fix="Make each path through the work end the task. If it is only slow, raise --timeout.",
    caused_by=("result.task-shape", "result.task-detail"),
)
def task_unfinished(call: SeenCall) -> Findings:
    # A server may cancel a task whose form was cancelled.
    if (task := call.task) is None or (call.forms and task.last.get("status") in FINAL_STATUSES):
        return
    message = text_at(task.last, "statusMessage")
    said, clause = f"; it says {shown(message)}" if message else "", _clause(task.era, "getting-tasks")
    if task.sent("tasks/cancel"):
        status = shown(dig(task.last, "status"))
        yield Sighting(f"the task was still {status} when check stopped and cancelled it{said}", clause=clause)
    elif task.last.get("status") == "cancelled":
        yield Sighting(
            f"the server cancelled the task{said}", "Look for the reason in the server's log.", clause=clause
        )


@rule(
    CallOutput,
    "result.unasked-task",
    "error",
    core_task_clause("creating-tasks"),
    expected="A call gets a task instead of its result only if it asked for one.",
    fix="Return a task only when the request has `params.task`, and not because the client declared `tasks`.",
)
def unasked_task(output: CallOutput) -> Findings:
    era = output.call.visit.era
    if output.call.task or created_task(output.result, era) is None:
        return
    if era == "legacy":
        yield "a client that asked for no task got a task handle with no content"
    else:
        yield Sighting(
            "a request that did not declare the tasks extension got a task",
            f"Declare {TASKS_EXTENSION} in server/discover, and return a task only if the request's capabilities "
            "have it. Otherwise return the result, or error -32021.",
            clause=extension_clause("capability-negotiation"),
        )
