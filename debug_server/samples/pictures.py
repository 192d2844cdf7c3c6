"""Small pictures that show a line of text."""

import colorsys
import html
import io
import struct
import zlib
from array import array
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

PNG_CHUNK_OVERHEAD = 12

_CELL = (16, 24)
_MARGIN = 20
# Two bits for each pixel give four shades.
_PIXELS_PER_BYTE = 4
_ZLIB_HEADER = b"\x78\x01"
_LAST_DEFLATE_BLOCK = b"\x03\x00"


def png(label: str, number: int = 0) -> bytes:
    """White lettering on a colour that follows from the label and the number.

    Put together from glyphs that are already packed, since going through Pillow would double the time of a call.
    """
    header, pixels = _lettering(label)
    return b"".join((header, _palette((zlib.crc32(label.encode()) + number * 120) % 360), pixels))


def png_chunk(kind: bytes, data: bytes | bytearray) -> bytes:
    return b"".join((struct.pack(">I", len(data)), kind, data, struct.pack(">I", zlib.crc32(data, zlib.crc32(kind)))))


@lru_cache(maxsize=16)
def _lettering(label: str) -> tuple[bytes, bytes]:
    """What stands before and after the palette in the file."""
    width, height = _size(label)
    # A row opens with the number of its filter, and 0 is none.
    edge = bytes(_MARGIN // _PIXELS_PER_BYTE)
    margin, packed_margin = _margin(width)
    rows = b"".join((b"\0", edge, (edge + b"\0" + edge).join(_rows(label)), edge))
    # The lettering is stored as it is, since compressing it would take longer than all the rest.
    stored = struct.pack("<BHH", 0, len(rows), len(rows) ^ 0xFFFF) + rows
    checksum = struct.pack(">I", zlib.adler32(margin + rows + margin))
    packed = b"".join((_ZLIB_HEADER, packed_margin, stored, packed_margin, _LAST_DEFLATE_BLOCK, checksum))
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 2, 3, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header, png_chunk(b"IDAT", packed) + png_chunk(b"IEND", b"")


def _rows(label: str) -> tuple[bytes, ...]:
    words = _glyph(" ") * len(label)
    for place, character in enumerate(label):
        words[place :: len(label)] = _glyph(character)
    return struct.unpack(f"{words.itemsize * len(label)}s" * _CELL[1], words)


@cache
def _margin(width: int) -> tuple[bytes, bytes]:
    """Blank rows, and the same as deflate blocks that can stand anywhere in a stream."""
    rows = bytes(1 + width // _PIXELS_PER_BYTE) * _MARGIN
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return rows, packer.compress(rows) + packer.flush(zlib.Z_FULL_FLUSH)


@cache
def _palette(hue_degrees: int) -> bytes:
    shades = (colorsys.hls_to_rgb(hue_degrees / 360, lightness, 0.6) for lightness in (0.32, 0.55, 0.8, 1))
    return png_chunk(b"PLTE", bytes(round(part * 255) for shade in shades for part in shade))


def _size(label: str) -> tuple[int, int]:
    return len(label) * _CELL[0] + 2 * _MARGIN, _CELL[1] + 2 * _MARGIN


def _picture(label: str) -> "Image":
    from PIL import Image

    return Image.open(io.BytesIO(png(label)))


def _encode(image: "Image", image_format: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


def in_format(label: str, image_format: str, **options: object) -> bytes:
    """The picture in any format that Pillow writes."""
    return _encode(_picture(label).convert("RGB"), image_format, **options)


def wide_png(label: str, width: int) -> bytes:
    """The label again and again, large enough to read after a host has scaled the picture down."""
    tile = _picture(label)
    tile = tile.resize((tile.width * 4, tile.height * 4))
    strip = tile.crop((0, 0, width, tile.height))
    for left in range(tile.width, width, tile.width):
        strip.paste(tile, (left, 0))
    return _encode(strip, "PNG")


def svg(label: str) -> bytes:
    width, height = _size(label)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
        '<rect width="100%" height="100%" fill="#215283"/>'
        '<text x="50%" y="50%" fill="#fff" font-family="monospace" font-size="24" text-anchor="middle" '
        f'dominant-baseline="central">{html.escape(label)}</text></svg>'
    ).encode()


@cache
def _glyph(character: str) -> "array[int]":
    """The character's packed pixels. Each row is one 32-bit word."""
    from PIL import Image, ImageDraw, ImageFont

    cell = Image.new("L", _CELL)
    centre = (_CELL[0] / 2, _CELL[1] / 2)
    ImageDraw.Draw(cell).text(centre, character, fill=255, font=ImageFont.load_default(20), anchor="mm")
    packed = Image.frombytes("P", _CELL, bytes(level // 64 for level in cell.tobytes())).tobytes("raw", "P;2")
    return array("I", packed)
