"""A tool's input and output schemas."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from debug_server.check.collect.observed import Tool, Visit
from debug_server.check.rule import Findings, Seen, Severity, rule
from debug_server.protocol.headers import HEADER_NAME
from debug_server.protocol.spec import LEGACY_VERSION, Json, core_clause
from debug_server.protocol.values import dig, field_problems, list_at, object_at, shown, some, text_at
from debug_server.schemas.patterns import pattern_error
from debug_server.schemas.structure import Path, dialect_of, dotted, pointer_path, schema_error

TOOL = core_clause("server/tools#tool")
LEGACY_TOOL = core_clause("schema#tool", LEGACY_VERSION)
REFERENCES = core_clause("basic#ref-resolution")

_COMBINATORS = ("oneOf", "anyOf", "allOf")


def _schemas(tool: Tool) -> list[tuple[str, Json]]:
    return [(name, nodes[0][1]) for name, nodes in tool.subschemas.items()]


def _inputs(tool: Tool) -> list[tuple[Path, Json]]:
    return tool.subschemas.get("inputSchema", [])


def _references(nodes: list[tuple[Path, Json]]) -> Iterator[tuple[Path, str]]:
    # An `$id` below the root changes what references mean, so they are left alone there.
    if not any("$id" in node for _, node in nodes[1:]):
        yield from ((path, node["$ref"]) for path, node in nodes if text_at(node, "$ref"))


def _is_remote(schema: Json, reference: str) -> bool:
    return reference.partition("#")[0] not in ("", schema.get("$id"))


def _is_items(path: Path) -> bool:
    return path[-1:] == ("items",) and path[-2:] != ("properties", "items")


@rule(
    Tool,
    "schema.missing",
    "error",
    TOOL,
    expected="A tool has an `inputSchema` object.",
    fix='For a tool with no parameters, send {"type": "object", "properties": {}}.',
    field="tool.inputSchema",
)
def missing(tool: Tool) -> Findings:
    return field_problems(tool.descriptor, "", {"inputSchema": dict})


@rule(
    Tool,
    "schema.root-type",
    "error",
    LEGACY_TOOL,
    expected='`inputSchema` has "type": "object" at its root. Before 2026-07-28, so does `outputSchema`.',
    fix='Add "type": "object", and put the fields under `properties`. '
    "The TypeScript SDK rejects the whole list otherwise.",
    field="tool.inputSchema.type",
)
def root_type(tool: Tool) -> Findings:
    for name, schema in _schemas(tool):
        if schema.get("type") != "object" and (name == "inputSchema" or tool.visit.era == "legacy"):
            yield f"{name}.type is {shown(dig(schema, 'type'))}"


@rule(
    Tool,
    "schema.invalid",
    "error",
    core_clause("basic#schema-validation"),
    expected="A schema is valid in its dialect, which is JSON Schema 2020-12 unless `$schema` names another.",
    fix="Give the keyword at that path a value that the dialect allows. "
    "If the schema was written for an older draft, name the draft in `$schema`.",
)
def invalid(tool: Tool) -> Findings:
    for name, schema in _schemas(tool):
        if error := schema_error(schema):
            yield f"{dotted(name, error[0])}: {error[1]}"


@rule(
    Visit,
    "schema.dialect",
    "note",
    core_clause("basic#schema-dialect"),
    expected="A schema is in JSON Schema 2020-12, the one dialect that every client must support.",
    fix="Generate 2020-12, or drop `$schema` if the schema means the same there.",
)
def dialect(visit: Visit) -> Findings:
    # An SDK writes the same dialect for every tool, so each is reported once.
    users: dict[str, dict[str, None]] = {}
    for tool in visit.described_tools:
        for _, schema in _schemas(tool):
            users.setdefault(text_at(schema, "$schema"), {})[tool.subject] = None
    for declared, names in users.items():
        if declared and "/draft/2020-12/" not in declared:
            unknown = "" if dialect_of({"$schema": declared}) else ", which is unknown, so the schema was not validated"
            yield Seen(f"in {some(names, 3)}, $schema is {shown(declared)}{unknown}", subject="tools/list")


@rule(
    Tool,
    "schema.ref-dangling",
    "error",
    REFERENCES,
    expected="Each `$ref` leads to a part of the same schema.",
    fix="Put the definition under `$defs` at the root of this tool's schema, or write it out in place.",
)
def ref_dangling(tool: Tool) -> Findings:
    for name, nodes in tool.subschemas.items():
        schema = nodes[0][1]
        anchors = [node.get(key) for _, node in nodes for key in ("$anchor", "$dynamicAnchor") if key in node]
        for path, reference in _references(nodes):
            fragment = reference.partition("#")[2]
            is_anchor = fragment and not fragment.startswith("/")
            found = fragment in anchors if is_anchor else pointer_path(schema, fragment) is not None
            if not found and not _is_remote(schema, reference):
                yield f"{dotted(name, path)} refers to {shown(reference)}, which is not there"


@rule(
    Tool,
    "schema.ref-remote",
    "warning",
    REFERENCES,
    expected="A schema is complete in itself, since clients must not fetch a `$ref`.",
    fix="Copy the definition into `$defs`.",
)
def ref_remote(tool: Tool) -> Findings:
    for name, nodes in tool.subschemas.items():
        for path, reference in _references(nodes):
            if _is_remote(nodes[0][1], reference):
                yield f"{dotted(name, path)} refers to {shown(reference)}"


@rule(
    Tool,
    "schema.ref-recursive",
    "warning",
    "Hosts that inline each `$ref` for Gemini's `parameters` field cannot inline a cycle",
    expected="An input schema does not contain itself.",
    fix="Write out a fixed number of levels, or take a flat list of nodes that name their parents.",
)
def ref_recursive(tool: Tool) -> Findings:
    nodes = _inputs(tool)
    local = [
        (path, pointer_path(nodes[0][1], ref)) for path, ref in _references(nodes) if ref == "#" or ref[:2] == "#/"
    ]
    leads_to: dict[Path, set[Path]] = {target: set() for _, target in local if target is not None}
    for path, target in local:
        for length in range(len(path) + 1):
            if target is not None and path[:length] in leads_to:
                leads_to[path[:length]].add(target)
    try:
        TopologicalSorter(leads_to).prepare()
    except CycleError as cycle:
        yield f"{dotted('inputSchema', cycle.args[1][0])} refers back to itself"


@rule(
    Tool,
    "schema.ref",
    "note",
    "Some hosts drop `$ref` and `$defs` for Gemini, which leaves the parameter with no shape",
    expected="An input schema is written out without `$ref`.",
    fix="Inline the definitions, if a host sends this parameter as a string or leaves the tool out.",
    caused_by=("schema.ref-*",),
)
def ref(tool: Tool) -> Findings:
    if paths := [dotted("inputSchema", path) for path, _ in _references(_inputs(tool))]:
        yield f"$ref at {some(paths, 3)}"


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
    for path, node in _inputs(tool):
        if (node.get("type") == "array" or "array" in list_at(node, "type")) and "items" not in node:
            yield f"{dotted('inputSchema', path)} has no items"


@rule(
    Tool,
    "schema.boolean-property",
    "error",
    LEGACY_TOOL,
    expected="Each parameter's schema is an object. `true` and `false` are legal there only from 2026-07-28.",
    fix="Write {} in place of true, or better, give the type.",
)
def boolean_property(tool: Tool) -> Findings:
    for name, schema in _schemas(tool):
        for key, value in object_at(schema, "properties").items():
            if isinstance(value, bool):
                severity: Severity = "error" if tool.visit.era == "legacy" else "warning"
                yield Seen(f"{name}.properties.{key} is {shown(value)}", severity=severity)


@rule(
    Tool,
    "schema.type-array",
    "note",
    "Gemini refuses a list of types in a function's `parameters`, if the host passes it on",
    expected="Each `type` in an input schema is a single name.",
    fix="Give one type, and leave an optional parameter out of `required` in place of allowing null.",
)
def type_array(tool: Tool) -> Findings:
    if paths := [
        dotted("inputSchema", path) for path, node in _inputs(tool) if list_at(node, "type") and not _is_items(path)
    ]:
        yield f"a list of types at {some(paths, 3)}"


@rule(
    Tool,
    "schema.required-unknown",
    "warning",
    "Gemini refuses a schema that requires a property it does not define",
    expected="Each name in `required` is one of the `properties`.",
    fix="Take the name out of `required`, or define it under `properties`.",
)
def required_unknown(tool: Tool) -> Findings:
    schema = object_at(tool.descriptor, "inputSchema")
    if not any(key in schema for key in (*_COMBINATORS, "$ref", "patternProperties")):
        for name in list_at(schema, "required"):
            if isinstance(name, str) and name not in object_at(schema, "properties"):
                yield f"inputSchema requires {shown(name)}, and does not define it"


@rule(
    Tool,
    "schema.header-param",
    "error",
    core_clause("server/tools#x-mcp-header"),
    expected="`x-mcp-header` is a header name, used once, on a string, "
    "integer or boolean reached through `properties` alone.",
    fix="Give it a name of its own, of letters, digits and hyphens, on a plain property; or remove it. "
    "Over HTTP, clients must drop a tool with a bad one.",
)
def header_param(tool: Tool) -> Findings:
    used: set[str] = set()
    for path, node in _inputs(tool):
        if "x-mcp-header" not in node or tool.visit.era == "legacy":
            continue
        name, where = node["x-mcp-header"], dotted("inputSchema", path)
        if not isinstance(name, str) or not HEADER_NAME.fullmatch(name):
            yield f"{where}: {shown(name)} is not a header name"
        elif name.lower() in used:
            yield f"{where}: {shown(name)} is used twice"
        elif not path or len(path) % 2 or any(step != "properties" for step in path[::2]):
            yield f"{where} is not reached through `properties` alone"
        elif node.get("type") not in ("string", "integer", "boolean"):
            kind = f"has the type {shown(node['type'])}" if "type" in node else "has no `type` of its own"
            fix = 'Give it "type": "string", "integer" or "boolean". If it is optional, leave it out of `required`.'
            yield Seen(f"{where} {kind}, so the official SDKs drop the tool", fix)
        used.add(str(name).lower())


@rule(
    Tool,
    "schema.items-union",
    "warning",
    "With a Gemini model, GitHub Copilot CLI fails every request while one tool has a list of types in `items`",
    expected="The items of an array in an input schema have a single type.",
    fix='Give `items` one type, such as "object" in place of ["object", "null"].',
)
def items_union(tool: Tool) -> Findings:
    for path, node in _inputs(tool):
        if _is_items(path) and list_at(node, "type"):
            yield f"{dotted('inputSchema', path)}.type is {shown(node['type'])}"


@rule(
    Tool,
    "schema.pattern",
    "warning",
    "https://json-schema.org/draft/2020-12/json-schema-core#section-6.4",
    expected="A `pattern` is a regular expression of JavaScript (ECMA-262), valid with its `u` flag.",
    fix="Write it as JavaScript does: (?<name>...) for (?P<name>...), $ for \\Z, no (?i), and no \\ before _, - or :.",
)
def pattern(tool: Tool) -> Findings:
    for name, nodes in tool.subschemas.items():
        for path, node in nodes:
            for text in [text_at(node, "pattern"), *object_at(node, "patternProperties")]:
                if text and (problem := pattern_error(text)):
                    # The TypeScript SDK compiles each output schema with the flag, and few hosts an input schema.
                    is_mild = name == "inputSchema" and not pattern_error(text, flags="")
                    yield Seen(
                        f"{dotted(name, path)} has {shown(text)}: {problem}", severity="note" if is_mild else None
                    )


@rule(
    Tool,
    "schema.property-name",
    "warning",
    "Anthropic's API takes parameter names of 1 to 64 letters, digits, _, . and -, and Claude Code drops other tools",
    expected="A parameter's name is at most 64 letters, digits, underscores, dots and hyphens.",
    fix="Rename the parameter, and map it back in the handler.",
)
def property_name(tool: Tool) -> Findings:
    names = object_at(tool.descriptor, "inputSchema", "properties")
    return [f"a parameter is named {shown(name)}" for name in names if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name)]
