"""Lines on stderr, written by a thread so that a pipe which nobody reads cannot stop the server."""

import atexit
import os
import sys
import threading
import time
from collections import deque
from contextlib import suppress

from debug_server.text import printable

_GATHER_SECONDS = 0.1
_LAST_WRITE_SECONDS = 0.3
_MOST_WAITING = 10_000


class _Terminal:
    def __init__(self) -> None:
        self._waiting: deque[str] = deque()
        self._left_out = 0
        self._has_work = threading.Event()
        self._is_closing = False
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)

    def say(self, line: str) -> None:
        if len(self._waiting) >= _MOST_WAITING:
            self._left_out += 1
            return
        if self._left_out:
            self._waiting.append(f"({self._left_out:,} lines were left out, since nothing was reading them)")
            self._left_out = 0
        self._waiting.append(line)
        if not self._has_work.is_set():
            self._has_work.set()
            if self._writer.ident is None:
                self._writer.start()
                atexit.register(self._close)

    def _keep_writing(self) -> None:
        while self._waiting or not self._is_closing:
            self._has_work.wait()
            # Lines that come close together share a write.
            time.sleep(_GATHER_SECONDS)
            self._has_work.clear()
            now = time.strftime("%H:%M:%S")
            lines = [f"{now} {printable(self._waiting.popleft(), 600)}\n" for _ in range(len(self._waiting))]
            # Not through sys.stderr, whose lock a blocked thread would hold while Python exits.
            with suppress(OSError):
                os.write(2, "".join(lines).encode(sys.stderr.encoding, "backslashreplace"))

    def _close(self) -> None:
        self._is_closing = True
        self._has_work.set()
        self._writer.join(_LAST_WRITE_SECONDS)


say = _Terminal().say
