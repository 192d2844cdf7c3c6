"""Writes and reads the JSON files that users keep: snapshots, reports and baselines."""

import json
import shutil
import uuid
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from debug_server.report.model import FORMAT

Model = TypeVar("Model", bound=BaseModel)


class SavedFileError(Exception):
    """The message names the file and the cause."""


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Replaces the file in one step, so that a failure leaves the old one whole."""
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


def write_json(path: Path, value: BaseModel | dict[str, Any]) -> None:
    plain = value.model_dump() if isinstance(value, BaseModel) else value
    write_text(path, json.dumps(plain, indent=2) + "\n")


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
