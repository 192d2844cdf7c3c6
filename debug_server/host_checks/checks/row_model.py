"""What the model got of a variant. No MUST says what a model is given, so a silent loss is at most a `warn`."""

from debug_server.host_checks.model_input import BlockInput, ResultInput
from debug_server.host_checks.model_outcome import blocks_in_words
from debug_server.host_checks.outcome import outcome_of
from debug_server.host_checks.registry import Assessment, broken, fact, of_row, passed, unclear
from debug_server.host_checks.variant_run import VariantRun
from debug_server.variants.requirements import Requirement

_INTACT = ("whole", "attachment", "converted")
_FILES = ("image", "audio", "file")


def _delivered(run: VariantRun) -> ResultInput | None:
    return run.model_result if run.driver.ending == "returned" and not run.should_refuse else None


def _lost(run: VariantRun, evidence: str) -> Assessment:
    """After a violation, the spec does not say what the model should get."""
    return (fact if run.is_free else broken)(evidence)


@of_row("row-model-request", "Sends nothing that the model's API refuses")
def request(run: VariantRun) -> Assessment | None:
    refusals = run.scripted.refusals if run.scripted else []
    said = [f"The request has {each.what}, which the vendor does not accept ({each.source})." for each in refusals]
    return broken(" ".join(said)) if said else None


@of_row("row-model-tool", "Offers the model the tool as it was listed")
def tool(run: VariantRun) -> Assessment | None:
    offered = run.scripted and run.scripted.tool(run.variant.tool)
    if offered and any("$" in change for change in offered.schema_changes or () if "$schema" not in change):
        return fact("It rewrote the references in the tool's schema. The JSON report has what the model got.")
    return None


@of_row("row-model-content", "Gives the model each block, or says what it left out")
def content(run: VariantRun) -> Assessment | None:
    if (result := _delivered(run)) is None:
        return None
    if not result.is_compared:
        return unclear("The model got an answer, which could not be compared with what was sent.")
    # The host may attach these beside the line of text that it reported.
    known = [each for each in result.blocks if run.scripted or each.fate != "missing" or each.kind not in _FILES]
    evidence = f"What the model got: {blocks_in_words(known)}."
    altered = [each for each in known if each.fate not in _INTACT]
    if not all(map(_is_excused, altered)):
        return _lost(run, evidence)
    has_no_result = outcome_of(run)["call"] == "delivered"
    if len(known) < len(result.blocks) and (has_no_result or Requirement.FOR_MODEL in run.variant.requirement):
        return (unclear if has_no_result else fact)("Text alone does not show whether the model got the attachments.")
    return (fact if altered else passed)(evidence) if known else None


def _is_excused(block: BlockInput) -> bool:
    # A host may replace characters that its model's API cannot take.
    return block.is_announced or block.is_for_user or block.fate == "changed"


@of_row("row-model-structured", "Gives the model structuredContent if that is all there is")
def structured(run: VariantRun) -> Assessment | None:
    if not ((result := _delivered(run)) and result.is_compared):
        return None
    share, is_all = result.structured_content, not result.blocks
    if result.is_doubled:
        return fact("It got structuredContent too, and so the same data twice.")
    if share in ("whole", "part"):
        stands_in = {block.fate for block in result.blocks} == {"missing"}
        what = "structuredContent" if share == "whole" else "structuredContent, but not all of it unchanged"
        return (passed if share == "whole" else fact)(f"{'Instead it' if stands_in else 'The model'} got {what}.")
    if is_all and share == "missing":
        return _lost(run, "The model got nothing of the result, whose only data is in structuredContent.")
    if is_all:
        given = "the host's own words" if result.text.strip() else "an empty answer"
        return fact(f"The result has nothing to look for, and the model got {given}.")
    return None


@of_row("row-model-order", "Keeps the order of the blocks")
def order(run: VariantRun) -> Assessment | None:
    match result.order if (result := _delivered(run)) else None:
        case "changed":
            return _lost(run, "The blocks reached the model in another order.")
        case "attachments moved":
            return passed("The attachments were separated from the text.")
    return None


@of_row("row-model-error", "Tells the model whether the call failed")
def error_flag(run: VariantRun) -> Assessment | None:
    if (result := _delivered(run)) is None:
        return None
    if result.was_error and result.error:
        return passed("The model was told that the call failed.")
    if result.was_error and result.api_has_error_flag:
        return _lost(run, "The result has isError, and the model was not told.")
    if result.was_error:
        return fact("The result has isError. The model got no such flag, and the host did not mention the error.")
    if result.error == "flag" and result.has_any:
        return _lost(run, "The model was told that the call failed, though the result is not an error.")
    return None
