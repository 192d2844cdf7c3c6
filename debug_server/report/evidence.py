"""Why a run does not count. A report carries the reason as `unusable`, and every format shows it."""

from debug_server.report.model import Report, Result


def why_unusable(report: Report) -> str | None:
    notes = report.model_extra or {}
    if reason := notes.get("unusable"):
        return str(reason)
    # A report of an earlier release has only the number.
    return loss_reason(notes["dropped"]) if notes.get("dropped") else None


def loss_reason(dropped: object, *, was_forgotten: bool = False) -> str:
    if was_forgotten:
        return "the server had too many runs, and forgot this run's entries (DEBUG_SERVER_MAX_RUNS)"
    return f"the journal was full, and dropped {dropped} of this run's entries"


def without_pass(result: Result) -> Result:
    """For a run that lost entries. What was lost may have shown a failure, so nothing has passed."""
    if result.verdict != "pass":
        return result
    evidence = f"Entries of this run were lost. In those that are left: {result.evidence}"
    return result.model_copy(update={"verdict": "not-observed", "evidence": evidence})
