"""The lists of tools and resources, and each tool's descriptor."""

import re
from collections import Counter

from debug_server.check.collect.observed import Survey, Tool, Visit
from debug_server.check.collect.replies import refusal
from debug_server.check.rule import Findings, Seen, rule
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import Fields, dig, field_problems, list_at, misspelt, object_at, shown, some, text_at

LISTING = core_clause("server/tools#listing-tools")
TOOL = core_clause("server/tools#tool")
NAMES = core_clause("server/tools#tool-names")
PAGINATION = core_clause("server/utilities/pagination")

RESOURCE_FIELDS: Fields = {
    "title": str,
    "description": str,
    "mimeType": str,
    "size": int,
    "annotations": dict,
    "_meta": dict,
}
_TOOL_FIELDS: Fields = {
    "title": str,
    "description": str,
    "outputSchema": dict,
    "annotations": dict,
    "icons": list,
    "_meta": dict,
}
_HINTS: Fields = {
    "title": str,
    **dict.fromkeys(["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"], bool),
}
_SPEC_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_PORTABLE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_MANY_TOOLS = 128
_SCOPES = {"public", "private"}


@rule(
    Visit,
    "listing.refused",
    "error",
    core_clause("server/tools#capabilities"),
    expected="A server that declares tools or resources answers each page of their list.",
    fix="Implement the method, even if its list is empty, and accept each cursor that you hand out.",
)
def refused(visit: Visit) -> Findings:
    for listing in (visit.tools, visit.resources):
        if listing.pages and listing.key in visit.capabilities and (said := refusal(listing.pages[-1])):
            yield Seen(said, subject=f"{listing.key}/list")


@rule(
    Visit,
    "listing.shape",
    "error",
    LISTING,
    expected="A page holds an array of objects, and `nextCursor` is a string or absent. "
    "A resource has `uri` and `name`.",
    fix='Return {"tools": [...]} or {"resources": [...]}. Leave out keys that have no value, in place of null.',
)
def shape(visit: Visit) -> Findings:
    for listing in (visit.tools, visit.resources):
        problems = [
            problem
            for page in listing.pages
            if page.result is not None
            for problem in field_problems(page.result, "", {listing.key: list}, {"nextCursor": str})
        ]
        for index, item in enumerate(listing.items):
            fields = ({}, {}) if listing.key == "tools" else ({"uri": str, "name": str}, RESOURCE_FIELDS)
            problems += field_problems(item, f"{listing.key}[{index}]", *fields)
        yield from (Seen(problem, subject=f"{listing.key}/list") for problem in problems)


@rule(
    Visit,
    "listing.cursor-loop",
    "error",
    PAGINATION,
    expected="Each `nextCursor` leads to a new page, and the last page has none.",
    fix="Read `params.cursor`, and leave `nextCursor` out of the last page. An empty string is a cursor too.",
)
def cursor_loop(visit: Visit) -> Findings:
    for listing in (visit.tools, visit.resources):
        if listing.stopped == "loop":
            last = listing.pages[-1]
            cursor = shown(dig(last.result, "nextCursor"))
            said = f"page {len(listing.pages)} gave the cursor {cursor} again; {last.summary}"
            yield Seen(said, subject=last.method)


@rule(
    Visit,
    "listing.endless",
    "error",
    PAGINATION,
    expected="The pages come to an end.",
    fix="Leave `nextCursor` out of the last page. "
    "If the list really is this long, use larger pages or raise --timeout.",
)
def endless(visit: Visit) -> Findings:
    for listing in (visit.tools, visit.resources):
        if listing.stopped == "endless":
            said = f"still more after {len(listing.pages):,} pages and {len(listing.items):,} {listing.key}"
            # Nothing bounds a list of resources, and a view need not be in it.
            yield Seen(said, severity=None if listing.key == "tools" else "note", subject=f"{listing.key}/list")


@rule(
    Visit,
    "listing.cache-scope",
    "error",
    core_clause("server/utilities/caching#interaction-with-pagination"),
    expected="In 2026-07-28, each page of a list has the same `cacheScope`.",
    fix="Choose the scope for the whole list. A shared cache would otherwise hand out part of a private one.",
    aside=True,
)
def cache_scope(visit: Visit) -> Findings:
    for listing in (visit.tools, visit.resources):
        if visit.era == "modern" and {text_at(page.result, "cacheScope") for page in listing.pages} >= _SCOPES:
            yield Seen("one page is public and another is private", subject=f"{listing.key}/list")


