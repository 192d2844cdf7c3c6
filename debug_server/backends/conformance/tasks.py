"""The tools of the suite's task scenarios."""

from collections.abc import Callable

from debug_server.backends.conformance.fixture import Fixture
from debug_server.protocol.spec import INTERNAL_ERROR, Json
from debug_server.samples.blocks import text_block
from debug_server.variants.asking import ask, form
from debug_server.variants.steps import Ask, RpcError, Wait
from debug_server.variants.task_plan import TaskPlan

_NAME = form("Please enter a name.", {"name": {"type": "string"}})
_CONFIRM = form("Please confirm. Nothing is really deleted.", {"confirm": {"type": "boolean"}})


def _optional(*steps: Wait | Ask) -> Callable[[Json], TaskPlan]:
    return lambda arguments: TaskPlan(steps, "optional")


def _crash(arguments: Json) -> list[Json]:
    raise RpcError(INTERNAL_ERROR, "This job always fails with a protocol error.")


TASK_TOOLS = {
    "greet": Fixture(
        "Greets at once, never as a task.",
        lambda arguments: [text_block(f"Hello, {arguments['name']}!")],
        parameters={"name": "Who to greet."},
    ),
    "slow_compute": Fixture(
        "Waits, then returns text.",
        lambda arguments: [text_block(f"Waited {arguments.get('seconds', 0)} s.")],
        schema={"type": "object", "properties": {"seconds": {"type": "number", "minimum": 0}}},
        task=lambda arguments: TaskPlan([Wait(arguments.get("seconds", 0))], "optional"),
    ),
    "failing_job": Fixture(
        "Runs only as a task, and ends with a tool error.",
        lambda _: [text_block("This job always fails.")],
        is_error=True,
        task=lambda arguments: TaskPlan([Wait(0.2)]),
    ),
    "protocol_error_job": Fixture("Ends with a protocol error.", _crash, task=_optional()),
    "confirm_delete": Fixture("Waits for a confirmation.", task=_optional(Ask({"confirm": _CONFIRM}))),
    "multi_input": Fixture("Waits for two forms at once.", task=_optional(Ask({"name": _NAME, "confirm": _CONFIRM}))),
    "test_tool_with_task": Fixture(
        "Shows a form, then runs as a task.",
        flow=lambda context: ask(context, {"user_name": _NAME}),
        task=lambda arguments: TaskPlan(),
    ),
}
