"""Wording that messages share."""

import difflib
import json
from collections.abc import Iterable
from datetime import UTC, datetime


def printable(text: str, limit: int | None = None) -> str:
    """Someone else's text as one line that cannot move the cursor, recolour or reorder a terminal."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + "…"
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """Up to three of the known names that look most like a mistyped one."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(name[:100].lower(), by_lower_case, n=3, cutoff=0.4)
    return [by_lower_case[match] for match in matches]


def decoded(data: bytes) -> str:
    """A file as editors and PowerShell save it: UTF-8 or UTF-16, with or without a byte order mark."""
    return data.decode(json.detect_encoding(data))


def timestamp() -> str:
    """Now, as JavaScript writes it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
