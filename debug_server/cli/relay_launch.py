"""Serves an upstream to hosts, with the variants and the dashboard."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from socket import socket
from urllib.parse import urlsplit

import typer

from debug_server.cli.exits import FOUND_A_PROBLEM, could_not_run
from debug_server.cli.relay_banner import banner
from debug_server.client.target import Target
from debug_server.dashboard.relay import relay_routes
from debug_server.journal.outputs import print_entry
from debug_server.journal.terminal import say
from debug_server.pipes import print_in_background
from debug_server.processes import MARK_VARIABLE, on_stop
from debug_server.relay.app import RelayApp, refuse_fixture
from debug_server.relay.carrier import Carrier
from debug_server.relay.server_output import ServerOutput
from debug_server.relay.stdio_host import StdioHost
from debug_server.relay.upstream import Upstream
from debug_server.report.files import SavedFileError
from debug_server.server.runtime.event_loop import run_server
from debug_server.server.runtime.sockets import bind, port_of
from debug_server.server.runtime.uvicorn_server import serving
from debug_server.server.service import Service
from debug_server.settings import SettingError, Settings, local_url
from debug_server.token_file import announced, lasting_token
from debug_server.variants import UnknownName, find

# Each of our commands adds marks to the environment of what it starts.
_MOST_MARKS = 12


def launch_relay(
    upstream: Upstream,
    target: Target,
    settings: Settings,
    *,
    stdio: bool = False,
    url_file: Path | None = None,
    output: ServerOutput | None = None,
    on_bound: Callable[[], None] = lambda: None,
) -> None:
    """`target` names the server, and has the credentials to hide. `output` is what its process printed."""
    try:
        _check(target, settings, stdio)
        listeners = _bind(settings, stdio)
        on_bound()
    except (SettingError, UnknownName, SavedFileError) as error:
        could_not_run(str(error))
    port = port_of(listeners)
    with announced(port) as command_token:
        settings = replace(
            settings, port=port, token=settings.token or lasting_token(port), command_token=command_token
        )
        carrier = Carrier(Service(settings, [print_entry]), upstream)
        app = RelayApp(carrier, target, relay_routes(carrier, target, output, stdio=stdio), serves_mcp=not stdio)
        run_server(_serve(app, carrier, listeners, banner(settings, target, stdio), stdio, url_file))


async def _serve(
    app: RelayApp, carrier: Carrier, listeners: list[socket], greeting: str, stdio: bool, url_file: Path | None
) -> None:
    settings = carrier.service.settings
    try:
        async with serving({app: listeners}, settings.limits):
            work = asyncio.create_task(StdioHost(carrier).serve() if stdio else asyncio.Event().wait())
            with on_stop(partial(asyncio.get_running_loop().call_soon_threadsafe, work.cancel)):
                if url_file:
                    url_file.write_text(local_url(settings))
                print_in_background(greeting, 2 if stdio else 1)
                await asyncio.wait([work])
    finally:
        await carrier.upstream.close()
    if not work.cancelled() and not work.result():
        raise typer.Exit(FOUND_A_PROBLEM)


def _check(target: Target, settings: Settings, stdio: bool) -> None:
    if settings.variant is not None:
        refuse_fixture(variant := find(settings.variant))
        if stdio and variant.needs_http:
            raise SettingError(f"{variant.id} needs HTTP, so it cannot be served with --stdio")
    if (
        target.url
        and target.is_local
        and urlsplit(target.url).port == settings.port
        and not (stdio or target.recording)
    ):
        raise SettingError(f"port {settings.port} is the server's own port. Choose another with --port.")
    if len(os.environ.get(MARK_VARIABLE, "").split()) > _MOST_MARKS:
        raise SettingError("the proxy would start itself in a loop. Give it the server's own command, after `--`.")


def _bind(settings: Settings, stdio: bool) -> list[socket]:
    try:
        return bind(settings.host, settings.port)
    except SettingError:
        if not stdio:
            raise
    # A host may start several copies, and each must serve it.
    say(f"port {settings.port} is taken, so the dashboard has another")
    return bind(settings.host, 0)
