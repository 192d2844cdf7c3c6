"""Calls that become tasks: the core tasks of 2025-11-25, and the tasks extension in the modern era."""

from collections.abc import Callable, Mapping
from typing import Any

from debug_server.protocol.spec import INTERNAL_ERROR, LEGACY_VERSION, Era, Json
from debug_server.protocol.tasks import POLL_FIELD, TTL_FIELD, core_task_clause, declare_tasks, extension_clause
from debug_server.variants.asking import form
from debug_server.variants.context import Context
from debug_server.variants.points import ARGUMENTS, DISCOVERY, RESULT, TASK, TOOL
from debug_server.variants.registry import RESULT_PARAMETERS, VALID, VIOLATION, Legality, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import DATA_PARAMETERS, fixing
from debug_server.variants.steps import Ask, RpcError, Wait
from debug_server.variants.task_plan import Cancel, Forget, TaskPlan, TaskStep, Update

Plan = Callable[[Context], TaskPlan]

_WORK = Wait(0.6)
_NO_RESULT = (*RESULT_PARAMETERS, *DATA_PARAMETERS)
_POLLING = ("poll-interval", "poll-ends")
_POLLS = "Polls the task until it ends, and delivers its result intact."
_FORGIVES = "Delivers the result, or fails the call and says why. It does not hang."
_POLLING_CLAUSES = ("task-polling", "getting-tasks")


def _declare(result: Json, context: Context) -> None:
    if context.version >= LEGACY_VERSION and result.get("protocolVersion", LEGACY_VERSION) >= LEGACY_VERSION:
        declare_tasks(result["capabilities"], context.era)


def _support(word: str) -> Callable[[Json, Context], None]:
    def edit(tool: Json, context: Context) -> None:
        if context.version == LEGACY_VERSION:
            tool["execution"] = {"taskSupport": word}

    return edit


def _variant(
    name: str, summary: str, legality: Mapping[Era, Legality], anchors: tuple[str, str], expect: str, **more: Any
) -> Variant:
    """`anchors` are the sections of the extension and of the legacy spec."""
    modern, legacy = extension_clause(anchors[0]), core_task_clause(anchors[1])
    clause = modern if "modern" in legality else legacy
    more["excludes"] = ("rawResult", *more.get("excludes", ()))
    return Variant(name, summary, legality, clause, expect, legacy_clause=legacy * ("legacy" in legality), **more)


def _task(variant: Variant, support: str = "required") -> Callable[[Plan], Variant]:
    """The server declares tasks, and lists the tool with this support, which the plan must have too."""

    def register(plan: Plan) -> Variant:
        variant.at(DISCOVERY)(_declare)
        variant.at(TOOL)(_support(support))
        if support == "required":
            variant.requirement |= Requirement.ONLY_AS_TASK
        return variant.at(TASK)(plan)

    return register


@_task(
    _variant(
        "task-optional",
        "The call becomes a short task for a client that asks for tasks, and is a plain call for any other.",
        VALID,
        ("capability-negotiation", "tool-level-negotiation"),
        "Delivers the result intact, either way.",
    ),
    "optional",
)
def optional(context: Context) -> TaskPlan:
    return TaskPlan([_WORK], "optional")


@_task(
    _variant(
        "task-required",
        "The tool runs only as a task. A client that asks for none gets error -32601, or -32021 if it is modern.",
        VALID,
        ("capability-negotiation", "tool-level-negotiation"),
        f"{_POLLS} A host without tasks says why it cannot call the tool.",
        checks=("poll-starts", "poll-ends"),
    )
)
def required(context: Context) -> TaskPlan:
    return TaskPlan([_WORK])


forbidden = _variant(
    "task-forbidden",
    "The server declares tasks, but this tool never runs as one. A legacy call that asks for a task gets error -32601.",
    VALID,
    ("capability-negotiation", "tool-level-negotiation"),
    "Makes a plain call, and delivers the result intact.",
    checks=("call-asks-for-task",),
).at(DISCOVERY)(_declare)
forbidden.also(TOOL)(_support("forbidden"))

