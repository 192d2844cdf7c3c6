import json
import os
import re
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import typer

from debug_server.cli.calls import join_calls, read_calls
from debug_server.cli.exits import FOUND_A_PROBLEM, could_not_run
from debug_server.cli.login import signed_in, takes_login
from debug_server.cli.target import (
    AsJson,
    Calls,
    ConnectorUrl,
    Cwd,
    Env,
    Headers,
    OnlyEra,
    Timeout,
    make_target,
    refuse_single_quotes,
    split_command,
    startable,
)
from debug_server.client.login import LoginOptions
from debug_server.client.target import TIMEOUT_SECONDS, Target, TargetError
from debug_server.protocol.redaction import Secrets
from debug_server.report.file_kinds import is_recording


@takes_login
def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="A [B]",
            help="Each is a URL, a file from `check --save` or `proxy --record`, or a host's settings file. "
            "The last may be `--` and a command that serves on stdio.",
            show_default=False,
        ),
    ] = None,
    call: Calls = None,
    header: Headers = None,
    login: LoginOptions | None = None,
    server: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The entry of a settings file. Give it twice for two different entries."),
    ] = None,
    env: Env = None,
    cwd: Cwd = None,
    connector_url: ConnectorUrl = None,
    as_json: AsJson = False,
    era: OnlyEra = None,
    timeout: Timeout = TIMEOUT_SECONDS,
) -> None:
    """Compare two servers or snapshots, or one with known-good output.

    Exits with 0 if they agree, 1 if they differ, and 2 if they could not be compared.
    """
    words, call = join_calls(words or [], call or [])
    calls = read_calls(call)
    names, stdio_command = split_command(words)
    refuse_single_quotes([*names, *(header or []), *(env or [])])
    if not 1 <= len(names) + bool(stdio_command) <= 2:
        could_not_run("name one or two servers: each a URL, a snapshot, a settings file, or last, `--` and a command")

    from debug_server.check import check, diff
    from debug_server.client.connection import ConnectError
    from debug_server.report.files import SavedFileError

    sides = _sides([*names, stdio_command] if stdio_command else [*names], header, timeout, server or [], env, cwd)
    urls = [side for side in sides if isinstance(side, Target) and side.url]
    if login and not urls:
        could_not_run("--login needs a server at a URL")
    sides = [signed_in(side, login) if isinstance(side, Target) and side.url else side for side in sides]
    sides = [Target(recording=side) if isinstance(side, Path) and is_recording(side) else side for side in sides]
    try:
        comparison = diff(
            *(
                side
                if isinstance(side, Path)
                else check(side, calls=calls, era=era, connector_url=connector_url, ignore=["settings.*"])
                for side in sides
            )
        )
    except (TargetError, ConnectError, SavedFileError) as error:
        could_not_run(str(error))
    if as_json:
        print(json.dumps(comparison.as_json(), indent=2))
    else:
        comparison.print()
    raise typer.Exit(FOUND_A_PROBLEM if comparison.differences else 0)


def _sides(
    named: list[str | list[str]],
    headers: list[str] | None,
    timeout: float,
    servers: list[str],
    env: list[str] | None,
    cwd: Path | None,
) -> list[Path | Target]:
    """Each option goes to the sides that can use it. If none can, it goes to each, which then says why it cannot."""
    kinds = [_kind(where) for where in named]
    if len(servers) > kinds.count("settings"):
        could_not_run("give --server once for each settings file, or once for both")
    entries = cycle(servers or [None])
    sides: list[Path | Target] = []
    for index, (where, kind) in enumerate(zip(named, kinds, strict=True)):
        if kind == "snapshot":
            sides.append(Path(str(where)))
            continue
        others = {*kinds} - {kind, "snapshot"}
        own = _headers_of(index, headers or []) if kinds in (["url"] * 2, ["settings"] * 2) else headers
        target = make_target(
            where,
            None if (kind == "command" and others) or (kind == "settings" and "url" in others) else own,
            timeout,
            server=next(entries) if kind == "settings" else None,
            env=None if kind == "url" and others else env,
            cwd=None if kind == "url" and others else cwd,
        )
        sides.append(startable(target))
    if len(set(kinds)) == 1:
        _refuse_shared_credentials([side for side in sides if isinstance(side, Target) and side.url], headers or [])
    return sides


def _by_name(headers: list[str]) -> dict[str, list[str]]:
    given = defaultdict(list)
    for header in headers:
        given[header.partition(":")[0].strip().lower()].append(header)
    return given


def _headers_of(side: int, headers: list[str]) -> list[str]:
    """A header that is given twice has a value for each side, and then an empty one means none."""
    groups = _by_name(headers).values()
    chosen = ((each[side] if len(each) == 2 else each[-1], len(each)) for each in groups)
    return [header for header, count in chosen if count != 2 or header.partition(":")[2].strip() or ":" not in header]


def _refuse_shared_credentials(targets: list[Target], headers: list[str]) -> None:
    hosts = dict.fromkeys("this machine" if each.is_local else urlsplit(each.url).hostname for each in targets)
    for name, given in _by_name(headers).items() if len(hosts) == 2 else ():
        if len(given) != 2 and Secrets(settings={name: given[-1].partition(":")[2].strip()}):
            could_not_run(
                f"the {name} header holds a credential, and would go to both {' and '.join(map(str, hosts))}. "
                f"Give it twice, for the first server and then the second. For none, write '{name}:'"
            )


def _kind(where: str | list[str]) -> Literal["url", "command", "settings", "snapshot"]:
    if not isinstance(where, str):
        return "command"
    # A mistyped file's name must not be looked up as a host, so a URL without a scheme needs a port or /mcp.
    looks_like_url = "://" in where or re.match(r"[^/\\]+:\d+(/|$)|[\w-][\w.-]*/(.*/)?mcp/?$", where)
    if not os.path.isfile(where):  # noqa: PTH113 (Path.is_file raises for a long URL)
        return "url" if looks_like_url else "snapshot"

    from debug_server.client.host_settings.files import looks_like_settings

    return "settings" if not is_recording(Path(where)) and looks_like_settings(Path(where)) else "snapshot"
