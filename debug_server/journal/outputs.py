"""Where finished entries go besides memory: the terminal, and the log file."""

import os
from contextlib import suppress
from pathlib import Path

import orjson

from debug_server.journal.entries import AnyEntry, Event, LoginTraffic, ModelTraffic, Traffic
from debug_server.journal.terminal import say
from debug_server.names import DEFAULT_RUN
from debug_server.pipes import BackgroundWriter, write_all
from debug_server.settings import MIB


def print_entry(entry: AnyEntry) -> None:
    # An event arrives in a request, which has its own line.
    if isinstance(entry, Traffic):
        say(_summary(entry))
    elif isinstance(entry, ModelTraffic):
        what = f"{entry.api} {entry.answer}" if entry.answer else f"{entry.verb} {entry.target}"
        say(f"{entry.status or '  -'} model {what}" + (f" in run {entry.run}" if entry.run != DEFAULT_RUN else ""))
    elif isinstance(entry, LoginTraffic):
        what = f"{entry.verb} {entry.target.partition('?')[0]}" + (f" ({entry.problem})" if entry.problem else "")
        say(f"{entry.status or '  -'} login {what}")


def _summary(entry: Traffic) -> str:
    words = (
        f"{entry.status or '  -'} {entry.era}",
        entry.method or entry.verb or "message",
        entry.name,
        entry.variants and f"[{', '.join(entry.variants)}]",
        f"{entry.response.size:,} B in {round((entry.seconds or 0) * 1000):,} ms",
        entry.batch and "(in a batch)",
        entry.resumes and "(resumes a stream)",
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
        # Without O_NONBLOCK, opening a named pipe would wait for its reader.
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        self._descriptor = os.open(path, flags, 0o600)
        self._failing = False
        # A pipe or a terminal may stop taking entries, and the server must go on.
        self._pipe = None if path.is_file() else BackgroundWriter(self._descriptor, _as_lines, _gap, 16 * MIB)

    def __call__(self, entry: AnyEntry) -> None:
        if self._pipe is not None:
            self._pipe.add(entry_json(entry).decode())
            return
        size = os.fstat(self._descriptor).st_size
        try:
            write_all(self._descriptor, entry_json(entry) + b"\n")
            self._failing = False
        except OSError as error:
            # A part of an entry would spoil the next.
            with suppress(OSError):
                os.ftruncate(self._descriptor, size)
            if not self._failing:
                say(f"cannot write to {self._path}: {error.strerror}. Entries stay in memory only.")
            self._failing = True


def _as_lines(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()


def _gap(count: int) -> str:
    return orjson.dumps({"kind": "gap", "dropped": count}).decode()


def entry_json(entry: AnyEntry) -> bytes:
    described = entry.describe()
    if isinstance(entry, Event) and described["payload"] is not None:
        # A payload may nest deeper than orjson will write.
        described["payload"] = orjson.Fragment(entry.payload.excerpt)
    return orjson.dumps(described)
