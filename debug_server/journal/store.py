"""The bounded store of entries."""

import time
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from debug_server.journal.entries import Entry, State, Traffic
from debug_server.names import DEFAULT_RUN
from debug_server.settings import Limits

# Told of each entry once, when it is final.
Listener = Callable[[Entry], None]


@dataclass(slots=True)
class Run:
    name: str
    entries: deque[Entry] = field(default_factory=deque)
    dropped: int = 0


class Journal:
    def __init__(self, limits: Limits, listeners: Sequence[Listener] = ()) -> None:
        # The most recently used run is last.
        self.runs: OrderedDict[str, Run] = OrderedDict()
        self.revision = 0
        self._limits = limits
        self._listeners = listeners
        # The run of each entry, oldest entry first.
        self._arrivals: deque[Run] = deque()
        self._bytes = 0
        self._seq = 0

    def add(self, entry: Entry) -> None:
        """Enters a request on its arrival, so that one which hangs shows too; or enters an event."""
        self._seq += 1
        entry.seq = self._seq
        run = self._use_run(entry.run)
        run.entries.append(entry)
        self._arrivals.append(run)
        self.touch(entry)
        if not isinstance(entry, Traffic):
            self._tell(entry)

    def close(self, entry: Traffic, state: State) -> None:
        if entry.seconds is not None:
            return
        # A cancelled request may still get a last reply, which does not make it done.
        if entry.state == "open":
            entry.state = state
        entry.seconds = time.time() - entry.started
        self.touch(entry)
        self._tell(entry)

    def touch(self, entry: Entry) -> None:
        """Notes that the entry has changed, and drops the oldest entries while a limit is passed."""
        self.revision += 1
        entry.revision = self.revision
        if entry.charged is None:
            return
        weight = entry.weight
        self._bytes += weight - entry.charged
        entry.charged = weight
        while len(self._arrivals) > self._limits.journal_entries or self._bytes > self._limits.journal_bytes:
            run = self._arrivals.popleft()
            oldest = run.entries.popleft()
            self._bytes -= oldest.charged or 0
            oldest.charged = None
            run.dropped += 1

    def _use_run(self, name: str) -> Run:
        if run := self.runs.get(name):
            self.runs.move_to_end(name)
            return run
        if len(self.runs) >= self._limits.runs:
            # The default run is always listed, so forgetting it would read as if it had seen nothing.
            self.runs.pop(next((old for old in self.runs if old != DEFAULT_RUN), ""), None)
        run = self.runs[name] = Run(name)
        return run

    def _tell(self, entry: Entry) -> None:
        for listener in self._listeners:
            listener(entry)
