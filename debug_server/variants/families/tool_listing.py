"""A listing that comes in pages, or that changes."""

from debug_server.names import DEBUG_TOOL
from debug_server.protocol.spec import Json, core_clause
from debug_server.variants.context import Context
from debug_server.variants.listings import cursor_of, plain_tool
from debug_server.variants.notifying import tell
from debug_server.variants.points import FLOW, LISTING
from debug_server.variants.registry import UNUSUAL, VALID, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Announce, Flow

_PAGINATION = core_clause("server/utilities/pagination#implementation-guidelines")
_ADDED_PREFIX = "debug-added-"
_CHANGES = "tool-list-changed"


def _paginate(listing: Json, context: Context, *cursors: str) -> None:
    """One page, then one for each cursor. The last holds `debug-tool` alone."""
    cursor = cursor_of(context, cursors)
    page = 0 if cursor is None else cursors.index(cursor) + 1
    wanted, *others = listing["tools"]
    if page == len(cursors):
        listing["tools"] = [wanted]
    else:
        listing.update(tools=others[page :: len(cursors)], nextCursor=cursors[page])


@Variant(
    "tool-paginated",
    f"The listing has three pages, and {DEBUG_TOOL} is on the last.",
    VALID,
    _PAGINATION,
    expect="Follows nextCursor, unchanged, to the end.",
    checks=("list-pagination",),
).at(LISTING)
def paginated(listing: Json, context: Context) -> None:
    _paginate(listing, context, "page+2/3==", "page+3/3==")


@Variant(
    "tool-cursor-empty",
    f"The first page's nextCursor is an empty string, and {DEBUG_TOOL} is on the second page.",
    # The modern spec names this very case.
    {"legacy": "unusual", "modern": "valid"},
    _PAGINATION,
    expect="Sends the empty cursor back; only an absent one ends the listing.",
    checks=("list-pagination",),
).at(LISTING)
def cursor_empty(listing: Json, context: Context) -> None:
    _paginate(listing, context, "")


@Variant(
    "tool-cursor-loop",
    "Every page of the listing has the same tools and the same nextCursor, forever.",
    UNUSUAL,
    _PAGINATION,
    expect="Stops when a cursor repeats or at a limit of pages. Ideally, offers each tool once or says what "
    "went wrong.",
    requirement=Requirement.MAY_REFUSE,
).at(LISTING)
def cursor_loop(listing: Json, context: Context) -> None:
    listing["nextCursor"] = cursor_of(context, ["again"]) or "again"


@Variant(
    _CHANGES,
    f"A call adds the tool {_ADDED_PREFIX}1 to its caller's listing and announces it. The next call makes it 2.",
    # The modern listing must not change as a side effect of a request.
    {"legacy": "valid", "modern": "violation"},
    core_clause("server/tools#capabilities"),
    expect="If it listens for changes, lists the tools again, and offers the new one without reconnecting.",
    also_answers=_ADDED_PREFIX,
    requirement=Requirement.DELIVER | Requirement.UNSEEN | Requirement.ON_LISTENING,
).at(FLOW)
def list_changed(context: Context) -> Flow:
    if context.request.params["name"] == DEBUG_TOOL:
        context.count(_CHANGES)
        context.remarks.append(f"The listing now has a new tool, whose name starts with {_ADDED_PREFIX}.")
        yield from tell(context, "list changes", [Announce("tools")])


@list_changed.also(LISTING)
def _with_added_tool(listing: Json, context: Context) -> None:
    cursor_of(context)
    if changes := context.recall_session().get(_CHANGES):
        description = f"Appeared after a call of {DEBUG_TOOL}. Returns sample text."
        listing["tools"].append(plain_tool(f"{_ADDED_PREFIX}{changes}", description))
