"""Lines on stderr, each with its time."""

import sys
import time

from debug_server.pipes import BackgroundWriter
from debug_server.protocol.redaction import redact
from debug_server.text import printable

_MOST_WAITING_CHARACTERS = 1_000_000


def _encode(lines: list[str]) -> bytes:
    now = time.strftime("%H:%M:%S")
    return "".join([f"{now} {printable(line, 600)}\n" for line in lines]).encode(
        sys.stderr.encoding, "backslashreplace"
    )


def _gap(count: int) -> str:
    return f"({count:,} lines were left out, since nothing was reading them)"


say = BackgroundWriter(2, _encode, _gap, _MOST_WAITING_CHARACTERS).add


def say_lines(text: str) -> None:
    """For a traceback, which may quote a request."""
    for line in redact(text).splitlines():
        say(line)
