"""Exit statuses that all commands share."""

from typing import NoReturn

import typer

from debug_server.protocol.redaction import redact
from debug_server.text import printable

FOUND_A_PROBLEM = 1
COULD_NOT_RUN = 2


def could_not_run(reason: str) -> NoReturn:
    typer.echo(f"debug-server: {printable(redact(reason))}", err=True)
    raise typer.Exit(COULD_NOT_RUN)
