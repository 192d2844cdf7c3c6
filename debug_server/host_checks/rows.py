"""A variant's row in a report: the worst finding of the checks that bear on it."""

import re
from collections.abc import Iterator, Mapping

from debug_server.host_checks.checks import CHECKS
from debug_server.host_checks.checks.csp import DIRECTIVE_CHECKS
from debug_server.host_checks.checks.row_call import quoted
from debug_server.host_checks.logins import MIXED_UP
from debug_server.host_checks.model_outcome import for_report
from debug_server.host_checks.outcome import ARRIVED, NOT_OBSERVED, channels_of, outcome_of
from debug_server.host_checks.registry import BROKEN, ROW_CHECKS
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.variant_run import VariantRun, has_result
from debug_server.journal.entries import LoginTraffic
from debug_server.protocol.spec import MISSING_CAPABILITY, Era, core_clause
from debug_server.report.model import Result, Source, Verdict
from debug_server.settings import limit_variable
from debug_server.variants import Variant
from debug_server.variants.points import FLOW, TASK
from debug_server.variants.registry import VALID
from debug_server.variants.requirements import Requirement

# Not in the catalogue: it changes nothing.
CONTROL = Variant(
    "known-good",
    "A plain call on the known-good endpoint.",
    VALID,
    core_clause("server/tools#calling-tools"),
    expect="Delivers the result intact, and mounts the view if it shows views.",
    requirement=Requirement.REQUIRED,
)

_WORST_FIRST: tuple[Verdict, ...] = ("error", "fail", "warn", "not-observed", "info", "pass")
_CHANNEL_CHECKS = ("output-content", "output-structured", "output-meta", "output-is-error")
# What any call is owed. Other checks bear on a row only if its variant names them.
_OF_ANY_CALL = (
    *_CHANNEL_CHECKS,
    *("message-not-early", "output-sent", "cancel-notified", "model-meta", "stream-retry", "visibility-model-only"),
)
# In these families the content is the subject, so its loss is reported even if the control lost its own alike.
_ABOUT_CONTENT = ("result", "error", "size")


def ungraded(variant: Variant, era: Era) -> Result:
    group = "control" if variant is CONTROL else variant.family
    return Result(
        id=variant.id, title=variant.summary, group=group, expected=variant.expect, clause=variant.clause_in(era)
    )


def grade(seen: Seen, checks: Mapping[str, Result]) -> tuple[Result, list[str]]:
    """The row, and the names of its faults. `checks` has those of `checks_for`, judged on the same `seen`."""
    run = seen.variant_run
    assert run
    row, outcome = ungraded(run.variant, run.era), outcome_of(run)
    if obstacle := _mixup(seen) or _obstacle(run):
        row.verdict, row.evidence, row.source = obstacle
        row.outcome = {"error": {"call": NOT_OBSERVED}, "not-applicable": {}}.get(row.verdict, outcome.words)
        return row, []
    findings = list(_findings(seen, run, checks))
    faults = [fault_name(each) for each in findings if each.verdict in BROKEN]
    named = {each.id: _in_a_word(each) for each in findings if each.id in run.variant.checks and each.id in CHECKS}
    # The view tries a forbidden call of its own accord, which says nothing about how the known-good call went.
    findings = [_once(each, run) for each in findings if (run.variant, each.id) != (CONTROL, "visibility-model-only")]
    row.verdict = min((each.verdict for each in findings), key=_WORST_FIRST.index, default="not-observed")
    findings = [each for each in findings if each.id != "row-unseen" or row.verdict == "info"]
    findings.sort(key=lambda each: each.verdict != row.verdict)
    row.evidence = " ".join(dict.fromkeys(each.evidence for each in findings if each.evidence))
    is_driven = outcome["call"] != NOT_OBSERVED
    row.source = "view" if outcome["view"] else "wire" if not is_driven else "model" if run.scripted else "driver"
    row.outcome = outcome.words | named
    # By this a baseline tells that the variant has changed.
    sent = [*channels_of(run.result), f"#{run.variant.revision}"]
    more: dict[str, object] = {"sent": " ".join(sent)}
    if causes := [cause for each in findings for cause in (each.model_extra or {}).get("causedBy", ())]:
        more["causedBy"] = list(dict.fromkeys(causes))
    if run.scripted:
        more["modelInput"] = for_report(run.scripted, run.variant)
    return row.model_copy(update=more), faults


def checks_for(variant: Variant) -> list[str]:
    """The checks with a row of their own that bear on this variant's."""
    loads = DIRECTIVE_CHECKS if Requirement.BLOCK_LOADS in variant.requirement else ()
    return [name for name in dict.fromkeys((*variant.checks, *_OF_ANY_CALL, *loads)) if name in CHECKS]


