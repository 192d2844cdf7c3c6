import json
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.cli.own_variants import LoadFiles, load_own
from debug_server.protocol.spec import Json
from debug_server.settings import DEFAULT_PORT, SettingError, base_url

_SIGN_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def command(
    variant_id: Annotated[str, typer.Argument(metavar="ID", help="A variant's id; `variants` lists them.")],
    era: Annotated[
        str | None,
        typer.Option(
            metavar="legacy|modern", help="By default the newest era in which the variant makes a difference."
        ),
    ] = None,
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="Where your server is, for the curl line. It is not contacted.")
    ] = f"http://localhost:{DEFAULT_PORT}",
    full: Annotated[bool, typer.Option("--full", help="Print long bodies in full.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    load: LoadFiles = None,
) -> None:
    """Print a variant's exact exchange, its difference from known-good, and a curl line."""
    import asyncio

    from debug_server.variants import UnknownName, find

    load_own(load)
    try:
        variant, address = find(variant_id), base_url(url, "--url")
    except (UnknownName, SettingError) as error:
        could_not_run(str(error))
    if not address.startswith(("http://", "https://")) or "*" in address:
        could_not_run(f"--url {url!r} must be one http or https address")

    from debug_server.show import WrongEra, show

    try:
        shown = asyncio.run(show(variant, era, address, full=full))
    except WrongEra as error:
        could_not_run(str(error))
    text = json.dumps(shown, indent=2) if as_json else "\n".join(_lines(shown, full))
    typer.echo(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    if failure := shown.get("failure"):
        could_not_run(failure.removeprefix("debug-server "))


def _lines(shown: Json, full: bool) -> Iterator[str]:
    yield f"{typer.style(shown['id'], bold=True)}  {shown['summary']}\n"
    facts = {
        "Legality": ", ".join(f"{legality} in the {era} era" for era, legality in shown["legality"].items()),
        "A good host": shown["expect"],
        "Clause": shown["clause"],
    }
    facts |= {"URL": shown["url"]} if shown["url"] else {"Command": f"debug-server --stdio --variant {shown['id']}"}
    yield from (f"  {label:13}{value}" for label, value in facts.items())
    yield from (f"  {'Note':13}{note}" for note in shown["notes"])

    yield _heading(f"The exchange, in the {shown['era']} era")
    yield f"Text between « and » is a comment, and is not sent.{'' if full else ' --full prints everything.'}"
    for step in shown["steps"]:
        yield "\n" + typer.style(f"«{step['title']}»", bold=True)
        yield from (typer.style(f"> {line}", dim=True) for line in step["request"])
        yield ""
        yield from (f"< {line}" for line in step["response"])

    for step in shown["steps"]:
        if step["comparedWith"]:
            yield _heading(f"Difference from {step['comparedWith']}, with JSON pretty-printed: {step['title']}")
            yield from (typer.style(line, fg=_SIGN_COLOURS.get(line[0])) for line in step["difference"] or ["None."])

    title = shown["steps"][shown["curlStep"]]["title"]
    yield _heading(f"With the server running, this repeats {title}" if shown["url"] else "This repeats it")
    yield shown["curl"]


def _heading(text: str) -> str:
    return "\n" + typer.style(text, bold=True, underline=True)
