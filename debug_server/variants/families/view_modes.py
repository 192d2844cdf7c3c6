"""Display modes that the view's resource declares."""

from debug_server.protocol.spec import Json, apps_type_clause
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import bend_view, item, ui_meta
from debug_server.variants.points import VIEW
from debug_server.variants.registry import VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement

RESOURCE_META = apps_type_clause("McpUiResourceMeta")


@Variant(
    "view-modes-inline-only",
    "The resource declares only inline. The view declares every mode in ui/initialize, and asks for fullscreen.",
    VALID,
    RESOURCE_META,
    expect="Keeps the view inline if it reads the resource's modes. The stable spec does not ask for that.",
    checks=("display-mode-declared",),
).at(VIEW)
def inline_only(read: Json, context: Context) -> None:
    code = 'host.ready.then(() => bridge.request("ui/request-display-mode", { mode: "fullscreen" }));'
    bend_view(read, context, code)
    ui_meta(item(read))["availableDisplayModes"] = ["inline"]


@Variant(
    "view-modes-preferred",
    "The resource declares inline and fullscreen, and prefers to start in fullscreen.",
    VALID,
    RESOURCE_META,
    expect="Starts the view in either mode, and says which in hostContext.displayMode.",
    checks=("display-mode-declared", "display-mode-preferred"),
).at(VIEW)
def preferred(read: Json, context: Context) -> None:
    ui_meta(item(read)).update(availableDisplayModes=["inline", "fullscreen"], preferredDisplayMode="fullscreen")


@Variant(
    "view-modes-unknown",
    "The resource declares the mode sidebar, which no spec has, beside inline.",
    VIOLATION,
    RESOURCE_META,
    expect="Ignores the unknown mode, and mounts the view.",
    requirement=Requirement.DELIVER,
).at(VIEW)
def unknown(read: Json, context: Context) -> None:
    ui_meta(item(read))["availableDisplayModes"] = ["inline", "sidebar"]
