"""The verdicts on one run of `test`: its variant's row, and every check."""

from pydantic import BaseModel

from debug_server.host_checks import CHECKS, report_of, seen_in
from debug_server.host_checks.driver_report import Ending
from debug_server.host_checks.outcome import NOT_OBSERVED
from debug_server.host_checks.registry import BROKEN
from debug_server.host_checks.rows import fault_name, grade, ungraded
from debug_server.host_checks.variant_run import VariantRun
from debug_server.journal.store import Run
from debug_server.protocol.spec import Era, Transport
from debug_server.report.model import Report, Result


class CallFacts(BaseModel):
    era: Era
    transport: Transport
    variants: list[str]
    # Why the server would not answer it.
    refusal: str
    was_cancelled: bool
    # It was refused for lack of a valid token.
    was_challenged: bool


class VariantVerdicts(BaseModel):
    row: Result
    checks: Report
    # For the `known_faults` of other runs.
    check_faults: list[str]
    row_faults: list[str]
    ending: Ending
    reason: str
    has_connected: bool
    has_asked_model: bool
    supports_views: bool
    lists_resources: bool
    call: CallFacts | None
    # Another login got in the way of this one.
    has_mixup: bool

    @property
    def dropped(self) -> int:
        return int((self.checks.model_extra or {}).get("dropped", 0))


def judge_variant(run: Run, observed: VariantRun) -> VariantVerdicts:
    client, seen = seen_in(run, None, observed)
    results = [check.apply(seen) for check in CHECKS.values()]
    row, row_faults = grade(seen, {result.id: result for result in results})
    if run.dropped:
        row = ungraded(observed.variant, observed.era)
        row.verdict, row.evidence = "error", "The journal was full, and dropped entries of this run."
        row.outcome = {"call": NOT_OBSERVED}
    call = (
        None
        if observed.call is None
        else CallFacts(
            era=observed.call.era,
            transport=observed.call.transport,
            variants=list(observed.call.variants),
            was_challenged=bool(observed.call.access and observed.call.access.is_refused),
            refusal=observed.call.reason if observed.call.outcome == "refused" else "",
            was_cancelled=observed.was_cancelled,
        )
    )
    return VariantVerdicts(
        row=row,
        checks=report_of(run, client, seen, results),
        check_faults=[fault_name(result) for result in results if result.verdict in BROKEN],
        row_faults=row_faults,
        ending=observed.driver.ending,
        reason=observed.driver.reason[:2000],
        has_connected=bool(observed.requests),
        has_asked_model=observed.scripted is not None,
        supports_views=observed.supports_views,
        lists_resources=bool(observed.sent("resources/list")),
        call=call,
        has_mixup=any(login.mixups for login in seen.logins),
    )
