"""The list of prompts, and suggestions for their arguments."""

from debug_server.protocol.spec import SILENT, Json, core_clause
from debug_server.variants.context import Context
from debug_server.variants.families.offer_parts import (
    COMPLETION_RESULTS,
    ICONS,
    KEEPS_TOOLS,
    PAGINATION,
    WORKS_WITHOUT,
    announcing,
    changes_so_far,
    icons,
    in_three_pages,
    items,
    undeclared,
    unserved,
)
from debug_server.variants.points import COMPLETION, DISCOVERY, FLOW, PAGES, PROMPTS, REQUEST
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Announce
from debug_server.variants.uses import COMPLETE_PROMPT, LIST_PROMPTS, around_a_change, get_prompt

_CAPABILITIES = core_clause("server/prompts#capabilities")
_SPACED_NAME = "debug sample prompt"

Variant(
    "prompt-unserved",
    "The server declares prompts, and answers prompts/list with Method not found.",
    # Only the modern spec says that it MUST answer.
    {"legacy": "unusual", "modern": "violation"},
    _CAPABILITIES,
    expect=WORKS_WITHOUT,
    uses=(LIST_PROMPTS,),
    requirement=Requirement.DELIVER,
).at(REQUEST)(unserved("prompts/list", "prompts/get"))

Variant(
    "prompt-undeclared",
    "The server declares no prompts, and answers prompts/list with Method not found.",
    VALID,
    _CAPABILITIES,
    expect="Does not ask for prompts, and still offers the tools.",
    uses=(LIST_PROMPTS,),
    checks=("capabilities-respected",),
).at(REQUEST)(unserved("prompts/list", "prompts/get")).also(DISCOVERY)(undeclared("prompts"))

Variant(
    "prompt-paginated",
    "The list of prompts has three pages, and the second is empty.",
    VALID,
    PAGINATION,
    expect="Follows nextCursor to the end, and gets both prompts.",
    uses=(LIST_PROMPTS,),
).at(PAGES)(in_three_pages)


@Variant(
    "prompt-arguments-null",
    "A prompt's arguments is null, instead of an array or no key.",
    VIOLATION,
    core_clause("schema#prompt"),
    expect=KEEPS_TOOLS,
    uses=(LIST_PROMPTS,),
    requirement=Requirement.DELIVER,
).at(PROMPTS)
def arguments_null(listing: Json, context: Context) -> None:
    items(listing, context)[0]["arguments"] = None


@Variant(
    "prompt-name-spaces",
    "A prompt's name has spaces, which a slash command cannot contain.",
    UNUSUAL,
    SILENT,
    expect="Lets the user choose the prompt, and asks for it by its listed name.",
    uses=(LIST_PROMPTS, get_prompt(_SPACED_NAME)),
).at(PROMPTS)
def name_spaces(listing: Json, context: Context) -> None:
    items(listing, context)[-1]["name"] = _SPACED_NAME


@Variant(
    "prompt-icons",
    "A prompt has two icons as data: URLs: a PNG for a light theme and an SVG for a dark one.",
    VALID,
    ICONS,
    expect="Lists the prompt, and keeps its icons.",
    uses=(LIST_PROMPTS,),
).at(PROMPTS)
def with_icons(listing: Json, context: Context) -> None:
    items(listing, context)[-1]["icons"] = icons()


@Variant(
    "prompt-icon-sizes-string",
    'The sizes of a prompt\'s icon is the string "any", instead of an array.',
    VIOLATION,
    ICONS,
    expect=KEEPS_TOOLS,
    uses=(LIST_PROMPTS,),
    requirement=Requirement.DELIVER,
).at(PROMPTS)
def icon_sizes_string(listing: Json, context: Context) -> None:
    items(listing, context)[-1]["icons"] = [icons()[-1] | {"sizes": "any"}]


@Variant(
    "prompt-list-changed",
    "A call adds a number to the sample prompt's title, and announces that the list of prompts has changed.",
    # In the modern era a request must not change which items are listed, so only a title changes.
    {"legacy": "valid", "modern": "unusual"},
    _CAPABILITIES,
    expect="If it listens for changes, lists the prompts again, and gets the new title.",
    uses=around_a_change(Announce("prompts"), LIST_PROMPTS),
    requirement=Requirement.ON_LISTENING,
).at(PROMPTS)
def list_changed(listing: Json, context: Context) -> None:
    if changes := changes_so_far(context):
        items(listing, context)[-1]["title"] += f" {changes}"


list_changed.also(FLOW)(announcing(Announce("prompts")))


@Variant(
    "prompt-completion-partial",
    "The suggestions for a prompt's argument are the first 100 of 250, with hasMore.",
    VALID,
    COMPLETION_RESULTS,
    expect="Gets all 100 suggestions, in order.",
    uses=(COMPLETE_PROMPT,),
).at(COMPLETION)
def completion_partial(result: Json, context: Context) -> None:
    result["completion"] = {"values": _suggestions(100, context), "total": 250, "hasMore": True}


@Variant(
    "prompt-completion-too-many",
    "There are 101 suggestions for a prompt's argument, and the limit is 100.",
    VIOLATION,
    COMPLETION_RESULTS,
    expect=KEEPS_TOOLS,
    uses=(COMPLETE_PROMPT,),
    requirement=Requirement.DELIVER,
).at(COMPLETION)
def completion_too_many(result: Json, context: Context) -> None:
    result["completion"] = {"values": _suggestions(101, context)}


def _suggestions(count: int, context: Context) -> list[str]:
    typed = context.request.params["argument"]["value"][:40] or "colour"
    return [f"{typed} {number}" for number in range(1, count + 1)]


Variant(
    "prompt-completion-unserved",
    "The server declares completions, and answers completion/complete with Method not found.",
    UNUSUAL,
    core_clause("server/utilities/completion#capabilities"),
    expect=WORKS_WITHOUT,
    uses=(COMPLETE_PROMPT,),
).at(REQUEST)(unserved("completion/complete"))
