"""Every change between two snapshots, along the contract."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from debug_server.check.analysis.links import find_link
from debug_server.check.compare.snapshot import FAILED, Contract, Snapshot
from debug_server.protocol.redaction import HIDDEN, could_be_same
from debug_server.protocol.spec import Era, Json
from debug_server.protocol.values import ABSENT, dig, kind_of, object_at, shown

Path = tuple[str | int, ...]

SECTIONS = ("Capabilities", "Descriptor", "Link", "View read", "Metadata", "Result shape", "Prompts", "Templates")

# Arrays whose order means nothing to a host.
_SETS = {
    "required",
    "visibility",
    "supportedVersions",
    "connectDomains",
    "resourceDomains",
    "frameDomains",
    "baseUriDomains",
}
# In a result, the values that are part of its shape. All others are data, which may differ at each call.
_SHAPING = {("isError",), ("resultType",), (FAILED,)}
_SHAPING_IN_BLOCK = {("type",), ("mimeType",), ("resource", "mimeType")}
# What only the modern era's envelope carries.
_ENVELOPE = {"resultType", "ttlMs", "cacheScope", "io.modelcontextprotocol/serverInfo"}
_CONTEXT = 40


class Change(NamedTuple):
    section: str
    subject: str
    path: str
    before: str
    after: str


def changes_between(first: Snapshot, second: Snapshot) -> dict[Change, list[Era]]:
    """Each change, with the eras that it shows in."""
    found: dict[Change, list[Era]] = {}
    for era in first.tried:
        if era in second.tried and (era in first.eras) != (era in second.eras):
            spoken = ["supported" if era in side.eras else "not supported" for side in (first, second)]
            found[Change(SECTIONS[0], "", f"the {era} era", *spoken)] = []
    for shared, before, after in paired(first, second):
        for change in _contract_changes(_beside(before, after), _beside(after, before), same_era=shared is not None):
            found.setdefault(change, []).extend([shared] if shared else [])
    return dict(sorted(found.items(), key=lambda entry: SECTIONS.index(entry[0].section)))


def paired(first: Snapshot, second: Snapshot) -> list[tuple[Era | None, Contract, Contract]]:
    """The contracts of each shared era; with none shared, the one that each has."""
    shared = [(era, first.eras[era], second.eras[era]) for era in first.eras if era in second.eras]
    return [*shared] or [(None, *pair) for pair in zip(first.eras.values(), second.eras.values(), strict=False)]


def _beside(own: Contract, other: Contract) -> Contract:
    """Without what a recording on either side does not hold, which would read as added or removed."""
    if not (unobserved := own.unobserved.keys() | other.unobserved.keys()):
        return own
    parts: Json = {
        # The version is the host's choice.
        "server": {key: value for key, value in own.server.items() if key != "protocolVersion"},
        "views": {uri: read for uri, read in own.views.items() if uri in other.views},
    }
    if "with_apps" in unobserved and own.tools:
        parts["tools"] = {name: tool for name, tool in (own.tools | own.without_apps).items() if tool is not None}
    parts |= {part: {} for part in unobserved & own.model_fields_set - {"views"}}
    return own.model_copy(update=parts)


def _contract_changes(first: Contract, second: Contract, same_era: bool) -> Iterator[Change]:
    def compare(section: str, subject: str, before: Any, after: Any) -> Iterator[Change]:
        for path, old, new in _differences(before, after, ()):
            if same_era or not _ENVELOPE.intersection(path):
                in_metadata = "_meta" in path and section != SECTIONS[0]
                moved = (
                    {"Descriptor": "Link", "View read": "Metadata"}.get(section, section) if in_metadata else section
                )
                yield Change(moved, subject, _dotted(path), *_sides(old, new))

    servers = [
        side.server if same_era else {"capabilities": side.server.get("capabilities")} for side in (first, second)
    ]
    yield from compare("Capabilities", "", *servers)
    moves = _moved_views(first, second)
    offers = [("Prompts", "prompts", ""), ("Templates", "templates", "")]
    for section, part, note in (
        ("Descriptor", "tools", ""),
        ("Descriptor", "without_apps", " (without Apps)"),
        ("View read", "resources", " (as listed)"),
        ("View read", "views", ""),
        *(offers if first.has_offers and second.has_offers else ()),
    ):
        before, after = getattr(first, part), getattr(second, part)
        if before is None or after is None:
            if before is not after:
                method = "resources/templates/list" if part == "templates" else f"{part}/list"
                yield Change(section, "", method, *("fails" if side is None else "answers" for side in (before, after)))
            continue
        absent = "as with Apps" if part == "without_apps" else ABSENT
        for old, new in _partners(before, after, moves if section == "View read" else {}):
            subject = (old if old == new else f"{old} → {new}") + note
            changes = compare(section, subject, before.get(old, absent), after.get(new, absent))
            # A view's new URI has shown already, as a change of the link.
            yield from (each for each in changes if old == new or (each.before, each.after) != (shown(old), shown(new)))
    for name in first.results:
        if name in second.results:
            yield from compare("Result shape", name, *(shape_of(side.results[name]) for side in (first, second)))


def hidden_places(snapshot: Snapshot) -> list[str]:
    """The tools, prompts, resources and views whose description has a hidden part, in which a change would not show."""
    names = (
        name
        for side in snapshot.eras.values()
        for part in (
            {"the server": side.server},
            *(side.tools, side.without_apps, side.resources, side.views, side.prompts, side.templates),
        )
        for name, item in (part or {}).items()
        if HIDDEN in json.dumps([name, item])
    )
    return list(dict.fromkeys(names))


def _moved_views(first: Contract, second: Contract) -> dict[str, str]:
    """The new URI of each view that moved, as a versioned one does at each deploy."""
    moves = {}
    for name, tool in (first.tools or {}).items():
        old, new = (find_link(object_at(each)) for each in (tool, dig(second.tools, name)))
        if old and new and old.uri not in second.views and new.uri not in first.views:
            moves[old.uri] = new.uri
    if len(first.views) == len(second.views) == 1:
        return dict(zip(first.views, second.views, strict=True))
    return moves


def _partners(before: Json, after: Json, moves: dict[str, str]) -> list[tuple[str, str]]:
    """Each name on one side with the name that it has on the other."""
    moved = {
        old: new
        for old, new in moves.items()
        if old in before and old not in after and new in after and new not in before
    }
    arrived = set(moved.values())
    return [(name, moved.get(name, name)) for name in before | after if name not in arrived]


class _Kind(str):
    """Stands for any value of one JSON type."""


def shape_of(value: Any, path: Path = ()) -> Any:
    """A result with its data left out. An array of data becomes the union of its items' shapes."""
    is_block_field = path[:1] == ("content",) and path[2:] in _SHAPING_IN_BLOCK
    if path in _SHAPING or is_block_field or path[:2] == ("_meta", "ui"):
        return value
    if isinstance(value, dict):
        return {key: shape_of(item, (*path, key)) for key, item in value.items()}
    if not isinstance(value, list):
        return _Kind(kind_of(value))
    shapes = [shape_of(item, (*path, index)) for index, item in enumerate(value)]
    return shapes if path == ("content",) else _union(shapes)


