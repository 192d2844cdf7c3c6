"""The lists, and their pages."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from debug_server.check.analysis.shapes import DESCRIBED, RESOURCE_FIELDS, annotation_problems, icon_problems
from debug_server.check.collect.listing import Listing
from debug_server.check.collect.observed import Survey, Visit
from debug_server.check.collect.replies import lacks_capability, refusal
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import METHOD_NOT_FOUND, core_clause
from debug_server.protocol.values import Fields, dig, field_problems, list_at, shown, some, text_at

LISTING = core_clause("server/tools#listing-tools")
NAMES = core_clause("server/tools#tool-names")
PAGINATION = core_clause("server/utilities/pagination")

_ITEM_FIELDS: dict[str, tuple[Fields, Fields]] = {
    # A tool's fields have a rule of their own.
    "tools": ({}, {}),
    "resources": ({"uri": str, "name": str}, RESOURCE_FIELDS),
    "resourceTemplates": ({"uriTemplate": str, "name": str}, RESOURCE_FIELDS),
    "prompts": ({"name": str}, {**DESCRIBED, "arguments": list}),
}
_MANY_TOOLS = 128
_SCOPES = {"public", "private"}


def _item_problems(listing: Listing, item: Any, where: str) -> Iterator[str]:
    yield from field_problems(item, where, *_ITEM_FIELDS[listing.key])
    if listing.key == "prompts":
        for index, argument in enumerate(list_at(item, "arguments")):
            optional = {"title": str, "description": str, "required": bool}
            yield from field_problems(argument, f"{where}.arguments[{index}]", {"name": str}, optional)
    elif listing.key != "tools":
        yield from annotation_problems(item, where)
    if listing.key != "tools":
        yield from icon_problems(item, where)


@rule(
    Visit,
    "listing.refused",
    "error",
    core_clause("server/tools#capabilities"),
    expected="A server that declares tools, resources or prompts answers each page of their list.",
    fix="Return the list from this method, even if it is empty, and accept each cursor that you return.",
)
def refused(visit: Visit) -> Findings:
    for listing in visit.listings:
        if not listing.pages or (listing.key == "tools" and "tools" not in visit.capabilities):
            continue
        last = listing.pages[-1]
        if not (said := refusal(last)) or lacks_capability(visit, last):
            continue
        seen = Sighting(said, severity=None if listing.key == "tools" else "warning", subject=listing.method)
        if dig(last.error, "code") == METHOD_NOT_FOUND:
            empty = f'Answer {listing.method} with {{"{listing.key}": []}}'
            if listing is visit.templates:
                seen = seen._replace(fix=f"{empty}, or hosts that ask for templates log an error.", severity="note")
            else:
                seen = seen._replace(fix=f"{empty} or the real list, or remove `{listing.key}` from the capabilities.")
        yield seen


@rule(
    Visit,
    "listing.shape",
    "error",
    LISTING,
    expected="A page contains an array of objects, and `nextCursor` is a string or absent. "
    "Each resource, template and prompt has the fields of its kind.",
    fix="Give that field the right type, and leave out keys that have no value, instead of null. "
    "One bad item makes the official SDKs reject the whole list.",
)
def shape(visit: Visit) -> Findings:
    for listing in visit.listings:
        problems = [
            problem
            for page in listing.pages
            if page.result is not None
            for problem in field_problems(page.result, "", {listing.key: list}, {"nextCursor": str})
        ]
        for index, item in enumerate(listing.items):
            problems += _item_problems(listing, item, f"{listing.key}[{index}]")
        yield from (Sighting(problem, subject=listing.method) for problem in problems)


@rule(
    Visit,
    "listing.cursor-loop",
    "error",
    PAGINATION,
    expected="Each `nextCursor` leads to a new page, and the last page has none.",
    fix="Read `params.cursor`, and leave `nextCursor` out of the last page. An empty string is a cursor too.",
)
def cursor_loop(visit: Visit) -> Findings:
    for listing in visit.listings:
        if listing.stopped == "loop":
            last = listing.pages[-1]
            cursor = shown(dig(last.result, "nextCursor"))
            said = f"page {len(listing.pages)} gave the cursor {cursor} again; {last.summary}"
            yield Sighting(said, severity=None if listing.key == "tools" else "warning", subject=last.method)


@rule(
    Visit,
    "listing.endless",
    "error",
    PAGINATION,
    expected="The list has a last page.",
    fix="Leave `nextCursor` out of the last page. "
    "If the list really is this long, use larger pages or raise --timeout.",
)
def endless(visit: Visit) -> Findings:
    for listing in visit.listings:
        if listing.stopped == "endless":
            said = f"still more after {len(listing.pages):,} pages and {len(listing.items):,} {listing.key}"
            # Nothing bounds the other lists, and a view need not be in one.
            yield Sighting(said, severity=None if listing.key == "tools" else "note", subject=listing.method)


@rule(
    Visit,
    "listing.cache-scope",
    "warning",
    core_clause("server/utilities/caching#interaction-with-pagination"),
    expected="In 2026-07-28, each page of a list has the same `cacheScope`.",
    fix="Send the same `cacheScope` on every page. A shared cache would otherwise hand out part of a private list.",
    aside=True,
)
def cache_scope(visit: Visit) -> Findings:
    for listing in visit.listings:
        if visit.era == "modern" and {text_at(page.result, "cacheScope") for page in listing.pages} >= _SCOPES:
            yield Sighting("one page is public and another is private", subject=listing.method)


@rule(
    Visit,
    "listing.empty",
    "warning",
    LISTING,
    expected="The server lists a tool; a view is shown only for a tool's call.",
    fix="Register the tools before the server connects. A server with only resources or prompts can ignore this.",
)
def empty(visit: Visit) -> Findings:
    if not visit.apps or not visit.tools.pages or visit.tools.items:
        return
    if "tools" not in visit.capabilities:
        yield Sighting("the server declares no tools", severity="note")
    elif visit.tools.arrived and (visit.prompts.items or visit.resources.items) and not visit.views:
        yield Sighting("tools/list is empty", severity="note")
    elif visit.tools.arrived:
        yield "tools/list is empty"


@rule(
    Visit,
    "listing.many-tools",
    "warning",
    "VS Code, and OpenAI's chat API, accept at most 128 tools in a request",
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
        yield f"added or removed after the call: {some(sorted(names))}"


@rule(
    Visit,
    "listing.duplicate-name",
    "warning",
    NAMES,
    expected="Each tool has a name of its own.",
    fix="Rename one. Model APIs refuse a whole request that has two tools with the same name.",
)
def duplicate_name(visit: Visit) -> Findings:
    for name, count in Counter(tool.subject for tool in visit.described_tools).items():
        if count > 1:
            yield Sighting(f"listed {count} times", subject=name)
