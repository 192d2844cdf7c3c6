"""The forms that a tool asks the user to fill in."""

from collections.abc import Iterator
from typing import Any

from debug_server.check.collect.observed import SeenCall
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.redaction import is_secret_key
from debug_server.protocol.spec import LEGACY_VERSION, Json, core_clause
from debug_server.protocol.values import ABSENT, Fields, dig, field_problems, list_at, object_at, shown, text_at

_FORMATS = ("email", "uri", "date", "date-time")
_ROOT_KEYS = ("$schema", "type", "properties", "required")
_DEFAULTS: Fields = {"string": str, "number": (int, float), "integer": int, "boolean": bool, "array": list}


def _forms(call: SeenCall) -> list[Json]:
    return [form for form in call.forms if form.get("mode", "form") == "form"]


def _field_mistakes(name: str, field: Any, version: str) -> Iterator[Sighting]:
    kind, said = text_at(field, "type"), f"the field {shown(name)} is {shown(field)}"
    choices = dig(field, "items", "enum") or dig(field, "items", "anyOf")
    if not kind and (dig(field, "anyOf") or dig(field, "$ref") or list_at(field, "type")):
        yield Sighting(said, "Give it one `type`, written out in place. If it is optional, leave it out of `required`.")
    elif kind not in _DEFAULTS or dig(field, "items", "type") not in (ABSENT, "string"):
        yield Sighting(said)
    elif kind == "array" and version < LEGACY_VERSION:
        yield Sighting(f"{said}, and {version} has no arrays in a form", "For this revision, ask for one string.")
    elif kind == "array" and not choices:
        yield Sighting(said, "List the choices in `items.enum`, or ask for one string.")
    elif kind == "string" and field.get("format", "email") not in _FORMATS:
        yield Sighting(said, f"Leave `format` out, or use one of {', '.join(_FORMATS)}.")
    elif problem := next(field_problems(field, name, {}, {"default": _DEFAULTS[kind]}), ""):
        yield Sighting(problem, "Give the default the field's own type, or leave it out instead of null.")


@rule(
    SeenCall,
    "result.form",
    "error",
    core_clause("client/elicitation#requested-schema"),
    expected="A form has a `message` and a flat `requestedSchema`: "
    "each field is a string, number, boolean or list of choices.",
    fix="Give each nested value a field of its own.",
)
def form(call: SeenCall) -> Findings:
    for asked in _forms(call):
        problems = list(field_problems(asked, "", {"message": str, "requestedSchema": dict}))
        schema = object_at(asked, "requestedSchema")
        if not problems:
            problems += field_problems(schema, "requestedSchema", {"type": str, "properties": dict}, {"required": list})
        fix = 'Send {"message": "...", "requestedSchema": {"type": "object", "properties": {...}}}.'
        yield from (Sighting(problem, fix) for problem in problems)
        for name, field in object_at(schema, "properties").items():
            yield from _field_mistakes(name, field, call.visit.version)


@rule(
    SeenCall,
    "result.form-root-key",
    "warning",
    "Codex refuses a form whose schema has any other key at its root",
    expected=f"The root of a form's schema has only {', '.join(f'`{key}`' for key in _ROOT_KEYS)}.",
    fix="Delete the other keys before sending. pydantic and schemars add `title` and `description` there.",
)
def form_root_key(call: SeenCall) -> Findings:
    for asked in _forms(call):
        if extra := [key for key in object_at(asked, "requestedSchema") if key not in _ROOT_KEYS]:
            yield f"requestedSchema has {', '.join(map(shown, extra[:5]))} at its root"


@rule(
    SeenCall,
    "result.form-secret",
    "warning",
    core_clause("client/elicitation#form-mode-security"),
    expected="A form asks for no password or key.",
    fix="Ask for it on a page of your own, with elicitation in URL mode.",
    aside=True,
)
def form_secret(call: SeenCall) -> Findings:
    for asked in _forms(call):
        for name, field in object_at(asked, "requestedSchema", "properties").items():
            # A switch or a choice, such as `auth`, takes no secret.
            is_free_text = text_at(field, "type") == "string" and not {"enum", "oneOf"} & field.keys()
            if is_free_text and is_secret_key(name):
                yield f"the form has a field named {shown(name)}"
