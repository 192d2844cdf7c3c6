"""The file that a recording is written to."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

import orjson

from debug_server.pipes import write_all
from debug_server.protocol.spec import Json
from debug_server.report.file_kinds import inspect_file
from debug_server.report.files import STANDARD_OUTPUT, Output, SavedFileError, check_outputs


class RecordingFile:
    """Each line goes to the system at once, so a kill loses none. Raises `SavedFileError`."""

    def __init__(self, path: Path, say: Callable[[str], None], inputs: Iterable[str | Path] = ()) -> None:
        if path in STANDARD_OUTPUT or (path.exists() and not path.is_file()):
            raise SavedFileError(f"--record needs the name of a file, not {path}")
        check_outputs([Output("--record", path, "recording")], inputs)
        self._path, self._say = path, say
        self._descriptor: int | None = None

    def open(self) -> None:
        try:
            final = self._path.resolve()
            final.parent.mkdir(parents=True, exist_ok=True)
            self._descriptor = self._create(final)
        except OSError as error:
            raise SavedFileError(f"--record: cannot write {self._path}: {error.strerror}") from None

    def write(self, line: Json) -> None:
        if self._descriptor is None:
            return
        try:
            write_all(self._descriptor, orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        except OSError as error:
            self.close()
            self._say(f"Recording has stopped: cannot write {self._path}: {error.strerror}. The proxy keeps running.")

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _create(self, path: Path) -> int:
        """A host may start the proxy again at any time, even while it runs, so an earlier recording is moved aside."""
        while True:
            with suppress(FileExistsError):
                return _create_new(path)
            # Another copy of the proxy may have just moved it.
            with suppress(FileNotFoundError):
                was_empty = inspect_file(path).kind is None
                kept = _move_aside(path)
                if was_empty and not kept.stat().st_size:
                    kept.unlink()
                else:
                    self._say(f"The earlier recording is now {kept}")


def _create_new(path: Path) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)


def _move_aside(path: Path) -> Path:
    for number in count(1):
        kept = path.with_name(f"{path.stem}.{number}{path.suffix}")
        with suppress(FileExistsError):
            os.close(_create_new(kept))
            break
    try:
        return path.replace(kept)
    except OSError:
        kept.unlink()
        raise
