"""The catalogue of variants. Each module in `families` adds its own; nothing here does I/O."""

import importlib
import pkgutil
from fnmatch import fnmatchcase

from debug_server.text import nearest
from debug_server.variants import families
from debug_server.variants.registry import CATALOGUE, Variant

__all__ = ["CATALOGUE", "FAMILIES", "UnknownName", "Variant", "find", "gallery", "matching", "selects"]

# `--load` adds to them.
FAMILIES = [
    "result",
    "error",
    "size",
    "schema",
    "tool",
    "view",
    "bridge",
    "rpc",
    "sse",
    "http",
    "era",
    "flow",
    "prompt",
    "task",
    "stdio",
    "resource",
    "auth",
]

for _module in pkgutil.iter_modules(families.__path__):
    importlib.import_module(f"{families.__name__}.{_module.name}")
for _variant in sorted(CATALOGUE.values(), key=lambda variant: FAMILIES.index(variant.family)):
    CATALOGUE[_variant.id] = CATALOGUE.pop(_variant.id)


class UnknownName(ValueError):
    """No variant or gallery has that name. The message gives the nearest ones."""


def find(name: str) -> Variant:
    if variant := CATALOGUE.get(name.strip().lower()):
        return variant
    close = nearest(name, CATALOGUE)
    hint = f"The closest names are {', '.join(close)}. " if close else ""
    raise UnknownName(f"No variant is named {name[:100]!r}. {hint}`debug-server variants` lists them all.")


def gallery(family: str) -> tuple[Variant, ...]:
    """The variants of a family that can stand side by side as tools."""
    members = tuple(variant for variant in CATALOGUE.values() if variant.family == family.lower())
    if shown := tuple(variant for variant in members if variant.in_gallery):
        return shown
    if members and members[0].needs_stdio:
        raise UnknownName(f"The {family} variants cannot occur over HTTP. Start the server with --stdio.")
    if members:
        raise UnknownName(f"Each {family} variant affects the whole connection, so use its URL: {members[0].path}.")
    names = dict.fromkeys(variant.family for variant in CATALOGUE.values() if variant.in_gallery)
    raise UnknownName(f"No family is named {family[:100]!r}. Try {', '.join(nearest(family, names) or names)}.")


def matching(pattern: str) -> list[Variant]:
    return [variant for variant in CATALOGUE.values() if selects(pattern, variant.id)]


def selects(pattern: str, name: str) -> bool:
    """A pattern is an id, a family, a glob or a part of an id; commas join several."""
    terms = [term.strip() for term in pattern.lower().split(",") if term.strip()] or ["*"]
    return any(_selects(term, name) for term in terms)


def _selects(term: str, name: str) -> bool:
    if term in CATALOGUE or term in FAMILIES:
        return term in (name, name.partition("-")[0])
    return term in name or fnmatchcase(name, term)
