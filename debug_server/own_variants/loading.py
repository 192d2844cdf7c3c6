"""Adds the variants of a file to the catalogue."""

import re
from pathlib import Path

from debug_server.names import NO_VARIANT
from debug_server.own_variants.mistakes import LoadError
from debug_server.text import printable
from debug_server.variants import CATALOGUE, FAMILIES, Variant
from debug_server.variants.requirements import Requirement

_ID = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")
_loaded: list[Path] = []


def load(path: Path) -> None:
    """Raises `LoadError`, and then adds nothing. A file that is loaded already is skipped."""
    from debug_server.own_variants.json_file import read_json_file
    from debug_server.own_variants.python_file import run_python_file

    path = path.expanduser()
    # A pipe would not do, since `test` starts a server that reads the file again.
    if not path.is_file():
        raise LoadError(f"{path}: {'it is not a file' if path.exists() else 'there is no such file'}")
    if path.resolve() in _loaded:
        return
    before = dict(CATALOGUE)
    try:
        (run_python_file if path.suffix.lower() == ".py" else read_json_file)(path)
        added = [variant for name, variant in CATALOGUE.items() if name not in before]
        if not added:
            raise LoadError("it defines no variant")
        for variant in added:
            _check_id(variant)
    except (LoadError, OSError) as error:
        CATALOGUE.clear()
        CATALOGUE.update(before)
        raise LoadError(f"{path}: {getattr(error, 'strerror', error)}") from None
    for variant in added:
        variant.origin, variant.summary = path.name, printable(str(variant.summary))
        if "unstated" in variant.legality.values():
            variant.requirement |= Requirement.UNSEEN | Requirement.MAY_REFUSE | Requirement.MAY_DECLINE
        FAMILIES.extend({variant.family} - {*FAMILIES})
    _loaded.append(path.resolve())


def loaded_files() -> list[Path]:
    return list(_loaded)


def _check_id(variant: Variant) -> None:
    from debug_server.host_checks import CHECKS

    if not _ID.fullmatch(variant.id):
        raise LoadError(f"the id {variant.id[:100]!r} must be 1 to 64 lower-case letters, digits, -, _ and dots")
    if variant.id in (NO_VARIANT, "known-good", *CHECKS):
        raise LoadError(f"the id {variant.id} already names something else in reports. Try my-{variant.id}")
