"""Takes the credentials out of a body that arrives in chunks, and keeps where each chunk ends."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from debug_server.protocol.redaction import HIDDEN, Secrets
from debug_server.protocol.redaction.names import is_word, looks_random, may_be_credential
from debug_server.protocol.redaction.search import find
from debug_server.protocol.spec import Json
from debug_server.relay.recording.lines import PIECE_BYTES

# So much is read before and after a chunk, since a credential or its name may reach out of it.
_AROUND_BYTES = 16 * 1024
_MOST_HELD_CHUNKS = 20_000
_MOST_LEARNED = 100
_EVENT_ENDS = (b"\n\n", b"\r\n\r\n", b"\r\r")

# Where a credential starts and ends, and what takes its place.
_Place = tuple[int, int, bytes]


class KnownSecrets:
    """What the user gave us, and the latest credentials that passed, since either side may repeat one with no name."""

    def __init__(self, given: Callable[[], Secrets]) -> None:
        self._given = given
        self._learned: dict[str, None] = {}
        self._all = Secrets()
        self._made_from: Secrets | None = None

    def learn_from_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        self._learn(value for name, text in headers for value in _secrets_in_header(name, text))

    def places(self, data: bytes, *, is_code: bool, is_cut: bool = False) -> list[_Place]:
        """In code and descriptors, `token` names many things, so only a value that looks like a credential goes."""
        text = data.decode(errors="surrogateescape")
        spans = [
            span
            for span in find(text)
            if may_be_credential(value := text[span.start : span.end]) and (not is_code or looks_random(value))
        ]
        self._learn(text[start:end] for start, end, _ in spans)
        # The mark lets the start of a credential count as one.
        spans += self._secrets.echoes(text + "…" * is_cut, with_words=not is_code)
        places, read, offset = list[_Place](), 0, 0
        for start, end, quote in sorted(spans):
            if end <= read:
                continue
            is_number = quote or (text[start:end].isdigit() and text[start - 1 : start] in ":[,")
            mask = b"" if start < read else b"0" if is_number else HIDDEN.encode()
            begin = offset + _size(text[read : max(start, read)])
            offset, read = begin + _size(text[max(start, read) : end]), end
            places.append((begin, offset, mask))
        return places

    def hide(self, data: bytes) -> tuple[bytes, list[int]]:
        return _masked(data, 0, self.places(data, is_code=False))

    def hide_in_text(self, text: str) -> str:
        return self._secrets.hide_echoes(text, in_code=True)

    @property
    def _secrets(self) -> Secrets:
        # A login may add to them at any time.
        if self._made_from is not (given := self._given()):
            self._made_from, self._all = given, given | Secrets.of(self._learned)
        return self._all

    def _learn(self, values: Iterable[str]) -> None:
        for value in values:
            if is_word(value) or value.isdigit() or len(value) > _AROUND_BYTES:
                continue
            if self._learned.pop(value, True):
                self._made_from = None
            self._learned[value] = None
            if len(self._learned) > _MOST_LEARNED:
                del self._learned[next(iter(self._learned))]


@lru_cache(maxsize=256)
def _secrets_in_header(name: str, value: str) -> frozenset[str]:
    return Secrets(inherited={name: value}).values


@dataclass(slots=True)
class Chunk:
    data: bytes
    # The rest of its line.
    fields: Json
    hidden: list[int] = field(default_factory=list)


class BodyFilter:
    """Holds a chunk back until what follows it shows that it ends in no credential."""

    def __init__(self, secrets: KnownSecrets, *, is_code: bool, is_stream: bool) -> None:
        self.has_hidden = False
        self._secrets, self._is_code, self._is_stream = secrets, is_code, is_stream
        self._held: deque[Chunk] = deque()
        self._held_bytes = 0
        self._before = self._last_bytes = b""

    def add(self, chunk: Chunk) -> Iterator[Chunk]:
        self._held.append(chunk)
        self._held_bytes += len(chunk.data)
        self._last_bytes = (self._last_bytes + chunk.data[-4:])[-4:]
        if self._is_stream and chunk.data and self._last_bytes.endswith(_EVENT_ENDS):
            yield from self.flush()
        elif self._held_bytes - len(self._held[0].data) > PIECE_BYTES or len(self._held) > _MOST_HELD_CHUNKS:
            yield from self._release(keeping=_AROUND_BYTES)

    def flush(self, *, is_cut: bool = False) -> Iterator[Chunk]:
        """At the end of an event or of the body."""
        if self._held:
            yield from self._release(keeping=0, is_cut=is_cut)
        self._before = b""

    def _release(self, keeping: int, is_cut: bool = False) -> Iterator[Chunk]:
        whole = b"".join([self._before, *(chunk.data for chunk in self._held)])
        places = deque(self._secrets.places(whole, is_code=self._is_code, is_cut=is_cut))
        self.has_hidden |= bool(places)
        offset = len(self._before)
        while self._held and (
            self._held_bytes - len(self._held[0].data) >= keeping or len(self._held) > _MOST_HELD_CHUNKS
        ):
            chunk = self._held.popleft()
            size = len(chunk.data)
            while places and places[0][1] <= offset:
                places.popleft()
            chunk.data, chunk.hidden = _masked(chunk.data, offset, places)
            self._held_bytes, offset = self._held_bytes - size, offset + size
            yield chunk
        self._before = whole[max(offset - _AROUND_BYTES, 0) : offset]


def _masked(data: bytes, offset: int, places: Iterable[_Place]) -> tuple[bytes, list[int]]:
    """`data` is at `offset` in what `places` refer to. A mask goes in the chunk where its credential starts."""
    result, marks, copied = bytearray(), list[int](), 0
    for start, end, mask in places:
        if start >= offset + len(data):
            break
        result += data[copied : max(start - offset, 0)]
        marks.append(len(result))
        result += mask if start >= offset else b""
        copied = end - offset
    return (bytes(result + data[copied:]), marks) if marks else (data, marks)


def _size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))
