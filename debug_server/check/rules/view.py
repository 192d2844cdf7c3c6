"""What `resources/read` gives for a view."""

import re

from debug_server.check.analysis.links import is_view_uri
from debug_server.check.collect.observed import View, body_of
from debug_server.check.collect.replies import refusal
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import APP_MIME_TYPE, DISPLAY_MODES, SILENT, apps_clause, apps_type_clause, core_clause
from debug_server.protocol.values import dig, field_problems, from_base64, letters, shown, text_at, why_not_base64
from debug_server.text import nearest

CONTENT = apps_clause("content-requirements")
FORMAT = apps_clause("ui-resource-format")

_SAME_TYPE = re.compile(r'(?i:text/html[ \t]*;[ \t]*profile)=(?:mcp-app|"mcp-app")')
_SLOW_SECONDS = 3
_LARGE_BYTES = 1_000_000
_MAX_COMPARED = 50


def _what_differs(wanted: str, got: str) -> str:
    if got.rstrip("/") == wanted.rstrip("/"):
        return "a trailing slash"
    if got.lower() == wanted.lower():
        return "letter case"
    if got.partition("?")[0] == wanted.partition("?")[0]:
        return "the query"
    return "punctuation or spaces" if letters(got) == letters(wanted) else ""


def _mime_hint(got: object) -> str:
    text = got.lower() if isinstance(got, str) else ""
    if "skybridge" in text:
        return ", which only ChatGPT reads"
    if text.partition(";")[0].strip() == "text/html" and "mcp" not in text:
        return ", without the profile"
    return ", which is almost right: most hosts compare it character for character" if "mcp" in text else ""


@rule(
    View,
    "view.unreadable",
    "error",
    apps_clause("behavior"),
    expected="The resource that a tool links exists, and can be read.",
    fix="Register a resource at exactly this URI, with a handler that returns the built HTML.",
    field="view.contents.0.uri",
)
def unreadable(view: View) -> Findings:
    if not (said := refusal(view.read)):
        return
    listed = [] if view.entry else list(filter(is_view_uri, view.visit.resources.by_name))[:_MAX_COMPARED]
    if near := [uri for uri in listed if _what_differs(view.uri, uri)] or nearest(view.uri, listed):
        how = _what_differs(view.uri, near[0])
        said += f"; the server lists {near[0]}" + (f", which differs only in {how}" if how else "")
        otherwise = "" if how else " If that is another view, register this one."
        yield Sighting(said, f"Link {near[0]}, character for character.{otherwise}")
    elif view.entry:
        fix = "Build the HTML, and read it by a path that starts from the server's own file."
        yield Sighting(said, f"The resource is listed, so its handler failed. {fix}")
    else:
        yield said


@rule(
    View,
    "view.no-contents",
    "error",
    core_clause("server/resources#reading-resources"),
    expected="The read returns `contents`, an array with one object.",
    fix=f'Return {{"contents": [{{"uri": ..., "mimeType": "{APP_MIME_TYPE}", "text": ...}}]}}.',
    field="view.contents",
)
def no_contents(view: View) -> Findings:
    result = view.read.result
    if result is None or view.item:
        return
    if result.get("resultType") == "input_required":
        yield Sighting("the read asks for more input before it gives the view", severity="warning")
    elif "content" in result and "contents" not in result:
        yield 'the key is "content", which is almost right: a read has "contents"'
    else:
        yield next(field_problems(result, "", {"contents": list}), f"contents is {shown(view.contents)}")


@rule(
    View,
    "view.several-contents",
    "warning",
    "basic-host and @mcp-ui/client refuse a view with more than one item",
    expected="The read returns exactly one content item.",
    fix="Return only the HTML. Inline scripts and styles, and give anything else a URI of its own.",
    field="view.contents",
)
def several_contents(view: View) -> Findings:
    if len(view.contents) > 1:
        yield f"{len(view.contents)} items, of types {shown([text_at(item, 'mimeType') for item in view.contents[:5]])}"


@rule(
    View,
    "view.uri",
    "error",
    FORMAT,
    expected="The content item's `uri` is the one that the tool links.",
    fix="Return the URI that was asked for, unchanged.",
    field="view.contents.0.uri",
)
def uri(view: View) -> Findings:
    if view.item and (got := dig(view.item, "uri")) != view.uri:
        how = _what_differs(view.uri, text_at(view.item, "uri"))
        said = f"uri is {shown(got)}" + (f", which differs only in {how}" if how else "")
        # The schema requires a string, and the official SDKs fail the read without one.
        yield Sighting(said, severity="warning" if isinstance(got, str) else None)


@rule(
    View,
    "view.mime-type",
    "error",
    CONTENT,
    expected=f"The content item's `mimeType` is exactly {APP_MIME_TYPE}.",
    fix=f'Set "mimeType": "{APP_MIME_TYPE}" on the item that resources/read returns, not only in the listing.',
    field="view.contents.0.mimeType",
)
def mime_type(view: View) -> Findings:
    if view.item and (got := dig(view.item, "mimeType")) != APP_MIME_TYPE:
        said = next(field_problems(view.item, "", {"mimeType": str}), f"mimeType is {shown(got)}{_mime_hint(got)}")
        # The same type in another spelling is legal, and works in a host that parses it.
        yield Sighting(said, severity="warning" if _SAME_TYPE.fullmatch(text_at(view.item, "mimeType")) else None)


