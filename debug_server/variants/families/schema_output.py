"""The tool's `outputSchema`, against the result that it gives."""

from debug_server.protocol.spec import Json, core_clause
from debug_server.variants.context import Context
from debug_server.variants.points import ARGUMENTS, RESULT, TOOL
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import add_data, fixing

_OUTPUT_SCHEMA = core_clause("server/tools#output-schema")


def _people_schema() -> Json:
    fields = ("name", "city", "remark")
    person = {"type": "object", "properties": {name: {"type": "string"} for name in fields}, "required": fields}
    return {"type": "array", "items": person}


def _declare(tool: Json, context: Context) -> None:
    if context.is_relayed:
        tool.setdefault("outputSchema", {"type": "object"})
        return
    tool["outputSchema"] = {
        "type": "object",
        "properties": {"marker": {"type": "string"}, "config": {"type": "object"}, "people": _people_schema()},
        "required": ["marker", "config", "people"],
    }


Variant(
    "schema-output-match",
    "The tool declares an outputSchema, and structuredContent conforms to it.",
    VALID,
    _OUTPUT_SCHEMA,
    expect="Accepts the result, and loses none of it.",
    excludes=("includeStructuredContent",),
).at(TOOL)(_declare)


@Variant(
    "schema-output-missing",
    "The tool declares an outputSchema, but the result has no structuredContent.",
    VIOLATION,
    _OUTPUT_SCHEMA,
    expect="Fails the call; the next call works. Ideally, says that the structured result is missing.",
    excludes=("simulateError",),
    requirement=Requirement.REFUSE,
).at(ARGUMENTS)
def output_missing(context: Context) -> Json:
    return {"includeStructuredContent": False}


@Variant(
    "schema-output-mismatch",
    "The outputSchema says that people is an array, but the result has a string there.",
    VIOLATION,
    _OUTPUT_SCHEMA,
    expect="Validates the result and fails the call; the next call works. Ideally, says which field does not conform.",
    excludes=("includeStructuredContent", "simulateError"),
    requirement=Requirement.REFUSE,
).at(RESULT)
def output_mismatch(result: Json, context: Context) -> None:
    add_data(result, people="; ".join(person["name"] for person in result["structuredContent"]["people"]))


@Variant(
    "schema-output-on-error",
    "The tool declares an outputSchema, and fails with an isError result that has no structuredContent.",
    UNUSUAL,
    _OUTPUT_SCHEMA,
    expect="Reports the tool's own error, not a failure to validate.",
    requirement=Requirement.MAY_DECLINE,
).at(ARGUMENTS)
def output_on_error(context: Context) -> Json:
    return {"simulateError": True, "includeStructuredContent": False}


@Variant(
    "schema-output-error-mismatch",
    "An isError result has error details in structuredContent, which the outputSchema does not allow.",
    VIOLATION,
    _OUTPUT_SCHEMA,
    expect="Reports the tool's own error, or that the result does not conform; the next call works.",
    excludes=("includeStructuredContent",),
    # A client should pass a tool's error on, and should also validate the result.
    requirement=Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(RESULT)
def output_error_mismatch(result: Json, context: Context) -> None:
    del result["structuredContent"]["people"]
    add_data(result, error={"code": "NOBODY_FOUND"})


output_error_mismatch.also(ARGUMENTS)(fixing(simulateError=True))

for _variant in (output_missing, output_mismatch, output_on_error, output_error_mismatch):
    _variant.also(TOOL)(_declare)


@Variant(
    "schema-output-array",
    "The outputSchema and structuredContent are arrays, which only the modern era allows. A host may drop every tool.",
    {"legacy": "violation", "modern": "valid"},
    core_clause("schema#tool"),
    expect="Modern: accepts the tool and its result. Legacy: drops this tool at most, and says why.",
    excludes=("includeStructuredContent", "largeInput"),
    spoils_listing=True,
).at(TOOL)
def output_array(tool: Json, context: Context) -> None:
    tool["outputSchema"] = _people_schema()


@output_array.also(RESULT)
def _people_alone(result: Json, context: Context) -> None:
    structured = result["structuredContent"]
    result["structuredContent"] = [person | {"marker": structured["marker"]} for person in structured["people"]]
