"""Writes and reads the files that users keep, and refuses any output that would destroy one."""

import json
import os
import shutil
import sys
import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from debug_server.report.file_kinds import KIND_NAMES, Kind, inspect_file
from debug_server.report.model import FORMAT

Model = TypeVar("Model", bound=BaseModel)

STANDARD_OUTPUT = (Path("-"), Path("/dev/stdout"))


class SavedFileError(Exception):
    """The message names the file and the cause."""


@dataclass(frozen=True)
class Output:
    """A file that a command was asked to write."""

    flag: str
    path: Path
    kind: Kind

    def check(self) -> None:
        """An output replaces only an empty file, or an earlier output of its own kind."""
        if self.path in STANDARD_OUTPUT:
            return
        if self.path.name.startswith("--"):
            raise SavedFileError(f"{self.flag} needs the name of a file, not {self.path}")
        if obstacle := _obstacle(self.path, is_replaced=self.kind != "log"):
            raise SavedFileError(f"{self.flag}: cannot write {self.path}: {obstacle}")
        found = inspect_file(self.path).kind
        # A log is only added to, so it may share a file with other lines of text.
        if found not in (None, self.kind) and (found, self.kind) != ("other", "log"):
            raise SavedFileError(
                f"{self.flag}: cannot write {self.path}: it is {KIND_NAMES[found]}, not {KIND_NAMES[self.kind]}. "
                "Name another file, or delete this one first."
            )

    def write(self, text: str, *, is_empty: bool = False) -> bool:
        """Returns False, and writes nothing, if the new result `is_empty` and the file holds a good one."""
        data = text.encode(errors="backslashreplace")
        if self.path in STANDARD_OUTPUT:
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            sys.stdout.flush()
            return True
        # Again, since the run may have taken long.
        self.check()
        if is_empty and inspect_file(self.path).has_results:
            return False
        write_bytes(self.path, data)
        return True


def check_outputs(outputs: Collection[Output], inputs: Iterable[str | Path] = ()) -> None:
    """Call this before any work. `inputs` are the files that are read, and the words of any command that is run."""
    names = (name for word in map(str, inputs) for name in (word, word.partition("=")[2].removeprefix("@")))
    read = {_identity(name) for name in map(os.path.expanduser, names) if os.path.isfile(name)}  # noqa: PTH113
    flags: dict[object, str] = {}
    for output in outputs:
        file = _identity("/dev/stdout" if output.path in STANDARD_OUTPUT else output.path)
        if flags.setdefault(file, output.flag) != output.flag and output.path != Path(os.devnull):
            raise SavedFileError(f"{flags[file]} and {output.flag} both name {output.path}")
        if file in read:
            raise SavedFileError(f"{output.flag}: cannot write {output.path}: it is being read")
    for output in outputs:
        output.check()


def _identity(path: str | Path) -> object:
    """The same for all names of one file, symbolic and hard links included."""
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _obstacle(path: Path, *, is_replaced: bool = True) -> str | None:
    try:
        if path.is_dir():
            return "it is a folder"
        if path.exists() and not path.is_file():
            return None
        # Renaming ignores a file's mode, and so does root.
        if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            return "it is read-only"
        if not is_replaced:
            return None
        folder = next(parent for parent in path.resolve().parents if parent.exists())
    except (OSError, RuntimeError) as error:
        return getattr(error, "strerror", None) or str(error)
    if not folder.is_dir():
        return f"{folder} is not a folder"
    return None if os.access(folder, os.W_OK | os.X_OK) else f"{folder} is read-only"


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Replaces the file in one step, so that a failure leaves the old one whole."""
    if obstacle := _obstacle(path):
        raise SavedFileError(f"cannot write {path}: {obstacle}")
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, must not be replaced.
            path.write_bytes(data)
            return
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(data)
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SavedFileError(f"cannot write {path}: {error.strerror}") from error


def read_json(path: Path, model: type[Model], kind: str) -> Model:
    """The file as `model`. `kind` names what it should be, as in "a snapshot"."""
    try:
        # Given bytes, the parser accepts a BOM and the UTF-16 that PowerShell writes.
        value = json.loads(path.read_bytes())
    except OSError as error:
        raise SavedFileError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise SavedFileError(f"{path} is not {kind}: it is not JSON ({error})") from error
    if not isinstance(value, dict) or type(value.get("format")) is not int:
        raise SavedFileError(f'{path} is not {kind}: it has no "format" number, such as 1')
    if not 1 <= value["format"] <= FORMAT:
        raise SavedFileError(f"{path} has format {value['format']}, which this release cannot read: upgrade it")
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise SavedFileError(f"{path} is not {kind}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
