"""Results, views and listings just past the limits that hosts are reported to have."""

from debug_server.protocol.spec import SILENT, Json, core_clause
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.families.delivery_parts import RECEIVING
from debug_server.variants.framing import event, stream
from debug_server.variants.listings import cursor_of, plain_tool
from debug_server.variants.points import ARGUMENTS, DELIVERY, LISTING, VIEW
from debug_server.variants.registry import UNUSUAL, VALID, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import fixing
from debug_server.variants.steps import Delivery

_WHOLE_OR_SAYS_SO = "Delivers the whole result, or says that it was truncated or stored elsewhere."
_FILLER_PREFIX = "debug-filler-"
_PAST_1_MIB = 1_060_000
_PAST_5_MIB = 5_300_000


def _result(name: str, size: int, beside: str) -> None:
    """Each size leaves enough over that the padding alone is past the limit, not just the whole result."""
    summary = f"A result of {size:,} characters, {beside}."
    legality = VALID if size < _PAST_1_MIB else UNUSUAL
    variant = Variant(name, summary, legality, SILENT, expect=_WHOLE_OR_SAYS_SO, is_about_blocks=True)
    variant.at(ARGUMENTS)(fixing(resultSize=size))


_result("size-10k", 12_000, "just over 10 KiB")
_result("size-64k", 68_000, "just over 64 KiB, and over the 50,000 that Claude Code saves to a file")
_result("size-25k-tokens", 110_000, "just over 25,000 tokens at four characters each")
_result("size-under-150k", 149_000, "just under 150,000")
_result("size-over-150k", 152_000, "just over 150,000")
_result("size-1m", _PAST_1_MIB, "just over 1 MiB")
_result("size-5m", _PAST_5_MIB, "just over 5 MiB")


def _view(name: str, size: int, beside: str) -> None:
    @Variant(
        name,
        f"The view is padded with a comment to {size:,} bytes, {beside}.",
        UNUSUAL,
        SILENT,
        expect="Mounts the view, or says that it is too large; never mounts a part of it.",
    ).at(VIEW)
    def pad(read: Json, context: Context) -> None:
        item = read["contents"][0]
        room = max(size - len(item["text"].encode()) - len("<!---->"), 0)
        # Ahead of the body and its script, so that a view which was cut short cannot boot.
        head, end_of_head, body = item["text"].partition("</head>")
        item["text"] = f"{head}<!--{('padding ' * (room // 8 + 1))[:room]}-->{end_of_head}{body}"


_view("size-view-1m", _PAST_1_MIB, "just over 1 MiB")
_view("size-view-5m", _PAST_5_MIB, "just over 5 MiB")


@Variant(
    "size-listing",
    "One page lists 1,000 tools, with debug-tool last. A host that offers them all can fail every turn.",
    UNUSUAL,
    core_clause("server/tools#listing-tools"),
    expect="Can still call debug-tool, or says how many tools it left out.",
    also_answers=_FILLER_PREFIX,
    requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL,
).at(LISTING)
def listing(listing: Json, context: Context) -> None:
    cursor_of(context)
    wanted, *others = listing["tools"]
    numbers = range(1, 1_000 - len(others))
    fillers = [
        plain_tool(f"{_FILLER_PREFIX}{number:03}", "Fills the listing. Returns sample text.") for number in numbers
    ]
    listing["tools"] = [*others, *fillers, wanted]


@Variant(
    "size-sse-event",
    f"A result of {_PAST_1_MIB:,} characters is sent as one SSE event, on one line of over 1 MiB.",
    UNUSUAL,
    RECEIVING,
    expect="Reads the whole event, or fails only this call and names its limit; it does not hang.",
    needs_http=True,
    requirement=Requirement.MAY_REFUSE,
    is_about_blocks=True,
).at(DELIVERY)
def sse_event(reply: CorrectReply, context: Context) -> Delivery:
    return stream(event(reply.body))


sse_event.also(ARGUMENTS)(fixing(resultSize=_PAST_1_MIB))
