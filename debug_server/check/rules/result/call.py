"""Whether a call gave a result, and whether that is a failure."""

import re

from debug_server.check.collect.observed import SeenCall, Survey
from debug_server.check.collect.replies import CallOutput, refusal
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import INVALID_PARAMS, METHOD_NOT_FOUND, MISSING_CAPABILITY, core_clause
from debug_server.protocol.values import dig, field_problems, shown, some
from debug_server.text import nearest

ERRORS = core_clause("server/tools#error-handling")

_NEEDS_URL_ELICITATION = -32042
_READS_AS_FAILURE = re.compile(
    r"\s*(?:\w*(?:error|exception)\s*:|error \w+ing\b|failed to |traceback \(most)", re.IGNORECASE
)


def _missing_arguments(call: SeenCall) -> str:
    """The fix, if the call lacked an argument that the tool requires."""
    if missing := call.tool.missing(call.arguments):
        example = f"{call.subject}={{{shown(missing[0])}: ...}}"
        return f"The tool requires {some(missing)}. Pass its arguments: --call '{example}'."
    return ""


def _for_lack_of_forms(call: SeenCall, said: str) -> Sighting | None:
    """A tool that asks one client for a form may fail for a client that declared none."""
    asks = any(other.forms for visit in call.survey.visits for other in visit.calls if other.subject == call.subject)
    fix = "If the tool should work in a host without elicitation, let it take those values as arguments."
    return Sighting(said, fix, "note") if asks and not call.visit.apps else None


@rule(
    Survey,
    "result.unknown-tool",
    "error",
    core_clause("server/tools#calling-tools"),
    expected="The tool named by --call is in tools/list.",
    fix="Fix the name, or list the tool. Hosts call no unlisted tool, not even for a view.",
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
            yield Sighting(
                "not listed, so not called" + (f"; the closest name is {near[0]}" if near else ""), subject=name
            )


@rule(
    SeenCall,
    "result.refused",
    "error",
    ERRORS,
    expected="The call returns a result. A failure that the model can fix is also a result, with `isError`.",
    fix='Catch the failure in the tool, and return its message in a result with "isError": true.',
)
def refused(call: SeenCall) -> Findings:
    code = dig(call.exchange.error, "code")
    # A server may fail a call whose form was cancelled.
    if not (said := refusal(call.exchange)) or call.forms:
        return
    if code in (MISSING_CAPABILITY, _NEEDS_URL_ELICITATION):
        needs = dig(call.exchange.error, "data", "requiredCapabilities")
        fix = "If the tool should work in every host, return a plain result to a client without that capability."
        yield Sighting(f"{said}; it needs {shown(needs) if needs else 'the user to open a URL'}", fix, "note")
    elif code == METHOD_NOT_FOUND:
        yield Sighting(said, "Register a handler for tools/call that knows each listed tool by its listed name.")
    else:
        other = "Pass arguments that the tool's inputSchema allows, as --call 'TOOL={...}'." * (code == INVALID_PARAMS)
        yield _for_lack_of_forms(call, said) or Sighting(said, _missing_arguments(call) or other, "warning")


@rule(
    SeenCall,
    "result.unfinished",
    "error",
    core_clause("basic/patterns/mrtr"),
    expected="An `input_required` result has `inputRequests` or `requestState`, and repeating the call ends it.",
    fix="Put the questions in `inputRequests`, and return a complete result once the client has sent the answers.",
)
def unfinished(call: SeenCall) -> Findings:
    result = call.exchange.result or {}
    if call.wants_input and not result.get("inputRequests"):
        if problems := list(field_problems(result, "", {}, {"requestState": str})):
            yield from problems
        elif "requestState" in result:
            yield Sighting(f"still input_required after {len(call.rounds)} rounds", severity="warning")
        else:
            yield "input_required, with nothing asked for"


@rule(
    CallOutput,
    "result.tool-error",
    "warning",
    ERRORS,
    expected="The call succeeds, so that the result that a view renders can be checked.",
    fix="Pass arguments that succeed, as --call 'TOOL={...}', or remove the cause that the text names. "
    "If you expected this error, ignore this: its shape was checked.",
    field="result.isError",
    caused_by=("result.output-missing", "result.output-mismatch"),
)
def tool_error(output: CallOutput) -> Findings:
    if output.is_error:
        said = f"isError is true: {shown(' '.join(output.texts), 300)}"
        yield _for_lack_of_forms(output.call, said) or Sighting(said, _missing_arguments(output.call))


@rule(
    CallOutput,
    "result.unflagged-error",
    "warning",
    ERRORS,
    expected="A result that reports a failure has `isError: true`.",
    fix='Set "isError": true, or hosts and views treat the failure as data.',
    field="result.isError",
    aside=True,
)
def unflagged_error(output: CallOutput) -> Findings:
    if not output.is_error and output.texts and _READS_AS_FAILURE.match(output.texts[0][:200]):
        yield f"isError is not true, and the text starts {shown(output.texts[0], 80)}"
