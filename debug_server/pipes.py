"""Reading and writing file descriptors that another process may have left closed, full or non-blocking."""

import atexit
import os
import select
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

_GATHER_SECONDS = 0.1
_LAST_WRITE_SECONDS = 0.3


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


def print_in_background(text: str, descriptor: int = 1) -> None:
    def write() -> None:
        with suppress(OSError):
            write_all(descriptor, f"{text}\n".encode(sys.stdout.encoding, "backslashreplace"))

    threading.Thread(target=write, daemon=True).start()


def read_some(descriptor: int, most: int) -> bytes:
    """Empty at the end of the input, also if that is an error."""
    while True:
        try:
            return os.read(descriptor, most)
        except BlockingIOError:
            select.select([descriptor], [], [])
        except OSError:
            return b""


def open_closed_streams() -> None:
    """Points closed standard streams at the null device. The next socket or file would otherwise take their place."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, "w" if descriptor else "r", encoding="utf-8"))


class BackgroundWriter:
    """Writes lines from a thread, so that a pipe which nobody reads cannot stop the program."""

    def __init__(
        self, descriptor: int, encode: Callable[[list[str]], bytes], gap: Callable[[int], str], most_characters: int
    ) -> None:
        """`gap` gives the line that stands for so many lines which were left out, since too many characters waited."""
        self._descriptor, self._encode, self._gap = descriptor, encode, gap
        self._most_characters = most_characters
        self._waiting: deque[str] = deque()
        # Each is changed by one thread alone.
        self._added_characters = self._taken_characters = self._left_out = 0
        self._has_work = threading.Event()
        self._is_closing = False
        self._thread = threading.Thread(target=self._keep_writing, daemon=True)

    def add(self, line: str) -> None:
        if self._added_characters - self._taken_characters > self._most_characters:
            self._left_out += 1
            return
        if self._left_out:
            left_out, self._left_out = self._left_out, 0
            self.add(self._gap(left_out))
        self._added_characters += len(line)
        self._waiting.append(line)
        if not self._has_work.is_set():
            self._has_work.set()
            if self._thread.ident is None:
                self._thread.start()
                atexit.register(self._close)

    def _keep_writing(self) -> None:
        while self._waiting or not self._is_closing:
            self._has_work.wait()
            self._has_work.clear()
            lines = [self._waiting.popleft() for _ in range(len(self._waiting))]
            # Not through a Python file, whose lock a blocked thread would hold while Python exits.
            with suppress(OSError):
                write_all(self._descriptor, self._encode(lines))
            self._taken_characters += sum(map(len, lines))
            if not self._is_closing:
                # Lines that come close together share a write.
                time.sleep(_GATHER_SECONDS)

    def _close(self) -> None:
        self._is_closing = True
        self._has_work.set()
        self._thread.join(_LAST_WRITE_SECONDS)
