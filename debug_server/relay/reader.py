"""Reads a copy of a reply as it passes, and gives up on one that would take too much memory."""

from debug_server.protocol.compression import CannotDecompress, Decompressor, coding_in
from debug_server.protocol.sse import Decoder, SseEvent
from debug_server.relay.messages import is_event_stream
from debug_server.relay.upstream import Headers, header
from debug_server.server.budget import Budget
from debug_server.settings import MIB

# So much is never refused for the sake of other replies.
_SMALL_BYTES = 16 * 1024


def decompressor_for(headers: Headers) -> Decompressor | None:
    coding = coding_in(header(headers, "content-encoding"))
    return Decompressor(coding) if coding else None


class ReplyReader:
    """A JSON body counts as one event."""

    def __init__(self, headers: Headers, budget: Budget, most_bytes: int) -> None:
        self.decoder = Decoder() if is_event_stream(headers) else None
        # Why the rest was not read.
        self.gap = ""
        self._budget, self._most_bytes = budget, most_bytes
        self._chunks: list[bytes] = []
        self._size = self._charged = 0
        self._decompressor = decompressor_for(headers)

    def feed(self, chunk: bytes) -> list[SseEvent]:
        if self.gap:
            return []
        try:
            chunk = self._decompressor.up_to(chunk, self._most_bytes) if self._decompressor else chunk
        except CannotDecompress as error:
            return self._give_up(str(error))
        self._size = (self.decoder.pending_bytes if self.decoder else self._size) + len(chunk)
        if self._size > self._most_bytes:
            return self._give_up(f"it is over {self._most_bytes // MIB} MiB")
        if self._size > max(self._charged, _SMALL_BYTES):
            if not self._budget.take(self._size - self._charged):
                return self._give_up("too many large replies were open at once")
            self._charged = self._size
        if self.decoder:
            return self.decoder.feed(chunk)
        self._chunks.append(chunk)
        return []

    def finish(self) -> list[SseEvent]:
        body, self._chunks = b"".join(self._chunks), []
        return [SseEvent(body)] if body else []

    def release(self) -> None:
        self._budget.give_back(self._charged)
        self._charged = 0

    def _give_up(self, reason: str) -> list[SseEvent]:
        self.gap, self.decoder, self._chunks = reason, None, []
        self.release()
        return []
