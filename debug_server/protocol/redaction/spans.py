"""Places in a text where a credential stands."""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

# As a terminal gets it, and as JSON or a printed string spells it.
_COLOUR = re.compile(r"(?:\x1b|(?<!\\)\\++(?:u001b|x1b))\[[\d;]{0,20}m")


class Span(NamedTuple):
    start: int
    end: int
    # For a number in JSON, the quote to put around the mask.
    quote: str = ""


def replace_spans(text: str, spans: list[Span], mask: str) -> str:
    if not spans:
        return text
    parts, copied = list[str](), 0
    for start, end, quote in sorted(spans):
        if start >= copied:
            parts += (text[copied:start], quote, mask, quote)
        copied = max(copied, end)
    return "".join((*parts, text[copied:]))


def past_colours(text: str, find: Callable[[str], list[Span]]) -> list[Span]:
    """What `find` finds once the colour codes are out, which a logger puts between a name and its value."""
    # For each code: where it stood in the plain text, and how much had been taken out after it.
    places, removed = list[int](), [0]
    for code in _COLOUR.finditer(text):
        places.append(code.start() - removed[-1])
        removed.append(removed[-1] + len(code[0]))

    def in_text(at: int) -> int:
        return at + removed[bisect_right(places, at)]

    return [Span(in_text(start), in_text(end - 1) + 1, quote) for start, end, quote in find(_COLOUR.sub("", text))]
