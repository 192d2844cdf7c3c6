"""An upstream that passes everything to another, and writes it down."""

import asyncio
import base64
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import count

from debug_server.client.target import Target
from debug_server.protocol.compression import CannotDecompress, Decompressor, is_text
from debug_server.protocol.redaction import mask_headers, mask_query
from debug_server.protocol.spec import Json, Transport
from debug_server.protocol.values import text_at
from debug_server.relay.messages import is_event_stream
from debug_server.relay.reader import decompressor_for
from debug_server.relay.recording.file import RecordingFile
from debug_server.relay.recording.hiding import BodyFilter, Chunk, KnownSecrets
from debug_server.relay.recording.lines import FORMAT, PIECE_BYTES, Ending, bytes_fields
from debug_server.relay.server_output import ServerOutput, Source
from debug_server.relay.upstream import Headers, NoReply, ReplyWriter, Upstream, UpstreamRequest

_DESCRIBING_METHODS = ("initialize", "server/discover", "tools/list", "prompts/list", "resources/templates/list")


class RecordedOutput(ServerOutput):
    on_line: Callable[[Source, str, bytes], None]

    def add(self, source: Source, line: str) -> None:
        super().add(source, line)
        self.on_line(source, line, self.noise)


class Recorder:
    def __init__(self, upstream: Upstream, file: RecordingFile, target: Target) -> None:
        self._upstream, self._file, self._target = upstream, file, target
        self._secrets = KnownSecrets(lambda: target.secrets)
        self._numbers = count(1)
        self._open: set[_RecordedReply] = set()
        self._started = time.monotonic()
        self._noise = b""

    def start(self, variant: str | None = None) -> None:
        """Raises `SavedFileError`."""
        target, now = self._target, datetime.now(UTC).isoformat(timespec="milliseconds")
        about = {"target": _encodable(target.label), "url": target.redact(target.url), "transport": self.transport}
        self._file.open()
        self._file.write({"recording": "debug-server", "format": FORMAT, **about, "started": now, "variant": variant})

    def note_output(self, source: Source, line: str, noise: bytes) -> None:
        fields = self._line("output") | {"source": source, "text": self._hidden(line)}
        is_new, self._noise = noise not in (b"", self._noise), noise
        self._file.write(fields | {"noise": self._hidden(noise.decode(errors="replace"))} if is_new else fields)

    @property
    def transport(self) -> Transport:
        return self._upstream.transport

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter) -> None:
        number, secrets = next(self._numbers), self._secrets

        def line(kind: str) -> Json:
            return self._line(kind, n=number)

        self._file.write(line("request") | self._request_fields(request))
        is_code = request.method in _DESCRIBING_METHODS or text_at(request.params, "uri").startswith("ui://")
        self._open.add(recorded := _RecordedReply(reply, line, self._file, secrets, is_code))
        try:
            await self._upstream.forward(request, recorded)
        except NoReply as failure:
            recorded.finish("no-reply", {"status": failure.status, "reason": self._hidden(str(failure))})
            raise
        except asyncio.CancelledError:
            recorded.finish("left")
            raise
        finally:
            recorded.finish("cut")
            self._open.discard(recorded)

    async def close(self) -> None:
        # First, or it would read as if the server had cut them.
        for recorded in self._open:
            recorded.finish("stopped")
        self._file.close()
        await self._upstream.close()

    def _line(self, kind: str, **more: int) -> Json:
        return {"type": kind, **more, "ms": round((time.monotonic() - self._started) * 1000, 3)}

    def _hidden(self, text: str) -> str:
        return self._secrets.hide(text.encode(errors="replace"))[0].decode(errors="replace")

    def _request_fields(self, request: UpstreamRequest) -> Json:
        secrets = self._secrets
        # The body first, since a header may mirror one of its arguments.
        secrets.learn_from_headers(request.headers.items())
        body = bytes_fields(*secrets.hide(request.body))
        headers = dict(_masked_headers(request.headers.items(), secrets))
        query = secrets.hide_in_text(mask_query(request.query.encode("latin-1")).decode("latin-1"))
        optional = {"query": query, "connection": request.connection}
        return {"verb": request.verb, "headers": headers} | {key: text for key, text in optional.items() if text} | body