@rule(
    View,
    "view.listed-mime-type",
    "warning",
    FORMAT,
    expected=f"The view's entry in resources/list has the type {APP_MIME_TYPE}, if it has one.",
    fix='Set "mimeType": "text/html;profile=mcp-app" where the resource is registered too.',
    aside=True,
    caused_by=("view.mime-type",),
)
def listed_mime_type(view: View) -> Findings:
    listed = view.entry.get("mimeType", APP_MIME_TYPE)
    if listed not in (APP_MIME_TYPE, view.item.get("mimeType")):
        yield f"listed as {shown(listed)}{_mime_hint(listed)}"


@rule(
    View,
    "view.no-body",
    "error",
    CONTENT,
    expected="The content item has the HTML in `text`, or as base64 in `blob`.",
    fix="Put the document in `text`, as a string. "
    "If it comes from a file, await the read and check that the build wrote it.",
    field="view.contents.0.text",
)
def no_body(view: View) -> Findings:
    if not view.item or text_at(view.item, "text").strip() or text_at(view.item, "blob"):
        return
    if present := [f"{key} is {shown(view.item[key])}" for key in ("text", "blob") if key in view.item]:
        yield " and ".join(present)
    else:
        yield f"neither text nor blob; the keys are {shown(list(view.item))}"


@rule(
    View,
    "view.text-and-blob",
    "warning",
    CONTENT,
    expected="The content item has `text` or `blob`, not both.",
    fix="Keep `text`, and leave `blob` out altogether. Hosts differ on which they use, and some test only "
    "whether the key is there.",
)
def text_and_blob(view: View) -> Findings:
    if "text" in view.item and "blob" in view.item and view.html:
        yield f"text is {shown(view.item['text'], 40)} and blob is {shown(view.item['blob'], 40)}"


@rule(
    View,
    "view.blob",
    "error",
    CONTENT,
    expected="`blob` is the document in standard base64.",
    fix="Send the HTML as `text`, or encode its UTF-8 bytes as base64 with no prefix.",
    field="view.contents.0.blob",
)
def blob(view: View) -> Findings:
    if (text := text_at(view.item, "blob")) and from_base64(text) is None:
        yield f"blob is {why_not_base64(text)}"


@rule(
    View,
    "view.blob-characters",
    "note",
    "@mcp-ui/client decodes a blob with only atob, which garbles everything outside ASCII",
    expected="A view with characters outside ASCII is sent as `text`.",
    fix="Send the HTML as `text`.",
)
def blob_characters(view: View) -> Findings:
    if not text_at(view.item, "text") and not view.html.isascii():
        yield "a blob with characters outside ASCII"


@rule(
    View,
    "view.changing",
    "warning",
    apps_clause("behavior"),
    expected="A view's HTML is the same at each read, since hosts cache it by URI.",
    fix="Keep data out of the HTML and send it in the tool's result. When the HTML changes, change the URI too.",
    aside=True,
)
def changing(view: View) -> Findings:
    again = body_of(dig(view.second_read.result, "contents", 0)) if view.second_read else ""
    if again and again != view.html:
        yield "two reads in a row gave different HTML"


@rule(
    View,
    "view.slow",
    "warning",
    SILENT,
    expected=f"A view is read within {_SLOW_SECONDS} s; until then the user sees an empty frame.",
    fix="Build the HTML ahead of time, and keep it in memory.",
    aside=True,
)
def slow(view: View) -> Findings:
    if view.read.response and view.read.seconds > _SLOW_SECONDS:
        yield f"the read took {view.read.seconds:.1f} s"


@rule(
    View,
    "view.large",
    "note",
    SILENT,
    expected="A view is under 1 MB; a host may read it again for each call.",
    fix="Minify it, or load large libraries from an origin in `resourceDomains`.",
)
def large(view: View) -> Findings:
    if len(view.html) >= _LARGE_BYTES:
        yield f"{len(view.html):,} characters of HTML"


@rule(
    View,
    "view.unlisted",
    "note",
    apps_clause("behavior"),
    expected="A view is in resources/list. Leaving it out is legal, but a host cannot then review it in advance.",
    fix="List the resource, if a host does not find it.",
)
def unlisted(view: View) -> Findings:
    if view.item and view.visit.resources.is_whole and not view.entry:
        yield "it can be read, and is not listed"


@rule(
    View,
    "view.display-modes",
    "warning",
    apps_type_clause("McpUiResourceMeta"),
    expected=f"`availableDisplayModes` is an array of {', '.join(DISPLAY_MODES)}, "
    "and `preferredDisplayMode` is one of those.",
    fix='Write, for example, "availableDisplayModes": ["inline", "fullscreen"]. '
    "For one bad mode, a host that uses the SDK's schema drops all of `_meta.ui`, with the policy.",
    field="view.contents.0._meta.ui",
)
def display_modes(view: View) -> Findings:
    modes = view.ui.get("availableDisplayModes", list(DISPLAY_MODES))
    if not isinstance(modes, list) or any(mode not in DISPLAY_MODES for mode in modes):
        yield f"availableDisplayModes is {shown(modes)}"
    elif "preferredDisplayMode" in view.ui and view.ui["preferredDisplayMode"] not in modes:
        said = f"preferredDisplayMode is {shown(view.ui['preferredDisplayMode'])}"
        yield Sighting(said, f"Prefer one of {shown(modes)}, or leave the key out.")
