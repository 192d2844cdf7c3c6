"""Hides credentials. Everything passes through here before it is stored or logged."""

import re
from collections.abc import Iterable
from functools import lru_cache

MASK = b"[masked]"

_SECRET_NAME = re.compile(rb"auth|token|secret|passw|key|credential|cookie|signature|jwt|assertion", re.IGNORECASE)
_SCHEME = re.compile(rb"(?:bearer|basic|dpop) ", re.IGNORECASE)
_QUERY_PAIR = re.compile(rb"(?<![^?&])([^=&?]+)=([^&]*)")

# No pattern below matches without one of these, and looking for them takes a tenth of the time.
_HINTS = (b"token", b"secret", b"passw", b"key", b"authoriz", b"credential", b"cookie", b"bearer", b"signature", b"@")
_SECRET_KEY = rb"(?:(?<!progress)token|secret|password|passwd|(?:api|access|private|secret)[-_]?key|authorization|credentials?|cookie)"  # noqa: E501
# None needs a value's end, since an excerpt may stop inside one; and each takes in a mask that is already there.
_SECRET_VALUES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # JSON; JSON inside a JSON string, as `rawResult` holds; a value as an error message quotes it.
        rb"(" + _SECRET_KEY + rb'"\s*:\s*(?:\[\s*)?")(?:[^"\\]|\\.)++',
        rb"(" + _SECRET_KEY + rb'\\"\s*:\s*(?:\[\s*)?\\")(?:[^"\\]|\\{3}["\\]|\\[^"])++',
        rb"(" + _SECRET_KEY + rb"""': \[?')(?:[^"'\\]|\\.)++""",
        rb"(\bbearer )(?:\[masked\][\w.~+/=-]*|[\w.~+/=-]{8,})",
        # In a URL: a parameter, and the password of a login.
        rb"([?&][\w-]{0,40}(?:" + _SECRET_KEY + rb"""|key|signature)=)[^&#"'\\\s]+""",
        rb'(://[^/:@"\\\s]*:)[^/@"\\\s]+(?=@)',
    )
]


def mask_headers(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    """The headers as lines of text, which take far less memory than pairs do."""
    lines = [name + b": " + (value if _is_plain(name) else _mask_header(name, value)) for name, value in headers]
    return b"\n".join(lines)


def _mask_header(name: bytes, value: bytes) -> bytes:
    if name == b"referer":
        return mask_query(value)
    if name == b"mcp-name":
        return mask_body(value) if b":" in value else value
    scheme = _SCHEME.match(value)
    return scheme[0] + MASK if scheme else MASK


@lru_cache(maxsize=256)
def _is_plain(name: bytes) -> bool:
    return name == b"www-authenticate" or not (name in (b"referer", b"mcp-name") or _SECRET_NAME.search(name))


def mask_query(text: bytes) -> bytes:
    return _QUERY_PAIR.sub(lambda pair: pair[1] + b"=" + MASK if _SECRET_NAME.search(pair[1]) else pair[0], text)


def mask_body(body: bytes) -> bytes:
    if any(map(body.lower().replace(b"progresstoken", b"").__contains__, _HINTS)):
        for pattern in _SECRET_VALUES:
            body = pattern.sub(rb"\1" + MASK, body)
    return body
