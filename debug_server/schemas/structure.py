"""Walks and checks a server's JSON Schemas. No `$ref` is ever fetched."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from debug_server.protocol.spec import Json
from debug_server.protocol.values import ABSENT, dig, shown, text_at

Path = tuple[str | int, ...]

_MAPS = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"}
_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems", "items"}
_SINGLES = {
    "items",
    "additionalProperties",
    "additionalItems",
    "unevaluatedProperties",
    "unevaluatedItems",
    "contains",
    "propertyNames",
    "not",
    "if",
    "then",
    "else",
}
_FREE_TEXT = {"description", "title", "pattern", "format", "$comment", "$ref"}


def subschemas(schema: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """The schema and each one inside it. Values under `default`, `enum` and the like are data, and are left out."""
    yield path, schema
    for keyword, value in schema.items():
        for steps, child in _children(keyword, value):
            if isinstance(child, dict):
                yield from subschemas(child, (*path, keyword, *steps))


def dotted(name: str, path: Path) -> str:
    return ".".join([name, *map(str, path)])


def pointer_path(schema: Json, reference: str) -> Path | None:
    """Where a `#/...` reference leads, or None if there is nothing there."""
    path: list[str | int] = []
    here: Any = schema
    for token in unquote(reference).split("/")[1:]:
        is_index = isinstance(here, list) and token.isdecimal() and len(token) < 10
        path.append(int(token) if is_index else token.replace("~1", "/").replace("~0", "~"))
        if (here := dig(here, path[-1])) is ABSENT:
            return None
    return tuple(path)


def dialect_of(schema: Json) -> Any:
    """The validator class for the schema's dialect, or None for one that is unknown."""
    declared = text_at(schema, "$schema")
    try:
        return validator_for({"$schema": declared}, default=None) if declared else Draft202012Validator  # type: ignore[arg-type]
    except ValueError:
        return None


def schema_error(schema: Json) -> tuple[Path, str] | None:
    """Where and why the schema is not valid in its dialect."""
    dialect = dialect_of(schema)
    # Checking a whole schema takes milliseconds, and a long listing has thousands. Keywords repeat, so try them alone.
    if dialect is None or all(
        _is_valid_keyword(dialect, keyword, _outline(keyword, value))
        for _, node in subschemas(schema)
        for keyword, value in node.items()
    ):
        return None
    try:
        error = best_match(_meta_validator(dialect).iter_errors(schema))
    except RecursionError:
        return (), "it is nested too deeply to say where the mistake is"
    return (tuple(error.absolute_path), shown(error.message)[1:].removesuffix('"')) if error else None


def _children(keyword: str, value: Any) -> list[tuple[Path, Any]]:
    if keyword in _MAPS and isinstance(value, dict):
        return [((name,), child) for name, child in value.items()]
    if keyword in _LISTS and isinstance(value, list):
        return [((index,), child) for index, child in enumerate(value)]
    return [((), value)] if keyword in _SINGLES else []


def _outline(keyword: str, value: Any) -> str:
    """The value as JSON, without the parts that cannot make this keyword invalid."""
    children = _children(keyword, value)
    if children and all(isinstance(child, dict) for _, child in children):
        return "[{}]" if isinstance(value, list) else "{}"
    if (keyword in _FREE_TEXT and isinstance(value, str)) or keyword in ("default", "const"):
        return '""'
    is_names = keyword in ("required", "enum") and isinstance(value, list) and all(type(item) is str for item in value)
    return '["a"]' if is_names and 0 < len(value) == len(set(value)) else json.dumps(value)


@lru_cache(maxsize=4096)
def _is_valid_keyword(dialect: Any, keyword: str, outline: str) -> bool:
    return bool(_meta_validator(dialect).is_valid({keyword: json.loads(outline)}))


@lru_cache
def _meta_validator(dialect: Any) -> Any:
    return dialect(dialect.META_SCHEMA, registry=Registry())
