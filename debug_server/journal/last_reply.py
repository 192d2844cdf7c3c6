"""Keeps a stream's result when so much came before it that the body's excerpt has no room for it."""

import re

from debug_server.protocol.redaction import mask_body

_STARTS_AS_EVENTS = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry|):")
_STARTS_AS_LINES = re.compile(rb'\{[^\n]{0,60}"method"[^\n]*(?:\}\n|\Z)')
_EVENT_END = re.compile(rb"\n\r?\n|\r\r")
_LINE_END = re.compile(rb"\}\n")
_KIND = re.compile(rb'"(method|result|error)"\s*:')
# What is kept must begin where a message does, or a secret could lose the name by which it is masked.
_MESSAGE_START = re.compile(rb"\s*+[^,\]}]")


class LastReply:
    """The start of the last result or error that ends after the excerpt, in SSE or in stdio's lines."""

    def __init__(self, end: re.Pattern[bytes], excerpt: bytes, room: int) -> None:
        self.masked = False
        self._end = end
        self._room = room
        self._kept = (b"", 0)
        # The message being written, and its whole size so far.
        self._message = end.split(excerpt)[-1]
        self._size = len(self._message)
        if end is _LINE_END and self._size == len(excerpt):
            # The first line, which is no reply, and which the excerpt holds already.
            self._message, self._size = b"", room
        # A message's end may be split between two writes.
        self._edge = excerpt[-2:]

    @classmethod
    def after(cls, excerpt: bytes, room: int) -> "LastReply | None":
        """None if the body is a single message."""
        if _STARTS_AS_EVENTS.match(excerpt):
            return cls(_EVENT_END, excerpt, room)
        return cls(_LINE_END, excerpt, room) if _STARTS_AS_LINES.match(excerpt) else None

    def add(self, data: bytes | memoryview, may_hold_secrets: bool) -> None:
        window, start = self._edge + data, len(self._edge)
        self._edge = window[-2:]
        # Most slices of a large result have no line end, and `in` is many times quicker than a pattern.
        for end in self._end.finditer(window) if b"\n" in window or b"\r" in window else ():
            if end.end() > start:
                self._extend(window[start : end.end()], may_hold_secrets)
                self._kept, self._message, self._size, start = self._latest(), b"", 0, end.end()
        self._extend(window[start:], may_hold_secrets)

    @property
    def excerpt(self) -> bytes:
        """Empty if there has been no reply."""
        return self._latest()[0]

    @property
    def is_cut(self) -> bool:
        return self._latest()[1] > self._room

    @property
    def weight(self) -> int:
        return len(self._kept[0]) + len(self._message)

    def _extend(self, piece: bytes, may_hold_secrets: bool) -> None:
        if piece and self._size < self._room:
            start = self._message + piece[: self._room - self._size]
            self._message = mask_body(start) if may_hold_secrets else start
            self.masked |= self._message != start
        self._size += len(piece)

    def _latest(self) -> tuple[bytes, int]:
        kind = _KIND.search(self._message)
        is_reply = kind and kind[1] != b"method" and _MESSAGE_START.match(self._message)
        return (self._message, self._size) if is_reply else self._kept
