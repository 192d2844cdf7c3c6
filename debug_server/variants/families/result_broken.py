"""Results whose envelope or blocks break the schema."""

from debug_server.protocol.spec import Json, core_clause
from debug_server.samples.blocks import text_block
from debug_server.variants.context import Context
from debug_server.variants.points import ARGUMENTS, RESULT
from debug_server.variants.registry import VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import (
    BLOCK_PARAMETERS,
    RESULT_SCHEMA,
    between_texts,
    fixing,
    own_blocks,
    replace_blocks,
    set_content,
)

_BLOCK_SCHEMA = core_clause("schema#contentblock")
_RESULT_TYPE = core_clause("basic#resulttype")

_NAMES_THE_FIELD = "Uses what it got, or fails only this call and names the field; the view is not left waiting."
_SNAKE_CASE = {"structuredContent": "structured_content", "isError": "is_error", "mimeType": "mime_type"}


def _texts(result: Json, context: Context) -> list[str]:
    return [block["text"] for block in own_blocks(result, context) if "text" in block]


@Variant(
    "result-no-content",
    "The result has structuredContent, but no content field.",
    VIOLATION,
    RESULT_SCHEMA,
    expect=_NAMES_THE_FIELD,
    excludes=(*BLOCK_PARAMETERS, "includeStructuredContent"),
).at(RESULT)
def no_content(result: Json, context: Context) -> None:
    set_content(result, context, None)
    del result["content"]


@Variant(
    "result-content-null",
    "content is null, as Go writes a nil slice.",
    VIOLATION,
    RESULT_SCHEMA,
    expect=_NAMES_THE_FIELD,
    excludes=(*BLOCK_PARAMETERS, "includeStructuredContent"),
).at(RESULT)
def content_null(result: Json, context: Context) -> None:
    set_content(result, context, None)


@Variant(
    "result-content-string",
    "content is one string, not an array of blocks.",
    VIOLATION,
    RESULT_SCHEMA,
    expect=_NAMES_THE_FIELD,
    excludes=("contentType",),
    is_about_blocks=True,
).at(RESULT)
def content_string(result: Json, context: Context) -> None:
    set_content(result, context, "\n".join(_texts(result, context)))


@Variant(
    "result-bare-strings",
    "content is an array of strings, not of blocks.",
    VIOLATION,
    RESULT_SCHEMA,
    expect=_NAMES_THE_FIELD,
    excludes=("contentType",),
    is_about_blocks=True,
).at(RESULT)
def bare_strings(result: Json, context: Context) -> None:
    replace_blocks(result, context, *_texts(result, context))


@Variant(
    "result-unknown-block",
    'A block has the type "video", which no revision of the spec defines.',
    VIOLATION,
    _BLOCK_SCHEMA,
    expect="Skips that block and keeps the others, or fails only this call; the view is not left waiting.",
    excludes=("contentType",),
    is_about_blocks=True,
).at(RESULT)
def unknown_block(result: Json, context: Context) -> None:
    between_texts(result, context, {"type": "video", "data": "AAAA", "mimeType": "video/mp4"})


@Variant(
    "result-text-object",
    "A text block's text is an object that was never serialized.",
    VIOLATION,
    _BLOCK_SCHEMA,
    expect="Serializes it, or fails only this call and names the field; never shows [object Object].",
    excludes=("contentType",),
    is_about_blocks=True,
).at(RESULT)
def text_object(result: Json, context: Context) -> None:
    between_texts(result, context, text_block("") | {"text": {"marker": context.marker("text")}})


@Variant(
    "result-explicit-nulls",
    "Optional fields are null, not absent: isError, and each block's annotations and _meta.",
    VIOLATION,
    RESULT_SCHEMA,
    expect="Treats null as absent, or fails only this call and names the field.",
    is_about_blocks=True,
).at(RESULT)
def explicit_nulls(result: Json, context: Context) -> None:
    result.setdefault("isError", None)
    for block in own_blocks(result, context):
        block.update(annotations=None, _meta=None)


@Variant(
    "result-snake-case",
    "Fields have their Python names: structured_content, is_error and an image's mime_type.",
    VIOLATION,
    RESULT_SCHEMA,
    expect=_NAMES_THE_FIELD,
).at(RESULT)
def snake_case(result: Json, context: Context) -> None:
    image = own_blocks(result, context)[0]
    between_texts(result, context, image)
    result.setdefault("isError", False)
    for holder in (result, image):
        for name in [name for name in holder if name in _SNAKE_CASE]:
            holder[_SNAKE_CASE[name]] = holder.pop(name)


snake_case.also(ARGUMENTS)(fixing(contentType="image"))


@Variant(
    "result-no-result-type",
    "A modern result has no resultType.",
    {"modern": "violation"},
    _RESULT_TYPE,
    expect='Treats the result as "complete", as the spec tells clients to do for older servers.',
    requirement=Requirement.DELIVER,
).at(RESULT)
def no_result_type(result: Json, context: Context) -> None:
    del result["resultType"]


@Variant(
    "result-unknown-result-type",
    'resultType is "partial", which neither the spec nor an advertised extension defines.',
    {"modern": "violation"},
    _RESULT_TYPE,
    expect="Treats the result as invalid, as the spec requires, and fails only this call.",
    requirement=Requirement.REQUIRED | Requirement.REFUSE,
).at(RESULT)
def unknown_result_type(result: Json, context: Context) -> None:
    result["resultType"] = "partial"