class _RecordedReply:
    def __init__(
        self, reply: ReplyWriter, line: Callable[[str], Json], file: RecordingFile, secrets: KnownSecrets, is_code: bool
    ) -> None:
        self._reply, self._line, self._file, self._secrets, self._is_code = reply, line, file, secrets, is_code
        self._filter: BodyFilter | None = None
        self._decompressor: Decompressor | None = None
        self._has_decompressed = self._is_omitted = self._is_finished = False

    async def start(self, status: int, headers: Headers) -> None:
        self._secrets.learn_from_headers(headers)
        self._file.write(self._line("head") | {"status": status, "headers": _masked_headers(headers, self._secrets)})
        self._filter = BodyFilter(
            self._secrets, is_code=self._is_code and status < 300, is_stream=is_event_stream(headers)
        )
        self._decompressor = decompressor_for(headers)
        await self._reply.start(status, headers)

    async def write(self, chunk: bytes) -> None:
        if self._filter and not self._is_finished:
            for piece in self._pieces(chunk, self._line("chunk")):
                self._write_lines(self._filter.add(piece))
        await self._reply.write(chunk)

    async def end(self) -> None:
        self.finish("done")
        await self._reply.end()

    def finish(self, ending: Ending, more: Json | None = None) -> None:
        """The first ending holds."""
        if self._is_finished:
            return
        self._is_finished = True
        if self._filter:
            self._write_lines(self._filter.flush(is_cut=ending != "done"))
        self._file.write(self._line("end") | {"ending": ending} | (more or {}))

    def _pieces(self, chunk: bytes, line: Json) -> Iterator[Chunk]:
        for start in range(0, len(chunk), PIECE_BYTES):
            piece = chunk[start : start + PIECE_BYTES]
            fields = line | {"size": len(piece)} | ({"continues": True} if start + PIECE_BYTES < len(chunk) else {})
            if self._decompressor and not self._is_omitted:
                yield from self._decompressed(self._decompressor, piece, fields)
            else:
                yield Chunk(b"", fields | {"omitted": True}) if self._is_omitted else Chunk(piece, fields)

    def _decompressed(self, decompressor: Decompressor, wire: bytes, fields: Json) -> Iterator[Chunk]:
        is_first, self._has_decompressed, last = not self._has_decompressed, True, b""
        try:
            for data in decompressor.feed(wire):
                if last:
                    yield Chunk(last, fields | {"size": 0, "decoded": True, "continues": True})
                last = data
        except CannotDecompress:
            if is_first and not last and is_text(wire):
                # The header is wrong, which a host will see in the replay too.
                self._decompressor = None
                yield Chunk(wire, fields)
            else:
                self._is_omitted = True
                yield Chunk(b"", fields | {"omitted": True})
        else:
            yield Chunk(last, fields | {"decoded": True, "wire": base64.b64encode(wire).decode()})

    def _write_lines(self, chunks: Iterable[Chunk]) -> None:
        for chunk in chunks:
            fields = chunk.fields
            if fields["size"] == len(chunk.data):
                del fields["size"]
            if self._is_omitted or (self._filter and self._filter.has_hidden):
                fields.pop("wire", None)
            self._file.write(fields | bytes_fields(chunk.data, chunk.hidden))


def _encodable(text: str) -> str:
    """A file's name may not be UTF-8."""
    return text.encode(errors="replace").decode()


def _masked_headers(headers: Iterable[tuple[str, str]], secrets: KnownSecrets) -> list[tuple[str, str]]:
    masked = mask_headers((name.encode("latin-1"), value.encode("latin-1")) for name, value in headers)
    lines = filter(None, masked.decode("latin-1").split("\n"))
    return [(name, secrets.hide_in_text(value)) for name, _, value in (line.partition(": ") for line in lines)]
