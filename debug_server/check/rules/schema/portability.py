"""Valid schemas that some host or model's API refuses."""

import re

from debug_server.check.collect.observed import Tool
from debug_server.check.rule import Findings, rule
from debug_server.protocol.values import list_at, object_at, shown, some
from debug_server.schemas.structure import Path, dotted

_COMBINATORS = ("oneOf", "anyOf", "allOf")


def _is_items(path: Path) -> bool:
    return path[-1:] == ("items",) and path[-2:] != ("properties", "items")


@rule(
    Tool,
    "schema.root-combinator",
    "warning",
    "Anthropic's API refuses oneOf, anyOf and allOf at the root of a tool's schema",
    expected="The root of an input schema is a plain object.",
    fix="List every parameter under `properties`, and check their combinations in the handler.",
    caused_by=("schema.root-type",),
)
def root_combinator(tool: Tool) -> Findings:
    return [
        f"inputSchema has {key} at its root" for key in _COMBINATORS if key in object_at(tool.descriptor, "inputSchema")
    ]


@rule(
    Tool,
    "schema.array-items",
    "warning",
    "OpenAI's API and VS Code refuse an array schema without `items`",
    expected="Each array in an input schema says what its items are.",
    fix='Add `items`, such as {"type": "string"}.',
)
def array_items(tool: Tool) -> Findings:
    for path, node in tool.inputs:
        if (node.get("type") == "array" or "array" in list_at(node, "type")) and "items" not in node:
            yield f"{dotted('inputSchema', path)} has no items"


@rule(
    Tool,
    "schema.type-array",
    "note",
    "Gemini refuses a list of types in a function's `parameters`, if the host passes it on",
    expected="Each `type` in an input schema is a single name.",
    fix="Give one type, and leave an optional parameter out of `required` instead of allowing null.",
)
def type_array(tool: Tool) -> Findings:
    if paths := [
        dotted("inputSchema", path) for path, node in tool.inputs if list_at(node, "type") and not _is_items(path)
    ]:
        yield f"a list of types at {some(paths, 3)}"


@rule(
    Tool,
    "schema.items-union",
    "warning",
    "With a Gemini model, GitHub Copilot CLI fails every request while one tool has a list of types in `items`",
    expected="The items of an array in an input schema have a single type.",
    fix='Give `items` one type, such as "object" instead of ["object", "null"].',
)
def items_union(tool: Tool) -> Findings:
    for path, node in tool.inputs:
        if _is_items(path) and list_at(node, "type"):
            yield f"{dotted('inputSchema', path)}.type is {shown(node['type'])}"


@rule(
    Tool,
    "schema.required-unknown",
    "warning",
    "Gemini refuses a schema that requires a property it does not define",
    expected="Each name in `required` is one of the `properties`.",
    fix="Remove the name from `required`, or define it under `properties`.",
)
def required_unknown(tool: Tool) -> Findings:
    schema = object_at(tool.descriptor, "inputSchema")
    if not any(key in schema for key in (*_COMBINATORS, "$ref", "patternProperties")):
        for name in list_at(schema, "required"):
            if isinstance(name, str) and name not in object_at(schema, "properties"):
                yield f"inputSchema requires {shown(name)}, and does not define it"


@rule(
    Tool,
    "schema.property-name",
    "warning",
    "Anthropic's API accepts parameter names of 1 to 64 letters, digits, _, . and -, and Claude Code drops other tools",
    expected="A parameter's name is at most 64 letters, digits, underscores, dots and hyphens.",
    fix="Rename the parameter, and map it back in the handler.",
)
def property_name(tool: Tool) -> Findings:
    names = object_at(tool.descriptor, "inputSchema", "properties")
    return [f"a parameter is named {shown(name)}" for name in names if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name)]
