"""Runs a test from start to end: its server, its progress, and the signals that may stop it."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from debug_server.hosts.driver import Driver, DriverError
from debug_server.hosts.live import LiveServer, ServerError
from debug_server.hosts.runner.local_server import local_server
from debug_server.hosts.runner.suite import Plan, Runner
from debug_server.processes import interrupt, on_stop, run_until_stopped
from debug_server.report.evidence import why_unusable
from debug_server.report.model import Report, Result
from debug_server.report.terminal import tally

_LINES_IN_A_LOG = 10
_INTERRUPTED = "the run was interrupted"


def supervise(driver: Driver, plan: Plan, address: str | None, token: str | None) -> tuple[Report, str | None]:
    """The report, and why it must not count, if so. Without `address`, it starts a server of its own."""
    finished: list[Result] = []
    try:
        with (
            on_stop(interrupt),
            LiveServer(address, token) if address else local_server() as server,
            _progress(finished, len(plan.variants)) as on_result,
        ):
            # A wrong address or token shows here, before any host has run.
            server.runs()
            server.require_variants(each.id for each in plan.variants if each.origin)
            runner = Runner(server, driver, plan, on_result)
            report = run_until_stopped(runner.report())
        is_unmet = finished and not runner.has_met_a_variant and not why_unusable(report)
        return report, f"the host reached none of the selected variants ({tally(finished)})" if is_unmet else None
    except (DriverError, ServerError) as error:
        reason = str(error)
    except KeyboardInterrupt:
        reason = _INTERRUPTED
    except Exception as error:
        # Left to Python, it would exit with 1, which says that the host has changed.
        traceback.print_exc()
        reason = f"the test or its driver failed: {type(error).__name__}: {error}"
    done = {result.id: result for result in finished}
    results = [done[variant.id] for variant in plan.variants if variant.id in done]
    return Report(host=plan.host_name or driver.name or "The host", results=results), reason


@contextmanager
def _progress(finished: list[Result], total: int) -> Iterator[Callable[[Result], None]]:
    """A bar on a terminal, and a few lines in a log."""
    console = Console(stderr=True, highlight=False)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal)
    task = bar.add_task("the known-good control", total=total)
    every = max(total // _LINES_IN_A_LOG, _LINES_IN_A_LOG)

    def on_result(result: Result) -> None:
        finished.append(result)
        bar.update(task, advance=1, description=tally(finished))
        if bar.disable and len(finished) % every == 0:
            console.print(f"{len(finished)} of {total}: {tally(finished)}", soft_wrap=True)

    with bar:
        yield on_result
