"""Whether a call gave a result, and whether that is a failure."""

import re

from debug_server.check.collect.observed import Call, Survey
from debug_server.check.collect.replies import Output, refusal
from debug_server.check.rule import Findings, Seen, rule
from debug_server.protocol.spec import MISSING_CAPABILITY, core_clause
from debug_server.protocol.values import ABSENT, dig, field_problems, object_at, shown
from debug_server.text import nearest

ERRORS = core_clause("server/tools#error-handling")

_FORM_TYPES = ("string", "number", "integer", "boolean", "array")
_READS_AS_FAILURE = re.compile(
    r"\s*(?:\w*(?:error|exception)\s*:|error \w+ing\b|failed to |traceback \(most)", re.IGNORECASE
)


@rule(
    Survey,
    "result.unknown-tool",
    "error",
    core_clause("server/tools#calling-tools"),
    expected="The tool named by --call is in tools/list.",
    fix="Correct the name, or list the tool. Hosts call no unlisted tool, not even for a view.",
)
def unknown_tool(survey: Survey) -> Findings:
    listings = [visit.tools for visit in survey.open_visits if visit.tools.arrived]
    names = {name for listing in listings for name in listing.by_name}
    for name, _ in survey.wanted_calls:
        if name in names or not listings:
            continue
        if not any(listing.is_whole for listing in listings):
            survey.leave_out("result", f"{name} was not in the part of the list that arrived")
        else:
            near = nearest(name, names)
            yield Seen("not listed, so not called" + (f"; the nearest is {near[0]}" if near else ""), subject=name)


@rule(
    Call,
    "result.refused",
    "warning",
    ERRORS,
    expected="The call returns a result. A failure that the model can mend belongs in one, with `isError`.",
    fix='Check the arguments, given as --call \'TOOL={"name": "value"}\'. If they are right, read the server\'s log.',
)
def refused(call: Call) -> Findings:
    if said := refusal(call.exchange):
        if dig(call.exchange.error, "code") == MISSING_CAPABILITY:
            needs = shown(dig(call.exchange.error, "data", "requiredCapabilities"))
            yield Seen(f"{said}; it needs {needs}", "Fall back to a plain result for hosts without that capability.")
        else:
            yield said


@rule(
    Call,
    "result.unfinished",
    "error",
    core_clause("basic/patterns/mrtr"),
    expected="An `input_required` result has `inputRequests` or `requestState`, and repeating the call ends it.",
    fix="Say what is needed, and return a complete result once the client has sent it.",
)
def unfinished(call: Call) -> Findings:
    result = call.exchange.result or {}
    if call.wants_input and not result.get("inputRequests"):
        if problems := list(field_problems(result, "", {}, {"requestState": str})):
            yield from problems
        elif "requestState" in result:
            yield Seen(f"still input_required after {len(call.rounds)} rounds", severity="warning")
        else:
            yield "input_required, with nothing asked for"


@rule(
    Output,
    "result.tool-error",
    "warning",
    ERRORS,
    expected="The call succeeds, so that the result that a view draws can be checked.",
    fix='Check the arguments, given as --call \'TOOL={"name": "value"}\'. '
    "If the error was meant, its shape has been checked.",
    field="result.isError",
)
def tool_error(output: Output) -> Findings:
    if output.is_error:
        yield f"isError is true: {shown(' '.join(output.texts), 300)}"


@rule(
    Output,
    "result.unflagged-error",
    "warning",
    ERRORS,
    expected="A result that reports a failure has `isError: true`.",
    fix="Set `isError`, or hosts and views treat the failure as data.",
    field="result.isError",
    aside=True,
)
def unflagged_error(output: Output) -> Findings:
    if not output.is_error and output.texts and _READS_AS_FAILURE.match(output.texts[0][:200]):
        yield f"isError is not true, and the text starts {shown(output.texts[0], 80)}"


@rule(
    Call,
    "result.form",
    "error",
    core_clause("client/elicitation#requested-schema"),
    expected="A form that a tool asks for is flat: each field is a string, number, boolean or list of choices.",
    fix="Give each nested value a field of its own.",
)
def form(call: Call) -> Findings:
    for request in object_at(call.with_forms and call.with_forms.result, "inputRequests").values():
        for name, field in object_at(request, "params", "requestedSchema", "properties").items():
            if dig(field, "type") not in _FORM_TYPES or dig(field, "items", "type") not in (ABSENT, "string"):
                yield f"the field {shown(name)} is {shown(field)}"
