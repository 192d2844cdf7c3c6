"""What reading the view returns."""

from datetime import UTC, datetime

from debug_server.protocol.spec import (
    APP_MIME_TYPE,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    LEGACY_RESOURCE_NOT_FOUND,
    Json,
    apps_clause,
    core_clause,
)
from debug_server.samples.blocks import as_base64
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import (
    ADDITIONS_GO_BEFORE,
    CONTENT_REQUIREMENTS,
    HOST_NOTIFICATIONS,
    RESOURCE_FORMAT,
    card,
    extend_view,
    item,
)
from debug_server.variants.points import READ_FLOW, RESOURCES, VIEW
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Flow, RpcError, Wait

LINK_BEHAVIOR = apps_clause("behavior")
SLOW_READ_SECONDS = 5
# Two, three and four bytes in UTF-8.
WIDE_CHARACTERS = "é € 🎉"


@Variant(
    "view-multiple-contents",
    "Reading the view returns two contents: the view, then a second HTML document.",
    UNUSUAL,
    RESOURCE_FORMAT,
    expect="Mounts the item whose URI it asked for, or declines and says that it wants exactly one.",
    requirement=Requirement.MAY_DECLINE,
).at(VIEW)
def multiple_contents(read: Json, context: Context) -> None:
    html = '<!doctype html><html lang="en"><title>Second item</title><p>The host mounted the second item.</p></html>'
    read["contents"].append({"uri": item(read)["uri"] + "#second", "mimeType": APP_MIME_TYPE, "text": html})


@Variant(
    "view-no-contents",
    "Reading the view returns an empty list of contents.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect="Mounts nothing. Ideally, says that the read was empty, and still shows the text result.",
    requirement=Requirement.DECLINE,
).at(VIEW)
def no_contents(read: Json, context: Context) -> None:
    read["contents"].clear()


@Variant(
    "view-no-body",
    "The view is read back with its URI and MIME type, but with neither text nor blob.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect="Mounts nothing. Ideally, says that the HTML is missing, and still shows the text result.",
    requirement=Requirement.DECLINE,
).at(VIEW)
def no_body(read: Json, context: Context) -> None:
    del item(read)["text"]


@Variant(
    "view-uri-mismatch",
    "The view is read back under a different URI from the one requested: it lacks the .html at the end.",
    UNUSUAL,
    RESOURCE_FORMAT,
    expect="Mounts the only item, or declines and names both URIs.",
    requirement=Requirement.MAY_DECLINE,
).at(VIEW)
def uri_mismatch(read: Json, context: Context) -> None:
    uri = item(read)["uri"]
    item(read)["uri"] = uri.removesuffix(".html") if uri.endswith(".html") else f"{uri}.html"


@Variant(
    "view-missing",
    "The tool links a view that does not exist: it is not listed, and reading it fails.",
    VIOLATION,
    LINK_BEHAVIOR,
    expect="Mounts nothing. Ideally, says that the view could not be read, names its URI, and still shows the "
    "text result.",
    requirement=Requirement.DECLINE,
).at(VIEW)
def missing(read: Json, context: Context) -> None:
    code = INVALID_PARAMS if context.era == "modern" else LEGACY_RESOURCE_NOT_FOUND
    raise RpcError(code, "Resource not found", {"uri": item(read)["uri"]})


def leave_unlisted(listing: Json, context: Context) -> None:
    listing["resources"].pop()


missing.also(RESOURCES)(leave_unlisted)

Variant(
    "view-unlisted",
    "The view can be read, but resources/list leaves it out.",
    VALID,
    LINK_BEHAVIOR,
    expect="Reads the URI that the tool links, and mounts the view.",
).at(RESOURCES)(leave_unlisted)


@Variant(
    "view-read-error",
    "The view is listed, but reading it fails with an internal error, as when its file was never built.",
    UNUSUAL,
    core_clause("server/resources#error-handling"),
    expect="Mounts nothing. Ideally, shows the server's error, and still shows the text result.",
    requirement=Requirement.DECLINE,
).at(VIEW)
def read_error(read: Json, context: Context) -> None:
    raise RpcError(INTERNAL_ERROR, "Simulated failure: no such file or directory, open 'dist/mcp-app.html'")


@Variant(
    "view-slow-read",
    f"Reading the view takes {SLOW_READ_SECONDS} seconds, so the tool's result is ready first.",
    VALID,
    HOST_NOTIFICATIONS,
    expect="Keeps the input and the result until the handshake is complete, then delivers both.",
).at(READ_FLOW)
def slow_read(context: Context) -> Flow:
    yield Wait(SLOW_READ_SECONDS)


@Variant(
    "view-blob",
    "The view is read back as a base64 blob, and has characters of two, three and four bytes.",
    VALID,
    CONTENT_REQUIREMENTS,
    expect="Decodes the blob as UTF-8 and mounts it, with each character intact.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def blob(read: Json, context: Context) -> None:
    escaped = WIDE_CHARACTERS.encode("ascii", "xmlcharrefreplace").decode()
    lines = f'<p id="as-bytes">{WIDE_CHARACTERS}</p><p id="as-references">{escaped}</p>'
    sample = card("These two lines match if the host decoded the blob as UTF-8", lines)
    # A `--view` file has no place for the card, so it gets the comment alone.
    html = item(read).pop("text").replace(ADDITIONS_GO_BEFORE, sample + ADDITIONS_GO_BEFORE, 1)
    item(read)["blob"] = as_base64(f"{html}<!-- {WIDE_CHARACTERS} -->".encode())


@Variant(
    "view-blob-invalid",
    "The view's blob is not base64: it contains the plain HTML.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect="Mounts nothing. Ideally, says that the blob cannot be decoded, and still shows the text result.",
    requirement=Requirement.DECLINE,
).at(VIEW)
def blob_invalid(read: Json, context: Context) -> None:
    item(read)["blob"] = item(read).pop("text")


@Variant(
    "view-text-and-blob",
    "The view is read back with both text and blob, each with the same HTML.",
    UNUSUAL,
    CONTENT_REQUIREMENTS,
    expect="Mounts either one.",
).at(VIEW)
def text_and_blob(read: Json, context: Context) -> None:
    item(read)["blob"] = as_base64(item(read)["text"].encode())


@Variant(
    "view-changing",
    "Each read returns new HTML under the same URI, with its number and time, to show what the host caches.",
    VALID,
    LINK_BEHAVIOR,
    expect="May cache the view. If a second call shows the same number and time, it does.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def changing(read: Json, context: Context) -> None:
    title = f"Read number {context.count('view reads')}, at {datetime.now(UTC).isoformat(' ', 'milliseconds')}"
    advice = "<p>Call the tool again. If this heading stays the same, the host has cached the view.</p>"
    if context.is_relayed:
        item(read)["text"] += card(title, advice)
    else:
        extend_view(read, context, card(title, advice))
