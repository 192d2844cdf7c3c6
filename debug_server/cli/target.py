"""The `URL | -- COMMAND` and `--header` arguments that `check`, `diff` and `preview` share."""

import sys
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.client.target import TIMEOUT_SECONDS, Target, TargetError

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
