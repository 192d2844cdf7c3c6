"""Edits to a call's result that many variants share.

`content` may open with a notice and a flow's remarks, and end with an embedded view. The call's own blocks stand
between them, and these edits touch those alone.
"""

from collections.abc import Callable

from debug_server.names import NOTICE_KEY
from debug_server.protocol.spec import Json, core_clause
from debug_server.samples.blocks import text_block
from debug_server.samples.people import people
from debug_server.variants.context import Context
from debug_server.variants.steps import CannotHonour

TOOL_RESULT = core_clause("server/tools#tool-result")
RESULT_SCHEMA = core_clause("schema#calltoolresult")
STRUCTURED_CONTENT = core_clause("server/tools#structured-content")

BLOCK_PARAMETERS = ("contentType", "multipleBlocks")
DATA_PARAMETERS = ("seed", "locale", "largeInput")


def fixing(**arguments: object) -> Callable[[Context], Json]:
    """A change at ARGUMENTS that always sets these."""
    return lambda context: arguments


def own_blocks(result: Json, context: Context) -> list[Json]:
    blocks: list[Json] = result["content"][_own_span(result, context)]
    return blocks


def replace_blocks(result: Json, context: Context, *blocks: object) -> None:
    first, arguments = next(iter(own_blocks(result, context)), {}), context.arguments
    if "largeInputLength" in arguments and first["type"] == "text" and "structuredContent" not in result:
        # That block's last line was the only word about `largeInput`.
        blocks += (text_block(first["text"].rpartition("\n")[2]),)
    result["content"][_own_span(result, context)] = blocks


def between_texts(result: Json, context: Context, block: Json) -> None:
    """Puts the block between two texts, which show what a host lost with it; or alone, if one block was asked for."""
    if context.is_relayed:
        kept = [each for each in own_blocks(result, context) if each is not block] or [caption(context, "Before")]
        replace_blocks(result, context, *kept, block, caption(context, "After", 1))
    elif context.arguments["multipleBlocks"]:
        replace_blocks(result, context, caption(context, "Before"), block, caption(context, "After", 1))
    else:
        replace_blocks(result, context, block)


def caption(context: Context, heading: str, number: int = 0) -> Json:
    everyone = people(context.arguments["seed"], context.arguments["locale"])
    person = everyone[number % len(everyone)]
    return text_block(f"{heading} [{context.marker('text')}] {person.name}, {person.city}: {person.remark}")


def add_line(result: Json, context: Context, line: str) -> Json:
    """Adds to the call's first text block, or to a new one if it has none. Returns that block."""
    first = next(iter(own_blocks(result, context)), {})
    if first.get("type") != "text":
        first = caption(context, "Debug text content")
        result["content"].insert(_own_span(result, context).start, first)
    first["text"] += f"\n{line}"
    return first


def add_data(result: Json, **fields: object) -> None:
    """Adds to `structuredContent`, unless the caller left that out."""
    result.get("structuredContent", {}).update(fields)


def set_content(result: Json, context: Context, content: object) -> None:
    """Makes this the whole of `content`, and refuses a call that needs room there for anything else."""
    refuse_notices(result, context)
    refuse_padding(context, "text", "image")
    result["content"] = content
    for name in () if context.is_relayed else BLOCK_PARAMETERS:
        result.get("structuredContent", {}).get("config", {}).pop(name, None)


def refuse_notices(result: Json, context: Context) -> None:
    if start := _own_span(result, context).start:
        said = " ".join(block["text"] for block in result["content"][:start])
        raise CannotHonour(f"{_asked(context)} leaves no room for the text that this result must have: {said}")


def refuse_padding(context: Context, *channels: str) -> None:
    if context.arguments["resultSize"] and (channel := context.arguments["sizeIn"]) in channels:
        raise CannotHonour(
            f"{_asked(context)} cannot be combined with padding in {channel}. Change sizeIn, or leave out resultSize."
        )


def _asked(context: Context) -> str:
    return " with ".join(context.variant_ids)


def _own_span(result: Json, context: Context) -> slice:
    if context.is_relayed:
        return slice(0, None)
    start = len(context.remarks) + (NOTICE_KEY in result.get("_meta", {}))
    several = context.arguments["multipleBlocks"] or context.arguments["contentType"] == "mixed"
    return slice(start, start + (3 if several else 1))
