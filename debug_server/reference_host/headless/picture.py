"""Judges from a picture of a view, and from where its page says the text is, what a user can see."""

import io
from dataclasses import dataclass

from PIL import Image, ImageChops, ImageFilter

from debug_server.protocol.values import shown
from debug_server.reference_host.headless.mount import Look

# WCAG asks for 4.5. This is far below it: text that hardly shows at all.
_FAINT = 1.7
_INVISIBLE = 1.15
# How far a pixel must be from the background, of 255, to be ink.
_INK, _STRONG_INK = 8, 24
_FEWEST_PIXELS = 20
# In a square of 7 pixels, a border fills less than this, and a letter or a shape more.
_DENSE = 0.3
_BLACK = "rgb(0, 0, 0)"


@dataclass
class Piece:
    """One text node."""

    text: str
    length: int
    color: str
    # The element that lies on top of it.
    cover: str
    # seen, away, below, beside or clipped, as `views/headless/page.js` has them.
    place: str
    # Its first line, if nothing covers it.
    box: tuple[int, int, int, int] | None


@dataclass
class Measure:
    text: str
    pieces: list[Piece]
    # The style that hides some text.
    hidden: str
    has_media: bool
    # Some element has a background.
    has_boxes: bool
    is_animated: bool
    # It has an element that can change its picture by itself, as a GIF does.
    may_move: bool
    markup: str
    height: float
    scrolls: bool
    # The page has no background and no dark colour scheme.
    is_light_and_clear: bool

    @property
    def expects_light_behind(self) -> bool:
        """It chose its text's colour and left the background to the host."""
        return self.is_light_and_clear and any(piece.color != _BLACK for piece in self.pieces)


def look_at(measure: Measure, png: bytes) -> Look:
    """`png` is empty if the frame has no height."""
    look = Look(measure.text, png, has_media=measure.has_media, hidden=measure.hidden, markup=measure.markup)
    look.has_content = bool(measure.pieces) or measure.has_media
    look.is_animated, look.may_move = measure.is_animated, measure.may_move
    if measure.pieces and all(piece.cover for piece in measure.pieces):
        look.cover = measure.pieces[0].cover
    if not png:
        look.is_blank = True
        return look
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    judged = [(piece, *found) for piece in measure.pieces if (found := _contrast(picture, piece))]
    faint = [each for each in judged if each[1] < _FAINT]
    if faint:
        piece, ratio, behind = max(faint, key=lambda each: each[0].length)
        look.faint_share = sum(each[0].length for each in faint) / sum(each[0].length for each in judged)
        look.faint = f"{shown(piece.text)} is {piece.color} on rgb{behind}, a contrast of {ratio:.1f} to 1"
    if cut := [piece for piece in measure.pieces if piece.place not in ("seen", "away")]:
        placed = sum(piece.length for piece in measure.pieces if piece.place != "away")
        look.cut_share = sum(piece.length for piece in cut) / placed
        look.cut_side, look.cut = cut[0].place, cut[0].text
        look.scrolls = measure.scrolls and cut[0].place != "clipped"
    look.is_blank = all(ratio < _INVISIBLE for _, ratio, _ in judged) and not _has_ink(picture, measure)
    return look


def _contrast(picture: Image.Image, piece: Piece) -> tuple[float, tuple[int, ...]] | None:
    """Between the commonest colour in the piece's box and the one furthest from it; and the commonest."""
    if not piece.box:
        return None
    left, top, right, bottom = piece.box
    box = max(left, 0), max(top, 0), min(right, picture.width), min(bottom, picture.height)
    # A font that this machine lacks, such as one of icons, may draw nothing.
    if box[2] - box[0] < 2 or box[3] - box[1] < 2 or not any(map(str.isalnum, piece.text)):
        return None
    colours = _colours(picture.crop(box))
    behind = max(colours)[1]
    by_lightness = sorted((colour for _, colour in colours), key=lambda rgb: 2 * rgb[0] + 7 * rgb[1] + rgb[2])
    levels = [_luminance(colour) + 0.05 for colour in (behind, by_lightness[0], by_lightness[-1])]
    return max(levels[0] / levels[1], levels[2] / levels[0]), behind


def _colours(picture: Image.Image) -> list[tuple[int, tuple[int, ...]]]:
    counted = picture.getcolors(picture.width * picture.height) or []
    return [(count, colour) for count, colour in counted if isinstance(colour, tuple)]


def _luminance(colour: tuple[int, ...]) -> float:
    """As WCAG defines it."""
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in (v / 255 for v in colour))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _has_ink(picture: Image.Image, measure: Measure) -> bool:
    """Whether it shows more than a background, or an empty box."""
    behind = max(_colours(picture))[1]
    if (measure.has_media or measure.has_boxes) and max(behind) - min(behind) > 100 and not measure.pieces:
        # One bright colour, all over, is something that it drew.
        return True
    difference = ImageChops.difference(picture, Image.new("RGB", picture.size, behind))
    if not measure.has_media and (measure.pieces or not measure.has_boxes):
        # Only edges count, so a gradient does not.
        difference = ImageChops.darker(difference, ImageChops.difference(picture, ImageChops.offset(picture, 1, 1)))
    red, green, blue = difference.split()
    least = _INK if measure.has_media else _STRONG_INK
    ink = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda level: 255 * (level > least))
    if not measure.has_media:
        ink = ink.filter(ImageFilter.BoxBlur(3)).point(lambda level: 255 * (level > 255 * _DENSE))
    return ink.histogram()[255] >= _FEWEST_PIXELS
