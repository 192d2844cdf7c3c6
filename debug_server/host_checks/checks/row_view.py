"""Whether a variant's view was mounted. The checks of any mount judge what it was then sent."""

from debug_server.host_checks.checks.row_call import missed
from debug_server.host_checks.outcome import ARRIVED, NOT_OBSERVED, outcome_of
from debug_server.host_checks.registry import Assessment, broken, fact, listing, of_row, passed, unclear
from debug_server.host_checks.variant_run import VariantRun
from debug_server.variants.points import VIEW
from debug_server.variants.requirements import Requirement


@of_row("row-view", "Mounts the view, or declines it where it should")
def mounted(run: VariantRun) -> Assessment | None:
    outcome, requirement = outcome_of(run), run.variant.requirement
    word, has_read = outcome["view"], run.sent("resources/read", run.variant.view_uri)
    if not word:
        return _without_view(run, has_read=bool(has_read))
    if word == "another":
        return broken("It mounted a different view from the one that the tool links.")
    if Requirement.DECLINE in requirement:
        if word != "not-shown":
            # The spec tells servers what a view must be, and does not forbid a host to be lenient.
            return fact("It mounted the view anyway.")
        if VIEW in run.variant.changes and not has_read:
            return unclear("The host never read the view, so it had nothing to decline.")
        return passed("No view was shown.")
    if word == "running":
        return (fact if run.is_free and run.is_about_view else passed)("The view ran.")
    if Requirement.MAY_STALL in requirement:
        return fact("The view was shown, and did not start." if word == "shown" else "No view was seen.")
    if outcome["call"] not in ARRIVED and not run.is_about_view:
        return passed("No view ran.")
    text = "No view was shown." if word == "not-shown" else "The view's handshake was never finished."
    if Requirement.MAY_DECLINE in requirement or run.legality == "violation":
        return fact(text)
    # No MUST says that a view is shown, whatever one says of the call.
    return missed(run, text)._replace(level="should")


def _without_view(run: VariantRun, *, has_read: bool) -> Assessment | None:
    call = outcome_of(run)["call"]
    if not run.is_about_view or call == "crashed" or (run.call is None and call != NOT_OBSERVED):
        return None
    offered = run.scripted and run.scripted.tool(run.variant.tool)
    if offered and not offered.is_for_model:
        # That settles it, with no view.
        return None
    return unclear("No view reported." if has_read else "The host read no view.")


@of_row("row-view-waits", "Ends the view's wait")
def waits(run: VariantRun) -> Assessment | None:
    """`output-sent` has the case of a legal result."""
    outcome = outcome_of(run)
    got, call = outcome["view-got"], outcome["call"]
    if got in ("nothing", "cancelled") and call in ARRIVED and not run.should_refuse and run.legality == "violation":
        return broken("It accepted the result, and the view never got it.")
    if got == "nothing" and call == "rejected":
        return fact("The view was left waiting, with neither a result nor tool-cancelled.")
    return None


@of_row("row-view-call", "Answers the view's own call")
def own_call(run: VariantRun) -> Assessment | None:
    outcome = outcome_of(run)
    word = outcome["view-call"]
    if word == "unanswered":
        return broken("The view's own call got no answer.")
    if word == "refused" and Requirement.FORWARD_VIEW_CALL in run.variant.requirement:
        return broken("It refused the view's call to a tool that is meant for views.")
    if word:
        return passed(f"It {word} the view's own call.")
    has_tried = run.variant.view_tries and outcome["view"] == "running"
    return unclear("The test could not see what happened to the view's own call.") if has_tried else None


@of_row("row-view-loads", "Lets through the loads that the view declares")
def loads(run: VariantRun) -> Assessment | None:
    """The checks of the CSP have those that it does not declare."""
    view = run.view
    if not (
        view and Requirement.BLOCK_LOADS in run.variant.requirement and outcome_of(run)["view"] not in ("", "not-shown")
    ):
        return None
    if not view.expected_loads:
        return unclear("Only a driver that watches the view can tell what it loaded.")
    outcomes = [(kind, expected, view.loads.get(kind)) for kind, expected in view.expected_loads.items()]
    if unsettled := [kind for kind, _, got in outcomes if got not in ("loaded", "blocked")]:
        return unclear(f"These loads were neither made nor blocked: {listing(unsettled)}.")
    if lenient := [kind for kind, expected, got in outcomes if (expected, got) == ("blocked", "loaded")]:
        return fact(f"It let through: {listing(lenient)}.")
    if strict := [kind for kind, expected, got in outcomes if (expected, got) == ("loaded", "blocked")]:
        return fact(f"It blocked declared loads, as a host may: {listing(strict)}.")
    return None
