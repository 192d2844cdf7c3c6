"""Masks requests and replies for the journal. This runs for every request."""

import re
from base64 import b64decode
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from debug_server.protocol.redaction.names import MASKED, is_secret_setting, may_be_credential
from debug_server.protocol.redaction.search import SCHEME, find, hide
from debug_server.protocol.redaction.spans import Span, replace_spans

_MASK = MASKED.encode()
_LONGEST_CREDENTIAL = 2000
_SCHEME = re.compile(SCHEME.encode() + b" ", re.IGNORECASE)
_LOGIN = re.compile(rb"(?:bearer|dpop) +(?=[^\s=]+=*$)|basic +(?=[a-z0-9+/]{8,}=*$)", re.IGNORECASE)
# How MCP sends a value that is not plain ASCII.
_ENCODED = re.compile(rb"=\?base64\?((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)?)\?=")
_PARAMETER = re.compile(r"(?<![^&])([^=&]+)=([^&]+)")


def mask_headers(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    """The headers as lines of text, which take far less memory than pairs do."""
    return b"\n".join(
        [(_short_line if len(name) + len(value) < 256 else _line)(name, value) for name, value in headers]
    )


def _line(name: bytes, value: bytes) -> bytes:
    return name + b": " + _mask_header(name, value)


# A client sends the same headers again and again.
_short_line = lru_cache(maxsize=256)(_line)


def _mask_header(name: bytes, value: bytes) -> bytes:
    if is_secret_setting(name.decode("latin-1")):
        scheme = _SCHEME.match(value)
    elif value.isdigit():
        # A Content-Length is new in most messages.
        return value
    elif encoded := _ENCODED.fullmatch(value):
        decoded = b64decode(encoded[1])
        return value if mask_body(decoded) == decoded else b"=?base64?%b?=" % _MASK
    elif not (scheme := _LOGIN.match(value)):
        return mask_body(value)
    return scheme[0] + _MASK if scheme else _MASK


def mask_query(query: bytes) -> bytes:
    text = query.decode("latin-1")
    # Unlike in a text, here it is certain where each value ends.
    named = [
        Span(*pair.span(2))
        for pair in _PARAMETER.finditer(text)
        if is_secret_setting(unquote(pair[1])) and may_be_credential(pair[2])
    ]
    return replace_spans(text, named + find(text), MASKED).encode("latin-1")


def mask_name(text: str, length: int) -> str:
    """The start of a name or an id, cut only once it is masked, since a credential's end may be what shows it."""
    masked = hide(text[: length + _LONGEST_CREDENTIAL], MASKED)[:length]
    # Half a surrogate pair could not be written as JSON.
    return masked.encode(errors="replace").decode()


def mask_body(body: bytes) -> bytes:
    text = body.decode("latin-1")
    masked = hide(text, MASKED)
    return body if masked is text else masked.encode("latin-1")
