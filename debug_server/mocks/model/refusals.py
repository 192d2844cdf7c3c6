"""What each vendor documents that its API does not accept. The scripted model notes it, and answers all the same."""

import io
import re
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass

from debug_server.host_checks.model_input import VendorRefusal
from debug_server.mocks.model.conversation import Attachment, Conversation

_MOST_IMAGES = 100


@dataclass(frozen=True)
class _Names:
    pattern: str
    longest: int
    source: str


@dataclass(frozen=True)
class _Images:
    formats: tuple[str, ...]
    source: str
    longest_side: int | None = None


_OPENAI_CHAT = "https://platform.openai.com/docs/api-reference/chat/create"
_OPENAI_IMAGES = _Images(("png", "jpeg", "webp", "gif"), "https://developers.openai.com/api/docs/guides/images-vision")
_CLAUDE = "https://platform.claude.com/docs/en"

# The reference of the Responses API gives no rule for a name.
_NAMES = {
    "openai-chat": _Names(r"[\w-]+", 64, _OPENAI_CHAT),
    "anthropic": _Names(r"[\w-]+", 128, f"{_CLAUDE}/agents-and-tools/tool-use/define-tools"),
    "gemini": _Names(r"[A-Za-z_][\w.:-]*", 128, "https://ai.google.dev/api/caching#FunctionDeclaration"),
}
_IMAGES = {
    "openai-chat": _OPENAI_IMAGES,
    "openai-responses": _OPENAI_IMAGES,
    "anthropic": _Images(("png", "jpeg", "webp", "gif"), f"{_CLAUDE}/build-with-claude/vision", 8000),
    "gemini": _Images(
        ("png", "jpeg", "webp", "heic", "heif"), "https://ai.google.dev/gemini-api/docs/image-understanding"
    ),
}


def refusals(api: str, conversation: Conversation) -> list[VendorRefusal]:
    found: dict[str, str] = {}
    if names := _NAMES.get(api):
        for tool in conversation.tools:
            if len(tool.name) > names.longest:
                found[f"a tool name of over {names.longest} characters"] = names.source
            if not re.fullmatch(names.pattern, tool.name, re.ASCII):
                found["a tool name with a character that is not allowed"] = names.source
    parts = (part for output in conversation.outputs for part in output.parts)
    images = [part for part in parts if isinstance(part, Attachment) and part.kind == "image"]
    for image in images[:_MOST_IMAGES]:
        found |= dict.fromkeys(_faults(image, _IMAGES[api]), _IMAGES[api].source)
    if api == "openai-chat" and conversation.has_attachment_in_output:
        found["an attachment in a tool message"] = _OPENAI_CHAT
    return [VendorRefusal(what=what, source=source) for what, source in found.items()]


def _faults(image: Attachment, rules: _Images) -> Iterator[str]:
    from PIL import Image

    if image.data is None:
        return
    if image.mime_type.removeprefix("image/") not in rules.formats:
        known = re.fullmatch(r"image/[\w.+-]{1,30}", image.mime_type, re.ASCII)
        yield f"an image of type {image.mime_type}" if known else "an image with no usable type"
    elif "hei" not in image.mime_type:
        try:
            # Only the header is read.
            file = io.BytesIO(b64decode(image.data, validate=True))
            size = Image.open(file, formats=["PNG", "JPEG", "WEBP", "GIF"]).size
        except (ValueError, OSError):
            yield "an image whose data is no picture"
            return
        except Image.DecompressionBombError:
            # Pillow opens none with this many pixels.
            size = (Image.MAX_IMAGE_PIXELS or 0, 0)
        if rules.longest_side and max(size) > rules.longest_side:
            yield f"an image with a side of over {rules.longest_side} pixels"
