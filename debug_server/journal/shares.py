"""Shares a store's limits among runs, so that a busy run loses its own items before another run does."""

import time
from collections import OrderedDict
from dataclasses import dataclass

# A run is busy when it holds more than one part in this many. So there are few, and choosing among them is quick.
_BUSY_PART = 10
_IDLE_SECONDS = 3600


@dataclass(slots=True, eq=False)
class _Usage:
    run: str
    items: int = 0
    size: int = 0
    used_at: float = 0
    has_lost: bool = False


class Shares:
    def __init__(self, most_items: int, most_bytes: int) -> None:
        self._most_items, self._most_bytes = most_items, most_bytes
        self._items = self._size = 0
        # The runs that hold something. The one that grew last comes last.
        self._usages: OrderedDict[str, _Usage] = OrderedDict()
        self._busy: set[_Usage] = set()
        # Those that have been judged for good, oldest first.
        self._finished: OrderedDict[str, None] = OrderedDict()

    @property
    def is_over(self) -> bool:
        return self._items > self._most_items or self._size > self._most_bytes

    def charge(self, run: str, items: int, size: int) -> None:
        if (usage := self._usages.get(run)) is None:
            usage = self._usages[run] = _Usage(run)
        self._usages.move_to_end(run)
        usage.used_at = time.monotonic()
        self._change(usage, items, size)

    def release(self, run: str, size: int) -> None:
        """Notes that the run has lost one item."""
        usage = self._usages[run]
        usage.has_lost = True
        self._change(usage, -1, -size)
        if not usage.items:
            del self._usages[run]
            self._finished.pop(run, None)

    def finish(self, run: str) -> None:
        """From now on it loses its items before any other run does."""
        if run in self._usages:
            self._finished[run] = None

    def next_to_lose(self) -> str:
        """The run that must give up its oldest item, while the store `is_over`."""
        if self._finished:
            return next(iter(self._finished))
        busy = [usage for usage in self._busy if self._part(usage) * _BUSY_PART > 1]
        # A run that has already lost something can no longer be judged.
        if incomplete := [usage for usage in busy if usage.has_lost]:
            return max(incomplete, key=self._part).run
        growing, oldest = next(reversed(self._usages.values())), next(iter(self._usages.values()))
        # Without this, a server that has been up for long would have little room for any new run.
        if growing.used_at - oldest.used_at > _IDLE_SECONDS and self._part(growing) < 0.5:
            return oldest.run
        return (growing if growing in busy else min(busy, key=lambda usage: usage.used_at, default=oldest)).run

    def _part(self, usage: _Usage) -> float:
        """Of the limit that has been passed."""
        return usage.items / self._most_items if self._items > self._most_items else usage.size / self._most_bytes

    def _change(self, usage: _Usage, items: int, size: int) -> None:
        usage.items += items
        usage.size += size
        self._items += items
        self._size += size
        if usage.items * _BUSY_PART > self._most_items or usage.size * _BUSY_PART > self._most_bytes:
            self._busy.add(usage)
        else:
            self._busy.discard(usage)
