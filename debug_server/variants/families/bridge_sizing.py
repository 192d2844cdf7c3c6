"""What the view tells its host about its size."""

from debug_server.protocol.spec import Json, apps_clause
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import bend_view, extend_view
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, VIOLATION, Variant
from debug_server.variants.requirements import Requirement

DIMENSIONS = apps_clause("container-dimensions")

GROWTH_STEP_PIXELS = 40
# Where `bridge-growing` stops by itself, so that a host with no limit stays usable.
MOST_PIXELS = 20_000


def _report_as(read: Json, context: Context, params: str) -> None:
    """`params` is JavaScript for what the view reports, given the `height` of its content."""
    bend_view(read, context, f"sizing.describe = (height) => ({params});")


@Variant(
    "bridge-zero-height",
    "The view reports a height of 0, so it is invisible in a host that uses that height.",
    UNUSUAL,
    DIMENSIONS,
    expect="Uses that height, unless the frame has a fixed or minimum height.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def zero_height(read: Json, context: Context) -> None:
    _report_as(read, context, "{ height: 0 }")


@Variant(
    "bridge-no-size",
    "The view never reports its size.",
    UNUSUAL,
    DIMENSIONS,
    expect="Gives the view a usable height, and lets it scroll.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def no_size(read: Json, context: Context) -> None:
    bend_view(read, context, "sizing.follow = () => {};")


@Variant(
    "bridge-full-height",
    "The view is 100vh tall, so it reports its frame's current height, never its content's height.",
    UNUSUAL,
    DIMENSIONS,
    expect="Starts the frame at a usable height, where it stays.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def full_height(read: Json, context: Context) -> None:
    extend_view(read, context, "<style>body { height: 100vh }</style>")


@Variant(
    "bridge-growing",
    f"The view is always {GROWTH_STEP_PIXELS} px taller than its frame, so each resize causes another, "
    f"up to {MOST_PIXELS:,} px.",
    UNUSUAL,
    DIMENSIONS,
    expect="Stops growing the frame at its maxHeight, if it has one, and stays responsive.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def growing(read: Json, context: Context) -> None:
    rule = f"body {{ min-height: min(100vh + {GROWTH_STEP_PIXELS}px, {MOST_PIXELS}px) }}"
    bend_view(read, context, "sizing.describe = (height) => ({ height });", f"<style>{rule}</style>")


@Variant(
    "bridge-too-wide",
    "The view reports a width of 5,000 px.",
    UNUSUAL,
    DIMENSIONS,
    expect="Keeps the frame within its width or maxWidth, if it has one.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def too_wide(read: Json, context: Context) -> None:
    _report_as(read, context, "{ width: 5000, height }")


@Variant(
    "bridge-size-string",
    'The view reports its height as a string such as "600px", where the Apps schema has a number.',
    VIOLATION,
    apps_clause("notifications-view--host", "draft"),
    expect="Ignores the report or reads the number in it, and keeps the view at a usable height.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def size_string(read: Json, context: Context) -> None:
    _report_as(read, context, "{ height: `${height}px` }")
