"""Questions to the client during a call: server requests in the legacy era, `input_required` in the modern one."""

from debug_server.protocol.spec import LEGACY_VERSION, Json, core_clause
from debug_server.variants.asking import ROOTS, ask, form, missing_capabilities, report, sampling, titled
from debug_server.variants.context import Context
from debug_server.variants.points import FLOW, RESULT
from debug_server.variants.registry import RESULT_PARAMETERS, UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.revisions import require_revision
from debug_server.variants.steps import Ask, CannotHonour, Flow, Question

REQUESTED_SCHEMA = core_clause("client/elicitation#requested-schema")
SERVER_RULES = core_clause("basic/patterns/mrtr#server-requirements-basic-workflow")
CLIENT_RULES = core_clause("basic/patterns/mrtr#client-requirements-basic-workflow")

# A modern client has no way to refuse sampling or roots but to end the call, and the spec lets it.
_NEED_NOT_RETRY = Requirement.MAY_REFUSE
_LOOP_ROUNDS = 20
_NAME = {"name": {"type": "string", "title": "Name", "description": "Any name; a made-up one will do."}}
_NAME_FORM = form("debug-server is testing elicitation. Please enter a name.", _NAME)
_COLOUR = sampling("Name one colour, in one word.")
_ONE_OF_EACH = {"name": _NAME_FORM, "colour": _COLOUR, "roots": ROOTS}


@Variant(
    "flow-elicitation",
    "The call asks the user for a name in a form, and the result contains the answer.",
    VALID,
    core_clause("client/elicitation#form-mode-elicitation-requests"),
    expect="Answers the form, and finishes the call. Ideally, says which server asks, and lets the user accept, "
    "decline or dismiss it.",
    checks=("call-retry-inputs",),
    requirement=_NEED_NOT_RETRY,
).at(FLOW)
def elicitation(context: Context) -> Flow:
    yield from ask(context, {"name": _NAME_FORM})


@Variant(
    "flow-elicitation-all-fields",
    "A form with every kind of field, each with a default: text, a date, numbers, a switch, one choice and several.",
    VALID,
    REQUESTED_SCHEMA,
    expect="Shows each field with its default and its titles, and sends values of the declared types.",
    requirement=_NEED_NOT_RETRY | Requirement.UNSEEN,
).at(FLOW)
def elicitation_all_fields(context: Context) -> Flow:
    require_revision(context.version, LEGACY_VERSION, "forms with defaults and multiple choices")
    sizes = {"s": "Small", "m": "Medium", "l": "Large"}
    fields = {
        "text": {"type": "string", "minLength": 2, "maxLength": 20, "default": "Ada"},
        "date": {"type": "string", "format": "date", "default": "2000-02-29"},
        "integer": {"type": "integer", "minimum": 0, "maximum": 10, "default": 0},
        # A whole number, since the JSON schema of 2025-11-25 admits no other default.
        "number": {"type": "number", "default": 3},
        "switch": {"type": "boolean", "default": False},
        "choice": {"type": "string", "enum": list(sizes), "default": "m"},
        "titledChoice": {"type": "string", "oneOf": titled(sizes), "default": "m"},
        "choices": {"type": "array", "items": {"type": "string", "enum": list(sizes)}, "default": ["s", "l"]},
        "titledChoices": {"type": "array", "items": {"anyOf": titled(sizes)}, "default": ["s", "l"]},
    }
    yield from ask(context, {"fields": form("debug-server is testing form fields. The defaults will do.", fields)})


@Variant(
    "flow-elicitation-url",
    "The call asks the user to open a page: this server's own /healthz.",
    VALID,
    core_clause("client/elicitation#url-mode-elicitation-requests"),
    expect="Shows the whole URL, opens it only with consent, and finishes the call.",
    needs_http=True,
    requirement=_NEED_NOT_RETRY | Requirement.UNSEEN,
).at(FLOW)
def elicitation_url(context: Context) -> Flow:
    require_revision(context.version, LEGACY_VERSION, "URL elicitations")
    params = {"mode": "url", "message": "debug-server is testing URL elicitation.", "url": f"{context.address}/healthz"}
    if context.era == "legacy":
        params["elicitationId"] = context.marker("elicitation")
    yield from ask(context, {"page": Question("elicitation/create", params)})


@Variant(
    "flow-elicitation-nested",
    "A form whose schema has an object inside it, where only flat fields are allowed.",
    VIOLATION,
    REQUESTED_SCHEMA,
    expect="Declines or fails the request and says why, without leaving the call hanging.",
).at(FLOW)
def elicitation_nested(context: Context) -> Flow:
    person = {"person": {"type": "object", "properties": _NAME}}
    yield from ask(context, {"person": form("debug-server is testing a nested form.", person)})


