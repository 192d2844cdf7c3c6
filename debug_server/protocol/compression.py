"""HTTP's content codings, undone in pieces of a bounded size, and applied again a chunk at a time."""

import sys
import zlib
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any, NamedTuple

# Brotli's pieces may be up to twice as long.
_PIECE_BYTES = 128 * 1024
# With this window, zlib tells gzip from deflate by itself.
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
# RFC 9659 limits the window of zstd in HTTP to 8 MiB.
_ZSTD_WINDOW_LOG = 23
# Starting a member costs a copy of all that follows it in the slice.
_SLICE_BYTES = 16 * 1024


class CannotDecompress(Exception):
    pass


def coding_in(content_encoding: str) -> str:
    """Empty if the body is not compressed."""
    coding = content_encoding.strip().lower()
    return {"identity": "", "x-gzip": "gzip"}.get(coding, coding)


class Decompressor:
    def __init__(self, coding: str) -> None:
        self.coding = coding
        self._state: Any = None

    @property
    def is_finished(self) -> bool:
        return self._state is not None and bool(self._state.is_finished() if self.coding == "br" else self._state.eof)

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Raises `CannotDecompress`."""
        if self.coding not in ("gzip", "deflate", "br", "zstd"):
            raise CannotDecompress("its Content-Encoding is none of gzip, deflate, br and zstd")
        for start in range(0, len(data), _SLICE_BYTES):
            yield from (self._brotli if self.coding == "br" else self._members)(data[start : start + _SLICE_BYTES])

    def up_to(self, data: bytes, most: int) -> bytes:
        """All that `data` stands for. If that is over `most` bytes, the rest is lost."""
        decoded = bytearray()
        for piece in self.feed(data):
            decoded += piece
            if len(decoded) > most:
                break
        return bytes(decoded)

    def _brotli(self, data: bytes) -> Iterator[bytes]:
        import brotli

        self._state = self._state or brotli.Decompressor()
        try:
            while piece := self._state.process(data, output_buffer_limit=_PIECE_BYTES):
                yield piece
                data = b""
        except brotli.error:
            raise CannotDecompress("its compression is broken") from None

    def _members(self, data: bytes) -> Iterator[bytes]:
        """A body may be several compressed ones, end to end."""
        zstd = _zstd() if self.coding == "zstd" else None
        broken, has_more = zstd.ZstdError if zstd else zlib.error, False
        while data or has_more:
            if self._state is None or self._state.eof:
                options = zstd and {zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
                self._state = zstd.ZstdDecompressor(options=options) if zstd else zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                piece = self._state.decompress(data, _PIECE_BYTES)
            except broken:
                raise CannotDecompress("its compression is broken") from None
            has_more = len(piece) == _PIECE_BYTES and not self._state.eof
            data = self._state.unused_data if self._state.eof else b"" if zstd else self._state.unconsumed_tail
            if piece:
                yield piece


class Compressor(NamedTuple):
    # All that a chunk holds can be read from what it gives.
    chunk: Callable[[bytes], bytes]
    end: Callable[[], bytes]


def compressor(coding: str) -> Compressor:
    if coding == "br":
        import brotli

        packer = brotli.Compressor(quality=4)
        return Compressor(lambda data: packer.process(data) + packer.flush(), packer.finish)
    if coding == "zstd":
        packer = _zstd().ZstdCompressor()
        return Compressor(lambda data: packer.compress(data, packer.FLUSH_BLOCK), packer.flush)
    packer = zlib.compressobj(wbits=zlib.MAX_WBITS + (0 if coding == "deflate" else 16))
    return Compressor(lambda data: packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH), packer.flush)


def is_text(data: bytes) -> bool:
    """Of a body that cannot be decompressed. Only in text can a credential be found, so nothing else is kept."""
    return b"\0" not in data and "\ufffd" not in data.decode(errors="replace").strip("\ufffd")


def _zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
