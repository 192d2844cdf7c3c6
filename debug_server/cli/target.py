"""The arguments, such as `URL | -- COMMAND` and `--header`, that `check`, `diff` and `preview` share."""

import sys
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.client.exchange import parse
from debug_server.client.target import TIMEOUT_SECONDS, Target, TargetError
from debug_server.protocol.spec import Era, Json

Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="URL | -- COMMAND",
        help="The server's MCP endpoint, or after `--` a command that serves on stdio.",
        show_default=False,
    ),
]
Headers = Annotated[
    list[str] | None,
    typer.Option(
        "--header",
        "-H",
        metavar="'NAME: VALUE'",
        help="Send this header to the server, and to nothing else. Its value is never shown or saved. Repeatable.",
    ),
]
Calls = Annotated[
    list[str] | None,
    typer.Option(
        "--call",
        metavar="TOOL[=JSON]",
        help="Call this tool and look at its result: once, or in each era if it is marked read-only or idempotent. "
        "No other tool is called. Repeatable.",
    ),
]
OnlyEra = Annotated[
    Era | None,
    typer.Option(case_sensitive=False, help="Speak only this era: legacy is up to 2025-11-25, modern is 2026-07-28."),
]
ConnectorUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The URL that Claude is given, which a view's domain must be the hash of."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="How long to wait for each reply.")]


def split_command(words: list[str] | None) -> tuple[list[str], list[str]]:
    """The arguments before `--` and the command after it. The parser drops the `--`, so it is found in `sys.argv`."""
    words = words or []
    command = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    return words[: len(words) - len(command)], command


def read_target(words: list[str] | None, headers: list[str] | None, timeout: float = TIMEOUT_SECONDS) -> Target:
    """The one server that the arguments name; otherwise the command ends with status 2."""
    urls, command = split_command(words)
    if len(urls) + bool(command) != 1:
        could_not_run("name one server: its URL, or `--` and then its command. Put each --header in quotes")
    return make_target(command or urls[0], headers, timeout)


def make_target(where: str | list[str], headers: list[str] | None, timeout: float = TIMEOUT_SECONDS) -> Target:
    fields = [header.partition(":") for header in headers or []]
    if not all(colon for _, colon, _ in fields):
        could_not_run("write each --header as 'Name: value'")
    try:
        return Target.at(where, {name: value for name, _, value in fields}, timeout)
    except TargetError as error:
        could_not_run(str(error))


def read_calls(calls: list[str] | None) -> list[tuple[str, Json]]:
    """Each `TOOL[=JSON]` as a name and its arguments."""
    parsed = []
    for call in calls or []:
        name, _, text = call.partition("=")
        try:
            arguments = parse(text.strip().encode(errors="replace") or b"{}")
        except ValueError as error:
            could_not_run(
                f"""--call {name}: the arguments are not JSON ({error}). Write --call '{name}={{"key": "value"}}'"""
            )
        if not name.strip() or not isinstance(arguments, dict):
            could_not_run("""write --call as TOOL, or as 'TOOL={"key": "value"}' with a JSON object""")
        parsed.append((name.strip(), arguments))
    return parsed
