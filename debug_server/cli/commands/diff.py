import json
import os
import re
from pathlib import Path
from typing import Annotated

import typer

from debug_server.cli.exits import FOUND_A_PROBLEM, could_not_run
from debug_server.cli.target import (
    AsJson,
    Calls,
    ConnectorUrl,
    Headers,
    OnlyEra,
    Timeout,
    make_target,
    read_calls,
    split_command,
)
from debug_server.client.target import TIMEOUT_SECONDS, TargetError


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="A [B]",
            help="Each is a URL or a file from `check --save`. "
            "The last may be `--` and a command that serves on stdio.",
            show_default=False,
        ),
    ] = None,
    call: Calls = None,
    header: Headers = None,
    connector_url: ConnectorUrl = None,
    as_json: AsJson = False,
    era: OnlyEra = None,
    timeout: Timeout = TIMEOUT_SECONDS,
) -> None:
    """Compare two servers or snapshots, or one with known-good output.

    Exits with 0 if they agree, 1 if they differ, and 2 if they could not be compared.
    """
    names, stdio_command = split_command(words)
    if not 1 <= len(names) + bool(stdio_command) <= 2:
        could_not_run("name one or two servers: each a URL, a snapshot's file, or last, `--` and a command")
    calls = read_calls(call)
    sides = [Path(name) if _is_file(name) else make_target(name, header, timeout) for name in names]
    has_url = not all(isinstance(side, Path) for side in sides)
    sides += [make_target(stdio_command, None if has_url else header, timeout)] if stdio_command else []

    from debug_server.check import check, diff
    from debug_server.client.connection import ConnectError
    from debug_server.report.files import SavedFileError

    try:
        comparison = diff(
            *(
                side if isinstance(side, Path) else check(side, calls=calls, era=era, connector_url=connector_url)
                for side in sides
            )
        )
    except TargetError as error:
        could_not_run(f"--connector-url: {error}")
    except (ConnectError, SavedFileError) as error:
        could_not_run(str(error))
    if as_json:
        print(json.dumps(comparison.as_json(), indent=2))
    else:
        comparison.print()
    raise typer.Exit(FOUND_A_PROBLEM if comparison.differences else 0)


def _is_file(name: str) -> bool:
    """A mistyped file's name must not be looked up as a host, so a URL without a scheme needs a port or /mcp."""
    looks_like_url = "://" in name or re.match(r"[^/\\]+:\d+(/|$)|[\w-][\w.-]*/(.*/)?mcp/?$", name)
    return not looks_like_url or os.path.isfile(name)  # noqa: PTH113 (Path.is_file raises for a long URL)
