"""The bounded store of entries."""

import time
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from debug_server.journal.entries import AnyEntry, Event, LoginTraffic, ModelTraffic, State, Traffic
from debug_server.journal.forgotten import ForgottenRuns
from debug_server.journal.shares import Shares
from debug_server.names import DEFAULT_RUN
from debug_server.settings import Limits

# Told of each entry once, when it is final.
EntryListener = Callable[[AnyEntry], None]


@dataclass(slots=True)
class Run:
    name: str
    entries: deque[AnyEntry] = field(default_factory=deque)
    dropped: int = 0
    # Whether the limit on runs once removed it. What it had by then counts as dropped.
    was_forgotten: bool = False
    # A driver has finished with its host.
    is_over: bool = False


class Journal:
    def __init__(self, limits: Limits, listeners: Sequence[EntryListener] = ()) -> None:
        # The most recently used run is last.
        self.runs: OrderedDict[str, Run] = OrderedDict()
        self.revision = 0
        self._limits = limits
        self._listeners = listeners
        self._shares = Shares(limits.journal_entries, limits.journal_bytes)
        self._forgotten = ForgottenRuns()
        self._seq = 0

    def find(self, name: str) -> Run:
        """The run, or else an empty one that is not kept, and that says whether it was forgotten."""
        if run := self.runs.get(name):
            return run
        lost = self._forgotten.lost_entries(name)
        return Run(name, dropped=lost, was_forgotten=lost > 0)

    def add(self, entry: AnyEntry) -> None:
        """Enters a request on its arrival, so that one which hangs shows too; or enters an event."""
        self._seq += 1
        entry.seq = self._seq
        self._use_run(entry.run).entries.append(entry)
        self._charge(entry, 1)
        if isinstance(entry, Event):
            self._tell(entry)

    def close(self, entry: Traffic | ModelTraffic | LoginTraffic, state: State) -> None:
        if entry.seconds is not None:
            return
        # A cancelled request may still get a last reply, which does not make it done.
        if entry.state == "open":
            entry.state = state
        entry.seconds = time.time() - entry.started
        if isinstance(entry, Traffic) and entry.method in ("tools/list", "resources/read"):
            entry.response.share_result()
        self.touch(entry)
        self._tell(entry)

    def finish(self, name: str) -> None:
        """Notes that a driver has its verdicts, so that this run makes room before one that is still needed."""
        if name in self.runs and name != DEFAULT_RUN:
            self.runs[name].is_over = True
            self._shares.finish(name)

    def touch(self, entry: AnyEntry) -> None:
        """Notes that the entry has changed."""
        self._charge(entry, 0)

    def _charge(self, entry: AnyEntry, count: int) -> None:
        self.revision += 1
        entry.revision = self.revision
        if entry.charged is None or (weight := entry.weight) == entry.charged:
            return
        self._shares.charge(entry.run, count, weight - entry.charged)
        entry.charged = weight
        while self._shares.is_over:
            self._drop_oldest(self.runs[self._shares.next_to_lose()])

    def _drop_oldest(self, run: Run) -> None:
        oldest = run.entries.popleft()
        self._shares.release(run.name, oldest.charged or 0)
        oldest.charged = None
        run.dropped += 1

    def _use_run(self, name: str) -> Run:
        if run := self.runs.get(name):
            self.runs.move_to_end(name)
            return run
        # The default run is always listed, so it is never forgotten.
        if len(self.runs) >= self._limits.runs and (others := [each for each in self.runs if each != DEFAULT_RUN]):
            self._forget(self.runs.pop(next((each for each in others if self.runs[each].is_over), others[0])))
        run = self.runs[name] = self.find(name)
        return run

    def _forget(self, run: Run) -> None:
        while run.entries:
            self._drop_oldest(run)
        self._forgotten.add(run.name, run.dropped)

    def _tell(self, entry: AnyEntry) -> None:
        for listener in self._listeners:
            listener(entry)
