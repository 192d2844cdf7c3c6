"""What the journal keeps of a request's or a reply's body."""

import hashlib
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from debug_server.journal.last_reply import LastReply
from debug_server.protocol.compression import CannotDecompress, Decompressor, is_text
from debug_server.protocol.redaction import mask_body
from debug_server.protocol.spec import Json

_GZIP_MAGIC = b"\x1f\x8b"


class Content(NamedTuple):
    """What a reader may see of a body."""

    data: bytes
    is_cut: bool
    masked: bool
    decoded_from: str | None


@lru_cache(maxsize=32)
def _first_copy(data: bytes) -> bytes:
    return data


class Body:
    """The start of a body with credentials masked, and the size and digest of the whole as it really was."""

    __slots__ = (
        "_clean_size", "_hash", "_masks_on_read", "_shared", "_start", "_was_masked",
        "coding", "lacks_end", "last_reply", "room", "size", "weight",
    )  # fmt: skip

    def __init__(self, room: int) -> None:
        self._start = self._shared = b""
        self.room = room
        self.size = 0
        # How it is compressed, by its headers.
        self.coding = ""
        # The bytes held in memory.
        self.weight = 0
        self._was_masked = False
        # A reader notes at what size there was nothing to mask.
        self._masks_on_read, self._clean_size = False, 0
        # True if the rest never came or was not read, so that `size` counts only what was.
        self.lacks_end = False
        self.last_reply: LastReply | None = None
        self._hash: Any = None

    def add(self, data: bytes | memoryview, *, may_hold_secrets: bool = True, mask_on_read: bool = False) -> None:
        """With `mask_on_read`, a body that fits its excerpt costs no search unless someone looks at it."""
        left = self.room - self.size
        before = self._start + self._shared
        kept = start = before + data[:left] if left > 0 else before
        if mask_on_read and len(data) < left:
            self._masks_on_read = True
        elif (may_hold_secrets or self._masks_on_read) and left > 0:
            # All of it again, since a secret may be cut between two writes.
            kept = mask_body(start)
            self._was_masked |= kept != start
        self.size += len(data)
        self.weight = len(kept)
        # While the excerpt is the whole body, the digest can wait until someone asks.
        if self._was_masked or self.size > self.room:
            self._hash = self._hash or hashlib.sha256(before)
            self._hash.update(data)
            if 0 <= left < len(data):
                self.last_reply = LastReply.after(kept, self.room)
            if self.last_reply:
                self.last_reply.add(data[max(0, left) :], may_hold_secrets)
                self.weight += self.last_reply.weight
        self._start, self._shared = kept, b""

    @property
    def excerpt(self) -> bytes:
        """The masked copy is not kept: it may be larger than what the journal has counted."""
        held = self._start + self._shared
        if not self._masks_on_read or len(held) == self._clean_size:
            return held
        if (shown := mask_body(held)) == held:
            self._clean_size = len(held)
        return shown

    @property
    def masked(self) -> bool:
        return self._was_masked or (self._masks_on_read and self.excerpt != self._start + self._shared)

    def share_result(self) -> None:
        """Holds the result only once if a recent reply had the same, as most listings and views do."""
        start, found, result = (self._start + self._shared).partition(b'"result":')
        self._start, self._shared = start + found, _first_copy(result)

    @property
    def is_whole(self) -> bool:
        return self.size <= self.room and not self.lacks_end

    @property
    def may_hold_secrets(self) -> bool:
        return self.masked or not self.is_whole

    def json(self) -> Any:
        """The parsed body, or None if it is not whole or not JSON."""
        try:
            return orjson.loads(self.excerpt) if self.is_whole else None
        except orjson.JSONDecodeError:
            return None

    def content(self) -> Content:
        excerpt = self.excerpt
        if coding := "gzip" if excerpt.startswith(_GZIP_MAGIC) else self.coding:
            decompressor = Decompressor(coding)
            try:
                decoded = decompressor.up_to(self._start + self._shared, self.room)
            except CannotDecompress:
                # The bytes themselves are not shown, since they may hold a secret that no mask can find.
                if not is_text(excerpt):
                    return Content(b"", True, self.masked, coding[:20])
            else:
                shown = mask_body(start := decoded[: self.room])
                is_cut = not (self.is_whole and decompressor.is_finished) or start != decoded
                return Content(shown, is_cut, self.masked or shown != start, coding)
        masked = self.masked or bool(self.last_reply and self.last_reply.masked)
        return Content(excerpt, not self.is_whole, masked, None)

    def describe(self) -> Json:
        content = self.content()
        # The digest of a body whose other bytes are all shown would let someone guess at the secret.
        has_digest = not content.masked and not self.lacks_end
        described: Json = {
            "body": content.data.decode(errors="backslashreplace"),
            "size": self.size,
            "sha256": (self._hash or hashlib.sha256(self.excerpt)).hexdigest() if has_digest else None,
            "truncated": content.is_cut,
            "masked": content.masked,
        }
        if content.decoded_from:
            described["decodedFrom"] = content.decoded_from
        if (last := self.last_reply) and last.excerpt:
            described["lastReply"] = {"body": last.excerpt.decode(errors="backslashreplace"), "truncated": last.is_cut}
        return described
