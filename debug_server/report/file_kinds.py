"""Tells what an existing file holds, so that no output replaces a file of another kind."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "baseline", "report", "snapshot", "findings", "junit", "html", "markdown", "log", "recording", "document", "other"
]

KIND_NAMES: dict[Kind, str] = {
    "baseline": "a baseline",
    "report": "a JSON report of a host",
    "snapshot": "a snapshot of a server",
    "findings": "a JSON report of a server",
    "junit": "a JUnit report",
    "html": "an HTML report",
    "markdown": "a Markdown report",
    "log": "a log",
    "recording": "a recording",
    "document": "a file that debug-server did not write",
    "other": "a file that debug-server did not write",
}

_START_BYTES = 4096
_KINDS_BY_KEY: dict[str, Kind] = {
    "eras": "snapshot",
    "findings": "findings",
    "results": "report",
    "entries": "baseline",
}
_KINDS_BY_START: dict[Kind, str] = {
    "log": r'\{"(seq|timestamp)":.*\}\r?(\n|$)|\{"seq":',
    "recording": r'\{[^\n]*"recording": ?"debug-server"',
    "junit": r"(<\?xml[^>]*>\s*)?<testsuites?\b",
    "html": r"(?s)<!doctype html>.*· debug-server</title>",
    "markdown": r"\| Host \| Results \|",
    "document": r"<|#!",
}
_DOCUMENT_SUFFIXES = (".html", ".htm", ".py", ".js", ".mjs", ".ts", ".md", ".toml", ".yaml", ".yml")
# How JUnit, HTML and Markdown say that their run does not count.
_DOES_NOT_COUNT = re.compile(r'classname="debug-server\.run"|This run does not count|[( ]does not count: ')


class Contents(NamedTuple):
    # None if there is nothing to lose: no file, an empty one, a device or a pipe.
    kind: Kind | None
    has_results: bool = False


def kind_of_json(value: Any) -> Kind:
    is_ours = isinstance(value, dict) and type(value.get("format")) is int
    return next((kind for key, kind in _KINDS_BY_KEY.items() if is_ours and key in value), "document")


def inspect_file(path: Path) -> Contents:
    try:
        return _inspect(path) if path.is_file() else Contents(None)
    except OSError:
        return Contents("other")


def is_recording(path: Path) -> bool:
    """Reads only the start, where `inspect_file` parses all of a JSON file."""
    try:
        return path.is_file() and bool(re.match(_KINDS_BY_START["recording"], _start(path)[0]))
    except OSError:
        return False


def _start(path: Path) -> tuple[str, str]:
    """The first text, and its encoding."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    # PowerShell's `>` writes UTF-16.
    encoding = json.detect_encoding(start)
    return start.decode(encoding, "replace").lstrip(), encoding


def _inspect(path: Path) -> Contents:
    text, encoding = _start(path)
    if not text and path.stat().st_size < _START_BYTES:
        return Contents(None)
    kind = next((kind for kind, pattern in _KINDS_BY_START.items() if re.match(pattern, text)), None)
    if kind in ("junit", "html", "markdown"):
        return Contents(kind, not _DOES_NOT_COUNT.search(path.read_text(encoding, "replace")))
    if kind is None and text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(path.read_bytes())
            return Contents(kind := kind_of_json(value), kind != "document" and _has_results(value))
    return Contents(kind or ("document" if path.suffix.lower() in _DOCUMENT_SUFFIXES else "other"))


def _has_results(saved: dict[str, Any]) -> bool:
    if isinstance(eras := saved.get("eras"), dict):
        return any(isinstance(era, dict) and (era.get("tools") or era.get("resources")) for era in eras.values())
    return not (saved.get("unusable") or saved.get("dropped"))
