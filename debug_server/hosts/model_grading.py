"""Grades what the scripted model got. No MUST says what a model is given, so a silent loss is at most a `warn`."""

from collections.abc import Iterator

from debug_server.host_checks.model_input import BlockInput, ModelInput, ResultInput
from debug_server.hosts.model_outcome import blocks_in_words
from debug_server.report.model import Verdict

Reason = tuple[Verdict, str]


def request_findings(got: ModelInput, tool: str) -> Iterator[Reason]:
    for refusal in got.refusals:
        yield "warn", f"The request has {refusal.what}, which the vendor does not accept ({refusal.source})."
    offered = got.tool(tool)
    if offered and any("$" in change for change in offered.schema_changes or () if "$schema" not in change):
        yield "info", "It rewrote the references in the tool's schema. The JSON report has what the model got."
    if offered and not offered.is_for_model:
        if got.advertises_apps:
            yield "fail", "It offered the model a tool whose visibility lacks model."
        else:
            yield "info", "It offered the model a tool whose visibility lacks model, but it does not claim MCP Apps."


def result_findings(result: ResultInput, *, is_violation: bool) -> Iterator[Reason]:
    if not result.is_compared:
        yield "not-observed", "The model got an answer, which could not be compared with what was sent."
        return
    # After a violation, the spec does not say what the model should get.
    loss: Verdict = "info" if is_violation else "warn"
    if result.blocks:
        verdicts = {_block_verdict(block, loss) for block in result.blocks}
        verdict: Verdict = "warn" if "warn" in verdicts else "info" if "info" in verdicts else "pass"
        yield verdict, f"What the model got: {blocks_in_words(result.blocks)}."
    yield from _structured(result, loss)
    if result.is_doubled:
        yield "info", "So it got the same data twice."
    if result.order == "changed":
        yield loss, "The blocks reached the model in another order."
    elif result.order == "attachments moved":
        yield "pass", "The attachments were moved apart from the text."
    if result.meta in ("whole", "part"):
        yield "warn", "The model was given the result's _meta, which is for the view alone."
    yield from _error_flag(result, loss)


def _block_verdict(block: BlockInput, loss: Verdict) -> Verdict:
    if block.fate in ("whole", "attachment", "converted"):
        return "pass"
    # A host may replace characters that its model's API cannot take.
    return "info" if block.is_announced or block.is_for_user or block.fate == "changed" else loss


def _structured(result: ResultInput, loss: Verdict) -> Iterator[Reason]:
    share, is_all = result.structured_content, not result.blocks
    if share in ("whole", "part"):
        stands_in = {block.fate for block in result.blocks} == {"missing"}
        what = "structuredContent" if share == "whole" else "structuredContent, but not all of it unchanged"
        yield "pass" if share == "whole" else "info", f"{'Instead it' if stands_in else 'It'} got {what}."
    elif is_all and share == "missing":
        yield loss, "The model got nothing of the result, whose only data is in structuredContent."
    elif is_all:
        given = "the host's own words" if result.text.strip() else "an empty answer"
        yield "info", f"The result has nothing to look for, and the model got {given}."


def _error_flag(result: ResultInput, loss: Verdict) -> Iterator[Reason]:
    if result.was_error and result.error:
        yield "pass", "The model was told that the call failed."
    elif result.was_error and result.api_has_error_flag:
        yield loss, "The result has isError, and the model was not told."
    elif result.was_error:
        yield "info", "The result has isError. This API has no such flag, and the host added no word of it."
    elif result.error == "flag" and result.has_any:
        yield loss, "The model was told that the call failed, though the result is no error."
