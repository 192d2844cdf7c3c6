"""Finds a result's texts in what a host gave its model, which may be wrapped, escaped or cut."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

_ESCAPE = re.compile(r"""\\(?:u(d[89ab]\w\w)\\u(d[c-f]\w\w)|u([0-9a-f]{4})|x([0-9a-f]{2})|([\\"'/bfnrt]))""", re.I)
_LETTERS = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))
# What has been found is blanked, so that nothing is found twice and the rest is the host's own.
_BLANK = "\x1a"
# A shorter piece could be there by chance.
_LEAST_START, _LEAST_END, _LEAST_LONE_END = 20, 8, 200
_MOST_NESTINGS = 2


class TextMatch(NamedTuple):
    position: int
    kept_start: int
    kept_end: int = 0
    # How much the host has between the two.
    gap: int = 0


def _unescape(escape: re.Match[str]) -> str:
    high, low, *codes, letter = escape.groups()
    try:
        if high:
            return bytes.fromhex(high + low).decode("utf-16-be")
    except ValueError:
        return escape[0]
    return _LETTERS.get(letter, letter) if letter else chr(int(codes[0] or codes[1], 16))


class Haystack:
    def __init__(self, text: str, wanted: Sequence[str]) -> None:
        """Undoes as many rounds of JSON's or Python's escapes as bring out the most of what is wanted."""
        readings = [text]
        while len(readings) <= _MOST_NESTINGS and "\\" in readings[-1]:
            readings.append(_ESCAPE.sub(_unescape, readings[-1]))
        self.text = max(readings, key=lambda reading: sum(_start_in(reading, each) for each in wanted))

    @property
    def rest(self) -> str:
        return self.text.replace(_BLANK, "")

    def take_whole(self, wanted: str) -> TextMatch | None:
        if (position := self.text.find(wanted)) < 0:
            return None
        self._blank(position, len(wanted))
        return TextMatch(position, len(wanted))

    def take_ends(self, wanted: str) -> TextMatch | None:
        """The longest start of the text that is here, and the longest end that follows it."""
        start = _start_in(self.text, wanted)
        start = start if start >= _LEAST_START else 0
        position = self.text.find(wanted[:start])
        after, remainder = self.text[position + start :], wanted[start:]
        end = _longest(len(remainder), lambda size: remainder[-size:] in after)
        end = end if end >= (_LEAST_END if start else _LEAST_LONE_END) else 0
        gap = after.find(remainder[-end:]) if end else 0
        if not (start or end):
            return None
        self._blank(position, start)
        self._blank(position + start + gap, end)
        return TextMatch(position if start else gap, start, end, gap)

    def _blank(self, position: int, length: int) -> None:
        self.text = self.text[:position] + _BLANK * length + self.text[position + length :]


def _start_in(text: str, wanted: str) -> int:
    return len(wanted) if wanted in text else _longest(min(len(wanted), len(text)), lambda size: wanted[:size] in text)


def _longest(most: int, is_there: Callable[[int], bool]) -> int:
    return bisect_left(range(1, most + 1), True, key=lambda size: not is_there(size))
