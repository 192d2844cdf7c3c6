import json
import shutil
import textwrap
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.cli.own_variants import LoadFiles, load_own

_COLOURS = {"valid": "green", "unusual": "yellow", "violation": "red"}


def command(
    pattern: Annotated[
        str, typer.Argument(help="An id, a family, a glob or part of an id; separate several with commas.")
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    load: LoadFiles = None,
) -> None:
    """List the catalogue of variants."""
    from debug_server.variants import FAMILIES, matching

    load_own(load)
    chosen = matching(pattern)
    if not chosen:
        could_not_run(f"no variant matches {pattern!r}. The families are {', '.join(FAMILIES)}.")
    if as_json:
        typer.echo(json.dumps([variant.describe() for variant in chosen], indent=2))
        return
    id_width = max(len(variant.id) for variant in chosen) + 2
    indent = " " * (id_width + 22)
    room = max(shutil.get_terminal_size((10_000, 0)).columns - len(indent), 30)
    lines = [typer.style(f"{'ID':{id_width}}{'LEGACY':11}{'MODERN':11}SUMMARY", bold=True)]
    for variant in chosen:
        verdicts = (variant.legality.get("legacy", "-"), variant.legality.get("modern", "-"))
        columns = "".join(typer.style(f"{verdict:11}", fg=_COLOURS.get(verdict)) for verdict in verdicts)
        lines.append(f"{variant.id:{id_width}}{columns}" + f"\n{indent}".join(textwrap.wrap(variant.summary, room)))
    typer.echo("\n".join(lines))
