"""The patterns of JSON Schema, which are JavaScript's regular expressions and not Python's."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from jsonschema import ValidationError
from jsonschema.validators import extend
from regress import Regex, RegressError

# A longer pattern is not compiled to look for mistakes, since that runs with no time limit.
_MAX_CHECKED = 2000


def pattern_error(pattern: str, flags: str = "u") -> str:
    """Why JavaScript would refuse the pattern; empty if it would not."""
    try:
        Regex(_whole(pattern) if len(pattern) <= _MAX_CHECKED else "", flags)
    except RegressError as error:
        return str(error)
    return ""


@cache
def with_ecma_patterns(dialect: Any) -> Any:
    """The validator class, changed to match as a host's does. A bad pattern raises RegressError."""
    inherited = dialect.VALIDATORS["additionalProperties"]

    def additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
            value = {key: item for key, item in value.items() if not any(_matches(each, key) for each in patterns)}
            schema = {key: item for key, item in schema.items() if key != "patternProperties"}
        yield from inherited(validator, allowed, value, schema)

    keywords = {"pattern": _pattern, "patternProperties": _by_pattern, "additionalProperties": additional_properties}
    return extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _by_pattern(validator: Any, schemas: dict[str, Any], value: Any, _: Any) -> Iterator[ValidationError]:
    for pattern, schema in schemas.items():
        for key in value if isinstance(value, dict) else ():
            if _matches(pattern, key):
                yield from validator.descend(value[key], schema, path=key, schema_path=pattern)


def _matches(pattern: str, text: str) -> bool:
    return _compiled(pattern).find(_whole(text)) is not None


@lru_cache
def _compiled(pattern: str) -> Regex:
    return Regex(_whole(pattern), "" if pattern_error(pattern) else "u")


def _whole(text: str) -> str:
    """With U+FFFD for half a character, which the engine cannot take."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
