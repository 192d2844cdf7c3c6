"""`$ref` in a schema."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from debug_server.check.collect.observed import Tool
from debug_server.check.rule import Findings, rule
from debug_server.protocol.spec import Json, core_clause
from debug_server.protocol.values import shown, some, text_at
from debug_server.schemas.structure import Path, dotted, pointer_path

REFERENCES = core_clause("basic#ref-resolution")


def _references(nodes: list[tuple[Path, Json]]) -> Iterator[tuple[Path, str]]:
    # An `$id` below the root changes what references mean, so they are left alone there.
    if not any("$id" in node for _, node in nodes[1:]):
        yield from ((path, node["$ref"]) for path, node in nodes if text_at(node, "$ref"))


def _is_remote(schema: Json, reference: str) -> bool:
    return reference.partition("#")[0] not in ("", schema.get("$id"))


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
    expected="A schema is self-contained, since clients must not fetch a `$ref`.",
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
    nodes = tool.inputs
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
    if paths := [dotted("inputSchema", path) for path, _ in _references(tool.inputs)]:
        yield f"$ref at {some(paths, 3)}"
