"""The tool's `inputSchema`: references, and shapes that have made hosts drop every tool."""

from collections.abc import Mapping

from debug_server.protocol.spec import ERAS, Era, Json, core_clause
from debug_server.protocol.values import member, text_at
from debug_server.variants.context import Context
from debug_server.variants.listings import echoing
from debug_server.variants.points import ARGUMENTS, TOOL
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Legality, Variant
from debug_server.variants.requirements import Requirement

_USAGE = core_clause("basic#json-schema-usage")
_VALIDITY = core_clause("basic#schema-validation")
_TOOL_SCHEMA = core_clause("schema#tool")

_OFFERS_IT = "Offers the tool, and rewrites the schema if its model does not accept it."
_DROPS_ONE = "Repairs the schema, or drops only this tool and says why."


def _risky(name: str, summary: str, legality: Mapping[Era, Legality], clause: str) -> Variant:
    warning = "A host may drop every tool because of it, or fail every turn of the chat."
    legacy, modern = (_DROPS_ONE if legality[era] == "violation" else _OFFERS_IT for era in ERAS)
    expect = modern if modern == legacy else f"Modern: {modern} Legacy: {legacy}"
    return Variant(
        name, f"{summary} {warning}", legality, clause, expect, spoils_listing=True, requirement=Requirement.FOR_MODEL
    )


def _properties(tool: Json) -> Json:
    properties: Json = tool["inputSchema"].setdefault("properties", {})
    return properties


def _parameter(tool: Json, name: str, context: Context) -> Json | None:
    """The schema of this parameter. On another server's tool, of the first that has one type."""
    if not context.is_relayed:
        return member(_properties(tool), name)
    return next((each for each in member(tool["inputSchema"], "properties").values() if text_at(each, "type")), None)


@Variant(
    "schema-ref",
    "contentType is a $ref to an enum in $defs, as Pydantic writes it.",
    VALID,
    _USAGE,
    expect="Resolves the reference, so that the model and any form see the choices.",
    requirement=Requirement.FOR_MODEL,
).at(TOOL)
def ref(tool: Json, context: Context) -> None:
    if schema := _parameter(tool, "contentType", context):
        tool["inputSchema"].setdefault("$defs", {})["ContentType"] = dict(schema)
        schema.clear()
        schema["$ref"] = "#/$defs/ContentType"


@_risky("schema-ref-recursive", "An added parameter, tree, has a $ref to its own definition.", UNUSUAL, _USAGE).at(TOOL)
def ref_recursive(tool: Json, context: Context) -> None:
    node = {"$ref": "#/$defs/Node"}
    fields = {"label": {"type": "string"}, "children": {"type": "array", "items": node}}
    definition = {"type": "object", "description": "Any tree.", "properties": fields}
    tool["inputSchema"].setdefault("$defs", {})["Node"] = definition
    _properties(tool)["tree"] = node


ref_recursive.also(ARGUMENTS)(echoing("tree"))


@_risky("schema-ref-dangling", "contentType is a $ref to a definition that is not there.", VIOLATION, _VALIDITY).at(
    TOOL
)
def ref_dangling(tool: Json, context: Context) -> None:
    _properties(tool)["contentType"] = {"$ref": "#/$defs/ContentType"}


@_risky("schema-root-one-of", "The input schema has oneOf at its root, beside its type.", UNUSUAL, _USAGE).at(TOOL)
def root_one_of(tool: Json, context: Context) -> None:
    # Any arguments match exactly one branch.
    tool["inputSchema"]["oneOf"] = [{"required": ["seed"]}, {"not": {"required": ["seed"]}}]


@_risky("schema-root-untyped", 'The input schema lacks type: "object".', VIOLATION, _TOOL_SCHEMA).at(TOOL)
def root_untyped(tool: Json, context: Context) -> None:
    tool["inputSchema"].pop("type", None)


@_risky("schema-array-no-items", "An added parameter, tags, is an array with no items.", UNUSUAL, _USAGE).at(TOOL)
def array_no_items(tool: Json, context: Context) -> None:
    _properties(tool)["tags"] = {"type": "array", "description": "Any values."}


array_no_items.also(ARGUMENTS)(echoing("tags"))


@_risky(
    "schema-boolean-property",
    "An added parameter, anything, has the schema true, which only the modern era allows.",
    {"legacy": "violation", "modern": "unusual"},
    _TOOL_SCHEMA,
).at(TOOL)
def boolean_property(tool: Json, context: Context) -> None:
    _properties(tool)["anything"] = True


boolean_property.also(ARGUMENTS)(echoing("anything"))


@_risky("schema-type-array", 'locale has the type ["string", "null"].', VALID, _USAGE).at(TOOL)
def type_array(tool: Json, context: Context) -> None:
    if schema := _parameter(tool, "locale", context):
        schema["type"] = [schema["type"], "null"]


@_risky("schema-any-of-null", "seed is anyOf an integer or null, with no type of its own.", VALID, _USAGE).at(TOOL)
def any_of_null(tool: Json, context: Context) -> None:
    if schema := _parameter(tool, "seed", context):
        schema["anyOf"] = [{"type": schema.pop("type")}, {"type": "null"}]


@_risky("schema-unknown-type", 'seed has the type "int", which JSON Schema lacks.', VIOLATION, _VALIDITY).at(TOOL)
def unknown_type(tool: Json, context: Context) -> None:
    if schema := _parameter(tool, "seed", context):
        schema["type"] = "int"


@_risky("schema-no-properties", 'The input schema is just {"type": "object"}.', VALID, _TOOL_SCHEMA).at(TOOL)
def no_properties(tool: Json, context: Context) -> None:
    tool["inputSchema"] = {"type": "object"}


@Variant(
    "schema-draft-07",
    "The input schema declares the draft-07 dialect. A host may drop every tool because of it.",
    VALID,
    core_clause("basic#schema-dialect"),
    expect="Offers the tool, or says that it does not support that dialect and keeps the other tools.",
    spoils_listing=True,
    requirement=Requirement.MAY_REFUSE,
).at(TOOL)
def draft_07(tool: Json, context: Context) -> None:
    dialect = {"$schema": "http://json-schema.org/draft-07/schema#"}
    tool["inputSchema"] = dialect | tool["inputSchema"] | dialect


@_risky("schema-missing", "The tool has no inputSchema.", VIOLATION, _TOOL_SCHEMA).at(TOOL)
def missing(tool: Json, context: Context) -> None:
    del tool["inputSchema"]
