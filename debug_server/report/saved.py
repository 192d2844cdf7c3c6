"""Reads a saved report or baseline, and says what any other file of ours is."""

from collections import Counter
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from debug_server.report.baseline import Baseline
from debug_server.report.file_kinds import kind_of_json
from debug_server.report.files import SavedFileError, read_json
from debug_server.report.model import Report


class _AnyFile(BaseModel):
    model_config = ConfigDict(extra="allow")


def read_saved(path: Path, wanted: str) -> Report | Baseline:
    """Either kind, since each can stand for the other. `wanted` names the kind that was asked for."""
    kind = kind_of_json(read_json(path, _AnyFile, wanted).model_extra)
    if kind == "snapshot":
        raise SavedFileError(f"{path} is a snapshot of a server, not {wanted} of a host. `debug-server diff` reads it.")
    if kind == "findings":
        raise SavedFileError(
            f"{path} contains what `debug-server check` found in a server. It is not {wanted} of a host."
        )
    if kind == "report":
        report = read_json(path, Report, "a report")
        for name, count in Counter(result.id for result in report.results).most_common(1):
            if count > 1:
                raise SavedFileError(f"{path} is not a report of one host: it has {count} results for {name[:100]}")
        return report
    if kind == "baseline":
        return read_json(path, Baseline, "a baseline")
    raise SavedFileError(f'{path} is not {wanted}: it has neither "results" nor "entries"')
