"""What the prompt and resource variants are built from."""

from collections.abc import Callable

from debug_server.protocol.spec import METHOD_NOT_FOUND, Json, core_clause
from debug_server.samples.blocks import as_base64
from debug_server.samples.pictures import png, svg
from debug_server.variants.context import Context
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.listings import cursor_of
from debug_server.variants.notifying import tell
from debug_server.variants.points import Edit
from debug_server.variants.steps import Announce, Delivery, Flow, Updated
from debug_server.variants.uses import LISTS

ICONS = core_clause("basic#icons")
PAGINATION = core_clause("server/utilities/pagination#implementation-guidelines")
COMPLETION_RESULTS = core_clause("server/utilities/completion#completion-results")

KEEPS_TOOLS = "Accepts the reply or says what is wrong with it, and still offers the tools."
WORKS_WITHOUT = "Stays connected, and still offers the tools."

_CHANGES = "changes"


def items(listing: Json, context: Context) -> list[Json]:
    """Of a list of prompts, resources or templates. The sample is the last."""
    found: list[Json] = listing[LISTS[context.request.method]]
    return found


def unserved(*methods: str) -> Callable[[Context], Delivery | None]:
    """A change at REQUEST: the answer of a server that has no handler for these."""

    def refuse(context: Context) -> Delivery | None:
        request = context.request
        if request.method not in methods or type(request.message.get("id")) not in (str, int):
            return None
        status = 404 if context.era == "modern" else 200
        return rpc_refusal(status, METHOD_NOT_FOUND, "Method not found", request.message["id"])

    return refuse


def undeclared(capability: str) -> Edit:
    return lambda result, context: result["capabilities"].pop(capability, None)


def in_three_pages(listing: Json, context: Context) -> None:
    """The second is empty, and the third has the last item."""
    cursors = ("page+2/3==", "page+3/3==")
    cursor, every = cursor_of(context, cursors), items(listing, context)
    page = 0 if cursor is None else cursors.index(cursor) + 1
    every[:] = (every[:-1], [], every[-1:])[page]
    if page < len(cursors):
        listing["nextCursor"] = cursors[page]


def icons() -> list[Json]:
    return [
        {"src": f"data:image/png;base64,{as_base64(png('A'))}", "mimeType": "image/png", "theme": "light"},
        {"src": f"data:image/svg+xml;base64,{as_base64(svg('B'))}", "sizes": ["any"], "theme": "dark"},
    ]


def announcing(change: Announce | Updated) -> Callable[[Context], Flow]:
    """A change at FLOW: each call counts as one more change, and tells its caller."""

    def flow(context: Context) -> Flow:
        context.count(_CHANGES)
        yield from tell(context, "changes", [change])

    return flow


def changes_so_far(context: Context) -> int:
    return int(context.recall_session().get(_CHANGES, 0))
