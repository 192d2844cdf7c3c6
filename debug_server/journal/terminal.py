"""Lines on stderr, each with its time."""

import sys
import time

from debug_server.pipes import BackgroundWriter
from debug_server.protocol.redaction import redact
from debug_server.text import printable

_MOST_WAITING_CHARACTERS = 1_000_000


def _encode(lines: list[str]) -> bytes:
    now = time.strftime("%H:%M:%S")
    # All at once, which is quicker; and before any line is cut short.
    whole = redact("\n".join([printable(line, 100_000) for line in lines])).split("\n")
    text = "".join([f"{now} {printable(line, 600) if len(line) > 600 else line}\n" for line in whole])
    return text.encode(sys.stderr.encoding, "backslashreplace")


def _gap(count: int) -> str:
    return f"({count:,} lines were left out, since nothing was reading them)"


say = BackgroundWriter(2, _encode, _gap, _MOST_WAITING_CHARACTERS).add


def say_lines(text: str) -> None:
    for line in text.splitlines():
        say(line)
