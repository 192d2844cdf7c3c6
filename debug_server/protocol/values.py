"""Reads and describes JSON that may have any shape."""

import base64
import difflib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from debug_server.protocol.spec import Json

Fields = Mapping[str, type | tuple[type, ...]]

ABSENT: Any = type("Absent", (), {"__bool__": lambda _: False})()
NUMBER = (int, float)

_KINDS = {dict: "an object", list: "an array", str: "a string", bool: "a boolean", int: "a number", float: "a number"}


def dig(value: Any, *path: str | int) -> Any:
    """The value at the path, or ABSENT."""
    for step in path:
        if isinstance(value, dict) and step in value:  # noqa: SIM114
            value = value[step]
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


def member(parent: Json, key: str) -> Json:
    """As `object_at` for one key, and quick enough for every request."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def object_at(value: Any, *path: str | int) -> Json:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def list_at(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def text_at(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def without_none(fields: Mapping[str, Any]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def shown(value: Any, limit: int = 160) -> str:
    if value is ABSENT:
        return "absent"
    text = json.dumps(value[: limit + 1] if isinstance(value, str) else value, ensure_ascii=False)
    return text if len(text) <= limit else text[:limit] + "…"


def kind_of(value: Any) -> str:
    return _KINDS.get(type(value)) or shown(value)


def some(names: Iterable[str], limit: int = 5) -> str:
    listed = list(names)
    return ", ".join(listed[:limit]) + (f" and {len(listed) - limit:,} more" if len(listed) > limit else "")


def field_problems(value: Any, where: str, required: Fields, optional: Fields | None = None) -> Iterator[str]:
    """What is missing from an object or has the wrong type. `where` is its path, or empty."""
    if not isinstance(value, dict):
        yield f"{where or 'it'} is {shown(value)}, not an object"
        return
    prefix = f"{where}." if where else ""
    for key, wanted in {**required, **(optional or {})}.items():
        types = wanted if isinstance(wanted, tuple) else (wanted,)
        if key in value and not _has_type(value[key], types):
            yield f"{prefix}{key} is {shown(value[key])}, not {'an integer' if wanted is int else _KINDS[types[0]]}"
        elif key in required and key not in value:
            lookalike = next((other for other, _ in misspelt(value, (key,))), None)
            yield f"{prefix}{key} is absent" + (f" ({shown(lookalike)} is there instead)" if lookalike else "")


def _has_type(value: Any, types: tuple[type, ...]) -> bool:
    # In JSON, 1024.0 is an integer.
    return type(value) in types or (int in types and type(value) is float and value.is_integer())


def misspelt(value: Json, known: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each key that looks like a slip for a known key that is absent, with that key."""
    names = tuple(known)
    for key in value:
        if key not in names and (meant := lookalike(key, names)) and meant not in value:
            yield key, meant


@lru_cache(maxsize=4096)
def lookalike(name: str, known: tuple[str, ...]) -> str | None:
    """The known name that differs only in case, separators or a letter or two."""
    by_letters = {letters(candidate): candidate for candidate in known}
    matches = difflib.get_close_matches(letters(name[:100]), by_letters, n=1, cutoff=0.86)
    return by_letters[matches[0]] if matches else None


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def descendants(value: Any) -> Iterator[tuple[int, Any]]:
    """The value and everything in it, each with its depth. A caller may empty a container to keep out of it."""
    pending = [(0, value)]
    while pending:
        depth, item = pending.pop()
        yield depth, item
        if isinstance(item, dict | list):
            pending += ((depth + 1, child) for child in (item.values() if isinstance(item, dict) else item))


def values_at(value: Any, depth: int) -> list[Any]:
    """Everything at that depth. It goes level by level, which is several times quicker than `descendants`."""
    level = [value]
    for _ in range(depth):
        containers = [item for item in level if isinstance(item, (dict, list))]
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
        if not level:
            break
    return level


def from_base64(text: str) -> bytes | None:
    """As a browser's `atob` reads it: white space and missing padding pass, another alphabet does not."""
    bare = "".join(text.split())
    try:
        return base64.b64decode(bare if "=" in bare else bare + "=" * (-len(bare) % 4), validate=True)
    except ValueError:
        return None


def why_not_base64(text: str) -> str:
    if text.startswith("data:"):
        return f"a data: URL, {shown(text, 40)}, instead of bare base64"
    if re.fullmatch(r"[\w=-]*", text) and re.search("[_-]", text):
        return f"URL-safe base64, with - or _ instead of + or /: {shown(text, 40)}"
    return f"not base64: {shown(text, 60)}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
