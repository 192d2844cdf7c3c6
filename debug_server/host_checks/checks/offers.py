"""How a client uses prompts and resources."""

from debug_server.host_checks.checks.row_call import missed, quoted
from debug_server.host_checks.observations import PROBE_KEY
from debug_server.host_checks.registry import (
    Assessment,
    broken,
    fact,
    listing,
    of_client,
    of_row,
    passed,
    quote,
    unclear,
)
from debug_server.host_checks.requests import Request
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.use_outcomes import UseOutcome, use_outcomes
from debug_server.host_checks.variant_run import VariantRun
from debug_server.names import SAMPLE_PROMPT
from debug_server.protocol.spec import LEGACY_VERSION, core_clause
from debug_server.protocol.values import member
from debug_server.variants.points import REQUEST
from debug_server.variants.requirements import Requirement
from debug_server.variants.uses import LISTS

client = of_client("Prompts and resources")

_WORST_FIRST = ("broken", "not-observed", "info", "pass")
# Earlier and later revisions say SHOULD.
_MUST_RESPECT = ("2025-06-18", "2025-11-25")
_PROMPT_METHODS = ("prompts/list", "prompts/get")
_OFFER_METHODS = (
    *_PROMPT_METHODS,
    "resources/list",
    "resources/templates/list",
    "resources/subscribe",
    "completion/complete",
)


def _own(seen: Seen, method: str) -> list[Request]:
    """Without those that the reference view sends through the host."""
    return [request for request in seen.sent(method) if PROBE_KEY not in request.meta]


@client(
    "offers-used",
    "What it asks for besides tools",
    "fact",
    core_clause("server/prompts#user-interaction-model"),
    needs="a request about prompts or resources",
)
def used(seen: Seen) -> Assessment | None:
    methods = [method for method in _OFFER_METHODS if _own(seen, method)]
    return fact(f"It sent {listing(methods)}.") if methods else None


@client(
    "capabilities-respected",
    "Asks for no prompts where none are declared",
    "must",
    core_clause("server/prompts#implementation-considerations"),
    needs="prompt-undeclared, and a server with prompts",
    legacy_clause=core_clause("basic/lifecycle#operation", LEGACY_VERSION),
)
def capabilities_respected(seen: Seen) -> Assessment | None:
    greetings = [each for each in (*seen.sent("initialize"), *seen.sent("server/discover")) if each.result]
    declared = [(each, (each.result or {}).get("capabilities")) for each in greetings]
    # A malformed greeting declares nothing, and a host may go by a later one.
    with_prompts = {each.entry.endpoint for each, said in declared if isinstance(said, dict) and "prompts" in said}
    bare = {
        each.entry.endpoint: each
        for each, said in reversed(declared)
        if isinstance(said, dict) and each.entry.endpoint not in with_prompts
    }
    asked = [request.entry for method in _PROMPT_METHODS for request in _own(seen, method)]
    was_told = bool(seen.variant_run and seen.variant_run.driver.uses)
    for entry in asked:
        if entry.endpoint in bare and entry.seq > bare[entry.endpoint].entry.seq:
            evidence = f"The server declared no prompts, and it sent {entry.method}"
            if was_told:
                return fact(f"{evidence} when told to. It leaves that rule to its caller.", entry.seq)
            return broken(f"{evidence}.", entry.seq, level="must" if entry.version in _MUST_RESPECT else "should")
    if bare and was_told:
        return passed("Told to list prompts where none were declared, it did not ask the server.")
    # A host that never uses prompts has shown nothing.
    return passed("It asked for prompts only where they were declared.") if bare and asked else None


@client(
    "offers-arguments",
    "Gives a prompt its required arguments, as strings",
    "should",
    core_clause("server/prompts#getting-a-prompt"),
    needs=f"the prompt {SAMPLE_PROMPT}",
)
def prompt_arguments(seen: Seen) -> Assessment | None:
    finding = None
    for request in (each for each in seen.sent("prompts/get") if each.params.get("name") == SAMPLE_PROMPT):
        given = member(request.params, "arguments")
        if "subject" not in given or not all(isinstance(value, str) for value in given.values()):
            return broken(f"subject is required, and the arguments are {quote(given)}.", request.entry.seq)
        finding = passed("It gave the required argument.", request.entry.seq)
    return finding


@of_row("row-uses", "Accepts the prompts or resources")
def uses(run: VariantRun) -> Assessment | None:
    # A check that the variant names says whether the host was right not to ask.
    outcomes = [each for each in use_outcomes(run) if each.word != "not-asked" or not run.variant.checks]
    findings = [_judge(run, each) for each in outcomes]
    if not findings or run.driver.ending == "crashed":
        return None
    # What follows a notification that was never sent shows nothing.
    if unsent := [found for each, found in zip(outcomes, findings, strict=True) if each.word == "not-sent"]:
        return unsent[0]
    worst = min(findings, key=lambda each: _WORST_FIRST.index(each.kind))
    return worst._replace(
        evidence=" ".join(dict.fromkeys(each.evidence for each in findings if each.kind == worst.kind))
    )


def _judge(run: VariantRun, outcome: UseOutcome) -> Assessment:
    method, word, detail = outcome
    requirement = run.variant.requirement
    is_free = run.legality == "violation" and Requirement.TAKE_OFFER not in requirement
    is_error_planned = REQUEST in run.variant.changes or Requirement.REPORT_OFFER_ERROR in requirement
    match word:
        case "got-error" | "error-reported" | "error-hidden" if not is_error_planned:
            return unclear(f"The server refused its {method}, so it never got what the variant sends.")
        case "not-asked":
            return unclear(f"The host never sent {method}{detail and f': {quoted(detail)}'}.")
        case "asked":
            return (fact if is_free else unclear)(
                f"It sent {method}, and the test could not see how it handled the reply."
            )
        case "intact":
            return (fact if is_free else passed)(f"It got the reply to {method} intact.")
        case "changed":
            return (fact if is_free else broken)(f"The reply to {method} was altered: {detail}.")
        case "trimmed":
            return fact(f"It left optional fields out of the reply to {method}: {detail}.")
        case "rejected":
            text = f"It rejected the reply to {method}: {quoted(detail)}."
            return fact(text) if is_free or Requirement.MAY_REFUSE in requirement else missed(run, text)
        case "first-pages":
            return missed(run, f"It did not follow nextCursor to the end of {method}.")
        case "cached":
            return passed(f"It got the second {method} from its cache.")
        case "asked-again":
            return fact(f"It sent {method} again while the first reply could still be cached.")
        case "stale":
            return missed(run, f"It got the second {method} from its cache, though that was stale.")
        case "got-error":
            return (passed if REQUEST in run.variant.changes else unclear)(f"Its {method} got an error.")
        case "error-reported":
            return passed(f"It reported the error that {method} got.")
        case "error-hidden":
            return (fact if method in LISTS else broken)(f"Its {method} got an error, and it reported a success.")
        case "not-sent":
            return unclear(f"The host was not listening for {method}.")
        case "sent":
            return unclear(f"It was sent {method}, and the test could not see how it handled that.")
        case "told":
            return passed(f"It passed on {method}.")
        case "not-told":
            return missed(run, f"It was sent {method}, and did not pass it on.")
