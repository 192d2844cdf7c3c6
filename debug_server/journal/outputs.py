"""Where finished entries go besides memory: the terminal, and the log file."""

import asyncio
import atexit
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import orjson

from debug_server.journal.entries import Entry, Event, Traffic
from debug_server.names import DEFAULT_RUN
from debug_server.text import printable

_FLUSH_SECONDS = 0.02

_unprinted: list[str] = []


def say(line: str) -> None:
    """One line on stderr, with the time. Lines that come close together share a write."""
    if not _unprinted:
        asyncio.get_running_loop().call_later(_FLUSH_SECONDS, _flush)
    _unprinted.append(printable(line, 600))


@atexit.register
def _flush() -> None:
    now = time.strftime("%H:%M:%S")
    # A terminal that has gone away must not stop the server.
    with suppress(OSError):
        sys.stderr.write("".join([f"{now} {line}\n" for line in _unprinted]))
    _unprinted.clear()


def print_entry(entry: Entry) -> None:
    # An event arrives in a request, which has its own line.
    if isinstance(entry, Traffic):
        say(_summary(entry))


def _summary(entry: Traffic) -> str:
    words = (
        f"{entry.status or '-':>3} {entry.era:6}",
        entry.method or entry.verb or "message",
        entry.name,
        entry.variants and f"[{', '.join(entry.variants)}]",
        f"{entry.response.size:,} B in {(entry.seconds or 0) * 1000:,.0f} ms",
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
