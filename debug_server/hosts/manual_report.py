"""The report of a run that nobody scripted: a result for each variant that the host got, then the checks."""

import shlex

from debug_server.hosts.live import LiveServer, ServerError
from debug_server.report.evidence import loss_reason, why_unusable, without_pass
from debug_server.report.model import Report
from debug_server.report.terminal import NEEDS_ATTENTION


def run_report(server: LiveServer, run: str, client: str | None = None) -> Report:
    """`client` is a name or a part of one; by default, the client that last called a tool."""
    report = server.report(run)
    clients = (report.model_extra or {})["clients"]
    # A run that has lost everything has no client to choose, and its report says why.
    if (
        client is not None
        and (clients or not why_unusable(report))
        and (name := _client_named(client, clients)) != report.host
    ):
        report = server.report(run, name)
    command = ["debug-server", "report", "--server", server.url, "--run", run, "--client", report.host, "--only"]
    for check in report.results:
        check.reproduce = shlex.join([*command, check.id]) if check.verdict in NEEDS_ATTENTION else ""
    notes = report.model_extra or {}
    journeys = [each for each in notes.pop("journeys") if each["client"] == report.host]
    notes["calls"] = len(journeys)
    rows, dropped = server.variant_rows(run, report.host)
    for row in rows:
        row.reproduce = f"debug-server serve --variant {row.id}  # then call the tool from the host"
    report.results[:0] = rows
    # The journal is read after the checks, and may have lost entries in between.
    if dropped:
        notes["unusable"] = why_unusable(report) or loss_reason(dropped)
        report.results = list(map(without_pass, report.results))
    return report


def _client_named(typed: str, clients: list[str]) -> str:
    found = [typed] if typed in clients else [name for name in clients if typed.strip().lower() in name.lower()]
    if len(found) != 1:
        names = ", ".join(map(repr, (found or clients)[:20])) or "none"
        raise ServerError(
            f"{'several clients match' if found else 'no client matches'} {typed!r}. The run has {names}."
        )
    return found[0]
