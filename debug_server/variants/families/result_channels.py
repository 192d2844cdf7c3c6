"""Which of `content`, `structuredContent` and `_meta` holds the data, and what type the structured data has."""

import orjson

from debug_server.protocol.spec import Era, Json, apps_clause
from debug_server.samples.blocks import text_block
from debug_server.samples.people import people
from debug_server.variants.context import Context
from debug_server.variants.points import ARGUMENTS, RESULT
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Legality, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import (
    BLOCK_PARAMETERS,
    DATA_PARAMETERS,
    STRUCTURED_CONTENT,
    TOOL_RESULT,
    add_data,
    add_line,
    fixing,
    refuse_padding,
    replace_blocks,
    set_content,
)

_MODERN_ONLY: dict[Era, Legality] = {"legacy": "violation", "modern": "valid"}
_NEEDS_CONTENT = apps_clause("server-behavior")
_CORE_ALONE = "Core MCP allows that; MCP Apps requires meaningful content from a tool with a view."
_ANY_JSON = "Modern: passes the value on unchanged. Legacy: keeps the text, or says that an object was required."


@Variant(
    "result-channels-differ",
    "The text and structuredContent disagree: one says that the parcel is in Lisbon, the other in Oslo.",
    UNUSUAL,
    STRUCTURED_CONTENT,
    expect="Gives the text to the model and both fields to the view; neither replaces the other.",
    excludes=("includeStructuredContent",),
    requirement=Requirement.FOR_MODEL,
).at(RESULT)
def channels_differ(result: Json, context: Context) -> None:
    add_line(result, context, "The parcel is in Lisbon.")
    add_data(result, parcelIsIn="Oslo")


@Variant(
    "result-channels-mirror",
    "The one text block is structuredContent as JSON, as the spec advises, so both carry the text's marker.",
    VALID,
    STRUCTURED_CONTENT,
    expect="Gives the model the data once, not twice.",
    excludes=("contentType", "includeStructuredContent"),
    requirement=Requirement.FOR_MODEL,
).at(RESULT)
def channels_mirror(result: Json, context: Context) -> None:
    refuse_padding(context, "structuredContent")
    add_data(result, marker=context.marker("text"))
    replace_blocks(result, context, text_block(orjson.dumps(result["structuredContent"]).decode()))


channels_mirror.also(ARGUMENTS)(fixing(multipleBlocks=False))


@Variant(
    "result-structured-only",
    f"content is empty, and all the data is in structuredContent. {_CORE_ALONE}",
    VIOLATION,
    _NEEDS_CONTENT,
    expect="Treats the call as a success, and passes structuredContent on, since there is nothing else.",
    excludes=(*BLOCK_PARAMETERS, "includeStructuredContent"),
    checks=("row-result",),
    requirement=Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(RESULT)
def structured_only(result: Json, context: Context) -> None:
    set_content(result, context, [])


structured_only.also(ARGUMENTS)(fixing(includeMeta=False))


Variant(
    "result-text-only",
    "The result has content, and no structuredContent.",
    VALID,
    TOOL_RESULT,
    expect="Treats the call as a success, and gives the text to the model and to the view.",
).at(ARGUMENTS)(fixing(includeStructuredContent=False))


@Variant(
    "result-meta-only",
    f"content is empty, there is no structuredContent, and all the data is in _meta. {_CORE_ALONE}",
    VIOLATION,
    _NEEDS_CONTENT,
    expect="Gives _meta to the view, hides it from the model, and treats the call as a success.",
    excludes=(*BLOCK_PARAMETERS, "includeMeta", "largeInput"),
    checks=("row-result",),
    requirement=Requirement.FOR_MODEL | Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(RESULT)
def meta_only(result: Json, context: Context) -> None:
    set_content(result, context, [])
    everyone = people(context.arguments["seed"], context.arguments["locale"])
    result.setdefault("_meta", {}).setdefault("debugInfo", {})["people"] = [person._asdict() for person in everyone]


meta_only.also(ARGUMENTS)(fixing(includeStructuredContent=False))


@Variant(
    "result-empty",
    f"content is an empty array, and no other field has data. {_CORE_ALONE}",
    VIOLATION,
    _NEEDS_CONTENT,
    expect="Ends the call as a success. Ideally, tells the model that there was no output.",
    excludes=(*BLOCK_PARAMETERS, *DATA_PARAMETERS),
    requirement=Requirement.FOR_MODEL | Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(RESULT)
def empty(result: Json, context: Context) -> None:
    set_content(result, context, [])


@Variant(
    "result-empty-text",
    f"The only block is an empty string. {_CORE_ALONE} "
    "A model API that refuses empty text can then fail every later turn.",
    VIOLATION,
    _NEEDS_CONTENT,
    expect="Ends the call as a success, and gives the model a placeholder if the model does not accept empty text.",
    excludes=("contentType", *DATA_PARAMETERS),
    requirement=Requirement.FOR_MODEL | Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(RESULT)
def empty_text(result: Json, context: Context) -> None:
    set_content(result, context, [text_block("")])


empty.also(ARGUMENTS)(fixing(includeStructuredContent=False, includeMeta=False))
empty_text.also(ARGUMENTS)(fixing(includeStructuredContent=False, includeMeta=False, multipleBlocks=False))


@Variant(
    "result-structured-array",
    "structuredContent is an array, which only the modern era allows.",
    _MODERN_ONLY,
    STRUCTURED_CONTENT,
    expect=_ANY_JSON,
    excludes=("includeStructuredContent",),
).at(RESULT)
def structured_array(result: Json, context: Context) -> None:
    everyone = result["structuredContent"].pop("people", [])
    result["structuredContent"] = [result["structuredContent"], *everyone]


@Variant(
    "result-structured-scalar",
    "structuredContent is a string, which only the modern era allows.",
    _MODERN_ONLY,
    STRUCTURED_CONTENT,
    expect=_ANY_JSON,
    excludes=("includeStructuredContent", "largeInput"),
).at(RESULT)
def structured_scalar(result: Json, context: Context) -> None:
    result["structuredContent"] = context.marker("structured")


@Variant(
    "result-structured-null",
    "structuredContent is null, which only the modern era allows.",
    _MODERN_ONLY,
    STRUCTURED_CONTENT,
    expect=_ANY_JSON,
    excludes=("includeStructuredContent", "largeInput"),
).at(RESULT)
def structured_null(result: Json, context: Context) -> None:
    result["structuredContent"] = None
