"""Decodes server-sent events as the HTML standard says to, from chunks that may end anywhere."""

import codecs
from typing import NamedTuple

SSE_TYPE = "text/event-stream"

# A longer `retry` is as good as for ever, and Python refuses to read a number of many thousand digits.
_MAX_RETRY_DIGITS = 15


class SseEvent(NamedTuple):
    # Not decoded, so that the reader can tell when it is not UTF-8.
    data: bytes
    name: str = "message"
    # Its own id, if it has one. A client resumes from `Decoder.last_event_id`.
    id: str = ""


class Decoder:
    """It holds only the event in progress. A caller that limits `pending_bytes` limits its memory."""

    def __init__(self) -> None:
        self.last_event_id = ""
        self.retry_ms: int | None = None
        # The first line that was neither a field nor a comment. A client ignores it.
        self.stray_line = b""
        self._line = bytearray()
        self._data = bytearray()
        self._name = ""
        self._id: str | None = None
        self._is_first_line = True
        self._ended_with_cr = False

    @property
    def pending_bytes(self) -> int:
        return len(self._line) + len(self._data)

    @property
    def is_inside_event(self) -> bool:
        """Whether data is waiting for a blank line. If the stream ends now, a client drops that data."""
        return bool(self._data) or self._line.startswith(b"data:")

    @property
    def pending(self) -> bytes:
        """The data of the event in progress, and the line in progress."""
        return bytes(self._data + self._line)

    def take_data(self) -> bytes:
        """Gives up the data of the event in progress, so that it need not be held. The event then has only the rest."""
        if not self._line.startswith(b"data:") or len(self._line) <= len(b"data: "):
            taken, self._data = self._data[:-1], self._data[-1:]
            return bytes(taken)
        taken = self._data + self._line[len(b"data:") :].removeprefix(b" ")
        self._data, self._line = bytearray(), bytearray(b"data: ")
        return bytes(taken)

    def feed(self, chunk: bytes) -> list[SseEvent]:
        """The events that this chunk completes."""
        if not chunk:
            return []
        lines = (chunk.removeprefix(b"\n") if self._ended_with_cr else chunk).splitlines(keepends=True)
        self._ended_with_cr = chunk.endswith(b"\r")
        events = []
        for line in lines:
            self._line += line.rstrip(b"\r\n")
            if line.endswith((b"\r", b"\n")) and (event := self._end_line()):
                events.append(event)
        return events

    def _end_line(self) -> SseEvent | None:
        line, self._line = bytes(self._line), bytearray()
        if self._is_first_line:
            line, self._is_first_line = line.removeprefix(codecs.BOM_UTF8), False
        if not line:
            return self._end_event()
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if field == b"data":
            self._data += value + b"\n"
        elif field == b"event":
            self._name = value.decode(errors="replace")
        elif field == b"id":
            self._id = self._id if b"\0" in value else value.decode(errors="replace")
        elif field == b"retry":
            self.retry_ms = int(value.lstrip(b"0")[:_MAX_RETRY_DIGITS] or 0) if value.isdigit() else self.retry_ms
        elif field:
            self.stray_line = self.stray_line or line
        return None

    def _end_event(self) -> SseEvent | None:
        data, name, own_id = self._data, self._name, self._id
        self._data, self._name, self._id = bytearray(), "", None
        self.last_event_id = self.last_event_id if own_id is None else own_id
        return SseEvent(bytes(data[:-1]), name or "message", own_id or "") if data else None


def decode(stream: bytes) -> list[SseEvent]:
    """The complete events of a whole stream."""
    return Decoder().feed(stream)