class _Items(list[Any]):
    """The shape of an array of data: empty, or the one shape that covers its items."""


def _union(shapes: list[Any]) -> _Items:
    if not shapes:
        return _Items()
    if all(isinstance(shape, dict) for shape in shapes):
        by_key: dict[str, list[Any]] = {}
        for shape in shapes:
            for key, item in shape.items():
                by_key.setdefault(key, []).append(item)
        return _Items([{key: _union(items)[0] for key, items in by_key.items()}])
    if all(isinstance(shape, list) for shape in shapes):
        return _Items([_union([item for shape in shapes for item in shape])])
    kinds = {kind for shape in shapes for kind in _kind(shape).split(" or ")}
    return _Items([_Kind(" or ".join(sorted(kinds)))])


def _kind(shape: Any) -> str:
    return shape if isinstance(shape, _Kind) else "an array" if isinstance(shape, list) else kind_of(shape)


def _differences(before: Any, after: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    # `==` alone would take true for 1.
    if before == after and repr(before) == repr(after):
        return
    if isinstance(before, dict) and isinstance(after, dict) and FAILED not in before | after:
        for key in before | after:
            yield from _differences(dig(before, key), dig(after, key), (*path, key))
    elif type(before) is type(after) is str and could_be_same(before, after):
        return
    elif isinstance(before, _Items) and isinstance(after, _Items):
        # An empty array says nothing of its items.
        for old, new in zip(before, after, strict=False):
            yield from _differences(old, new, (*path, "[]"))
    elif (
        isinstance(before, list) and isinstance(after, list) and any(isinstance(item, dict) for item in before + after)
    ):
        for index, (old, new) in enumerate(zip_longest(before, after, fillvalue=ABSENT)):
            yield from _differences(old, new, (*path, index))
    elif _comparable(before, path) != _comparable(after, path):
        yield path, before, after


def _comparable(value: Any, path: Path) -> Any:
    """Python's own equality would take true for 1."""
    if isinstance(value, list):
        items = [json.dumps(item, sort_keys=True) for item in value]
        return sorted(items) if path and path[-1] in _SETS else items
    return isinstance(value, bool), value


def _dotted(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else step if step == "[]" else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _sides(before: Any, after: Any) -> tuple[str, str]:
    """Both values in short, cut so that the place where they part is in sight."""
    if type(before) is type(after) and type(before) in (str, list):
        old, new = (json.dumps(value, ensure_ascii=False) for value in (before, after))
        same = next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)
        if same > 3 * _CONTEXT:
            old, new = ("…" + text[same - _CONTEXT :] for text in (old, new))
            return old[:160] + "…" * (len(old) > 160), new[:160] + "…" * (len(new) > 160)
    return described(before), described(after)


def described(value: Any) -> str:
    if isinstance(value, dict) and FAILED in value:
        return f"failed ({value[FAILED]})"
    return str(value) if isinstance(value, _Kind) else shown(value)
