"""What reading the view returns."""

from debug_server.spec import APP_MIME_TYPE, Json, apps_clause
from debug_server.variants.context import Context
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, VIOLATION, Variant

RESOURCE_FORMAT = apps_clause("ui-resource-format")


@Variant(
    "view-wrong-mime",
    "The view is read back as plain text/html, without the mcp-app profile.",
    VIOLATION,
    RESOURCE_FORMAT,
    expect="Declines to mount it, names the MIME type, and still shows the text result.",
).at(VIEW)
def wrong_mime(read: Json, context: Context) -> None:
    read["contents"][0]["mimeType"] = "text/html"


@Variant(
    "view-multiple-contents",
    "Reading the view returns two contents: the view, then a second HTML document.",
    UNUSUAL,
    RESOURCE_FORMAT,
    expect="Mounts the item whose URI it asked for, or declines and says that it wants exactly one.",
).at(VIEW)
def multiple_contents(read: Json, context: Context) -> None:
    html = '<!doctype html><html lang="en"><title>Second item</title><p>The host mounted the second item.</p></html>'
    read["contents"].append({"uri": read["contents"][0]["uri"] + "#second", "mimeType": APP_MIME_TYPE, "text": html})
