"""Hides credentials. Everything passes through here before it is stored or logged."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

MASK = b"[masked]"

_SECRET_NAME = re.compile(rb"auth|token|secret|passw|key|credential|cookie|signature|jwt|assertion", re.IGNORECASE)
_SCHEME = re.compile(rb"(?:bearer|basic|dpop) ", re.IGNORECASE)
_QUERY_PAIR = re.compile(rb"(?<![^?&])([^=&?]+)=([^&]*)")

# No pattern but `_LOGIN` matches without one of these, and looking for them takes a tenth of the time.
_HINTS = ("token", "secret", "pass", "key", "authoriz", "credential", "cookie", "bearer", "signature")
# `maxTokens` and its like are counts.
_SECRET_KEY = (
    rb"(?:(?<!progress)token|\btokens|passwd|authorization"
    rb"|(?:secret|password|passphrase|(?:api|access|private|secret)[-_]?key|credential|cookie)s?)"
)
# A quote has backslashes in JSON inside a JSON string, as `rawResult` holds. An error message uses single quotes.
_SECRET_MEMBER = re.compile(
    _SECRET_KEY + rb"""((?:\\{7}|\\{3}|\\)?"|')\s*+:(?:\s|\\++[nrt])*+(?=[-\d\[{]|\1)""", re.IGNORECASE
)
# No pattern needs a value's end, since an excerpt may stop inside one; and each takes in a mask that is already there.
_SECRETS_IN_TEXT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rb"(\bbearer )(?:\[masked\][\w.~+/=-]*|[\w.~+/=-]{8,})",
        # A parameter of a URL.
        rb"([?&][\w-]{0,40}(?:" + _SECRET_KEY + rb"""|key|signature)=)[^&#"'\\\s]+""",
    )
]
_LOGIN = re.compile(rb'(://[^/:@"\\\s]*:)[^/@"\\\s]+(?=@)')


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
    # As text, since `in` on bytes first tries to read what it looks for as a number.
    text = body.lower().decode("latin-1").replace("progresstoken", "")
    if any(map(text.__contains__, _HINTS)):
        body = _mask_members(body)
        for pattern in _SECRETS_IN_TEXT:
            body = pattern.sub(rb"\1" + MASK, body)
    return _LOGIN.sub(rb"\1" + MASK, body) if "@" in text else body


def _mask_members(body: bytes) -> bytes:
    """Masks each string and number under a secret's name, at any depth. No parser takes JSON that is cut short."""
    parts, copied, read = list[bytes](), 0, 0
    while member := _SECRET_MEMBER.search(body, read):
        quote, read = member[1], member.end()
        brackets, is_value = bytearray(), True
        for token in _tokens(quote).finditer(body, read):
            read = token.end()
            if is_value and (token["number"] or token["text"]):
                start, end = token.span("number" if token["number"] else "text")
                parts += (body[copied:start], quote + MASK + quote if token["number"] else MASK)
                copied = end
            elif token["opening"]:
                brackets += token["opening"]
            elif token["closing"]:
                del brackets[-1:]
            if not brackets or token["outer_end"]:
                break
            is_value = token[0] == b":" or brackets.endswith(b"[")
    return b"".join((*parts, body[copied:]))


@cache
def _tokens(quote: bytes) -> re.Pattern[bytes]:
    """The parts of a JSON value whose strings have this quote."""
    if quote == b"'":
        character = rb"""[^"'\\]|\\."""
    else:
        escape = 2 * quote.count(b"\\") + 1
        character = rb'[^"\\]|\\{%d}|\\{%d}"|\\{1,%d}[^"\\]' % (escape + 1, escape, escape)
    parts = (
        # The start of a number may have been masked in an earlier write.
        rb"(?P<number>(?:-?\d|%(quote)b\[masked\]%(quote)b[\d.eE+-])[\d.eE+-]*+)",
        rb"%(quote)b(?P<text>(?:%(character)b)*+)(?:%(quote)b)?",
        rb'(?P<opening>[\[{])|(?P<closing>[\]}])|[:,]|(?P<outer_end>")',
    )
    return re.compile(b"|".join(parts) % {b"quote": re.escape(quote), b"character": character})