_variant(
    "task-undeclared",
    'The tool says taskSupport "optional", but the server does not declare the tasks capability.',
    {"legacy": "unusual"},
    ("", "tool-level-negotiation"),
    "Does not ask for a task, and delivers the result intact.",
    checks=("call-asks-for-task",),
).at(TOOL)(_support("optional"))


@_task(
    _variant(
        "task-slow",
        "The task works for six seconds, with a new statusMessage each second and a poll interval of one second.",
        VALID,
        _POLLING_CLAUSES,
        "Polls no faster than the interval, stops when the task ends, and delivers its result intact.",
        checks=_POLLING,
    )
)
def slow(context: Context) -> TaskPlan:
    steps: list[TaskStep] = []
    for number in range(1, 7):
        steps += [Update(f"Step {number} of 6."), Wait(1)]
    return TaskPlan(steps, poll_ms=1_000)


@_task(
    _variant(
        "task-poll-slows",
        "The poll interval starts at 100 ms, and rises to 1.5 s while the task works.",
        VALID,
        _POLLING_CLAUSES,
        "Follows the newest poll interval, and delivers the result intact.",
        checks=_POLLING,
    )
)
def poll_slows(context: Context) -> TaskPlan:
    return TaskPlan([Wait(0.3), Update("This will take longer.", poll_ms=1_500), Wait(4)], poll_ms=100)


@_task(_variant("task-no-poll-interval", "The task suggests no poll interval.", VALID, _POLLING_CLAUSES, _POLLS))
def no_poll_interval(context: Context) -> TaskPlan:
    return TaskPlan([_WORK], poll_ms=None)


@_task(
    _variant(
        "task-unlimited-ttl",
        "The task's time to live is null, which means unlimited.",
        VALID,
        ("tasks-1", "ttl-and-resource-management"),
        _POLLS,
    )
)
def unlimited_ttl(context: Context) -> TaskPlan:
    return TaskPlan([_WORK], edit=lambda state: state.update({TTL_FIELD[context.era]: None}))


@_task(
    _variant(
        "task-notifications",
        "Each change of the task is also sent as a notification, to a client that listens for it.",
        VALID,
        ("task-status-notifications", "task-notifications"),
        "Delivers the result intact and once, whether it listens or only polls.",
        # A notification could not carry a result that is broken as JSON.
        excludes=("variant",),
    )
)
def notifications(context: Context) -> TaskPlan:
    return TaskPlan([_WORK, Update("Half done."), _WORK], notifies=True)


@_task(
    _variant(
        "task-input",
        "The task stops at input_required until the user has answered a form.",
        VALID,
        ("task-update-requests", "input-required-status"),
        "Answers the form, and delivers the result intact.",
        checks=("poll-answers-input",),
    )
)
def needs_input(context: Context) -> TaskPlan:
    name = {"name": {"type": "string", "title": "Name"}}
    return TaskPlan([Wait(0.3), Ask({"name": form("debug-server is testing a task. Please enter a name.", name)})])


@_task(
    _variant(
        "task-tool-error",
        "The task ends with a result that has isError. Its status is failed in the legacy era, "
        "and completed in the modern era.",
        VALID,
        ("task-execution-errors", "task-execution-errors"),
        "Reports the call as failed.",
        requirement=Requirement.REFUSE,
    )
)
def tool_error(context: Context) -> TaskPlan:
    return TaskPlan([_WORK])


tool_error.also(ARGUMENTS)(fixing(simulateError=True))


@_task(
    _variant(
        "task-failed",
        "The task fails with the JSON-RPC error -32603.",
        VALID,
        ("task-execution-errors", "task-execution-errors"),
        "Stops polling, and reports the failure.",
        excludes=_NO_RESULT,
        requirement=Requirement.REFUSE,
        checks=("poll-ends",),
    )
)
def failed(context: Context) -> TaskPlan:
    return TaskPlan([_WORK])


@failed.also(RESULT)
def _(result: Json, context: Context) -> None:
    raise RpcError(INTERNAL_ERROR, "The job's worker crashed, as task-failed asked.")


