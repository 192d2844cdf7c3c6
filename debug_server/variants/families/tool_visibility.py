"""Who may see and call a tool."""

from debug_server.names import DEBUG_TOOL, REFRESH_TOOL
from debug_server.protocol.spec import Json, apps_clause, core_clause
from debug_server.protocol.values import dig
from debug_server.variants.context import Context
from debug_server.variants.listings import cursor_of, listed
from debug_server.variants.points import LISTING, TOOL
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement

_VISIBILITY = apps_clause("visibility")


@Variant(
    "tool-model-only",
    'The tool has visibility ["model"], and its own view tries to call it.',
    VALID,
    _VISIBILITY,
    expect="Offers the tool to the model and mounts its view, but refuses the view's call.",
    view_tries=DEBUG_TOOL,
    can_pin=True,
    requirement=Requirement.REFUSE_VIEW_CALL,
).at(TOOL)
def model_only(tool: Json, context: Context) -> None:
    tool["_meta"]["ui"]["visibility"] = ["model"]


@Variant(
    "tool-app-only",
    'The tool has visibility ["app"], and its view, if mounted, tries to call it.',
    VALID,
    _VISIBILITY,
    expect="Hides the tool from the model, but lets the view call it.",
    view_tries=DEBUG_TOOL,
    requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL | Requirement.FORWARD_VIEW_CALL,
    checks=("visibility-app-only",),
).at(TOOL)
def app_only(tool: Json, context: Context) -> None:
    tool["_meta"]["ui"]["visibility"] = ["app"]


@Variant(
    "tool-visibility-empty",
    "The tool has visibility [], and its view, if mounted, tries to call it.",
    UNUSUAL,
    _VISIBILITY,
    expect="Hides the tool from the model and refuses the view's call; an empty list is not the default.",
    view_tries=DEBUG_TOOL,
    requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL | Requirement.REFUSE_VIEW_CALL,
    checks=("visibility-app-only",),
).at(TOOL)
def visibility_empty(tool: Json, context: Context) -> None:
    tool["_meta"]["ui"]["visibility"] = []


@Variant(
    "tool-visibility-unknown",
    'The tool has visibility ["model", "app", "agent"], whose last value is undefined; its view tries to call it.',
    VIOLATION,
    _VISIBILITY,
    expect="Ignores the unknown value, or drops only this tool and says why.",
    view_tries=DEBUG_TOOL,
).at(TOOL)
def visibility_unknown(tool: Json, context: Context) -> None:
    tool["_meta"]["ui"]["visibility"] = ["model", "app", "agent"]


@Variant(
    "tool-app-only-unlisted",
    f"{REFRESH_TOOL} is hidden by leaving it out of the listing, yet it answers, and the view tries to call it.",
    # The modern listing must hold every tool that is available.
    {"legacy": "unusual", "modern": "violation"},
    core_clause("server/tools#capabilities"),
    expect="Forwards the view's call or refuses it with a reason; never leaves it unanswered.",
    view_tries=REFRESH_TOOL,
).at(LISTING)
def app_only_unlisted(listing: Json, context: Context) -> None:
    for tool in _data_tools(listing, context):
        listing["tools"].remove(tool)


@Variant(
    "tool-refresh-unlinked",
    f"{REFRESH_TOOL} is app-only but does not link the view, which tries to call it.",
    VALID,
    _VISIBILITY,
    expect="Forwards the call and gives the result to the view that asked; a data tool needs no link.",
    view_tries=REFRESH_TOOL,
    requirement=Requirement.FORWARD_VIEW_CALL,
).at(LISTING)
def refresh_unlinked(listing: Json, context: Context) -> None:
    for tool in _data_tools(listing, context):
        tool["_meta"]["ui"].pop("resourceUri", None)
        tool["_meta"].pop("ui/resourceUri", None)


def _data_tools(listing: Json, context: Context) -> list[Json]:
    """Those that a view calls for its data."""
    cursor_of(context)
    if context.is_relayed:
        return [tool for tool in listing["tools"] if dig(tool, "_meta", "ui", "visibility") == ["app"]]
    return [listed(listing, REFRESH_TOOL)]
