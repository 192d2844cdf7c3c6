import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.cli.outputs import (
    AllowDrop,
    AllowOtherClient,
    BaselineFile,
    BaselineOptions,
    HtmlFile,
    JsonFile,
    JunitFile,
    Outputs,
    UpdateBaseline,
    file_option,
    prepare_outputs,
    refusing_bad_files,
    tell,
)
from debug_server.settings import DEFAULT_PORT

if TYPE_CHECKING:
    from debug_server.report.model import Report


def command(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Saved reports or baselines.", show_default=False)
    ] = None,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="A running server, or its dashboard link; by default on PORT.")
    ] = None,
    run: Annotated[str | None, typer.Option(metavar="NAME", help="The NAME in /run/NAME/mcp.")] = None,
    client: Annotated[
        str | None, typer.Option(metavar="NAME", help="Part of a client's name; by default the last to call a tool.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The server's token; by default DEBUG_SERVER_TOKEN.")
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Only these variants, and checks named in full.")
    ] = None,
    differences: Annotated[bool, typer.Option("--differences", help="In a grid, only where hosts differ.")] = False,
    json_file: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
    markdown: Annotated[Path | None, file_option("--markdown", "Save it as Markdown tables.")] = None,
    baseline: BaselineFile = None,
    update_baseline: UpdateBaseline = False,
    allow_drop: AllowDrop = False,
    allow_other_client: AllowOtherClient = False,
) -> None:
    """Show a live run or a saved report, or compare several in a grid.

    Exits with 1 on a difference from the baseline (with no baseline, on a fail), and 2 if nothing was observed, the run
    lost entries, or an update of the baseline was refused.
    """
    files = files or []
    if len(files) == 1 and "://" in files[0] and server is None:
        server = files.pop()
    if files and (server or run or client or token):
        could_not_run("give saved files, or a live run's --server, --run, --client and --token, but not both")
    if len(files) > 1 and (json_file or junit or baseline):
        could_not_run("--json, --junit and --baseline take one report. A grid is saved by --html or --markdown.")
    if differences and len(files) < 2:
        could_not_run("--differences needs two or more saved reports")
    outputs = prepare_outputs(
        {"--json": json_file, "--junit": junit, "--html": html, "--markdown": markdown},
        BaselineOptions(baseline, update_baseline, allow_drop, allow_other_client),
        files,
    )
    if len(files) > 1:
        _draw_grid({name: _narrow(_read_file(name), only) for name in files}, outputs, differences)
        return

    report = _narrow(_read_file(files[0]) if files else _read_live(server, token, run, client), only)
    notes = report.model_extra or {}
    is_idle = notes.get("calls") == 0 and update_baseline and outputs.baseline
    unusable = f"{report.host} connected, but never called the tool" if is_idle else None
    only = only or notes.get("only")
    outputs.finish(report, only=only and str(only), unusable=unusable)


def _read_live(address: str | None, token: str | None, run: str | None, client: str | None) -> "Report":
    from debug_server.hosts.live import LiveServer, ServerError
    from debug_server.hosts.manual_report import run_report
    from debug_server.names import DEFAULT_RUN
    from debug_server.report.evidence import why_unusable

    port = os.environ.get("DEBUG_SERVER_PORT") or os.environ.get("PORT") or DEFAULT_PORT
    try:
        with LiveServer(address or f"127.0.0.1:{port}", token) as server:
            name = (run or "").strip() or server.named_run or DEFAULT_RUN
            report = run_report(server, name, client)
            clients = (report.model_extra or {})["clients"]
            if not clients and not why_unusable(report):
                used = [each["name"] for each in server.runs() if each["entries"]]
                hint = f" Choose one with --run: {', '.join(used[:10])}." if used else ""
                could_not_run(f"no host has connected to {server.endpoint(name)}.{hint}")
    except ServerError as error:
        could_not_run(str(error))
    if client is None and (others := [each for each in clients if each != report.host]):
        tell(f"this is {report.host}. --client chooses another of the run's clients: {', '.join(others[:10])}")
    return report


def _read_file(name: str) -> "Report":
    from debug_server.report.baseline import Baseline
    from debug_server.report.model import Report, Result
    from debug_server.report.saved import read_saved

    path = Path(os.path.expanduser(name))  # noqa: PTH111
    with refusing_bad_files():
        saved = read_saved(path, "a report")
    if not isinstance(saved, Baseline):
        return saved

    from debug_server.host_checks import CHECKS
    from debug_server.variants import CATALOGUE

    groups = {name: each.family for name, each in CATALOGUE.items()} | {name: c.group for name, c in CHECKS.items()}
    results = [
        Result.model_validate(
            entry.model_dump(exclude_defaults=True) | {"id": name, "group": groups.get(name, "other")}
        )
        for name in dict.fromkeys([*groups, *saved.entries])
        if (entry := saved.entries.get(name))
    ]
    for result in results:
        result.evidence = "; ".join(f"{key}: {word}" for key, word in result.outcome.items())
    client = {"clientName": saved.client} if saved.client else {}
    return Report.model_validate({"host": path.stem, "results": results, **client})


def _narrow(report: "Report", only: str | None) -> "Report":
    from debug_server.cli.outputs import narrowed_by, selection
    from debug_server.report.evidence import why_unusable

    if (selects := selection(only)) is None:
        return report
    if not (results := [result for result in report.results if selects(result.id)]) and not why_unusable(report):
        could_not_run(f"--only {only!r} selects nothing in the report of {report.host}")
    return narrowed_by(only, report.model_copy(update={"results": results}))


def _draw_grid(reports: "dict[str, Report]", outputs: Outputs, only_differences: bool) -> None:
    from debug_server.report.evidence import why_unusable
    from debug_server.report.grid import make_grid, print_grid, render_markdown
    from debug_server.report.html import render_grid_html

    grid = make_grid(reports, only_differences=only_differences)
    for flag, render in (("--html", render_grid_html), ("--markdown", render_markdown)):
        if flag in outputs.files:
            outputs.write(flag, render(grid))
    print_grid(grid, outputs.console)
    if reasons := [f"{name} does not count: {why}" for name, each in reports.items() if (why := why_unusable(each))]:
        could_not_run("; ".join(reasons))
