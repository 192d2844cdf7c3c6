"""The arguments, such as `URL | -- COMMAND` and `--header`, that `check`, `diff` and `preview` share."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.client.resolve import resolve_target
from debug_server.client.target import TIMEOUT_SECONDS, Target, TargetError
from debug_server.protocol.redaction import remember
from debug_server.protocol.spec import Era
from debug_server.text import printable

Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="URL | FILE | -- COMMAND",
        help="The server's MCP endpoint, a host's settings file, or after `--` a command that serves on stdio. "
        "`check` also takes a recording.",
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
ServerName = Annotated[
    str | None, typer.Option("--server", metavar="NAME", help="The entry to use, if the settings file has several.")
]
Env = Annotated[
    list[str] | None,
    typer.Option(
        "--env",
        metavar="NAME[=VALUE]",
        help="Give a stdio server or a settings file this variable; with no value, this shell's. Repeatable.",
    ),
]
Cwd = Annotated[Path | None, typer.Option("--cwd", metavar="FOLDER", help="The folder to start a stdio server in.")]
Calls = Annotated[
    list[str] | None,
    typer.Option(
        "--call",
        metavar="TOOL[=JSON|=@FILE]",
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
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="Timeout for each reply.")]


def split_command(words: list[str] | None) -> tuple[list[str], list[str]]:
    """The arguments before `--` and the command after it. The parser drops the `--`, so it is found in `sys.argv`."""
    words = words or []
    command = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    return words[: len(words) - len(command)], command


def read_target(
    words: list[str] | None,
    headers: list[str] | None,
    timeout: float = TIMEOUT_SECONDS,
    *,
    server: str | None = None,
    env: list[str] | None = None,
    cwd: Path | None = None,
    serves_others: bool = False,
) -> Target:
    """The one server that the arguments name; otherwise the command ends with status 2."""
    names, command = split_command(words)
    refuse_single_quotes([*names, *(headers or []), *(env or [])])
    if len(names) > 1 and not command and ("=" in names[0].partition("/")[0] or shutil.which(names[0])):
        could_not_run("to start a server on stdio, put `--` before its command, as in: -- node build/index.js")
    if len(names) + bool(command) != 1:
        could_not_run(
            "name one server: its URL, a host's settings file, or `--` and then its command. "
            "Put each --header and --call in quotes"
        )
    return make_target(
        command or names[0], headers, timeout, server=server, env=env, cwd=cwd, serves_others=serves_others
    )


def make_target(
    where: str | list[str],
    headers: list[str] | None,
    timeout: float = TIMEOUT_SECONDS,
    *,
    server: str | None = None,
    env: list[str] | None = None,
    cwd: Path | None = None,
    serves_others: bool = False,
) -> Target:
    fields = [header.partition(":") for header in headers or []]
    if not all(colon for _, colon, _ in fields):
        could_not_run("write each --header as 'Name: value'")
    pairs = [variable.partition("=") for variable in env or []]
    try:
        target = resolve_target(
            where,
            server_name=server,
            headers={name: value for name, _, value in fields},
            env={name: value if equals else None for name, equals, value in pairs},
            cwd=cwd,
            timeout=timeout,
        )
    except TargetError as error:
        could_not_run(str(error))
    if not serves_others:
        remember(target.secrets)
    return target


def startable(target: Target) -> Target:
    """For a command that gives no findings: says what is wrong with the target's settings file, and ends if it must."""
    if target.recording:
        could_not_run(f"{target.label} is a recording. Serve it with `debug-server replay`, and name its URL here")
    said = [f"{target.label}: {each.message}. {each.fix}" for each in (target.origin.problems if target.origin else ())]
    reason = "" if target.url or target.command else said.pop()
    for line in said:
        typer.echo(f"warning: {printable(line)}", err=True)
    if reason:
        could_not_run(reason)
    return target


def refuse_single_quotes(arguments: list[str]) -> None:
    if any(argument.startswith("'") for argument in arguments):
        could_not_run('single quotes do not quote in cmd.exe: use double quotes, as in --header "Name: value"')
