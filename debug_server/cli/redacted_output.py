"""Keeps the credentials on the command line and in the environment out of what a command prints."""

import os
import sys
from collections.abc import Sequence
from typing import Any, TextIO

from debug_server.protocol.redaction import Secrets, remember, remembered


def hide_credentials(words: Sequence[str]) -> None:
    given = Secrets(words, inherited=os.environ)
    # A server's callers see some of what it redacts, so they could test guesses at its secrets.
    if words[0] not in ("serve", "proxy", "replay"):
        remember(given)
    if sys.stderr is not None:
        sys.stderr = _RedactedStream(sys.stderr, given)


class _RedactedStream:
    """Also covers what we do not write ourselves: usage errors, warnings and tracebacks."""

    def __init__(self, stream: TextIO, given: Secrets) -> None:
        self._stream = stream
        self._given = given

    def write(self, text: str) -> int:
        self._stream.write(remembered().redact(self._given.hide_echoes(text)) if isinstance(text, str) else text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
