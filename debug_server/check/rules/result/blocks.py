"""The content blocks of a result."""

import io
import re
import warnings
from collections.abc import Iterator

from debug_server.check.analysis.shapes import BLOCK_FIELDS, annotation_problems, block_problems, block_type_problems
from debug_server.check.collect.replies import CallOutput
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import (
    dig,
    from_base64,
    list_at,
    shown,
    text_at,
    why_not_base64,
)

RESULT = core_clause("server/tools#tool-result")
IMAGE = core_clause("server/tools#image-content")

_MODEL_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/svg+xml": rb".{0,2000}?<svg",
}
_AS_IMAGE = 'Write the block as {"type": "image", "data": BASE64, "mimeType": "image/png"}.'
_FIX_BY_TYPE = {
    "json": 'Put the data in `structuredContent`, and a JSON string of it in {"type": "text", "text": "..."}.',
    "image_url": _AS_IMAGE,
    "input_image": _AS_IMAGE,
}
_MAX_SIDE = 8000
_MAX_IMAGE_CHARACTERS = 10 * 2**20
_MAX_ON_BEDROCK = 5 * 2**20


def _encoded(output: CallOutput) -> Iterator[tuple[str, str]]:
    for where, block in output.blocks("image", "audio", "resource"):
        path = ("resource", "blob") if block["type"] == "resource" else ("data",)
        if isinstance(text := dig(block, *path), str):
            yield ".".join([where, *path]), text


def _images(output: CallOutput) -> Iterator[tuple[str, str, str, bytes]]:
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
    CallOutput,
    "result.block-type",
    "error",
    RESULT,
    expected=f"Each block is an object whose `type` is one of {', '.join(BLOCK_FIELDS)}, in a version that has it.",
    fix='Wrap text as {"type": "text", "text": "..."}, and put data in `structuredContent`. '
    "One bad block fails the whole call.",
    field="result.content",
)
def block_type(output: CallOutput) -> Findings:
    for index, block in enumerate(list_at(output.result, "content")):
        fix = _FIX_BY_TYPE.get(text_at(block, "type"), "")
        for problem in block_type_problems(block, f"content[{index}]", output.call.visit.version):
            yield Sighting(problem, fix)


@rule(
    CallOutput,
    "result.block-shape",
    "error",
    RESULT,
    expected="A block has the fields of its type: `text`; `data` and `mimeType`; `uri` and `name`; "
    "or a `resource` with `uri` and a body.",
    fix="Give that field the right type, and leave out keys that have no value. "
    "Text must be a string, so serialize data first.",
    field="result.content",
)
def block_shape(output: CallOutput) -> Findings:
    for where, block in output.blocks(*BLOCK_FIELDS):
        if block["type"] == "image" and "source" in block and "data" not in block:
            yield Sighting(f"{where} has `source`, as in a model's API, instead of `data` and `mimeType`", _AS_IMAGE)
        else:
            yield from block_problems(block, where)


@rule(
    CallOutput,
    "result.annotations",
    "error",
    core_clause("server/resources#annotations"),
    expected='`audience` lists "user" and "assistant", and `priority` is a number from 0 to 1.',
    fix='Write, for example, "annotations": {"audience": ["user"], "priority": 0.5}, or leave them out.',
)
def annotations(output: CallOutput) -> Findings:
    return [problem for where, block in output.blocks() for problem in annotation_problems(block, where)]


@rule(
    CallOutput,
    "result.base64",
    "error",
    IMAGE,
    expected="`data` and `blob` are standard base64, with no prefix.",
    fix="Encode the bytes as base64, and drop any `data:...;base64,` in front.",
)
def base64(output: CallOutput) -> Findings:
    return [f"{where} is {why_not_base64(text)}" for where, text in _encoded(output) if from_base64(text) is None]


@rule(
    CallOutput,
    "result.empty-media",
    "warning",
    IMAGE,
    expected="An image or audio block is not empty.",
    fix="Leave the block out when there is nothing to send. "
    "An empty image can make a model API refuse the rest of the chat.",
)
def empty_media(output: CallOutput) -> Findings:
    return [f"{where}.data is empty" for where, block in output.blocks("image", "audio") if block.get("data") == ""]


@rule(
    CallOutput,
    "result.image-bytes",
    "warning",
    IMAGE,
    expected="An image's bytes are of the type that `mimeType` names.",
    fix="Detect the type from the bytes, not from a file's name. "
    "A wrong one can make a model API refuse the rest of the chat.",
)
def image_bytes(output: CallOutput) -> Findings:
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
    CallOutput,
    "result.image-type",
    "warning",
    "Anthropic's API accepts PNG, JPEG, GIF and WebP images only",
    expected="An image is PNG, JPEG, GIF or WebP.",
    fix="Convert it to PNG, or send it to the view in `_meta`.",
)
def image_type(output: CallOutput) -> Findings:
    for where, declared, actual, _ in _images(output):
        if declared and declared not in _MODEL_IMAGE_TYPES and actual not in _MODEL_IMAGE_TYPES:
            yield f"{where} is {shown(declared)}"


@rule(
    CallOutput,
    "result.image-size",
    "warning",
    "Anthropic's API refuses an image over 8,000 pixels on a side, or over 10 MB (5 MB on Amazon Bedrock)",
    expected=f"An image is at most {_MAX_SIDE:,} pixels on a side, and 10 MB in base64.",
    fix="Scale it down. Once in a chat's history, it makes each later request fail too.",
)
def image_size(output: CallOutput) -> Findings:
    for where, _, _, data in _images(output):
        if size := _oversize(data):
            yield f"{where} is {size}"
    for where, block in output.blocks("image"):
        if (length := len(text_at(block, "data"))) > _MAX_IMAGE_CHARACTERS:
            yield f"{where} is {length:,} characters of base64"
        elif length > _MAX_ON_BEDROCK:
            yield Sighting(f"{where} is {length:,} characters of base64, too many for Amazon Bedrock", severity="note")
