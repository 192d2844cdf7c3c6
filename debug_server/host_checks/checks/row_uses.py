"""What a host made of a variant's prompts or resources."""

from debug_server.host_checks.checks.row_call import missed, quoted
from debug_server.host_checks.registry import Assessment, broken, fact, held, of_row, unclear
from debug_server.host_checks.use_outcomes import UseOutcome, use_outcomes
from debug_server.host_checks.variant_run import VariantRun
from debug_server.variants.duties import Duty
from debug_server.variants.points import REQUEST
from debug_server.variants.uses import LISTS

_GRAVEST_FIRST = ("broken", "not-observed", "info", "pass")


@of_row("row-uses", "Takes the prompts or resources")
def uses(run: VariantRun) -> Assessment | None:
    # A check that the variant names says whether the host was right not to ask.
    outcomes = [each for each in use_outcomes(run) if each.word != "not-asked" or not run.variant.checks]
    findings = [_judge(run, each) for each in outcomes]
    if not findings or run.driver.ending == "crashed":
        return None
    # What follows a notification that was never sent shows nothing.
    if unsent := [found for each, found in zip(outcomes, findings, strict=True) if each.word == "not-sent"]:
        return unsent[0]
    worst = min(findings, key=lambda each: _GRAVEST_FIRST.index(each.kind))
    return worst._replace(evidence=" ".join(dict.fromkeys(each.evidence for each in findings if each.kind == worst.kind)))


def _judge(run: VariantRun, outcome: UseOutcome) -> Assessment:
    method, word, detail = outcome
    is_free = run.legality == "violation" and Duty.TAKE_OFFER not in run.variant.duty
    match word:
        case "not-asked":
            return unclear(f"The host never sent {method}{detail and f': {quoted(detail)}'}.")
        case "asked":
            return (fact if is_free else unclear)(f"It sent {method}, and nothing showed what it made of the reply.")
        case "intact":
            return (fact if is_free else held)(f"It has the reply to {method} intact.")
        case "changed":
            return (fact if is_free else broken)(f"The reply to {method} was altered: {detail}.")
        case "rejected":
            text = f"It rejected the reply to {method}: {quoted(detail)}."
            return fact(text) if is_free else missed(run, text)
        case "first-pages":
            return missed(run, f"It did not follow nextCursor to the end of {method}.")
        case "cached":
            return held(f"It took the second {method} from its cache.")
        case "asked-again":
            return fact(f"It sent {method} again while the first reply was fresh.")
        case "stale":
            return missed(run, f"It took the second {method} from its cache, though that was stale.")
        case "got-error":
            return (held if REQUEST in run.variant.changes else unclear)(f"Its {method} got an error.")
        case "error-reported":
            return held(f"It reported the error that {method} got.")
        case "error-hidden":
            return (fact if method in LISTS else broken)(f"Its {method} got an error, and it reported a success.")
        case "not-sent":
            return unclear(f"The host was not listening for {method}.")
        case "sent":
            return unclear(f"It was sent {method}, and nothing showed what it made of that.")
        case "told":
            return held(f"It passed on {method}.")
        case "not-told":
            return missed(run, f"It was sent {method}, and did not pass it on.")
