"""`--load`, for every command that takes it."""

from pathlib import Path
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run

LoadFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--load",
        metavar="FILE",
        help="Adds your own variants, from JSON or Python. Repeat for more.",
        envvar="DEBUG_SERVER_LOAD",
        show_envvar=False,
    ),
]


def load_own(files: list[Path] | None) -> None:
    for file in files or ():
        from debug_server import own_variants

        try:
            own_variants.load(file)
        except own_variants.LoadError as error:
            could_not_run(f"--load {error}")
