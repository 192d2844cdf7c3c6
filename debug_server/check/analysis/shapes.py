"""What is wrong with the parts that several kinds of message share: icons, annotations, content and `_meta`."""

import re
from collections.abc import Iterator
from typing import Any

from debug_server.protocol.spec import Json
from debug_server.protocol.values import (
    NUMBER,
    Fields,
    dig,
    field_problems,
    list_at,
    lookalike,
    object_at,
    shown,
    text_at,
)

DESCRIBED: Fields = {"title": str, "description": str, "icons": list, "_meta": dict}
RESOURCE_FIELDS: Fields = {**DESCRIBED, "mimeType": str, "size": int, "annotations": dict}
BLOCK_FIELDS: dict[str, Fields] = {
    "text": {"text": str},
    "image": {"data": str, "mimeType": str},
    "audio": {"data": str, "mimeType": str},
    "resource_link": {"uri": str, "name": str},
    "resource": {"resource": dict},
}

_BLOCK_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
_LABEL = r"[A-Za-z](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_META_KEY = re.compile(rf"(?:{_LABEL}(?:\.{_LABEL})*/)?(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]*[A-Za-z0-9])?)?")


def is_meta_key(key: str) -> bool:
    return bool(_META_KEY.fullmatch(key))


def icon_problems(holder: Any, where: str = "") -> Iterator[str]:
    for index, icon in enumerate(list_at(holder, "icons")):
        path = f"{where}.icons[{index}]".removeprefix(".")
        yield from field_problems(icon, path, {"src": str}, {"mimeType": str, "sizes": list})
        if sizes := [size for size in list_at(icon, "sizes") if not isinstance(size, str)]:
            yield f'{path}.sizes contains {shown(sizes[0])}, not a string such as "48x48"'
        if (theme := object_at(icon).get("theme", "light")) not in ("light", "dark"):
            yield f'{path}.theme is {shown(theme)}, not "light" or "dark"'


def annotation_problems(holder: Any, where: str) -> Iterator[str]:
    given = object_at(holder, "annotations")
    audience, priority = given.get("audience", []), given.get("priority", 0)
    if not isinstance(audience, list) or any(role not in ("user", "assistant") for role in audience):
        yield f"{where}.annotations.audience is {shown(audience)}"
    if type(priority) not in NUMBER or not 0 <= priority <= 1:
        yield f"{where}.annotations.priority is {shown(priority)}"
    yield from field_problems(given, f"{where}.annotations", {}, {"lastModified": str})


def block_type_problems(block: Any, where: str, version: str) -> Iterator[str]:
    kind = text_at(block, "type")
    if not isinstance(block, dict):
        yield f"{where} is {shown(block, 60)}, not an object"
    elif kind not in BLOCK_FIELDS:
        meant = lookalike(kind, tuple(BLOCK_FIELDS))
        yield f"{where}.type is {shown(dig(block, 'type'))}" + (f", a misspelling of {shown(meant)}" if meant else "")
    elif version and version < _BLOCK_SINCE.get(kind, ""):
        yield f"{where}.type is {shown(kind)}, which {version} does not have"


def block_problems(block: Json, where: str) -> Iterator[str]:
    """For a block of a known type."""
    is_link = block["type"] == "resource_link"
    optional = RESOURCE_FIELDS if is_link else {"annotations": dict, "_meta": dict}
    yield from field_problems(block, where, BLOCK_FIELDS[block["type"]], optional)
    yield from icon_problems(block, where) if is_link else ()
    if block["type"] == "resource" and isinstance(resource := block.get("resource"), dict):
        body = "blob" if isinstance(resource.get("blob"), str) else "text"
        yield from field_problems(resource, f"{where}.resource", {"uri": str, body: str}, {"mimeType": str})
