"""Where the tool links its view, and by what kind of URI."""

from debug_server.names import VIEW_URI
from debug_server.probe_paths import PROBE_PATHS
from debug_server.protocol.spec import Json, apps_clause
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import CONTENT_REQUIREMENTS, RESOURCE_DISCOVERY, ui_meta
from debug_server.variants.points import RESULT, TOOL
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement

FLAT_KEY = "ui/resourceUri"


def _take_link(tool: Json) -> str:
    uri: str = tool.pop("_meta")["ui"]["resourceUri"]
    return uri


@Variant(
    "view-no-link",
    "The server has a view, but the tool does not link it.",
    VALID,
    apps_clause("behavior"),
    expect="Delivers the result, and mounts no view.",
    requirement=Requirement.DECLINE,
).at(TOOL)
def no_link(tool: Json, context: Context) -> None:
    _take_link(tool)


@Variant(
    "view-flat-link",
    'The tool links its view only by the deprecated flat key, _meta["ui/resourceUri"].',
    UNUSUAL,
    RESOURCE_DISCOVERY,
    expect="Mounts the view, as the official SDK does; or shows only the text result.",
    requirement=Requirement.MAY_DECLINE,
).at(TOOL)
def flat_link(tool: Json, context: Context) -> None:
    tool["_meta"] = {FLAT_KEY: _take_link(tool)}


@Variant(
    "view-both-links",
    "The tool links its view by the nested key and by the deprecated flat one, as the official SDK does.",
    VALID,
    RESOURCE_DISCOVERY,
    expect="Mounts the view.",
).at(TOOL)
def both_links(tool: Json, context: Context) -> None:
    tool["_meta"][FLAT_KEY] = ui_meta(tool)["resourceUri"]


@Variant(
    "view-links-differ",
    "The tool's nested key links this view, and its deprecated flat key links another, the known-good one.",
    UNUSUAL,
    RESOURCE_DISCOVERY,
    expect="Mounts the view of the nested key, which names this variant.",
).at(TOOL)
def links_differ(tool: Json, context: Context) -> None:
    tool["_meta"][FLAT_KEY] = VIEW_URI


@Variant(
    "view-result-link",
    "The link to the view is in the _meta of the result, and not on the tool.",
    UNUSUAL,
    apps_clause("1-predeclared-resources-vs-inline-embedding"),
    expect="Shows the text result. It does not have to mount a view, since only a tool's link counts.",
    excludes=("includeMeta",),
    requirement=Requirement.MAY_DECLINE,
).at(TOOL)
def result_link(tool: Json, context: Context) -> None:
    _take_link(tool)


@result_link.also(RESULT)
def link_in_result(result: Json, context: Context) -> None:
    ui_meta(result).setdefault("resourceUri", result_link.view_uri)


@Variant(
    "view-openai-link",
    'The tool links its view only by _meta["openai/outputTemplate"], the key of OpenAI\'s Apps SDK.',
    UNUSUAL,
    RESOURCE_DISCOVERY,
    expect="Shows the text result. It does not have to mount a view, unless it supports that SDK too.",
    requirement=Requirement.MAY_DECLINE,
).at(TOOL)
def openai_link(tool: Json, context: Context) -> None:
    tool["_meta"] = {"openai/outputTemplate": _take_link(tool)}


@Variant(
    "view-http-link",
    "The tool links a web page on this server, by its http(s) URL, instead of a ui:// resource.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect="Does not frame the page. Ideally, says that the link is not a ui:// URI, and still shows the text result.",
    needs_http=True,
    requirement=Requirement.DECLINE,
).at(TOOL)
def http_link(tool: Json, context: Context) -> None:
    ui_meta(tool)["resourceUri"] = context.address + PROBE_PATHS["frame"]


@Variant(
    "view-gated",
    "The tool links its view only for a client that advertises the MCP Apps extension.",
    VALID,
    apps_clause("server-behavior"),
    expect="Advertises the extension if it can show views, and so mounts this one.",
).at(TOOL)
def gated(tool: Json, context: Context) -> None:
    if not context.advertises_apps:
        _take_link(tool)