@rule(
    Visit,
    "listing.empty",
    "warning",
    LISTING,
    expected="The server lists a tool; a view is shown only for a tool's call.",
    fix="Register the tools before the server connects. A server of resources or prompts alone can ignore this.",
)
def empty(visit: Visit) -> Findings:
    if not visit.apps or not visit.tools.pages or visit.tools.items:
        return
    if "tools" not in visit.capabilities:
        yield Seen("the server declares no tools", severity="note")
    elif visit.tools.arrived:
        yield "tools/list is empty"


@rule(
    Visit,
    "listing.many-tools",
    "warning",
    "VS Code, and OpenAI's chat API, take at most 128 tools in a request",
    expected=f"The model is offered at most {_MANY_TOOLS} tools.",
    fix="Merge tools, or split the server.",
)
def many_tools(visit: Visit) -> Findings:
    if (count := sum(tool.ui.get("visibility") != ["app"] for tool in visit.described_tools)) > _MANY_TOOLS:
        yield f"{count:,} tools"


@rule(
    Survey,
    "listing.eras-differ",
    "warning",
    core_clause("basic/versioning#compatibility-matrix"),
    expected="Both eras list the same tools, with the same links.",
    fix="Register tools in one place for both eras.",
)
def eras_differ(survey: Survey) -> Findings:
    visits = [visit for visit in survey.open_visits if visit.apps and visit.tools.is_whole]
    # A call may change the list before the second era sees it.
    if len(visits) == 2 and not visits[0].calls:
        first, second = ({tool.subject: tool.link for tool in visit.described_tools} for visit in visits)
        if names := [name for name in first | second if first.get(name, "absent") != second.get(name, "absent")]:
            yield f"listed or linked in one era only: {some(names)}"


@rule(
    Visit,
    "listing.changed-by-call",
    "warning",
    core_clause("server/tools#capabilities"),
    expected="In 2026-07-28, a call does not change the list of tools.",
    fix="List every tool from the start, and have one that cannot be used yet say so in its result.",
    aside=True,
)
def changed_by_call(visit: Visit) -> Findings:
    if visit.relisting.is_whole and (names := visit.relisting.by_name.keys() ^ visit.tools.by_name.keys()):
        yield f"came or went after the call: {some(sorted(names))}"


@rule(
    Visit,
    "listing.duplicate-name",
    "warning",
    NAMES,
    expected="Each tool has a name of its own.",
    fix="Rename one. Model APIs refuse a whole request that holds two tools of one name.",
)
def duplicate_name(visit: Visit) -> Findings:
    for name, count in Counter(tool.subject for tool in visit.described_tools).items():
        if count > 1:
            yield Seen(f"listed {count} times", subject=name)


@rule(
    Tool,
    "listing.tool-shape",
    "error",
    TOOL,
    expected="A tool has a `name`, and each of its other fields has the type that the schema gives.",
    fix="Correct the field, or leave it out in place of null. "
    "One bad tool makes the official SDKs reject the whole list.",
)
def tool_shape(tool: Tool) -> Findings:
    yield from field_problems(tool.descriptor, "", {"name": str}, _TOOL_FIELDS)
    yield from field_problems(object_at(tool.descriptor, "annotations"), "annotations", {}, _HINTS)
    for index, icon in enumerate(list_at(tool.descriptor, "icons")):
        yield from field_problems(icon, f"icons[{index}]", {"src": str}, {"mimeType": str, "sizes": list})


@rule(
    Tool,
    "listing.misspelt-key",
    "warning",
    TOOL,
    expected="A tool's keys are spelt as in the spec; hosts ignore any other.",
    fix="Rename the key. With pydantic, dump the model with by_alias=True.",
)
def misspelt_key(tool: Tool) -> Findings:
    for holder, known in ((tool.descriptor, _TOOL_FIELDS), (object_at(tool.descriptor, "annotations"), _HINTS)):
        for key, meant in misspelt(holder, known):
            yield f"{shown(key)} looks like a slip for {shown(meant)}"


@rule(
    Tool,
    "listing.name",
    "warning",
    NAMES,
    expected="A tool's name is 1 to 128 letters, digits, underscores, hyphens and dots.",
    fix="Rename the tool, and put the words for people in `title`.",
)
def name(tool: Tool) -> Findings:
    if isinstance(text := tool.descriptor.get("name"), str) and not _SPEC_NAME.fullmatch(text):
        yield f"the name is {shown(text)}, {len(text)} characters"


@rule(
    Tool,
    "listing.name-not-portable",
    "warning",
    "OpenAI's API takes names of at most 64 letters, digits, _ and -",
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
