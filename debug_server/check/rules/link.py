"""The link from a tool to its view, and who may call the tool."""

import re

from debug_server.check.analysis.links import FLAT, NESTED, OPENAI, is_view_uri
from debug_server.check.collect.observed import Survey, Tool, Visit
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import apps_clause
from debug_server.protocol.values import ABSENT, dig, letters, lookalike, misspelt, object_at, shown, some

DISCOVERY = apps_clause("resource-discovery")
VISIBILITY = apps_clause("visibility")
LINK_FIELD = "tool._meta.ui.resourceUri"
VISIBILITY_FIELD = "tool._meta.ui.visibility"

RESOURCE_KEYS = ("csp", "permissions", "domain", "prefersBorder")
_AUDIENCES = ("model", "app")


def _write(uri: object) -> str:
    return f'Give the tool "_meta": {{"ui": {{"resourceUri": {shown(uri)}}}}}.'


@rule(
    Visit,
    "link.none",
    "warning",
    DISCOVERY,
    expected="A tool links a view with `_meta.ui.resourceUri`.",
    fix="Add the link to the tool's descriptor in tools/list. "
    "A server that is not meant to have a view can ignore this.",
    field=LINK_FIELD,
    caused_by=("link.ui-shape", "result.late-link"),
)
def none(visit: Visit) -> Findings:
    if not (visit.apps and visit.tools.is_whole and visit.tools.items) or any(
        tool.link for tool in visit.described_tools
    ):
        return
    if views := [uri for uri in visit.resources.by_name if is_view_uri(uri)]:
        yield Sighting(f"no tool links a view, though the server lists {some(views)}", _write(views[0]))
    else:
        yield Sighting("no tool links a view, so hosts show text only", severity="note")


@rule(
    Tool,
    "link.misplaced",
    "error",
    DISCOVERY,
    expected="The link is at `_meta.ui.resourceUri`, spelled exactly like that.",
    fix="Move the link there; hosts look nowhere else, and show text only.",
    field=LINK_FIELD,
    caused_by=("link.ui-shape",),
)
def misplaced(tool: Tool) -> Findings:
    if (link := tool.link) and link.path not in (NESTED, FLAT, OPENAI):
        # Under any other key, a view's URI may be only the server's own data.
        is_meant = re.search("resource|template|ui$|uri$", letters(link.path[-1]))
        said = f"the link is misspelled or misplaced, at {link.where}"
        yield Sighting(said, _write(link.value), None if is_meant else "warning")


@rule(
    Tool,
    "link.flat-key",
    "warning",
    DISCOVERY,
    expected='The link is at `_meta.ui.resourceUri`. The flat key `_meta["ui/resourceUri"]` is deprecated.',
    fix="Add the nested key. The flat one may stay beside it for older hosts.",
    field=LINK_FIELD,
)
def flat_key(tool: Tool) -> Findings:
    if (link := tool.link) and link.path == FLAT:
        yield Sighting(f"only {link.where} is set", f"{_write(link.value)} The flat key may stay beside it.")


@rule(
    Tool,
    "link.openai-only",
    "warning",
    DISCOVERY,
    expected="The link is at `_meta.ui.resourceUri`; only ChatGPT reads `openai/outputTemplate`.",
    fix="Add the standard key beside it.",
    field=LINK_FIELD,
)
def openai_only(tool: Tool) -> Findings:
    if (link := tool.link) and link.path == OPENAI:
        yield Sighting(f"only {link.where} is set", _write(link.value))


@rule(
    Tool,
    "link.conflict",
    "warning",
    DISCOVERY,
    expected="The nested link and the flat one name the same view.",
    fix="Set both from one constant, or drop the flat key.",
)
def conflict(tool: Tool) -> Findings:
    nested, flat = dig(tool.descriptor, *NESTED), dig(tool.descriptor, *FLAT)
    if nested and flat and nested != flat:
        yield f"the nested link is {shown(nested)} and the flat one is {shown(flat)}"


@rule(
    Tool,
    "link.scheme",
    "error",
    apps_clause("content-requirements"),
    expected="The link is a string that starts with ui://.",
    fix="Serve the HTML as a resource at a ui:// URI, and link that. Hosts load no view from the web.",
    field=LINK_FIELD,
)
def scheme(tool: Tool) -> Findings:
    if not (link := tool.link) or not link.is_read_by_hosts or link.uri:
        return
    said = f"{link.where} is {shown(link.value)}"
    if link.value is None:
        yield Sighting(said, "Leave the key out of a tool that has no view.", "warning")
    elif near := re.fullmatch(r"\s*ui[:/]+(.*?)\s*", str(link.value)[:300], re.IGNORECASE):
        yield Sighting(f"{said}, which is almost right", f"Write ui://{near[1]}, in the link and in the resource.")
    else:
        yield said


@rule(
    Tool,
    "link.ui-shape",
    "error",
    DISCOVERY,
    expected="A tool's `_meta.ui` is an object.",
    fix='Write "ui": {"resourceUri": "ui://..."}.',
    field="tool._meta.ui",
)
def ui_shape(tool: Tool) -> Findings:
    if (ui := dig(tool.descriptor, "_meta", "ui")) is not ABSENT and not isinstance(ui, dict):
        yield f"_meta.ui is {shown(ui)}"


