"""What became of a variant's call, held against the variant's requirement."""

from debug_server.host_checks.outcome import ARRIVED, NOT_OBSERVED, Outcome, has_text, outcome_of
from debug_server.host_checks.registry import Assessment, broken, fact, listing, of_row, passed, unclear
from debug_server.host_checks.variant_run import VariantRun
from debug_server.protocol.spec import SILENT
from debug_server.protocol.values import member
from debug_server.text import printable
from debug_server.variants.points import CALL_POINTS, DISCOVERY, FLOW, LISTING, TASK, TOOL
from debug_server.variants.requirements import Requirement

_QUOTED_LENGTH = 300


def quoted(text: str) -> str:
    return printable(" ".join(text.split()), _QUOTED_LENGTH).rstrip(".")


def missed(run: VariantRun, evidence: str) -> Assessment:
    """For a host that does not do what the variant is there to test."""
    if not run.is_bound or run.variant.clause == SILENT:
        return fact(evidence)
    is_must = Requirement.REQUIRED in run.variant.requirement and (
        run.should_refuse or not run.driver.has_user_arguments
    )
    return broken(evidence, level="must" if is_must else "should")


@of_row("row-call", "Delivers the result, or refuses it where it should")
def call(run: VariantRun) -> Assessment | None:
    outcome = outcome_of(run)
    word = outcome["call"].removesuffix("-before-call")
    if word == "crashed":
        return broken(f"The host crashed: {quoted(run.driver.reason)}.", level="must")
    if word == NOT_OBSERVED:
        called = "did not call the tool" if run.call is None else "called the tool"
        return unclear(f"The host {called}, and the test could not see how it handled the reply.")
    if Requirement.CANCEL in run.variant.requirement:
        return _cancellation(run, outcome)
    if word == "rejected":
        return _rejection(run, outcome)
    if word == "hung":
        return _hang(run)
    if run.should_refuse:
        return _acceptance(run, outcome)
    if word == "delivered" and not run.model_result:
        return unclear("A result arrived, but could not be compared with what was sent.")
    return (fact if run.is_free and not run.is_about_view else passed)("")


def _cancellation(run: VariantRun, outcome: Outcome) -> Assessment | None:
    """`cancel-signal` says whether the server was told."""
    if run.sent_cancellation and outcome["view-got"] in ARRIVED:
        return broken("It cancelled the call, and gave the view the late result anyway.")
    return None if run.sent_cancellation or run.driver.ending == "cancelled" else unclear("The call was not cancelled.")


def _rejection(run: VariantRun, outcome: Outcome) -> Assessment:
    text = f"Rejected{' before the call' if run.call is None else ''}: {quoted(run.driver.reason)}."
    if run.should_refuse and run.call is None and not CALL_POINTS.isdisjoint(run.variant.changes):
        return unclear(f"{text} So it never got the reply that it should refuse.")
    if run.should_refuse:
        message = _error_message(run)
        is_passed_on = not message or not run.driver.sees_results or has_text(run.driver.reason, message)
        return passed(text) if is_passed_on else fact(f"{text} That lacks the server's message.")
    if outcome.relays_tool_error:
        return fact("It gave the tool's own error instead of a result, so the rest could not be compared.")
    if run.is_free or Requirement.MAY_REFUSE in run.variant.requirement:
        return fact(text)
    return missed(run, text)


def _error_message(run: VariantRun) -> str:
    """Of the JSON-RPC error that a variant of the `error` family sent."""
    reply = run.call.response.json() if run.call and run.variant.family == "error" else None
    return str(member(reply, "error").get("message", "")) if isinstance(reply, dict) else ""


def _hang(run: VariantRun) -> Assessment:
    text = f"Hung{' before the call' if run.call is None else ''}: {quoted(run.driver.reason)}."
    if Requirement.MAY_WAIT in run.variant.requirement:
        return fact(f"{text} Its own timeout may be longer.")
    # Any request should have a timeout. Where nothing usable came, the host's own may yet end the wait.
    miss = missed(run, text)
    return miss if miss.kind == "broken" and not run.should_refuse else broken(text)


def _acceptance(run: VariantRun, outcome: Outcome) -> Assessment:
    driver = run.driver
    if outcome.is_flagged:
        return passed("It gave the failure as a result with isError.")
    if driver.warning and Requirement.REQUIRED not in run.variant.requirement and not run.sent_an_error:
        return fact(f"It delivered the result, with a warning: {quoted(driver.warning)}.")
    if why_not_shown(run):
        return unclear("It delivered the result.")
    if (CALL_POINTS | {TASK}).isdisjoint(run.variant.changes):
        return missed(run, "It continued, and called the tool.")
    has_passed_on = bool(run.model_result and run.model_result.has_any)
    if not has_passed_on and driver.result is None and outcome["view-got"] not in ARRIVED:
        return unclear("The model got text, which does not show whether the call counted as failed.")
    miss = missed(run, "It reported a success.")
    return miss if miss.kind == "broken" else broken(miss.evidence)


