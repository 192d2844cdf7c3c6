"""Fills in a tool's arguments as a host's form does."""

from typing import Any

from debug_server.protocol.spec import Json
from debug_server.protocol.values import dig, list_at, object_at, text_at
from debug_server.schemas.structure import pointer_path

_MOST_PARTS = 20


def with_defaults(arguments: Json, root: Any, schema: Any = None) -> Json:
    """Adds each property that has a default and was not given, also inside the objects that were given."""
    filled = dict(arguments)
    for part in _parts(root, root if schema is None else schema):
        for name, property in object_at(part, "properties").items():
            # A default of null stands for "not given", and some servers refuse it as a value.
            defaults = [each["default"] for each in _parts(root, property) if each.get("default") is not None]
            if name not in filled and defaults:
                filled[name] = defaults[0]
            elif isinstance(arguments.get(name), dict):
                filled[name] = with_defaults(filled[name], root, property or {})
    return filled


def _parts(root: Any, schema: Any) -> list[Json]:
    """The schema, and those that `$ref` and `allOf` join to it."""
    parts = [schema]
    for part in parts:
        reference = text_at(part, "$ref")
        path = pointer_path(root, reference) if reference.startswith("#") else None
        joined = [*([] if path is None else [dig(root, *path)]), *list_at(part, "allOf")]
        parts += joined[: _MOST_PARTS - len(parts)]
    return [part for part in parts if isinstance(part, dict)]
