"""Reads a baseline's file, and updates it without losing what it holds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import SoftFileLock, Timeout

from debug_server.report.baseline import Baseline, Selection, client_of, compare, entries_of, release_of, updated
from debug_server.report.evidence import why_unusable
from debug_server.report.files import STANDARD_OUTPUT, Output, SavedFileError
from debug_server.report.model import Report
from debug_server.report.saved import read_saved

_LOCK_SECONDS = 30
_NAMED_ENTRIES = 5


@dataclass(frozen=True)
class Update:
    """What the user has allowed an update to do."""

    may_drop: bool = False
    may_change_client: bool = False


def baseline_to_compare(path: Path) -> Baseline:
    if path in STANDARD_OUTPUT:
        raise SavedFileError(f"--baseline needs the name of a file, not {path}")
    if _is_missing(path):
        raise SavedFileError(f"there is no baseline in {path}. To write the first one, add --update-baseline.")
    saved = read_saved(path, "a baseline")
    if isinstance(saved, Report):
        if unusable := why_unusable(saved):
            raise SavedFileError(f"{path} cannot be a baseline, since its run does not count: {unusable}")
        saved = Baseline(client=client_of(saved), release=release_of(saved), entries=entries_of(saved))
    if not saved.entries:
        raise SavedFileError(f"the baseline {path} has no entries. To fill it, add --update-baseline.")
    return saved


def baseline_to_update(path: Path) -> Baseline | None:
    """None if there is none yet."""
    if path in STANDARD_OUTPUT or _is_missing(path):
        return None
    if isinstance(saved := read_saved(path, "a baseline"), Report):
        raise SavedFileError(f"{path} is a report, which --update-baseline would overwrite. Name another file.")
    return saved


def update_baseline(path: Path, report: Report, selects: Selection | None, allowed: Update) -> None:
    """Raises SavedFileError, and leaves the file alone, if the update would lose something."""
    with _locked(path):
        # Read again: a run with another --only may have written its entries meanwhile.
        latest = baseline_to_update(path)
        if latest and (objection := _objection(latest, report, selects, allowed)):
            raise SavedFileError(f"{path} was not updated: {objection}")
        text = json.dumps(updated(latest, report, selects).as_json(), indent=2) + "\n"
        Output("--baseline", path, "baseline").write(text)


def other_client(baseline: Baseline, report: Report) -> str | None:
    """In words, if the two are known to be of different clients."""
    was, now = baseline.client, client_of(report)
    if was and now and was.casefold() != now.casefold():
        return f"the baseline is for the client {was!r}, and this run is for {now!r}"
    return None


def _objection(baseline: Baseline, report: Report, selects: Selection | None, allowed: Update) -> str:
    objections = []
    if not allowed.may_change_client and (mismatch := other_client(baseline, report)):
        objections.append(
            f"{mismatch}. If a live run has both, choose one with --client. "
            "To use the baseline for the new client, add --allow-other-client."
        )
    lost = [change.id for change in compare(baseline, report, selects) if change.loses_evidence]
    if lost and not allowed.may_drop:
        names = ", ".join(lost[:_NAMED_ENTRIES]) + (", ..." if len(lost) > _NAMED_ENTRIES else "")
        objections.append(
            f"this run did not observe {len(lost)} of its entries ({names}). "
            "To keep them, choose what to update with --only. To drop them, add --allow-drop."
        )
    return " Also, ".join(objections)


def _is_missing(path: Path) -> bool:
    try:
        return path.is_file() and not path.stat().st_size if path.exists() else True
    except OSError as error:
        raise SavedFileError(f"cannot read {path}: {error.strerror}") from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock is a file beside the baseline, so that it also holds between containers that share the folder."""
    if path in STANDARD_OUTPUT or (path.exists() and not path.is_file()):
        yield
        return
    final = path.resolve()
    lock = final.with_name(f".{final.name[:200]}.lock")
    try:
        with SoftFileLock(lock, timeout=_LOCK_SECONDS):
            yield
    except Timeout:
        raise SavedFileError(f"another command is updating {path}. If none is running, delete {lock}.") from None
    except OSError as error:
        raise SavedFileError(f"cannot write {path}: {error.strerror}") from error
