"""Pads a result to an exact size, with marks that show where a host cut it."""

from base64 import b64encode
from typing import Any

import orjson

from debug_server.protocol.spec import Json
from debug_server.samples.blocks import image_block, text_block
from debug_server.samples.pictures import PNG_CHUNK_OVERHEAD, png, png_chunk
from debug_server.variants.context import Context
from debug_server.variants.steps import CannotHonour

# Ordinary words, so that the padding costs about as many tokens as prose would.
_WORDS = b"the quick brown fox jumps over the lazy dog while five wizards box and a pink jay mocks them from afar "
_END = b"[END]"
_SHORTEST_FILLER = 32
# A larger size is itself longer where the result echoes it, and its picture may compress less well.
_MARGIN = 200
_SLOT = "\0padding\0"
_SLOT_JSON = orjson.dumps(_SLOT)[1:-1]


def padded(result: Json, context: Context) -> bytes:
    """The result as compact, unescaped JSON of exactly `resultSize` code points."""
    size, channel = context.arguments["resultSize"], context.arguments["sizeIn"]
    _open_slot(result, channel)
    before, _, after = orjson.dumps(result).partition(_SLOT_JSON)
    room = size - len((before + after).decode())
    picture = png(context.marker("image")) if channel == "image" else None
    least_room = _base64_length(_smallest_png(picture)) if picture else _SHORTEST_FILLER
    if room < least_room:
        raise CannotHonour(
            f"Bad argument resultSize: {size} is too small. With these arguments use at least "
            f"{size - room + least_room + _MARGIN}, or 0 for no padding."
        )
    if picture is None:
        return b"".join((before, _filler(room), after))
    # Base64 grows four characters at a time. The rest go in the block's `_meta`, which follows its data.
    after = after.replace(b'"rest":""', b'"rest":"%b"' % (b"." * (room % 4)), 1)
    return b"".join((before, b64encode(_padded_png(picture, room // 4 * 3)), after))


def _open_slot(result: Json, channel: str) -> None:
    key = {"text": "content", "image": "content", "meta": "_meta"}.get(channel, channel)
    holder: Any = result.setdefault(key, {}) if channel == "meta" else result.get(key)
    if key == "content" and isinstance(holder, list):
        image = image_block(b"") | {"data": _SLOT, "_meta": {"rest": ""}}
        holder.append(text_block(_SLOT) if channel == "text" else image)
    elif key != "content" and isinstance(holder, dict):
        holder["padding"] = _SLOT
    else:
        raise CannotHonour(f"sizeIn is {channel}, but this result has no {key} to put the padding in.")


def _filler(length: int) -> bytearray:
    """`[START length]`, then `[@offset]` at that very offset every so often, then `[END]`."""
    filler = bytearray(_WORDS) * (length // len(_WORDS) + 1)
    del filler[length:]
    step = 100 if length <= 1_000_000 else 1_000
    for offset in range(0, length - 20, step):
        mark = b"[@%d]" % offset if offset else b"[START %d]" % length
        filler[offset : offset + len(mark)] = mark
    filler[-len(_END) :] = _END
    return filler


def _smallest_png(picture: bytes) -> int:
    return len(picture) + PNG_CHUNK_OVERHEAD + _SHORTEST_FILLER


def _base64_length(size: int) -> int:
    return -(-size // 3) * 4


def _padded_png(picture: bytes, size: int) -> bytes:
    """The same picture in a file of `size` bytes. Decoders skip a private chunk, however long it is."""
    filler = png_chunk(b"paDd", _filler(size - len(picture) - PNG_CHUNK_OVERHEAD))
    # The last chunk, which ends the file, is empty.
    return b"".join((picture[:-PNG_CHUNK_OVERHEAD], filler, picture[-PNG_CHUNK_OVERHEAD:]))
