"""The `tasks/*` methods."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from debug_server.journal.entries import TaskNote
from debug_server.protocol.spec import INVALID_PARAMS, LEGACY_VERSION, REQUEST_CANCELLED, Json
from debug_server.protocol.tasks import RELATED_TASK_KEY, TASK_METHODS, declares_tasks
from debug_server.server import kernel
from debug_server.server.call import Call, Handler
from debug_server.server.messaging import questions
from debug_server.server.tasks import wire
from debug_server.server.tasks.store import Owner, Task
from debug_server.variants.steps import Answer, Ask, RpcError

_PAGE_SIZE = 100


def task_handlers(has_tasks: Callable[[Call], bool] = lambda call: True) -> dict[str, Handler]:
    """For a backend. Where it has no tasks, or the era has no such method, the answer is "method not found"."""

    async def handle(call: Call) -> Json | bytes:
        exchange = call.exchange
        entry, method = exchange.entry, exchange.request.method
        if not has_tasks(call) or method not in TASK_METHODS[entry.era] or entry.version < LEGACY_VERSION:
            return await kernel.answer(exchange)
        if call.is_modern:
            kernel.check_envelope(exchange, named_by="taskId")
            if not declares_tasks(exchange.capabilities, "modern"):
                raise wire.lacks_extension(method)
        # A result may repeat what the user answered.
        exchange.may_echo_secrets = True
        return await _HANDLERS[method](call)

    return dict.fromkeys(_HANDLERS, handle)


def _named_task(call: Call) -> Task:
    task_id = call.params.get("taskId")
    if not isinstance(task_id, str):
        raise RpcError(INVALID_PARAMS, "params.taskId must be a string.")
    if task := call.service.tasks.get(task_id, Owner.of(call.exchange)):
        call.exchange.entry.task = TaskNote(task.id)
        return task
    raise _unknown(task_id)


def _unknown(task_id: str) -> RpcError:
    return RpcError(INVALID_PARAMS, f"No task has the id {task_id[:100]!r} for this client. It may have expired.")


def _state(task: Task, call: Call) -> Json:
    state = wire.described(task)
    wire.note(task, state, call.exchange.entry)
    return call.complete(state)


async def _get(call: Call) -> Json:
    return _state(_named_task(call), call)


async def _cancel(call: Call) -> Json:
    task = _named_task(call)
    if task.is_over and not call.is_modern:
        raise RpcError(INVALID_PARAMS, f"The task cannot be cancelled, since it is already {task.status}.")
    task.update("cancelled", "The client cancelled it.")
    return call.complete({}) if call.is_modern else _state(task, call)


async def _update(call: Call) -> Json:
    task, responses = _named_task(call), call.params.get("inputResponses")
    if not isinstance(responses, dict):
        raise RpcError(INVALID_PARAMS, "params.inputResponses must be an object.")
    awaited = {key: question for key, question in task.questions.items() if key in responses}
    for key, question in awaited.items():
        kernel.require_answer(key, question.method, responses[key])
    if awaited:
        call.service.tasks.charge(task, call.exchange.request_weight)
    for key in awaited:
        task.answer(key, Answer(responses[key]))
    return call.complete({})


async def _list(call: Call) -> Json:
    if call.exchange.session is None:
        raise RpcError(
            INVALID_PARAMS,
            "With no session, your tasks cannot be separated from other clients' tasks. Send initialize first.",
        )
    owner = Owner.of(call.exchange)
    tasks = [task for task in call.service.tasks if task.owner == owner]
    ids, cursor = [task.id for task in tasks], call.params.get("cursor")
    if cursor is not None and cursor not in ids:
        raise RpcError(INVALID_PARAMS, "This cursor is unknown, or has expired.")
    start = 0 if cursor is None else ids.index(cursor)
    end = start + _PAGE_SIZE
    return {"tasks": [*map(wire.described, tasks[start:end])]} | ({"nextCursor": ids[end]} if ids[end:] else {})


async def _result(call: Call) -> bytes:
    """Waits for the task's end, and puts its questions to the client meanwhile."""
    task, channel = _named_task(call), call.exchange.channel
    if not task.is_over:
        call.service.admit_wait(call.exchange)
        if channel is not None:
            await channel.open()
    while not task.is_over:
        await task.until(lambda: task.is_over or (task.questions and not task.is_being_asked))
        if task.questions:
            await _put_questions(task, call)
    if task.is_forgotten:
        raise _unknown(task.id)
    call.exchange.entry.task = TaskNote(task.id, task.status)
    if error := task.error:
        raise RpcError(error.code, error.message, error.data, limit=error.limit)
    if (result := task.read_result()) is None:
        raise RpcError(REQUEST_CANCELLED, f"The task was cancelled, so it has no result. {task.message}")
    return result


async def _put_questions(task: Task, call: Call) -> None:
    """If this request ends first, the questions wait for the next one. If the task ends first, they are withdrawn."""
    related = {"_meta": {RELATED_TASK_KEY: {"taskId": task.id}}}
    ask = Ask({key: replace(question, params=question.params | related) for key, question in task.questions.items()})
    questions.require_support(ask, call)
    task.is_being_asked = True
    asking, ending = (
        asyncio.create_task(questions.put(ask, call)),
        asyncio.create_task(task.until(lambda: task.is_over)),
    )
    try:
        await asyncio.wait([asking, ending], return_when=asyncio.FIRST_COMPLETED)
        for key, answer in asking.result().items() if asking.done() else ():
            task.answer(key, answer)
    finally:
        asking.cancel()
        ending.cancel()
        task.is_being_asked = False
        task.wake()
        await asyncio.wait([asking])


_HANDLERS: dict[str, Handler] = {
    "tasks/get": _get,
    "tasks/update": _update,
    "tasks/cancel": _cancel,
    "tasks/list": _list,
    "tasks/result": _result,
}
