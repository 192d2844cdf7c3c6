"""Answers a call of a tool that can run as a task: with a task where the client allows one, else with the result."""

import asyncio
import traceback
from collections.abc import Callable
from functools import partial

import orjson

from debug_server.journal.terminal import say_lines
from debug_server.protocol.spec import INTERNAL_ERROR, LEGACY_VERSION, METHOD_NOT_FOUND, Json
from debug_server.protocol.tasks import STATUS_METHOD, declares_tasks
from debug_server.protocol.values import dig
from debug_server.samples.blocks import text_block
from debug_server.server.announcer import Announcer, Audience, TaskChanged
from debug_server.server.call import Call
from debug_server.server.messaging import flows, questions
from debug_server.server.tasks import wire
from debug_server.server.tasks.store import Owner, Task
from debug_server.variants.asking import ask, report
from debug_server.variants.context import Context
from debug_server.variants.revisions import require_revision
from debug_server.variants.steps import Ask, CannotHonour, Flow, RpcError, Wait
from debug_server.variants.task_plan import Cancel, Forget, TaskPlan, TaskStep, Update

# Makes the call's result, once the plan's steps have left their remarks in the context.
Finish = Callable[[], Json | bytes]

_SHORTEST_TTL_MS = 1_000


def is_asked_for(call: Call) -> bool:
    if call.is_modern:
        return declares_tasks(call.exchange.capabilities, "modern")
    return call.params.get("task") is not None and call.exchange.entry.version >= LEGACY_VERSION


def refuse_task(call: Call, *, is_declared: bool) -> None:
    """For a legacy call that asks for a task of a tool that offers none. A server without tasks ignores the request."""
    if not call.is_modern and is_asked_for(call):
        call.exchange.entry.task_mismatch = "not-offered"
        if is_declared:
            raise RpcError(METHOD_NOT_FOUND, "This tool cannot run as a task. Call it without params.task.")


async def answer(call: Call, plan: TaskPlan, context: Context, finish: Finish) -> Json | bytes:
    if plan.is_unasked and is_asked_for(call):
        raise CannotHonour("This call allows a task, so the server cannot send one that was not requested.")
    if not (is_asked_for(call) or plan.is_unasked):
        if plan.support == "required":
            raise _needs_task(call)
        await flows.play(_in_foreground(plan, context), call)
        return finish()
    for step in plan.steps:
        if isinstance(step, Ask):
            questions.require_support(step, call)
    task = Task(Owner.of(call.exchange), plan, _ttl_ms(call, plan), plan.poll_ms)
    call.service.tasks.add(task, call.exchange.request_weight)
    call.task_id = task.id
    if plan.notifies:
        task.on_change = partial(_announce, call.service.announcer, call.exchange.audience)
    if plan.is_unasked:
        call.exchange.entry.task_mismatch = "not-asked-for"
    task.on_first_read = partial(call.service.sent.close, call.sent, context=context)
    if plan.is_instant:
        await _work(task, call, context, finish)
    else:
        task.worker = asyncio.create_task(_work(task, call, context, finish))
    state = wire.described(task, in_detail=False)
    wire.note(task, state, call.exchange.entry)
    return call.complete(state) | {"resultType": "task"} if call.is_modern else {"task": state}


def _needs_task(call: Call) -> RpcError:
    entry = call.exchange.entry
    require_revision(entry.version, LEGACY_VERSION, "tasks")
    legacy = RpcError(METHOD_NOT_FOUND, "This tool runs only as a task. Call it with params.task.")
    error = wire.lacks_extension("This tool") if call.is_modern else legacy
    entry.task_mismatch, entry.reason = "not-asked-for", error.message
    return error


def _ttl_ms(call: Call, plan: TaskPlan) -> int:
    most = call.service.limits.task_seconds * 1000
    asked = None if call.is_modern else dig(call.params, "task", "ttl")
    wanted = plan.ttl_ms or (max(asked, _SHORTEST_TTL_MS) if isinstance(asked, int | float) else most)
    return int(min(wanted, most))


def _in_foreground(plan: TaskPlan, context: Context) -> Flow:
    for step in plan.steps:
        if isinstance(step, Ask):
            yield from ask(context, step.questions)
        elif isinstance(step, Wait):
            yield step


async def _work(task: Task, call: Call, context: Context, finish: Finish) -> None:
    try:
        for step in task.plan.steps:
            await _take(step, task, call, context)
            if task.is_over:
                return
        _complete(task, call, finish)
    except RpcError as error:
        _fail(task, error)
    except Exception:
        say_lines(traceback.format_exc())
        _fail(task, RpcError(INTERNAL_ERROR, "debug-server itself failed. See its terminal for details."))


async def _take(step: TaskStep, task: Task, call: Call, context: Context) -> None:
    match step:
        case Wait():
            await call.service.pause(step.seconds)
        case Update():
            task.poll_ms = step.poll_ms or task.poll_ms
            task.update("working", step.message)
        case Cancel():
            task.update("cancelled", step.message)
        case Forget():
            call.service.tasks.forget(task.id)
        case Ask():
            task.questions = dict(step.questions)
            task.update("input_required", "Waiting for the user.")
            await task.until(lambda: not task.questions)
            context.remarks += [report(question, task.answers.pop(key)) for key, question in step.questions.items()]


def _complete(task: Task, call: Call, finish: Finish) -> None:
    entry = call.exchange.entry
    try:
        result = finish()
    except CannotHonour as refusal:
        result = call.complete({"content": [text_block(str(refusal))], "isError": True})
        entry.outcome, entry.reason = "refused", str(refusal)
    # A copy, since orjson's own buffer is several times the size of what it holds.
    encoded = bytes(memoryview(result if isinstance(result, bytes) else orjson.dumps(result)))
    call.service.tasks.charge(task, len(encoded))
    call.service.journal.touch(entry)
    task.result = encoded
    # The generations differ: a tool's own error fails a legacy task, and completes a modern one.
    if entry.outcome in ("isError", "refused") and not call.is_modern:
        task.update("failed", "The tool reported an error.")
    else:
        task.update("completed")


def _fail(task: Task, error: RpcError) -> None:
    # With no traceback, which would keep the call alive.
    task.error = RpcError(error.code, error.message, error.data, limit=error.limit)
    task.update("failed", error.message)


def _announce(announcer: Announcer, audience: Audience, task: Task) -> None:
    state = orjson.loads(orjson.dumps(wire.described(task)))
    announcer.announce(audience, TaskChanged(task.id, STATUS_METHOD[task.owner.era], state))
