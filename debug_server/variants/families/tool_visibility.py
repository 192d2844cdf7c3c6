"""Who may see and call a tool."""

from debug_server.names import DEBUG_TOOL
from debug_server.spec import Json, apps_clause
from debug_server.variants.context import Context
from debug_server.variants.points import TOOL
from debug_server.variants.registry import VALID, Variant


@Variant(
    "tool-model-only",
    'The tool has visibility ["model"], and its own view tries to call it.',
    VALID,
    apps_clause("resource-discovery"),
    expect="Offers the tool to the model and mounts its view, but refuses the view's call.",
    view_tries=DEBUG_TOOL,
    can_pin=True,
).at(TOOL)
def model_only(tool: Json, context: Context) -> None:
    tool["_meta"]["ui"]["visibility"] = ["model"]
