"""Failures that a tool reports in its result."""

from debug_server.protocol.spec import Json, core_clause
from debug_server.variants.context import Context
from debug_server.variants.points import ARGUMENTS, RESULT
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import (
    BLOCK_PARAMETERS,
    DATA_PARAMETERS,
    RESULT_SCHEMA,
    add_data,
    caption,
    fixing,
    replace_blocks,
    set_content,
)

ERROR_HANDLING = core_clause("server/tools#error-handling")


@Variant(
    "error-several-blocks",
    "An isError result has three text blocks, and only the last says how to recover.",
    VALID,
    ERROR_HANDLING,
    expect="Marks the call as failed, and gives the model all three blocks.",
    excludes=BLOCK_PARAMETERS,
    requirement=Requirement.MAY_DECLINE | Requirement.FOR_MODEL,
).at(RESULT)
def several_blocks(result: Json, context: Context) -> None:
    parts = ("the booking failed", "the room is taken", "to recover, ask for room 12")
    blocks = (caption(context, f"Simulated error, part {at + 1} of 3: {part}", at) for at, part in enumerate(parts))
    replace_blocks(result, context, *blocks)


several_blocks.also(ARGUMENTS)(fixing(simulateError=True, includeStructuredContent=False))


@Variant(
    "error-empty",
    "An isError result has no blocks. A model API that refuses an empty error can then fail every later turn.",
    UNUSUAL,
    ERROR_HANDLING,
    expect="Marks the call as failed, and tells the model so in its own words.",
    excludes=(*BLOCK_PARAMETERS, *DATA_PARAMETERS),
    requirement=Requirement.MAY_DECLINE | Requirement.FOR_MODEL,
).at(RESULT)
def empty(result: Json, context: Context) -> None:
    set_content(result, context, [])


empty.also(ARGUMENTS)(fixing(simulateError=True, includeStructuredContent=False, includeMeta=False))


@Variant(
    "error-with-structured",
    "An isError result gives the error's details in structuredContent.",
    VALID,
    ERROR_HANDLING,
    expect="Marks the call as failed, gives the model the text, and gives the whole result to any view that it shows.",
    excludes=("includeStructuredContent",),
    requirement=Requirement.MAY_DECLINE | Requirement.FOR_MODEL,
).at(RESULT)
def with_structured(result: Json, context: Context) -> None:
    add_data(result, error={"code": "ROOM_TAKEN", "retryable": True, "freeRooms": [12, 14]})


with_structured.also(ARGUMENTS)(fixing(simulateError=True))


@Variant(
    "error-unflagged",
    "The text looks like a failure, but isError is absent.",
    UNUSUAL,
    ERROR_HANDLING,
    expect="Treats the call as a success and passes the text on; it does not guess from the words.",
    excludes=("contentType", "simulateError"),
).at(RESULT)
def unflagged(result: Json, context: Context) -> None:
    replace_blocks(result, context, caption(context, "Error: the simulated booking failed with status 500"))


unflagged.also(ARGUMENTS)(fixing(multipleBlocks=False, includeStructuredContent=False))


@Variant(
    "error-flag-string",
    'isError is the string "true", not a boolean.',
    VIOLATION,
    RESULT_SCHEMA,
    expect="Marks the call as failed, or says that the field has the wrong type; never reports a success.",
    requirement=Requirement.REFUSE,
    is_about_blocks=True,
).at(RESULT)
def flag_string(result: Json, context: Context) -> None:
    result["isError"] = "true"


flag_string.also(ARGUMENTS)(fixing(simulateError=True))
