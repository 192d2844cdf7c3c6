"""Judges a host by what a run's journal holds. Nothing here does I/O."""

from debug_server.host_checks.checks import CHECKS
from debug_server.host_checks.journeys import Journey, journeys
from debug_server.host_checks.seen import Seen, entries_by_client, last_caller, model_inputs
from debug_server.journal.store import Run
from debug_server.report.evidence import loss_reason, without_pass
from debug_server.report.model import Report

__all__ = ["CHECKS", "Journey", "clients", "journeys", "judge"]


def clients(run: Run) -> list[str]:
    """The clients of the run, in the order of their first request."""
    return list(entries_by_client(run))


def judge(run: Run, client: str | None = None) -> Report:
    """Every check, for one client: by default the one that last called a tool."""
    entries = entries_by_client(run)
    name = last_caller(entries) if client is None else client
    own = entries.get(name, [])
    seen = Seen(own, is_complete=not run.dropped, model_inputs=model_inputs(run, own))
    judged = len(seen.older_mounts) + len(seen.mounts)
    about = {"run": run.name, "dropped": run.dropped, "mounts": seen.mount_count, "mountsJudged": judged}
    about |= {"clientName": seen.client_name} if seen.client_name else {}
    if eras := {request.entry.era for request in seen.requests if request.entry.method == "tools/call"}:
        about["era"] = " and ".join(sorted(eras))
    results = [check.apply(seen) for check in CHECKS.values()]
    if run.dropped:
        about["unusable"] = loss_reason(run.dropped, was_forgotten=run.was_forgotten)
        results = list(map(without_pass, results))
    return Report.model_validate(about | {"host": name, "results": results})
