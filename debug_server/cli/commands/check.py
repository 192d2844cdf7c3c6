import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from debug_server.cli.calls import call_files, join_calls, read_calls
from debug_server.cli.exits import COULD_NOT_RUN, FOUND_A_PROBLEM, could_not_run
from debug_server.cli.login import takes_login
from debug_server.cli.target import (
    AsJson,
    Calls,
    ConnectorUrl,
    Cwd,
    Env,
    Headers,
    OnlyEra,
    ServerName,
    Timeout,
    Words,
    read_target,
)
from debug_server.client.login import LoginOptions
from debug_server.client.target import TIMEOUT_SECONDS, TargetError


@takes_login
def command(
    words: Words = None,
    call: Calls = None,
    browser: Annotated[bool, typer.Option("--browser", help="Also run each view in a headless browser.")] = False,
    offline: Annotated[bool, typer.Option("--offline", help="As --browser, but let the views load nothing.")] = False,
    header: Headers = None,
    login: LoginOptions | None = None,
    server: ServerName = None,
    env: Env = None,
    cwd: Cwd = None,
    connector_url: ConnectorUrl = None,
    notes: Annotated[bool, typer.Option("--notes", help="Print the notes in full.")] = False,
    ignore: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RULE", help="Leave out this rule's findings. Takes a pattern like 'schema.*'. Repeatable."
        ),
    ] = None,
    fail_on: Annotated[
        Literal["error", "warning"],
        typer.Option(case_sensitive=False, help="The lowest severity that makes the command exit with 1."),
    ] = "error",
    as_json: AsJson = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write an HTML report, with the screenshots.")
    ] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a snapshot for `diff`.")] = None,
    screenshots: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where --browser puts its screenshots; by default a temporary folder."),
    ] = None,
    era: OnlyEra = None,
    timeout: Timeout = TIMEOUT_SECONDS,
) -> None:
    """Find out why a server or its view does not work, and how to fix it.

    Exits with 0 if no error was found, 1 if one was, and 2 if the server could not be checked.
    """
    words, call = join_calls(words or [], call or [])
    calls = read_calls(call)
    target = read_target(words, header, timeout, server=server, env=env, cwd=cwd)

    from debug_server.check import check
    from debug_server.check.analysis.ignoring import UnknownRule
    from debug_server.check.reports import report_outputs, write_reports
    from debug_server.report.files import STANDARD_OUTPUT, Output, SavedFileError, check_outputs

    outputs = [*report_outputs(junit, html), *([Output("--save", save, "snapshot")] if save else [])]
    printed = [Output("--json", Path("-"), "findings")] if as_json else []
    try:
        check_outputs([*printed, *outputs], inputs=[*words, *target.command, *call_files(call)])
        checkup = check(
            target,
            calls=calls,
            browser=browser or offline or bool(screenshots),
            offline=offline,
            screenshots=screenshots,
            connector_url=connector_url,
            ignore=ignore or (),
            fail_on=fail_on,
            era=era,
            login=login,
        )
        if as_json:
            print(json.dumps(checkup.as_json(), indent=2))
        elif not any(output.path in STANDARD_OUTPUT for output in outputs):
            checkup.print(notes=notes)
        if unwritten := write_reports(checkup, outputs):
            could_not_run("; ".join(unwritten))
    except (TargetError, SavedFileError, UnknownRule) as error:
        could_not_run(str(error))
    raise typer.Exit(COULD_NOT_RUN if checkup.could_not_look else 0 if checkup.ok else FOUND_A_PROBLEM)
