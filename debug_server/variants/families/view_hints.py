"""What the view asks of its frame."""

from debug_server.protocol.spec import Json
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import RESOURCE_FORMAT, item, ui_meta
from debug_server.variants.points import VIEW
from debug_server.variants.registry import VALID, Variant
from debug_server.variants.requirements import Requirement


@Variant(
    "view-permissions",
    "The view asks for the camera, the microphone, the location and writing to the clipboard.",
    VALID,
    RESOURCE_FORMAT,
    expect="Mounts the view, grants what it chooses to, and says which in hostCapabilities.sandbox.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def permissions(read: Json, context: Context) -> None:
    ui_meta(item(read))["permissions"] = {"camera": {}, "microphone": {}, "geolocation": {}, "clipboardWrite": {}}


@Variant(
    "view-border",
    "The view sets prefersBorder to true.",
    VALID,
    RESOURCE_FORMAT,
    expect="Draws a border and a background around the view.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def border(read: Json, context: Context) -> None:
    ui_meta(item(read))["prefersBorder"] = True


@Variant(
    "view-no-border",
    "The view sets prefersBorder to false.",
    VALID,
    RESOURCE_FORMAT,
    expect="Draws no border or background around the view.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def no_border(read: Json, context: Context) -> None:
    ui_meta(item(read))["prefersBorder"] = False
