"""What a server on stdio prints for people, kept for the page and passed on to the terminal."""

import time
from collections import deque
from collections.abc import Callable
from itertools import islice, takewhile
from typing import Literal

from debug_server.client.target import Target
from debug_server.protocol.spec import Json

# "relay" is for our own remarks, such as that the process has started.
Source = Literal["stderr", "stdout", "relay"]

_KEPT_LINES = 500
_LINE_CHARACTERS = 2000
_SHOWN_CHARACTERS = 1200


class ServerOutput:
    def __init__(self, target: Target, say: Callable[[str], None]) -> None:
        self.label = target.label
        self._target, self._say = target, say
        self._lines: deque[Json] = deque(maxlen=_KEPT_LINES)
        self._total = 0
        # The start of the latest process's first line on stdout that was not JSON.
        self.noise = b""

    def add(self, source: Source, line: str) -> None:
        text = self._target.redact(line)
        if len(text) > _LINE_CHARACTERS:
            text = f"{text[:_LINE_CHARACTERS]}… ({len(text) - _LINE_CHARACTERS:,} more characters)"
        self._lines.append({"source": source, "text": text, "time": time.time() * 1000})
        self._total += 1
        if source != "relay":
            self._say(f"server: {text}")

    def stderr_end(self) -> str:
        """What the latest process wrote last, worded to follow the reason for its end."""
        lines = takewhile(
            lambda line: line["source"] != "relay" or not line["text"].startswith("started"), reversed(self._lines)
        )
        text = "\n".join([line["text"] for line in lines if line["source"] == "stderr"][::-1])
        return f"; its stderr ends: {text[-_SHOWN_CHARACTERS:]}" if text else ""

    def since(self, seen: int) -> Json:
        """The lines after the first `seen` that are still kept, and how many there have been in all."""
        first_kept = self._total - len(self._lines)
        return {"lines": list(islice(self._lines, max(seen - first_kept, 0), None)), "total": self._total}
