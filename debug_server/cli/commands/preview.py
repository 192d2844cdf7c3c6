"""`debug-server preview`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.cli.login import signed_in, takes_login
from debug_server.cli.target import Cwd, Env, Headers, ServerName, Words, make_target, read_target, startable
from debug_server.client.login import LoginOptions
from debug_server.processes import run_until_stopped, spared
from debug_server.text import printable

if TYPE_CHECKING:
    from debug_server.client.target import Target

_OWN_SERVER = [sys.executable, "-m", "debug_server", "--stdio"]


@takes_login
def command(
    words: Words = None,
    header: Headers = None,
    login: LoginOptions | None = None,
    server: ServerName = None,
    env: Env = None,
    cwd: Cwd = None,
    watch: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            exists=True,
            help="When this file, or one in this folder, changes: restart the server and call again. Repeatable.",
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's port; 0 picks a free one.")] = 0,
    sandbox_port: Annotated[int, typer.Option(min=0, max=65535, help="The sandbox's port; 0 picks a free one.")] = 0,
    open_page: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the page in a browser, when run from a terminal.")
    ] = True,
) -> None:
    """Open a server's views in the reference host. With no server, it shows debug-server's own view."""
    from debug_server.settings import SettingError

    if words:
        target = startable(read_target(words, header, server=server, env=env, cwd=cwd))
    else:
        target = make_target(_OWN_SERVER, header, server=server, env=env, cwd=cwd)
    target = signed_in(target, login)
    query = {} if words else {"tool": "debug-tool", "call": "1"}
    try:
        run_until_stopped(_serve(target, port, sandbox_port, watch or [], query, open_page and sys.stdout.isatty()))
    except SettingError as error:
        could_not_run(str(error))
    except KeyboardInterrupt:
        pass


async def _serve(
    target: "Target", port: int, sandbox_port: int, watched: list[Path], query: dict[str, str], open_page: bool
) -> None:
    import asyncio

    from debug_server.journal.terminal import say
    from debug_server.reference_host.site import running_site

    async with running_site(target, port, sandbox_port, say, watched) as site:
        typer.echo(f"Previewing {printable(target.label)}\n\n  {site.url(**query)}\n\nPress Ctrl+C to stop.")
        if open_page:
            with spared():
                typer.launch(site.url(**query))
        await asyncio.Event().wait()