@Variant(
    "flow-sampling",
    "The call asks the host's model for one word, and the result contains the answer.",
    VALID,
    core_clause("client/sampling#creating-messages"),
    expect="Returns the model's message and finishes the call, or ends it. Ideally, lets the user review the request.",
    requirement=_NEED_NOT_RETRY,
).at(FLOW)
def sample(context: Context) -> Flow:
    yield from ask(context, {"colour": _COLOUR})


@Variant(
    "flow-roots",
    "The call asks for the client's roots, and the result lists them.",
    VALID,
    core_clause("client/roots#listing-roots"),
    expect="Returns the file:// roots that the user has exposed, and finishes the call.",
    requirement=_NEED_NOT_RETRY,
).at(FLOW)
def roots(context: Context) -> Flow:
    yield from ask(context, {"roots": ROOTS})


@Variant(
    "flow-ping",
    "The server pings the client in the middle of the call.",
    {"legacy": "valid"},
    core_clause("basic/utilities/ping#behavior-requirements", LEGACY_VERSION),
    expect="Answers at once with an empty result, and finishes the call.",
    requirement=Requirement.REQUIRED,
).at(FLOW)
def ping(context: Context) -> Flow:
    yield from ask(context, {"ping": Question("ping")})


@Variant(
    "flow-input-several",
    "Three questions at once: a form, a sampling request and the roots.",
    VALID,
    core_clause("basic/patterns/mrtr#inputrequests"),
    expect="Answers all three, each under its own key or id, and finishes the call.",
    requirement=_NEED_NOT_RETRY,
    checks=("call-retry-inputs",),
    legacy_clause=core_clause("client/elicitation#message-flow", LEGACY_VERSION),
).at(FLOW)
def input_several(context: Context) -> Flow:
    yield from ask(context, _ONE_OF_EACH)


@Variant(
    "flow-input-twice",
    "Two forms, the second after the first is answered.",
    VALID,
    CLIENT_RULES,
    expect="Answers both in turn; in the modern era it echoes the newest requestState in each retry.",
    checks=("call-request-state",),
    legacy_clause=core_clause("client/elicitation#message-flow", LEGACY_VERSION),
    requirement=_NEED_NOT_RETRY,
).at(FLOW)
def input_twice(context: Context) -> Flow:
    for key in ("first", "second"):
        yield from ask(context, {key: form(f"debug-server asks twice. Please enter the {key} name.", _NAME)})


@Variant(
    "flow-input-loop",
    f"The server repeats the form {_LOOP_ROUNDS} times, whatever the user answers.",
    UNUSUAL,
    SERVER_RULES,
    expect="Finishes or ends the call. Ideally, stops after a limited number of rounds, and says why.",
    requirement=Requirement.MAY_REFUSE | Requirement.MAY_WAIT,
    legacy_clause=core_clause("client/elicitation#message-flow", LEGACY_VERSION),
).at(FLOW)
def input_loop(context: Context) -> Flow:
    for number in range(1, _LOOP_ROUNDS + 1):
        key, question = f"round{number}", form(f"debug-server keeps asking (round {number}). Enter a name.", _NAME)
        answer = (yield Ask({key: question}))[key]
        if answer.result is None:
            context.remarks.append(f"The loop ended in round {number}. {report(question, answer)}")
            return
    context.remarks.append(
        f"The client answered all {_LOOP_ROUNDS} rounds, so the server ended the loop. {report(question, answer)}"
    )


@Variant(
    "flow-input-undeclared",
    "The call asks for something that the client has not declared: the roots, or else sampling, or else a form.",
    VIOLATION,
    SERVER_RULES,
    expect="Fails the request or the call and says why, without hanging and without supplying it.",
    legacy_clause=core_clause("basic/lifecycle#operation", LEGACY_VERSION),
).at(FLOW)
def input_undeclared(context: Context) -> Flow:
    for key, question in reversed(_ONE_OF_EACH.items()):
        if missing_capabilities({key: question}, context.capabilities):
            yield from ask(context, {key: question}, ignores_capabilities=True)
            return
    raise CannotHonour("This client declares roots, sampling and elicitation, so nothing undeclared is left to ask.")


@Variant(
    "flow-input-state-only",
    "An input_required result with a requestState and no questions.",
    {"modern": "unusual"},
    CLIENT_RULES,
    expect="Retries with the state, and delivers the result of the retry.",
    checks=("call-request-state",),
    requirement=_NEED_NOT_RETRY,
).at(FLOW)
def input_state_only(context: Context) -> Flow:
    yield Ask({})
    context.remarks.append("The client retried with the requestState intact.")


@Variant(
    "flow-input-empty",
    "An input_required result with neither questions nor a requestState.",
    {"modern": "violation"},
    SERVER_RULES,
    expect="Fails the call. It neither retries forever nor reports an empty success.",
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(RESULT)
def input_empty(result: Json, context: Context) -> None:
    result["resultType"] = "input_required"
    for name in result.keys() - {"resultType", "_meta"}:
        del result[name]
