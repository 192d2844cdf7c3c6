"""A trip as lines of text. Whatever is not a byte of the exchange stands between « and »."""

import re
from http.client import responses
from urllib.parse import urlsplit

from debug_server.show.in_process import Trip
from debug_server.variants.steps import Wait

JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')

_LONGEST_LINE = 1200
_LONGEST_STRING = 180
_MOST_LINES = 60
_ENDINGS = {"cut": "«the server closes the socket, with the response unfinished»", "open": "«the stream stays open»"}
_NOT_PLAIN_ASCII = re.compile(r"[^\x20-\x7e]")


def request_lines(trip: Trip, *, full: bool) -> list[str]:
    target = urlsplit(trip.url)._replace(scheme="", netloc="").geturl()
    head = [f"{trip.verb} {target} HTTP/1.1", *(f"{name}: {value}" for name, value in trip.headers.items())]
    body = ["", trip.request_body.decode()] if trip.request_body else []
    return _for_reading(head + body, full)


def response_lines(trip: Trip, *, full: bool) -> list[str]:
    body = body_lines(trip)
    return _for_reading(head_lines(trip) + ([""] if body and trip.status else []) + body, full)


def head_lines(trip: Trip) -> list[str]:
    lines = [_wait(trip.seconds_before_head)] if trip.seconds_before_head else []
    if trip.status is not None:
        lines.append(f"HTTP/1.1 {trip.status} {responses.get(trip.status, '')}")
    return lines + [f"{name}: {value}" for name, value in trip.response_headers]


def body_lines(trip: Trip) -> list[str]:
    """Split at each line feed. A wait stands where it happens, even inside a line or a character."""
    if (unpacked := trip.unpacked) is not None:
        return [f"«{len(trip.body):,} bytes of gzip, which contain:»", *_decode(unpacked).split("\n")]
    stream = bytearray()
    for part in trip.parts:
        if not isinstance(part, bytes):
            remark = _wait(part.seconds) if isinstance(part, Wait) else "«waits for the client's answer»"
            part = remark.encode() + b"\n" * (not stream or stream.endswith(b"\n"))
        stream += part
    lines = _decode(bytes(stream)).removesuffix("\n").split("\n") if stream else []
    return lines + ([_ENDINGS[trip.ending]] if trip.ending in _ENDINGS else [])


def visible(text: str) -> str:
    """Names each character that a reader could not see, so that a raw U+2028 differs from the escape for it."""
    return text if text.isprintable() else _NOT_PLAIN_ASCII.sub(lambda match: _name(match[0]), text)


def shortened(line: str, longest: int) -> str:
    if len(line) <= longest + 60:
        return line
    start, end = longest * 2 // 3, longest // 3
    return f"{line[:start]}«{len(line) - start - end:,} characters left out»{line[-end:]}"


def _for_reading(lines: list[str], full: bool) -> list[str]:
    if not full:
        if len(lines) > _MOST_LINES + 5:
            start, end = _MOST_LINES * 2 // 3, _MOST_LINES // 3
            lines = [*lines[:start], f"«{len(lines) - start - end:,} lines left out»", *lines[-end:]]
        lines = list(map(_abridged, lines))
    return list(map(visible, lines))


def _abridged(line: str) -> str:
    """Long strings go first, which keeps the whole shape of most JSON in sight."""
    if len(line) <= _LONGEST_LINE:
        return line
    outline = JSON_STRING.sub(lambda string: shortened(string[0], _LONGEST_STRING), line)
    return outline if len(outline) <= 2 * _LONGEST_LINE else shortened(line, _LONGEST_LINE)


def _name(character: str) -> str:
    if character.isprintable():
        return character
    if "\udc80" <= character <= "\udcff":
        return f"«byte {ord(character) - 0xDC00:02X}»"
    return "«CR»" if character == "\r" else f"«U+{ord(character):04X}»"


def _decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _wait(seconds: float) -> str:
    return f"«waits {round(seconds, 3):g} s»"
