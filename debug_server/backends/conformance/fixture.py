"""What the suite's tools and prompts have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.protocol.values import member
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.server.messaging import flows
from debug_server.text import nearest
from debug_server.variants.context import Context
from debug_server.variants.revisions import require_revision
from debug_server.variants.steps import CannotHonour, Flow, RpcError
from debug_server.variants.task_plan import TaskPlan


@dataclass(frozen=True)
class Fixture:
    description: str
    # Makes content blocks from the arguments.
    content: Callable[[Json], list[Json]] | None = None
    flow: Callable[[Context], Flow] | None = None
    # By name, the description of each; all are required strings.
    parameters: Mapping[str, str] = field(default_factory=dict)
    # In place of the schema that follows from `parameters`.
    schema: Json | None = None
    is_error: bool = False
    # The first revision that has what it sends, and what that is.
    since: tuple[str, str] | None = None
    # Of a tool that can run as a task: its plan for these arguments. It follows the flow.
    task: Callable[[Json], TaskPlan] | None = None

    @property
    def input_schema(self) -> Json:
        properties = {name: {"type": "string", "description": text} for name, text in self.parameters.items()}
        return self.schema or {"type": "object", "properties": properties, "required": list(properties)}

    async def run(self, call: Call) -> list[Json]:
        return self.blocks(await self.prepare(call))

    async def prepare(self, call: Call) -> Context:
        """Checks the arguments, and plays the flow."""
        from jsonschema import Draft202012Validator

        context = call.context()
        if self.since:
            require_revision(context.version, *self.since)
        context.arguments = member(call.params, "arguments")
        if error := next(Draft202012Validator(self.input_schema).iter_errors(context.arguments), None):
            raise CannotHonour(f"Bad arguments at {error.json_path[:200]}: {error.message[:200]}.")
        if self.flow:
            await flows.play(self.flow(context), call)
        return context

    def blocks(self, context: Context) -> list[Json]:
        return [*map(text_block, context.remarks), *(self.content(context.arguments) if self.content else [])]


def named(name: str, kind: str, fixtures: Mapping[str, Fixture]) -> Fixture:
    if name not in fixtures:
        hint = "".join(f" Did you mean {close}?" for close in nearest(name, fixtures)[:1])
        raise RpcError(INVALID_PARAMS, f"Unknown {kind} {name[:100]!r}.{hint}")
    return fixtures[name]
