"""Schemas that the specs do not allow."""

from debug_server.check.collect.observed import Tool, Visit
from debug_server.check.rule import Findings, Severity, Sighting, rule
from debug_server.protocol.headers import HEADER_NAME
from debug_server.protocol.spec import LEGACY_VERSION, core_clause
from debug_server.protocol.values import dig, field_problems, object_at, shown, some, text_at
from debug_server.schemas.patterns import pattern_error
from debug_server.schemas.structure import dialect_of, dotted, schema_error

TOOL = core_clause("server/tools#tool")
LEGACY_TOOL = core_clause("schema#tool", LEGACY_VERSION)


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
    for name, schema in tool.schemas:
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
    for name, schema in tool.schemas:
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
        for _, schema in tool.schemas:
            users.setdefault(text_at(schema, "$schema"), {})[tool.subject] = None
    for declared, names in users.items():
        if declared and "/draft/2020-12/" not in declared:
            unknown = "" if dialect_of({"$schema": declared}) else ", which is unknown, so the schema was not validated"
            yield Sighting(f"in {some(names, 3)}, $schema is {shown(declared)}{unknown}", subject="tools/list")


@rule(
    Tool,
    "schema.boolean-property",
    "error",
    LEGACY_TOOL,
    expected="Each parameter's schema is an object. `true` and `false` are legal there only from 2026-07-28.",
    fix="Write {} instead of true, or better, give the type.",
)
def boolean_property(tool: Tool) -> Findings:
    for name, schema in tool.schemas:
        for key, value in object_at(schema, "properties").items():
            if isinstance(value, bool):
                severity: Severity = "error" if tool.visit.era == "legacy" else "warning"
                yield Sighting(f"{name}.properties.{key} is {shown(value)}", severity=severity)


@rule(
    Tool,
    "schema.header-param",
    "error",
    core_clause("server/tools#x-mcp-header"),
    expected="`x-mcp-header` is a header name, used once, on a string, "
    "integer or boolean reached only through `properties`.",
    fix="Give it a name of its own, of letters, digits and hyphens, on a plain property; or remove it. "
    "Over HTTP, clients must drop a tool with a bad one.",
)
def header_param(tool: Tool) -> Findings:
    used: set[str] = set()
    for path, node in tool.inputs:
        if "x-mcp-header" not in node or tool.visit.era == "legacy":
            continue
        name, where = node["x-mcp-header"], dotted("inputSchema", path)
        if not isinstance(name, str) or not HEADER_NAME.fullmatch(name):
            yield f"{where}: {shown(name)} is not a header name"
        elif name.lower() in used:
            yield f"{where}: {shown(name)} is used twice"
        elif not path or len(path) % 2 or any(step != "properties" for step in path[::2]):
            yield f"{where} is not reached only through `properties`"
        elif node.get("type") not in ("string", "integer", "boolean"):
            kind = f"has the type {shown(node['type'])}" if "type" in node else "has no `type` of its own"
            fix = 'Give it "type": "string", "integer" or "boolean". If it is optional, leave it out of `required`.'
            yield Sighting(f"{where} {kind}, so the official SDKs drop the tool", fix)
        used.add(str(name).lower())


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
                    yield Sighting(
                        f"{dotted(name, path)} has {shown(text)}: {problem}", severity="note" if is_mild else None
                    )