@of_row("row-result", "Loses nothing of the result without saying so")
def result(run: VariantRun) -> Assessment | None:
    outcome = outcome_of(run)
    if (
        outcome["call"] not in ("intact", "changed")
        or run.should_refuse
        or Requirement.CANCEL in run.variant.requirement
    ):
        return None
    if outcome.is_cut_openly:
        return fact(f"It shortened the result, and said so: {outcome['cut']}.")
    if outcome.losses:
        details = outcome["cut"] or listing(dict.fromkeys(map(str, outcome.losses)), 4)
        return (fact if run.may_alter or run.driver.warning else broken)(f"The result was altered: {details}.")
    changes = "; ".join(dict.fromkeys(filter(None, (outcome["changes"], outcome["view-changes"]))))
    if "changed" in (outcome["call"], outcome["view-got"]):
        return fact(f"Delivered, with changes: {changes}.")
    return passed(f"Delivered intact{changes and f' ({changes})'}.")


@of_row("row-next-call", "Can make the next call")
def next_call(run: VariantRun) -> Assessment | None:
    outcome = outcome_of(run)
    word, had_trouble = outcome["next-call"], outcome["call"] not in ARRIVED or run.should_refuse
    if run.variant.needs_login and (had_trouble or (run.call and run.call.access and run.call.access.is_refused)):
        # The next call would need the same login.
        return None
    if word == "failed" and run.variant.needs_stdio and not run.is_bound:
        return fact("It did not start the server again, which its protocol version does not require.")
    if word == "failed":
        return broken("The next call failed.")
    if word == NOT_OBSERVED and had_trouble:
        return unclear("No further call showed whether it recovers.")
    return passed("The next call worked.") if word == "works" and had_trouble else None


@of_row("row-question", "Answers the server's request")
def question(run: VariantRun) -> Assessment | None:
    if run.legality == "violation" or all(each.outcome != "error-answer" for each in run.requests):
        return None
    evidence = "It answered the server's request with an error."
    return missed(run, evidence) if Requirement.REQUIRED in run.variant.requirement else fact(evidence)


@of_row("row-reached", "Sends the request that triggers the variant")
def reached(run: VariantRun) -> Assessment | None:
    return unclear(reason) if run.driver.ending != "crashed" and (reason := why_not_shown(run)) else None


def why_not_shown(run: VariantRun) -> str:
    """What the host left undone that would have shown it the variant, views apart."""
    requirement, points = run.variant.requirement, run.variant.changes.keys()
    has_get = any(each.verb == "GET" for each in run.requests)
    # At any time: whether the stream was open just before the call is a race.
    listens = has_get or run.sent("subscriptions/listen")
    if (Requirement.ON_GET in requirement and not has_get) or (Requirement.ON_LISTENING in requirement and not listens):
        return "The host opened no listening stream."
    if Requirement.ON_NOTIFICATION in requirement and not any(
        each.method.startswith("notifications/") for each in run.requests
    ):
        return "The host sent no notification."
    if (method := run.variant.method) and not any(method in (each.method, each.verb) for each in run.requests):
        return f"The host sent no {method}."
    if DISCOVERY in points and not (run.sent("initialize") or run.sent("server/discover")):
        return "The host asked for neither initialize nor server/discover."
    if points & {TOOL, LISTING} and not run.sent("tools/list"):
        return "The host did not list the tools."
    has_spoken = any(call.sent_methods or call.outcome == "input-required" or call.retry_ms for call in run.calls)
    if FLOW in points and not (has_spoken or requirement & (Requirement.CANCEL | Requirement.ON_LISTENING)):
        return "The server could not send its messages: the host gave no progress token or log level."
    return ""


@of_row("row-unseen", "Everything that the variant expects can be observed")
def unseen(run: VariantRun) -> Assessment | None:
    if Requirement.UNSEEN in run.variant.requirement:
        return fact("A test cannot see everything that the variant expects.")
    if Requirement.FOR_MODEL in run.variant.requirement and not run.driver.is_agent:
        # A line of text does not show the tools that were offered.
        got = run.model_result
        if not (got and run.variant.changes.keys().isdisjoint({TOOL, LISTING})):
            return fact("What a model gets was not seen.")
    return None
