"""Content blocks, as the spec spells them."""

from base64 import b64encode
from functools import lru_cache

from debug_server.protocol.spec import Json


def as_base64(data: bytes) -> str:
    return b64encode(data).decode()


# There are only a few sounds.
_sound_as_base64 = lru_cache(maxsize=8)(as_base64)


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def image_block(data: bytes, mime_type: str = "image/png") -> Json:
    return {"type": "image", "data": as_base64(data), "mimeType": mime_type}


def audio_block(data: bytes) -> Json:
    return {"type": "audio", "data": _sound_as_base64(data), "mimeType": "audio/wav"}


def resource_block(contents: Json) -> Json:
    return {"type": "resource", "resource": contents}
