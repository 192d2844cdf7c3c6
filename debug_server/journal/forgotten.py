"""Remembers, in fixed memory, which runs the journal has forgotten."""

import hashlib
import struct
from collections import OrderedDict
from functools import cached_property

# A Bloom filter never misses a name. After a million names, it takes about 4 new ones in a million for forgotten.
_FILTER_BITS = 2**25
_COUNTED_RUNS = 10_000


class ForgottenRuns:
    def __init__(self) -> None:
        self._counts: OrderedDict[bytes, int] = OrderedDict()

    def add(self, name: str, entries: int) -> None:
        self._counts[digest := _digest(name)] = entries
        self._counts.move_to_end(digest)
        if len(self._counts) > _COUNTED_RUNS:
            self._counts.popitem(last=False)
        for byte, bit in _places(digest):
            self._filter[byte] |= 1 << bit

    def lost_entries(self, name: str) -> int:
        """0 for a run that was never forgotten. For one that was forgotten long ago, 1 stands for any number."""
        if not self._counts:
            return 0
        digest = _digest(name)
        return self._counts.get(digest) or int(all(self._filter[byte] >> bit & 1 for byte, bit in _places(digest)))

    @cached_property
    def _filter(self) -> bytearray:
        return bytearray(_FILTER_BITS // 8)


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="replace")).digest()


def _places(digest: bytes) -> list[tuple[int, int]]:
    return [divmod(number % _FILTER_BITS, 8) for number in struct.unpack("8I", digest)]
