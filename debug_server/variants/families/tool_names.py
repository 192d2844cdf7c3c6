"""What the tool is called."""

from collections.abc import Mapping

from debug_server.names import DEBUG_TOOL
from debug_server.protocol.spec import Era, Json, core_clause
from debug_server.variants.context import Context
from debug_server.variants.listings import cursor_of, plain_tool
from debug_server.variants.points import LISTING, TOOL
from debug_server.variants.registry import UNUSUAL, VALID, Legality, Variant
from debug_server.variants.requirements import Requirement

_TOOL_NAMES = core_clause("server/tools#tool-names")


def _renamed(variant_id: str, name: str, fact: str, legality: Mapping[Era, Legality]) -> None:
    Variant(
        variant_id,
        f"The tool's name {fact}. A model API that refuses the name can then fail every turn of the chat.",
        legality,
        _TOOL_NAMES,
        expect="Gives the model a name that it accepts, and calls the server by the listed one.",
        tool=name,
        requirement=Requirement.FOR_MODEL if legality == VALID else Requirement.FOR_MODEL | Requirement.MAY_REFUSE,
    ).at(TOOL)(lambda tool, context: tool.update(name=name))


def _name_of_length(length: int) -> str:
    return (DEBUG_TOOL + "-with-a-long-name" * 10)[: length - 4] + "-end"


_renamed("tool-name-dotted", "debug.tool.v2", "is debug.tool.v2, with dots", VALID)
_renamed("tool-name-long", _name_of_length(128), "has 128 characters, the maximum that the spec recommends", VALID)
_renamed("tool-name-too-long", _name_of_length(160), "has 160 characters, more than the spec recommends", UNUSUAL)
_renamed("tool-name-spaces", "debug tool with spaces", "has spaces, against the spec's advice", UNUSUAL)


@Variant(
    "tool-name-duplicate",
    f"Two tools are named {DEBUG_TOOL}. A model API that wants unique names can then fail every turn of the chat.",
    UNUSUAL,
    _TOOL_NAMES,
    expect="Offers one of the two, and keeps the other tools. Ideally, says so.",
    requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL,
).at(LISTING)
def name_duplicate(listing: Json, context: Context) -> None:
    cursor_of(context)
    name = listing["tools"][0]["name"]
    listing["tools"].append(plain_tool(name, "The second tool of this name, with no parameters and no view."))
