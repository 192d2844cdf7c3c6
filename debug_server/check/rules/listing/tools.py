"""Each tool's descriptor."""

import re

from debug_server.check.analysis.shapes import (
    DESCRIBED,
    icon_problems,
)
from debug_server.check.collect.observed import Tool
from debug_server.check.rule import Findings, Sighting, misspelled_keys, rule
from debug_server.protocol.spec import LEGACY_VERSION, core_clause
from debug_server.protocol.tasks import core_task_clause, declares_tasks
from debug_server.protocol.values import Fields, field_problems, object_at, shown, text_at

TOOL = core_clause("server/tools#tool")
NAMES = core_clause("server/tools#tool-names")

_TOOL_FIELDS: Fields = {**DESCRIBED, "outputSchema": dict, "annotations": dict, "execution": dict}
_HINTS: Fields = {
    "title": str,
    **dict.fromkeys(["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"], bool),
}
_SPEC_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_PORTABLE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@rule(
    Tool,
    "listing.tool-shape",
    "error",
    TOOL,
    expected="A tool has a `name`, and each of its other fields has the type that the schema gives.",
    fix="Give that field the right type, or leave it out instead of null. "
    "One bad tool makes the official SDKs reject the whole list.",
)
def tool_shape(tool: Tool) -> Findings:
    yield from field_problems(tool.descriptor, "", {"name": str}, _TOOL_FIELDS)
    yield from field_problems(object_at(tool.descriptor, "annotations"), "annotations", {}, _HINTS)
    yield from icon_problems(tool.descriptor)
    support = object_at(tool.descriptor, "execution").get("taskSupport", "optional")
    if tool.visit.era == "legacy" and support not in ("forbidden", "optional", "required"):
        yield f'execution.taskSupport is {shown(support)}, not "forbidden", "optional" or "required"'


@rule(
    Tool,
    "listing.task-undeclared",
    "error",
    core_task_clause("tool-level-negotiation"),
    expected="A legacy server whose tools offer tasks declares the capability `tasks.requests.tools.call`.",
    fix='Add "tasks": {"requests": {"tools": {"call": {}}}} to the capabilities. Without it, no host asks for a task.',
)
def task_undeclared(tool: Tool) -> Findings:
    support, visit = object_at(tool.descriptor, "execution").get("taskSupport"), tool.visit
    offers_tasks = visit.version == LEGACY_VERSION and support in ("optional", "required")
    if offers_tasks and not declares_tasks(visit.capabilities, "legacy"):
        said = f"execution.taskSupport is {shown(support)}, and the server does not declare tasks"
        yield Sighting(said, severity="warning" if support == "optional" else None)


@rule(
    Tool,
    "listing.misspelt-key",
    "warning",
    TOOL,
    expected="A tool's keys are spelled as in the spec; hosts ignore any other.",
    fix="Rename the key. With pydantic, dump the model with by_alias=True.",
)
def misspelt_key(tool: Tool) -> Findings:
    for holder, known in ((tool.descriptor, _TOOL_FIELDS), (object_at(tool.descriptor, "annotations"), _HINTS)):
        yield from misspelled_keys(holder, known)


@rule(
    Tool,
    "listing.name",
    "warning",
    NAMES,
    expected="A tool's name is 1 to 128 letters, digits, underscores, hyphens and dots.",
    fix="Rename the tool, and put the display name in `title`.",
)
def name(tool: Tool) -> Findings:
    if isinstance(text := tool.descriptor.get("name"), str) and not _SPEC_NAME.fullmatch(text):
        yield f"the name is {shown(text)}, {len(text)} characters"


@rule(
    Tool,
    "listing.name-not-portable",
    "warning",
    "OpenAI's API accepts names of at most 64 letters, digits, _ and -",
    expected="A tool's name has no dot, and at most 64 characters.",
    fix="Use a short name with underscores. Hosts often put the server's name in front of it.",
)
def name_not_portable(tool: Tool) -> Findings:
    text = text_at(tool.descriptor, "name")
    if _SPEC_NAME.fullmatch(text) and not _PORTABLE_NAME.fullmatch(text):
        yield "the name has a dot" if "." in text else f"the name has {len(text)} characters"


@rule(
    Tool,
    "listing.no-description",
    "note",
    TOOL,
    expected="A tool that the model can see has a description.",
    fix="Say what the tool does and when to use it; the model chooses by that.",
)
def no_description(tool: Tool) -> Findings:
    if tool.descriptor.get("description", "") == "" and tool.ui.get("visibility") != ["app"]:
        yield "no description"
