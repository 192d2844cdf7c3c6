"""Finds the messages in a reply as it passes, in bounded memory."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from debug_server.client.exchange import parse
from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import Json
from debug_server.protocol.sse import SSE_TYPE, Decoder
from debug_server.relay.upstream import Headers, header
from debug_server.settings import MIB

# The most of one message that is put on disk. A line or an event that never ends must not fill it.
MOST_MESSAGE_BYTES = 256 * MIB

_HELD_BYTES = MIB
_PIECE_BYTES = 256 * 1024
_END_BYTES = 4096
_SIMPLE = rb'"(?:[^"\\]|\\.)*"|-?\d+|null'
_MEMBER = rb'"\w+"\s*:\s*(?:%b)' % _SIMPLE
_FIRST_MEMBERS = re.compile(rb"\s*\{\s*((?:%b\s*,\s*)*)" % _MEMBER)
_LAST_MEMBERS = re.compile(rb"((?:,\s*%b\s*)+)\}\s*$" % _MEMBER)


class TooLarge(Exception):
    def __init__(self) -> None:
        super().__init__(f"one message is over {MOST_MESSAGE_BYTES // MIB} MiB, the relay's limit")


class Message:
    """One line, or the data of one event. One that grows large waits in a file that has no name."""

    def __init__(self, data: bytes = b"") -> None:
        self.size = len(data)
        self._held = [data] if data else []
        self._file: IO[bytes] | None = None

    def add(self, data: bytes) -> None:
        self.size += len(data)
        if self.size > MOST_MESSAGE_BYTES:
            self.close()
            raise TooLarge
        self._held.append(data)
        if self.size > _HELD_BYTES:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
            self._file.writelines(self._held)
            self._held.clear()

    def pieces(self) -> Iterator[bytes]:
        """The first and the last are long enough to hold the members around a result."""
        if self._file is None:
            yield b"".join(self._held)
            return
        self._file.seek(0)
        while (left := self.size - self._file.tell()) > 0:
            yield self._file.read(left if left < _PIECE_BYTES + _END_BYTES else _PIECE_BYTES)

    def value(self) -> Any:
        """Its JSON, or None. Of a large one, only the simple members at each end, such as its id and its method."""
        with suppress(ValueError):
            if self._file is None:
                data = b"".join(self._held)
                # The quick parser refuses half a surrogate pair, a byte order mark and broken UTF-8.
                quick = jsonrpc.parse(data)
                return quick if isinstance(quick, dict) else parse(data.decode(errors="replace").encode())
            self._file.seek(0)
            first = _FIRST_MEMBERS.match(self._file.read(_END_BYTES))
            self._file.seek(self.size - _END_BYTES)
            last = _LAST_MEMBERS.search(self._file.read())
            return first and parse(b'{%b"result":{}%b}' % (first[1], last[1] if last else b""))
        return None

    def close(self) -> None:
        if self._file is not None:
            self._file.close()


class Lines:
    """Splits at LF alone, as stdio does. `before` and `after` frame each line, and are skipped unread."""

    def __init__(self, before: bytes = b"", after: bytes = b"\n") -> None:
        self.rest = Message()
        self._gap, self._to_skip = len(before + after) - 1, len(before)

    def feed(self, chunk: bytes) -> Iterator[Message]:
        start = 0
        while True:
            skipped = min(self._to_skip, len(chunk) - start)
            start, self._to_skip = start + skipped, self._to_skip - skipped
            end = chunk.find(b"\n", start)
            self.rest.add(chunk[start:] if end < 0 else chunk[start:end])
            if end < 0:
                return
            line, self.rest, start, self._to_skip = self.rest, Message(), end + 1, self._gap
            yield line


class Events:
    """The events of a stream, each with its name."""

    def __init__(self) -> None:
        self.decoder = Decoder()
        self._start = Message()

    def feed(self, chunk: bytes) -> Iterator[tuple[str, Message]]:
        for event in self.decoder.feed(chunk):
            message, self._start = self._start, Message()
            message.add(event.data)
            yield event.name, message
        if self.decoder.pending_bytes > _HELD_BYTES:
            self._start.add(self.decoder.take_data())
            # What is left is a line that holds no data.
            if self.decoder.pending_bytes > MIB:
                raise TooLarge


def content_type(headers: Headers) -> str:
    return header(headers, "content-type").partition(";")[0].strip().lower()


def is_event_stream(headers: Headers) -> bool:
    return content_type(headers) == SSE_TYPE


def objects_in(value: Any) -> list[Json]:
    """The one message, or those of a batch."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def on_one_line(json_text: bytes) -> bytes:
    """A line break can stand only between the values of JSON, where a space means the same."""
    return json_text.replace(b"\r", b" ").replace(b"\n", b" ")