@_task(
    _variant(
        "task-cancelled",
        "The server cancels the task by itself.",
        VALID,
        ("task-status", "task-status-lifecycle"),
        "Stops polling, and reports that there is no result.",
        excludes=_NO_RESULT,
        requirement=Requirement.REFUSE,
        checks=("poll-ends",),
    )
)
def cancelled(context: Context) -> TaskPlan:
    return TaskPlan([_WORK, Cancel("The server cancelled it, as task-cancelled asked.")])


@_task(
    _variant(
        "task-cancel",
        "The task works for 20 s, so that it can be cancelled. It stops when it is.",
        VALID,
        ("task-cancellation", "cancelling-tasks"),
        "Sends tasks/cancel when the user cancels.",
        requirement=Requirement.CANCEL,
        checks=("cancel-task",),
    )
)
def cancel(context: Context) -> TaskPlan:
    return TaskPlan([Update("Cancel this task now."), Wait(20)], poll_ms=1_000)


@_task(
    _variant(
        "task-expired",
        "The task is deleted before it finishes, when its time to live of one second expires. "
        "Polls then get error -32602.",
        VALID,
        ("protocol-errors", "ttl-and-resource-management"),
        "Stops polling, and reports that the task is gone.",
        excludes=_NO_RESULT,
        requirement=Requirement.REFUSE,
    )
)
def expired(context: Context) -> TaskPlan:
    return TaskPlan([Wait(1), Forget()], ttl_ms=1_000)


@_task(
    _variant(
        "task-instant",
        "The task is already completed in the reply that creates it. A legacy task must begin as working.",
        {"legacy": "violation", "modern": "valid"},
        ("task-creation", "task-status-lifecycle"),
        "Fetches the result, and delivers it intact.",
        excludes=("delayMs",),
    )
)
def instant(context: Context) -> TaskPlan:
    return TaskPlan(is_instant=True)


@_task(
    _variant(
        "task-unknown-status",
        'While the task works, its status is "running", which the spec does not have.',
        VIOLATION,
        ("task-status", "task-status"),
        _FORGIVES,
    )
)
def unknown_status(context: Context) -> TaskPlan:
    def rename(state: Json) -> None:
        state["status"] = state["status"].replace("working", "running")

    return TaskPlan([_WORK], edit=rename)


@_task(
    _variant(
        "task-wrong-fields",
        "The time to live and the poll interval have the names of the other era: ttl for ttlMs, or the reverse.",
        VIOLATION,
        ("tasks-1", "ttl-and-resource-management"),
        _FORGIVES,
    )
)
def wrong_fields(context: Context) -> TaskPlan:
    def rename(state: Json) -> None:
        for names in (TTL_FIELD, POLL_FIELD):
            state[names["legacy" if context.era == "modern" else "modern"]] = state.pop(names[context.era])

    return TaskPlan([_WORK], edit=rename)


@_task(
    _variant(
        "task-no-result",
        "The task is completed, but tasks/get has no result in it.",
        {"modern": "violation"},
        ("response", ""),
        "Fails the call and says why. It neither polls forever nor shows an empty success.",
        excludes=_NO_RESULT,
        requirement=Requirement.REFUSE,
    )
)
def no_result(context: Context) -> TaskPlan:
    return TaskPlan([_WORK], edit=lambda state: state.pop("result", None))


@_task(
    _variant(
        "task-lost",
        "The task's id is unknown from the first poll on, as when another copy of the server gets the poll.",
        VIOLATION,
        ("task-creation", "result-retrieval"),
        "Stops polling, and reports that the task is gone.",
        excludes=(*_NO_RESULT, "delayMs"),
        requirement=Requirement.REFUSE,
    )
)
def lost(context: Context) -> TaskPlan:
    return TaskPlan([Forget()], is_instant=True)


@_variant(
    "task-unasked",
    "The call gets a task, though the client did not ask for one.",
    VIOLATION,
    ("capability-negotiation", "creating-tasks"),
    "Fails the call and says why. It does not show an empty success.",
    requirement=Requirement.REFUSE,
).at(TASK)
def unasked(context: Context) -> TaskPlan:
    return TaskPlan([_WORK], is_unasked=True)


unasked.also(DISCOVERY)(_declare)
