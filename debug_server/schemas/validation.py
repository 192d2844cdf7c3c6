"""Validates a value against a server's schema, in bounded time."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError
from jsonschema.exceptions import best_match, relevance
from jsonschema.validators import validator_for
from referencing import Registry
from regress import RegressError

from debug_server.bounded import within_time
from debug_server.schemas.patterns import with_ecma_patterns

# Each of these can take exponential or quadratic time, and a regular expression cannot be interrupted.
_UNBOUNDED = ('"pattern', 'Ref"', '"$ref"', '"uniqueItems"', '"unevaluated')
# Without those, the work is at most the schema's size times the value's.
_QUICK_STEPS = 100_000
_MOST_MISMATCHES = 100
# The formats that an elicitation form may ask for.
_FORMATS = ("date", "date-time", "email", "uri")


class NotValidated(Exception):
    """The message says why there is no answer."""


@dataclass(frozen=True)
class Mismatch:
    # The keys that lead to the value. For a property that is missing, they lead to where it belongs.
    path: tuple[str | int, ...]
    json_path: str
    message: str

    def __str__(self) -> str:
        return f"at {self.json_path}, {self.message}"


def mismatch(schema: dict[str, Any], value: Any) -> str:
    """Where and how the value breaks the schema; empty if it conforms."""
    return next(map(str, mismatches(schema, value)), "")


def mismatches(
    schema: dict[str, Any], value: Any, *, formats: bool = False, seconds: float | None = None
) -> list[Mismatch]:
    """The ways in which the value breaks the schema, the most telling first. `format` counts only with `formats`."""
    schema_text, value_text = json.dumps(schema), json.dumps(value)
    is_risky = any(keyword in schema_text for keyword in _UNBOUNDED)
    if is_risky or _size(schema_text) * _size(value_text) > _QUICK_STEPS:
        kept = _outcome_slot(hashlib.sha256(f"{formats} {schema_text} {value_text}".encode()).digest())
        outcome = kept.get("outcome")
        if outcome is None:
            outcome = kept["outcome"] = within_time(_validate, schema, value, formats, seconds=seconds)
    else:
        outcome = _validate(schema, value, formats)
    if not isinstance(outcome, list):
        raise NotValidated(outcome or "validation took too long")
    return outcome


@lru_cache(maxsize=64)
def _outcome_slot(digest: bytes) -> dict[str, list[Mismatch] | str | None]:
    """A process costs a fifth of a second, and `check --browser` asks the same question for the page and for a rule."""
    return {}


def _size(json_text: str) -> int:
    """No fewer than the values in it. Long text counts too, since an error message copies it."""
    return 1 + sum(map(json_text.count, ",[{")) + len(json_text) // 1000


def _validate(schema: dict[str, Any], value: Any, formats: bool) -> list[Mismatch] | str:
    """The mismatches, or why the schema cannot be applied."""
    try:
        dialect = with_ecma_patterns(validator_for(schema, default=Draft202012Validator))
        # With `$schema`, a reference to the root would bring the unchanged dialect back.
        schema = {key: item for key, item in schema.items() if key != "$schema"}
        # An empty registry fetches nothing.
        validator = dialect(schema, registry=Registry(), format_checker=FormatChecker(_FORMATS) if formats else None)
        errors = sorted(islice(validator.iter_errors(value), _MOST_MISMATCHES), key=relevance, reverse=True)
        return [_described(best_match([error])) for error in errors]
    except (RegressError, re.error):
        return "it has a pattern that cannot be read"
    except Exception as failure:  # A broken schema can raise nearly anything.
        return f"the schema cannot be applied here ({type(failure).__name__})"


def _described(error: ValidationError) -> Mismatch:
    required = error.validator_value if error.validator == "required" else None
    missing = [name for name in required if error.message.startswith(repr(name))] if isinstance(required, list) else []
    message = f"{error.message[:200]}{'…' * (len(error.message) > 200)}"
    return Mismatch((*error.absolute_path, *missing[:1]), error.json_path, message)
