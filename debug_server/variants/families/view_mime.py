"""The MIME type that the view is read back with."""

from debug_server.protocol.spec import Json
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import CONTENT_REQUIREMENTS, item
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, VIOLATION, Variant
from debug_server.variants.requirements import Requirement

DECLINES = "Declines to mount it. Ideally, names the MIME type, and still shows the text result."


@Variant(
    "view-wrong-mime",
    "The view is read back as plain text/html, without the mcp-app profile.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect=DECLINES,
    requirement=Requirement.DECLINE,
).at(VIEW)
def wrong_mime(read: Json, context: Context) -> None:
    item(read)["mimeType"] = "text/html"


@Variant(
    "view-skybridge-mime",
    "The view is read back as text/html+skybridge, the type of OpenAI's Apps SDK.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect="Unless it supports that SDK too, declines to mount it, names the MIME type, and shows the text result.",
).at(VIEW)
def skybridge_mime(read: Json, context: Context) -> None:
    item(read)["mimeType"] = "text/html+skybridge"


@Variant(
    "view-no-mime",
    "The view is read back with no MIME type; only its entry in the listing has one.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect="Mounts nothing. Ideally, says that the MIME type is missing, and still shows the text result.",
    requirement=Requirement.DECLINE,
).at(VIEW)
def no_mime(read: Json, context: Context) -> None:
    del item(read)["mimeType"]


@Variant(
    "view-spaced-mime",
    "The view's MIME type has a space after its semicolon: the same type, but not the string that the spec gives.",
    UNUSUAL,
    CONTENT_REQUIREMENTS,
    expect="Mounts it, or declines and quotes the MIME type so that the space is visible.",
    requirement=Requirement.MAY_DECLINE,
).at(VIEW)
def spaced_mime(read: Json, context: Context) -> None:
    item(read)["mimeType"] = "text/html; profile=mcp-app"
