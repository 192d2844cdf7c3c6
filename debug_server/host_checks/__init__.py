"""Judges a host by what a run's journal holds, and by what a driver saw. Nothing here does I/O."""

from debug_server import __version__
from debug_server.host_checks.checks import CHECKS
from debug_server.host_checks.journeys import Journey, journeys
from debug_server.host_checks.logins import logins_of
from debug_server.host_checks.registry import with_causes
from debug_server.host_checks.seen import Seen, entries_by_client, last_caller, model_inputs
from debug_server.host_checks.variant_run import VariantRun
from debug_server.journal.entries import Entry, ModelTraffic
from debug_server.journal.store import Run
from debug_server.report.evidence import loss_reason, without_pass
from debug_server.report.model import Report, Result
from debug_server.variants import CATALOGUE

__all__ = ["CHECKS", "Journey", "clients", "journeys", "judge"]


def clients(run: Run) -> list[str]:
    """The clients of the run, in the order of their first request."""
    return list(entries_by_client(run))


def judge(run: Run, client: str | None = None) -> Report:
    """Every check, for one client: by default the one that last called a tool."""
    name, seen = seen_in(run, client)
    return report_of(run, name, seen, with_causes([check.apply(seen) for check in CHECKS.values()]))


def seen_in(run: Run, client: str | None, variant_run: VariantRun | None = None) -> tuple[str, Seen]:
    """The client's name, and what it did."""
    entries = entries_by_client(run)
    name = last_caller(entries) if client is None else client
    own = entries.get(name, [])
    inputs, logins = model_inputs(run, own), logins_of(run, own)
    # A user's own variant may have changed anything that a check takes for granted, such as a view's CSP.
    known = own if variant_run else [each for each in own if not _has_own_variant(each)]
    is_complete = not run.dropped and len(known) == len(own)
    endpoints = {each.endpoint for each in known}
    asked = [each for each in run.entries if isinstance(each, ModelTraffic) and each.endpoint in endpoints]
    return name, Seen(
        known,
        is_complete=is_complete,
        model_inputs=inputs,
        model_requests=asked,
        variant_run=variant_run,
        logins=logins,
    )


def _has_own_variant(entry: Entry) -> bool:
    return any(CATALOGUE[name].origin for name in entry.variants if name in CATALOGUE)


def report_of(run: Run, name: str, seen: Seen, results: list[Result]) -> Report:
    judged = len(seen.older_mounts) + len(seen.mounts)
    about = {"run": run.name, "dropped": run.dropped, "mounts": seen.mount_count, "mountsJudged": judged}
    about["release"] = __version__
    about |= {"clientName": seen.client_name} if seen.client_name else {}
    if eras := {request.entry.era for request in seen.requests if request.entry.method == "tools/call"}:
        about["era"] = " and ".join(sorted(eras))
    if run.dropped:
        about["unusable"] = loss_reason(run.dropped, was_forgotten=run.was_forgotten)
        results = list(map(without_pass, results))
    return Report.model_validate(about | {"host": name, "results": results})