def fault_name(finding: Result) -> str:
    """Equal for two faults with one cause. Some checks can be broken in many ways, which their evidence tells apart."""
    # How many blocks were lost alike depends on the call.
    evidence = (
        re.sub(r"(?<=[:;] )\d+ ", "", finding.evidence) if finding.id == "row-model-content" else finding.evidence
    )
    return f"{finding.id}: {evidence}" if finding.id in (*ROW_CHECKS, *_CHANNEL_CHECKS) else finding.id


def _in_a_word(check: Result) -> str:
    return "broken" if check.verdict in BROKEN else NOT_OBSERVED if check.verdict == NOT_OBSERVED else "held"


def _mixup(seen: Seen) -> tuple[Verdict, str, Source] | None:
    return ("not-observed", MIXED_UP, "wire") if any(login.is_mixed_up for login in seen.logins) else None


def _obstacle(run: VariantRun) -> tuple[Verdict, str, Source] | None:
    """Why the host cannot be judged, if so."""
    driver, call = run.driver, run.call
    said = f": {quoted(driver.reason)}" if driver.reason else ""
    if driver.ending == "driver-error":
        return "error", f"The driver failed{said}", "driver"
    if limit := next(filter(None, (getattr(each, "limit", None) for each in run.entries)), None):
        return "error", f"The server refused a request at one of its own limits, {limit_variable(limit)}.", "wire"
    if reason := next((each.reason for each in run.requests if each.outcome == "variant-failed"), None):
        return "error", reason, "wire"
    needs_result = driver.is_final or (run.view is not None and run.view.got == "result")
    if call and needs_result and has_result(call) and run.kept is None:
        return "error", "No result is kept for the call. Only the latest calls of debug-tool have one.", "wire"
    if not run.requests:
        return "not-observed", f"The host never connected{said}.", "wire"
    if driver.ending == "crashed":
        return None
    is_challenged = any(each.access and each.access.is_refused and each.status != 200 for each in run.requests)
    if is_challenged and driver.is_final and not any(isinstance(each, LoginTraffic) for each in run.entries):
        # The spec leaves logins optional.
        return "not-observed", f"No step of a login reached the server{said}.", "wire"
    if call is None and run.variant.scope == "call":
        # Up to the call, the server answered as it did in the control.
        return "not-observed", f"The host did not get as far as the call, where the variant acts{said}.", "wire"
    if run.lacks_tasks:
        return "not-applicable", f"The tool runs only as a task, and the host asked for none{said}.", "wire"
    lacks = call and not {FLOW, TASK}.isdisjoint(run.variant.changes) and call.error_code == MISSING_CAPABILITY
    if call and call.reason and (call.outcome == "refused" or lacks):
        return "not-applicable", call.reason, "wire"
    return None


def _findings(seen: Seen, run: VariantRun, checks: Mapping[str, Result]) -> Iterator[Result]:
    yield from filter(None, (check.decide(seen) for check in ROW_CHECKS.values()))
    has_arrived = outcome_of(run)["call"] in (*ARRIVED, "cancelled")
    for check in (checks[name] for name in checks_for(run.variant)):
        # A host that was free to stop short of a check, or that has no model, has not left it open.
        is_open = has_arrived and (check.source != "model" or run.driver.is_agent)
        # To stop at an earlier step of a login is not to refuse what the variant sends.
        is_open |= run.variant.needs_login and run.should_refuse
        counts = check.verdict in ("pass", "info") or (check.verdict == NOT_OBSERVED and is_open)
        if check.verdict in (*BROKEN, "error") or (counts and check.id in run.variant.checks):
            yield check


def _once(finding: Result, run: VariantRun) -> Result:
    """A fault that the host has with a known-good call is reported there, unless it is the variant's subject."""
    variant, known = run.variant, run.driver.known_faults
    is_about_content = (
        finding.id.startswith("row-model") and variant.family in _ABOUT_CONTENT and variant.scope == "call"
    ) and (finding.id != "row-model-content" or variant.is_about_blocks or Requirement.FOR_MODEL in variant.requirement)
    if (
        finding.verdict not in BROKEN
        or finding.id in variant.checks
        or is_about_content
        or run.driver.ending == "crashed"
    ):
        return finding
    causes = [name for name in CHECKS[finding.id].caused_by if name in known] if finding.id in CHECKS else []
    if fault_name(finding) in known:
        causes.append(finding.id if finding.id in CHECKS else CONTROL.id)
    if not causes:
        return finding
    evidence = f"{finding.evidence} It does that with a known-good call too: see {causes[0]}."
    return finding.model_copy(update={"verdict": "info", "evidence": evidence, "causedBy": causes[:1]})
