"""Small pictures that show a line of text."""

import colorsys
import html
import io
import zlib
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

_CELL = (17, 28)
_MARGIN = 16


def picture(label: str, number: int = 0) -> "Image":
    """White lettering on a colour that follows from the label and the number."""
    from PIL import Image

    width, height = _CELL
    canvas = Image.new("P", (len(label) * width + 2 * _MARGIN, height + 2 * _MARGIN))
    for position, character in enumerate(label):
        canvas.paste(_glyph(character), (_MARGIN + position * width, _MARGIN))
    hue = (zlib.crc32(label.encode()) / 2**32 + number / 3) % 1
    shades = (colorsys.hls_to_rgb(hue, lightness, 0.6) for lightness in (0.32, 0.55, 0.8, 1))
    canvas.putpalette([round(part * 255) for shade in shades for part in shade])
    return canvas


def encode(image: "Image", image_format: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


@lru_cache(maxsize=256)
def png(label: str, number: int = 0) -> bytes:
    return encode(picture(label, number), "PNG", compress_level=1)


def in_format(label: str, image_format: str, **options: object) -> bytes:
    """The picture in any format that Pillow writes."""
    return encode(picture(label).convert("RGB"), image_format, **options)


def wide_png(label: str, width: int) -> bytes:
    """The label again and again, large enough to read after a host has scaled the picture down."""
    tile = picture(label)
    tile = tile.resize((tile.width * 4, tile.height * 4))
    strip = tile.crop((0, 0, width, tile.height))
    for left in range(tile.width, width, tile.width):
        strip.paste(tile, (left, 0))
    return encode(strip, "PNG")


def svg(label: str) -> bytes:
    width, height = len(label) * _CELL[0] + 2 * _MARGIN, _CELL[1] + 2 * _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
        '<rect width="100%" height="100%" fill="#215283"/>'
        '<text x="50%" y="50%" fill="#fff" font-family="monospace" font-size="24" text-anchor="middle" '
        f'dominant-baseline="central">{html.escape(label)}</text></svg>'
    ).encode()


@cache
def _glyph(character: str) -> "Image":
    """Drawn once, in four shades, because setting type costs far more than the rest of a call."""
    from PIL import Image, ImageDraw, ImageFont

    cell = Image.new("L", _CELL)
    centre = (_CELL[0] / 2, _CELL[1] / 2)
    ImageDraw.Draw(cell).text(centre, character, fill=255, font=ImageFont.load_default(21), anchor="mm")
    return Image.frombytes("P", _CELL, bytes(level // 64 for level in cell.tobytes()))