@rule(
    Tool,
    "link.view-metadata",
    "warning",
    apps_clause("metadata-location", "draft"),
    expected="`csp`, `permissions`, `domain` and `prefersBorder` are on the view's resource. "
    "Hosts ignore them on a tool.",
    fix="Move it to `_meta.ui` of the content item that resources/read returns.",
    field="tool._meta.ui",
)
def view_metadata(tool: Tool) -> Findings:
    in_force = tool.visit.view_metadata.get(tool.link.uri if tool.link else "", {})
    for key, value in tool.ui.items():
        # A copy of what the view itself declares does no harm.
        if (meant := lookalike(key, RESOURCE_KEYS)) and in_force.get(meant) != value and tool.visit.apps:
            yield f"the tool has _meta.ui.{key}: {shown(value)}"


@rule(
    Tool,
    "link.visibility",
    "error",
    VISIBILITY,
    expected='`visibility` is an array of "model" and "app".',
    fix='Write "visibility": ["model", "app"], or only one of the two, or leave it out for both.',
    field=VISIBILITY_FIELD,
)
def visibility(tool: Tool) -> Findings:
    value = tool.ui.get("visibility", [])
    if not isinstance(value, list) or any(audience not in _AUDIENCES for audience in value):
        # Hosts skip an entry that they do not know.
        is_usable = isinstance(value, list) and any(audience in value for audience in _AUDIENCES)
        yield Sighting(f"visibility is {shown(value)}", severity="warning" if is_usable else None)


@rule(
    Tool,
    "link.visibility-misplaced",
    "warning",
    VISIBILITY,
    expected="Visibility is at `_meta.ui.visibility`; without it, both the model and the view can call the tool.",
    fix='Write it as "_meta": {"ui": {"visibility": [...]}} on the tool.',
    field=VISIBILITY_FIELD,
)
def visibility_misplaced(tool: Tool) -> Findings:
    if "visibility" in tool.ui:
        return
    for key, _ in misspelt(tool.ui, ["visibility"]):
        yield f"_meta.ui has {shown(key)}"
    for where, holder in (("the tool", tool.descriptor), ("_meta", object_at(tool.descriptor, "_meta"))):
        for key in ("visibility", "ui/visibility", "ui.visibility"):
            if holder.get(key) in (["app"], ["model"], "app", "model"):
                yield f"{where} has {shown(key)}: {shown(holder[key])}"


@rule(
    Tool,
    "link.nobody",
    "warning",
    VISIBILITY,
    expected="Someone can call the tool.",
    fix='Write "visibility": ["model", "app"], or list only who may call it. Hosts differ on an empty list.',
    field=VISIBILITY_FIELD,
)
def nobody(tool: Tool) -> Findings:
    if tool.ui.get("visibility") == []:
        yield "visibility is []"


@rule(
    Tool,
    "link.view-cannot-call",
    "note",
    VISIBILITY,
    expected="A view can call the tool that opened it, as for a refresh button.",
    fix='Add "app" to `visibility`, if the view calls this tool. Hosts refuse the call otherwise.',
    field=VISIBILITY_FIELD,
)
def view_cannot_call(tool: Tool) -> Findings:
    if tool.link and tool.ui.get("visibility") == ["model"]:
        yield 'the tool has a view, and visibility is ["model"]'


@rule(
    Visit,
    "link.never-opened",
    "warning",
    VISIBILITY,
    expected="The model can see a tool that opens each view.",
    fix='Give the link to the tool that the model calls, or add "model" to the visibility of one that has it.',
    field=LINK_FIELD,
)
def never_opened(visit: Visit) -> Findings:
    unlinked = some(
        tool.subject for tool in visit.described_tools if not tool.link and tool.ui.get("visibility") != ["app"]
    )
    hint = f"; no link on {unlinked}" if unlinked else ""
    for view in visit.views:
        if view.tools and all(
            tool.ui.get("visibility") == ["app"] and "entrypoints" not in tool.ui for tool in view.tools
        ):
            yield Sighting(
                f"linked only by app-only tools: {some(tool.subject for tool in view.tools)}{hint}", subject=view.uri
            )


@rule(
    Tool,
    "link.data-tool",
    "note",
    "Some hosts are reported to pass an open view only the results of tools that link it",
    expected="A tool that feeds an open view has that view's link.",
    fix="Give it the view's `_meta.ui.resourceUri`, if its result does not reach the view.",
)
def data_tool(tool: Tool) -> Findings:
    if tool.ui.get("visibility") == ["app"] and not tool.link:
        yield "an app-only tool with no link"


@rule(
    Survey,
    "link.gated",
    "note",
    apps_clause("server-behavior"),
    expected="A view is linked for the clients that should see it. This is legal, and can look like a missing link.",
    fix="Make the client advertise the Apps extension (the Inspector's CLI: --advertise-apps), or link for everyone.",
)
def gated(survey: Survey) -> Findings:
    for plain in survey.open_visits:
        if not plain.apps and plain.tools.is_whole and (with_apps := survey.visit(plain.era)):
            linked = {tool.subject for tool in plain.described_tools if tool.link}
            if names := [
                tool.subject for tool in with_apps.described_tools if tool.link and tool.subject not in linked
            ]:
                yield f"linked only for a client that advertises Apps: {some(names)}"
                return
