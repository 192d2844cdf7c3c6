"""Validates a value against a server's schema, in bounded time."""

import json
import re
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from debug_server.check.analysis.bounded import within_time

# Each of these can take exponential or quadratic time, and a regular expression cannot be interrupted.
_UNBOUNDED = ('"pattern', 'Ref"', '"$ref"', '"uniqueItems"', '"unevaluated')


class NotValidated(Exception):
    """The message says why there is no answer."""


def mismatch(schema: dict[str, Any], value: Any) -> str:
    """Where and how the value breaks the schema; empty if it conforms."""
    schema_text = json.dumps(schema)
    is_risky = any(keyword in schema_text for keyword in _UNBOUNDED)
    outcome = within_time(_validate, schema, value) if is_risky else _validate(schema, value)
    answered, text = outcome or (False, "validation took too long")
    if not answered:
        raise NotValidated(text)
    return text


def _validate(schema: dict[str, Any], value: Any) -> tuple[bool, str]:
    try:
        # An empty registry fetches nothing.
        validator = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
        error = best_match(validator.iter_errors(value))
    except re.error:
        return False, "it has a pattern that Python cannot read"
    except Exception as failure:  # A broken schema can raise nearly anything.
        return False, f"the schema cannot be applied here ({type(failure).__name__})"
    if error is None:
        return True, ""
    return True, f"at {error.json_path}, {error.message[:200]}{'…' * (len(error.message) > 200)}"
