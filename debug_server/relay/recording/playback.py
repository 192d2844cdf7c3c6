"""One recorded reply, fitted to a new request."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from debug_server.protocol.compression import coding_in, compressor
from debug_server.protocol.values import ABSENT
from debug_server.relay.messages import is_event_stream
from debug_server.relay.recording.envelopes import Edit, Renaming, edits
from debug_server.relay.recording.lines import ChunkLine, EndLine, HeadLine
from debug_server.relay.recording.reader import RecordingReader
from debug_server.relay.upstream import header


@dataclass(slots=True)
class Piece:
    ms: float
    data: bytes
    # How many bytes stood for it on the recorded wire.
    wire_size: int = 0
    # The ids of the requests to the client that end in it.
    questions: list[object] = field(default_factory=list)


class Playback:
    """Each pass reads the file again, so that no reply is ever in memory."""

    def __init__(self, reader: RecordingReader, n: int, renaming: Renaming) -> None:
        self._reader, self._n, self._renaming = reader, n, renaming
        self.head = next((line for line in reader.lines_of(n) if isinstance(line, HeadLine)), None)
        self.end = line if isinstance(line := reader.last_line_of(n), EndLine) else None
        self._coding = coding_in(header(self.head.headers, "content-encoding")) if self.head else ""

    def headers(self) -> list[tuple[str, str]]:
        """A length that was wrong stays wrong by as much."""
        assert self.head
        if not (declared := header(self.head.headers, "content-length")).isdecimal():
            return self.head.headers
        length = str(max(int(declared) + sum(len(piece.data) - piece.wire_size for piece in self.pieces()), 0))
        return [(name, length if name == "content-length" else value) for name, value in self.head.headers]

    @property
    def is_omitted(self) -> bool:
        return bool(self._coding) and any(line.omitted for line in self._chunks())

    def pieces(self) -> Iterator[Piece]:
        """A compressed body is compressed anew only if an id or a credential in it has changed."""
        is_as_sent = bool(self._coding) and all(
            piece.data == line.data and (line.wire or line.size == 0 or not line.decoded)
            for line, piece in self._renamed()
        )
        packer, last_ms = None, 0.0
        for line, piece in self._renamed():
            if line.decoded and is_as_sent:
                piece.data = line.wire
            elif line.decoded:
                packer = packer or compressor(self._coding)
                piece.data, last_ms = packer.chunk(piece.data), piece.ms
            yield piece
        if packer and self.end and self.end.ending == "done":
            yield Piece(last_ms, packer.end())

    def _chunks(self) -> Iterator[ChunkLine]:
        return (line for line in self._reader.lines_of(self._n) if isinstance(line, ChunkLine))

    def _renamed(self) -> Iterator[tuple[ChunkLine, Piece]]:
        assert self.head
        coming = edits(
            (line.data for line in self._chunks()), self._renaming, is_stream=is_event_stream(self.head.headers)
        )
        edit: Edit | None = next(coming, None)
        offset = copied = 0
        for line in self._chunks():
            data, parts, questions = line.data, list[bytes](), list[object]()
            end = offset + len(data)
            while edit and (edit.start < end or edit.end == end):
                parts += (data[copied - offset : max(edit.start, copied) - offset], edit.new)
                questions += [] if edit.question is ABSENT else [edit.question]
                copied, edit = edit.end, next(coming, None)
            parts.append(data[copied - offset :])
            yield line, Piece(line.ms, b"".join(parts), len(data) if line.size is None else line.size, questions)
            offset, copied = end, max(copied, end)
