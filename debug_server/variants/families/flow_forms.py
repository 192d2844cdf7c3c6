"""Forms as pydantic's `model_json_schema()` writes them. Each has one of its habits alone."""

from debug_server.protocol.spec import Era, Json, core_clause
from debug_server.variants.asking import ask
from debug_server.variants.context import Context
from debug_server.variants.points import FLOW
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Legality, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Flow, Question

_REQUESTED_SCHEMA = core_clause("client/elicitation#requested-schema")
_ANSWERS = "Answers the form, and finishes the call."
_ANSWERS_OR_FAILS = "Answers the form, or fails the request and says why, without leaving the call hanging."

# By variant, the schema of its form.
SCHEMAS: dict[str, Json] = {}


def _form(name: str, summary: str, legality: dict[Era, Legality], properties: Json, **root: object) -> None:
    schema = SCHEMAS[name] = {"properties": properties, **root, "type": "object"}
    params = {"message": "debug-server is testing a form. Any answer will do.", "requestedSchema": schema}

    def flow(context: Context) -> Flow:
        yield from ask(context, {"form": Question("elicitation/create", params)})

    expect = _ANSWERS_OR_FAILS if legality is VIOLATION else _ANSWERS
    # A server must not assume that a client will answer, so a host may end the call instead.
    Variant(name, summary, legality, _REQUESTED_SCHEMA, expect, requirement=Requirement.MAY_REFUSE).at(FLOW)(flow)


_form(
    "flow-form-root-title",
    "A form whose schema has a title and a description at its root, as the Python SDK sends. "
    "No revision lists those keys, and none forbids them.",
    UNUSUAL,
    {"name": {"title": "Name", "type": "string"}},
    required=["name"],
    title="Guest",
    description="Who is coming.",
)
_form(
    "flow-form-defaults",
    "A form whose fields all have defaults, so that it has no required list. "
    "2025-06-18 defines a default for a boolean only, and forbids none.",
    VALID,
    {
        "name": {"default": "Ada", "title": "Name", "type": "string"},
        # A whole number, since the JSON schema published for 2025-11-25 admits no other default.
        "share": {"default": 1.0, "title": "Share", "type": "number"},
        "vegan": {"default": False, "title": "Vegan", "type": "boolean"},
        "size": {"default": "m", "enum": ["s", "m"], "title": "Size", "type": "string"},
    },
)
_form(
    "flow-form-constraints",
    "A form with pattern, exclusiveMinimum and const, from Field(pattern=…), Field(gt=0) and a Literal of one value. "
    "No revision's schema lists them, and none forbids them.",
    UNUSUAL,
    {
        "code": {"pattern": "^[A-Z]{3}$", "title": "Code", "type": "string"},
        "seats": {"exclusiveMinimum": 0, "title": "Seats", "type": "integer"},
        "agree": {"const": "yes", "title": "Agree", "type": "string"},
    },
    required=["code", "seats", "agree"],
)
_form("flow-form-no-fields", "A form with no fields, which only asks the user to agree.", VALID, {})
_form(
    "flow-form-nullable",
    "A form's field is anyOf string and null, from `str | None`. Every revision needs one type.",
    VIOLATION,
    {"nickname": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None, "title": "Nickname"}},
)
_form(
    "flow-form-enum-ref",
    "A form's field is a $ref into $defs, from an Enum class. Every revision needs the type in the field itself.",
    VIOLATION,
    {"size": {"$ref": "#/$defs/Size"}},
    required=["size"],
    **{"$defs": {"Size": {"enum": ["s", "m"], "title": "Size", "type": "string"}}},
)
_form(
    "flow-form-string-list",
    "A form's field is an array of any strings, from `list[str]`. Arrays were added in 2025-11-25, "
    "for fixed choices only.",
    VIOLATION,
    {"tags": {"items": {"type": "string"}, "title": "Tags", "type": "array"}},
    required=["tags"],
)
_form(
    "flow-form-uuid",
    "A form's field has the format uuid, from `UUID`. Every revision allows only email, uri, date and date-time.",
    VIOLATION,
    {"ticket": {"format": "uuid", "title": "Ticket", "type": "string"}},
    required=["ticket"],
)
