"""A task as each generation writes it."""

from dataclasses import asdict

import orjson

from debug_server.journal.entries import TaskNote, Traffic
from debug_server.protocol.spec import MISSING_CAPABILITY, Json
from debug_server.protocol.tasks import POLL_FIELD, TASKS_EXTENSION, TTL_FIELD
from debug_server.protocol.values import without_none
from debug_server.server.tasks.store import Task
from debug_server.variants.steps import RpcError


def described(task: Task, *, in_detail: bool = True) -> Json:
    """In detail, a modern task also holds its questions, its result or its error."""
    era = task.owner.era
    fields = {
        "taskId": task.id,
        "status": task.status,
        "statusMessage": task.message or None,
        "createdAt": task.created_at,
        "lastUpdatedAt": task.updated_at,
        TTL_FIELD[era]: task.ttl_ms,
        POLL_FIELD[era]: task.poll_ms,
    }
    state = without_none(fields)
    if era == "modern" and in_detail:
        state |= _detail(task)
    if task.plan.edit:
        task.plan.edit(state)
    return state


def _detail(task: Task) -> Json:
    if task.questions:
        return {"inputRequests": {key: asdict(question) for key, question in task.questions.items()}}
    if error := task.error:
        return {"error": {"code": error.code, "message": error.message} | ({"data": error.data} if error.data else {})}
    return {} if (result := task.read_result()) is None else {"result": orjson.Fragment(result)}


def note(task: Task, state: Json, entry: Traffic) -> None:
    """Records what the client is told, which a variant may have changed."""
    entry.task = TaskNote(task.id, state["status"], state.get(POLL_FIELD[task.owner.era]))


def lacks_extension(what: str) -> RpcError:
    message = f"{what} needs the extension {TASKS_EXTENSION}, which the client has not declared in its capabilities."
    return RpcError(MISSING_CAPABILITY, message, {"requiredCapabilities": {"extensions": {TASKS_EXTENSION: {}}}})
