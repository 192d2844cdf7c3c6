"""Starts the server that `serve` has configured, and says how to reach it."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path
from socket import socket

from debug_server import __version__
from debug_server.backends.conformance import CONFORMANCE
from debug_server.backends.debug.backend import DEBUG
from debug_server.backends.debug.behind_login import BEHIND_LOGIN
from debug_server.backends.debug.view import read_own_view
from debug_server.cli.banner import dashboard_link, table
from debug_server.dashboard.access import for_owner
from debug_server.dashboard.routes import page_routes
from debug_server.journal.outputs import LogFile, print_entry
from debug_server.journal.store import EntryListener
from debug_server.journal.terminal import say
from debug_server.mocks.model.app import ScriptedModel
from debug_server.mocks.oauth.app import OAuthServer
from debug_server.names import LOGIN_MOUNT
from debug_server.pipes import print_in_background
from debug_server.processes import on_stop
from debug_server.reference_host.sandbox import sandbox_app
from debug_server.server.app import App, MountedApp
from debug_server.server.guard import guarded
from debug_server.server.runtime.event_loop import run_server
from debug_server.server.runtime.sockets import bind, bind_sandbox, port_of
from debug_server.server.runtime.uvicorn_server import serving
from debug_server.server.service import Service
from debug_server.server.transport.stdio import serve_stdio
from debug_server.server.transport.stdio_pipe import serve_pipe
from debug_server.settings import SettingError, Settings, local_url
from debug_server.text import printable
from debug_server.token_file import announced, lasting_token
from debug_server.variants import CATALOGUE, UnknownName, find


def launch(settings: Settings, *, stdio: bool, url_file: Path | None = None) -> None:
    """`url_file` gets the server's address before the banner is printed, for a parent that asked for any free port."""
    _check(settings, stdio)
    listeners = _journal_listeners(settings)
    if stdio:
        say(f"debug-server {__version__} is serving on stdio")
        run_server(serve_stdio(Service(settings, listeners), DEBUG))
        return
    main = bind(settings.host, settings.port)
    port = port_of(main)
    sandbox = bind_sandbox(settings.host, settings.sandbox_port, port)
    settings = replace(settings, port=port, sandbox_port=port_of(sandbox))
    with announced(port) as command_token:
        settings = replace(settings, token=settings.token or lasting_token(port), command_token=command_token)
        run_server(_serve_http(Service(settings, listeners), main, sandbox, url_file))


async def _serve_http(service: Service, main: list[socket], sandbox: list[socket], url_file: Path | None) -> None:
    settings, stop = service.settings, asyncio.Event()
    # A stdio client is trusted as the only one, so it needs the token.
    mounted: dict[str, MountedApp] = {
        "model": ScriptedModel(service),
        "stdio": for_owner(partial(serve_pipe, service, DEBUG), settings),
    }
    backends = {"": DEBUG, "conformance": CONFORMANCE, LOGIN_MOUNT: BEHIND_LOGIN}
    app = App(service, backends, page_routes(service), mounted, OAuthServer(service))
    with on_stop(partial(asyncio.get_running_loop().call_soon_threadsafe, stop.set)):
        async with serving({app: main, guarded(sandbox_app(), settings): sandbox}, settings.limits):
            if url_file:
                url_file.write_text(local_url(settings))
            print_in_background(_banner(settings))
            await stop.wait()
            service.announcer.close_subscriptions()


def _check(settings: Settings, stdio: bool) -> None:
    if settings.view is not None:
        read_own_view(settings.view)
    if settings.variant is not None:
        try:
            variant = find(settings.variant)
        except UnknownName as unknown:
            raise SettingError(str(unknown)) from None
        if stdio and variant.needs_http:
            raise SettingError(f"{variant.id} needs HTTP, so it cannot be served with --stdio")
        if variant.needs_stdio and not stdio:
            raise SettingError(f"{variant.id} can occur only on stdio, so it needs --stdio")


def _journal_listeners(settings: Settings) -> list[EntryListener]:
    if settings.log_file is None:
        return [print_entry]
    try:
        return [print_entry, LogFile(settings.log_file)]
    except OSError as error:
        raise SettingError(f"--log-file {settings.log_file} cannot be written: {error.strerror}") from None


def _banner(settings: Settings) -> str:
    local = local_url(settings)
    url = f"{settings.public_url or local}/mcp"
    in_force = f"{find(settings.variant).id} is active" if settings.variant else "known-good"
    rows = [
        ("MCP endpoint", f"{local}/mcp  ({in_force})"),
        ("Public endpoint", settings.public_url and url),
        ("One variant", f"{local}/variant/<id>/mcp  (`debug-server variants` lists all {len(CATALOGUE)})"),
        ("With a login", f"{settings.public_url or local}/{LOGIN_MOUNT}/mcp"),
        ("Dashboard", dashboard_link(local, settings)),
        ("  from elsewhere", settings.public_url and dashboard_link(settings.public_url, settings)),
        ("Your view", settings.view and printable(str(settings.view))),
    ]
    remote = url if settings.public_url else "a tunnel and --public-url"
    hosts = [
        ("Claude Code", f"claude mcp add --transport http debug-server {url}"),
        ("VS Code", f"""code --add-mcp '{{"name":"debug-server","type":"http","url":"{url}"}}'"""),
        ("Inspector", f"npx @modelcontextprotocol/inspector --transport http --server-url {url}"),
        ("Claude", f"add a custom connector with {remote}"),
        ("ChatGPT", f"in Plugins, select +, then Add custom MCP server, with {remote}"),
    ]
    return f"debug-server {__version__}\n\n{table(rows)}\nAdd it to a host, then call debug-tool:\n\n{table(hosts)}"
