import json
from pathlib import Path
from typing import Annotated

import typer

from debug_server.cli.exits import COULD_NOT_RUN, FOUND_A_PROBLEM, could_not_run
from debug_server.cli.target import (
    AsJson,
    Calls,
    ConnectorUrl,
    Headers,
    OnlyEra,
    Timeout,
    Words,
    read_calls,
    read_target,
)
from debug_server.client.target import TIMEOUT_SECONDS, TargetError


def command(
    words: Words = None,
    call: Calls = None,
    browser: Annotated[bool, typer.Option("--browser", help="Also run each view in a headless browser.")] = False,
    offline: Annotated[bool, typer.Option("--offline", help="With --browser, let views load nothing.")] = False,
    header: Headers = None,
    connector_url: ConnectorUrl = None,
    as_json: AsJson = False,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a snapshot for `diff`.")] = None,
    screenshots: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where --browser puts its pictures; by default a temporary folder."),
    ] = None,
    era: OnlyEra = None,
    timeout: Timeout = TIMEOUT_SECONDS,
) -> None:
    """Find out why a server or its view does not work, and how to fix it.

    Exits with 0 if no error was found, 1 if one was, and 2 if the server could not be checked.
    """
    target, calls = read_target(words, header, timeout), read_calls(call)

    from debug_server.check import check
    from debug_server.report.files import SavedFileError, write_json

    try:
        checkup = check(
            target,
            calls=calls,
            browser=browser or bool(screenshots),
            screenshots=screenshots,
            connector_url=connector_url,
            era=era,
        )
        if as_json:
            print(json.dumps(checkup.as_json(), indent=2))
        else:
            checkup.print()
        if save and checkup.snapshot.eras:
            write_json(save, checkup.snapshot)
        elif save:
            could_not_run(f"the server completed no handshake, so {save} was not written")
    except TargetError as error:
        could_not_run(f"--connector-url: {error}")
    except SavedFileError as error:
        could_not_run(str(error))
    raise typer.Exit(COULD_NOT_RUN if checkup.could_not_look else 0 if checkup.ok else FOUND_A_PROBLEM)
