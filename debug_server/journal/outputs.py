"""Where finished entries go besides memory: the terminal, and the log file."""

import os
from pathlib import Path

import orjson

from debug_server.journal.entries import Entry, Event, Traffic
from debug_server.journal.terminal import say
from debug_server.names import DEFAULT_RUN


def print_entry(entry: Entry) -> None:
    # An event arrives in a request, which has its own line.
    if isinstance(entry, Traffic):
        say(_summary(entry))


def _summary(entry: Traffic) -> str:
    words = (
        f"{entry.status or '  -'} {entry.era}",
        entry.method or entry.verb or "message",
        entry.name,
        entry.variants and f"[{', '.join(entry.variants)}]",
        f"{entry.response.size:,} B in {round((entry.seconds or 0) * 1000):,} ms",
        entry.state != "done" and f"({entry.state})",
        entry.problem and f"({entry.problem})",
        entry.client and f"from {entry.client}",
        entry.run != DEFAULT_RUN and f"in run {entry.run}",
    )
    return " ".join([word for word in words if word])


class LogFile:
    """Appends entries as JSON Lines, to a file that only its owner can read if it is new."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        self._failing = False

    def __call__(self, entry: Entry) -> None:
        try:
            self._file.write(entry_json(entry) + b"\n")
            self._failing = False
        except OSError as error:
            if not self._failing:
                say(f"cannot write to {self._path}: {error.strerror}. Entries stay in memory only.")
            self._failing = True


def entry_json(entry: Entry) -> bytes:
    described = entry.describe()
    if isinstance(entry, Event) and described["payload"] is not None:
        # A payload may nest deeper than orjson will write.
        described["payload"] = orjson.Fragment(entry.payload.excerpt)
    return orjson.dumps(described)
