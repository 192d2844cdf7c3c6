"""The content blocks of a result."""

import io
import re
import warnings
from collections.abc import Iterator

from debug_server.check.collect.replies import Output
from debug_server.check.rule import Findings, rule
from debug_server.check.rules.listing import RESOURCE_FIELDS
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import (
    NUMBER,
    Fields,
    dig,
    field_problems,
    from_base64,
    list_at,
    lookalike,
    object_at,
    shown,
    text_at,
    why_not_base64,
)

RESULT = core_clause("server/tools#tool-result")
IMAGE = core_clause("server/tools#image-content")

_REQUIRED: dict[str, Fields] = {
    "text": {"text": str},
    "image": {"data": str, "mimeType": str},
    "audio": {"data": str, "mimeType": str},
    "resource_link": {"uri": str, "name": str},
    "resource": {"resource": dict},
}
_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
_MODEL_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/svg+xml": rb".{0,2000}?<svg",
}
_MAX_SIDE = 8000
_MAX_IMAGE_CHARACTERS = 5 * 2**20


def _encoded(output: Output) -> Iterator[tuple[str, str]]:
    for where, block in output.blocks("image", "audio", "resource"):
        path = ("resource", "blob") if block["type"] == "resource" else ("data",)
        if isinstance(text := dig(block, *path), str):
            yield ".".join([where, *path]), text


def _images(output: Output) -> Iterator[tuple[str, str, str, bytes]]:
    """For each image with bytes: its path, its declared type, the type of its bytes (or none), and the bytes."""
    for where, block in output.blocks("image"):
        if data := from_base64(text_at(block, "data")):
            # By its signature, as model APIs tell it. Pillow also refuses flaws that browsers pass over.
            actual = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, data, re.DOTALL)), "")
            yield where, text_at(block, "mimeType").lower(), actual, data


def _oversize(data: bytes) -> str:
    from PIL import Image

    try:
        # Only the header is read, so a picture of any size is safe to open.
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            return f"{image.width:,} by {image.height:,} pixels" if max(image.size) > _MAX_SIDE else ""
    except Image.DecompressionBombError:
        return "too large to open"
    except (OSError, ValueError):
        return ""


@rule(
    Output,
    "result.block-type",
    "error",
    RESULT,
    expected=f"Each block is an object whose `type` is one of {', '.join(_REQUIRED)}, in a version that has it.",
    fix='Wrap text as {"type": "text", "text": "..."}, and put data in `structuredContent`. '
    "One bad block fails the whole call.",
    field="result.content",
)
def block_type(output: Output) -> Findings:
    version = text_at(output.call.visit.greeting, "protocolVersion")
    for index, block in enumerate(list_at(output.result, "content")):
        kind = text_at(block, "type")
        if not isinstance(block, dict):
            yield f"content[{index}] is {shown(block, 60)}, not an object"
        elif kind not in _REQUIRED:
            meant = lookalike(kind, tuple(_REQUIRED))
            yield f"content[{index}].type is {shown(dig(block, 'type'))}" + (
                f", a slip for {shown(meant)}" if meant else ""
            )
        elif version and version < _SINCE.get(kind, ""):
            yield f"content[{index}].type is {shown(kind)}, which {version} does not have"


@rule(
    Output,
    "result.block-shape",
    "error",
    RESULT,
    expected="A block has the fields of its type: `text`; `data` and `mimeType`; `uri` and `name`; "
    "or a `resource` with `uri` and a body.",
    fix="Correct the field, and leave out keys that have no value. Text must be a string, so serialise data first.",
    field="result.content",
)
def block_shape(output: Output) -> Findings:
    for where, block in output.blocks(*_REQUIRED):
        optional = RESOURCE_FIELDS if block["type"] == "resource_link" else {"annotations": dict, "_meta": dict}
        yield from field_problems(block, where, _REQUIRED[block["type"]], optional)
        if block["type"] == "resource" and isinstance(resource := block.get("resource"), dict):
            body = "blob" if isinstance(resource.get("blob"), str) else "text"
            yield from field_problems(resource, f"{where}.resource", {"uri": str, body: str}, {"mimeType": str})


@rule(
    Output,
    "result.annotations",
    "error",
    core_clause("server/resources#annotations"),
    expected='`audience` lists "user" and "assistant", and `priority` is a number from 0 to 1.',
    fix="Correct the annotation, or leave it out.",
)
def annotations(output: Output) -> Findings:
    for where, block in output.blocks():
        given = object_at(block, "annotations")
        audience, priority = given.get("audience", []), given.get("priority", 0)
        if not isinstance(audience, list) or any(role not in ("user", "assistant") for role in audience):
            yield f"{where}.annotations.audience is {shown(audience)}"
        if type(priority) not in NUMBER or not 0 <= priority <= 1:
            yield f"{where}.annotations.priority is {shown(priority)}"
        yield from field_problems(given, f"{where}.annotations", {}, {"lastModified": str})


@rule(
    Output,
    "result.base64",
    "error",
    IMAGE,
    expected="`data` and `blob` are standard base64, with no prefix.",
    fix="Encode the bytes as base64, and drop any `data:...;base64,` in front.",
)
def base64(output: Output) -> Findings:
    return [f"{where} is {why_not_base64(text)}" for where, text in _encoded(output) if from_base64(text) is None]


@rule(
    Output,
    "result.empty-media",
    "warning",
    IMAGE,
    expected="An image or a sound has bytes.",
    fix="Leave the block out when there is nothing to send. "
    "An empty image can make a model API refuse the rest of the chat.",
)
def empty_media(output: Output) -> Findings:
    return [f"{where}.data is empty" for where, block in output.blocks("image", "audio") if block.get("data") == ""]


@rule(
    Output,
    "result.image-bytes",
    "warning",
    IMAGE,
    expected="An image's bytes are of the type that `mimeType` names.",
    fix="Take the type from the bytes, not from a file's name. "
    "A wrong one can make a model API refuse the rest of the chat.",
)
def image_bytes(output: Output) -> Findings:
    for where, declared, actual, _ in _images(output):
        if (
            declared
            and actual
            and declared != actual
            and (actual in _MODEL_IMAGE_TYPES or declared in _MODEL_IMAGE_TYPES)
        ):
            yield f"{where} is labelled {shown(declared)}, and its bytes are {actual}"
        elif not actual and declared in _MODEL_IMAGE_TYPES:
            yield f"{where} is labelled {declared}, and its bytes are not of that type"


@rule(
    Output,
    "result.image-type",
    "warning",
    "Anthropic's API takes PNG, JPEG, GIF and WebP images only",
    expected="An image is PNG, JPEG, GIF or WebP.",
    fix="Convert it to PNG, or send it to the view in `_meta`.",
)
def image_type(output: Output) -> Findings:
    for where, declared, actual, _ in _images(output):
        if declared and declared not in _MODEL_IMAGE_TYPES and actual not in _MODEL_IMAGE_TYPES:
            yield f"{where} is {shown(declared)}"


@rule(
    Output,
    "result.image-size",
    "warning",
    "Anthropic's API refuses an image over 8,000 pixels on a side, or over 5 MB",
    expected=f"An image is at most {_MAX_SIDE:,} pixels on a side, and 5 MB in base64.",
    fix="Scale it down. Once in a chat's history, it makes each later request fail too.",
)
def image_size(output: Output) -> Findings:
    for where, _, _, data in _images(output):
        if size := _oversize(data):
            yield f"{where} is {size}"
    for where, block in output.blocks("image"):
        if (length := len(text_at(block, "data"))) > _MAX_IMAGE_CHARACTERS:
            yield f"{where} is {length:,} characters of base64"
