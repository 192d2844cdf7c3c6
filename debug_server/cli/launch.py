"""Starts the server that `serve` has configured, and says how to reach it."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from socket import socket
from urllib.parse import quote

import anyio

from debug_server import __version__
from debug_server.backends.debug.view import read_own_view
from debug_server.dashboard.routes import page_routes
from debug_server.journal.outputs import LogFile, print_entry
from debug_server.journal.store import Listener
from debug_server.reference_host.sandbox import sandbox_app
from debug_server.server import listen
from debug_server.server.app import App
from debug_server.server.collector import tune_collector
from debug_server.server.guard import guarded
from debug_server.server.service import Service
from debug_server.server.stdio import serve_stdio
from debug_server.settings import SettingError, Settings
from debug_server.text import printable
from debug_server.token_file import announced, lasting_token
from debug_server.variants import CATALOGUE, UnknownName, find


def launch(settings: Settings, *, stdio: bool) -> None:
    _check(settings, stdio)
    listeners = _journal_listeners(settings)
    tune_collector()
    if stdio:
        print(f"debug-server {__version__} is serving on stdio", file=sys.stderr)
        anyio.run(serve_stdio, Service(settings, listeners), backend_options={"use_uvloop": sys.platform != "win32"})
        return
    main = listen.bind(settings.host, settings.port)
    sandbox = listen.bind_sandbox(settings.host, settings.sandbox_port, listen.port_of(main))
    port = listen.port_of(main)
    settings = replace(settings, port=port, sandbox_port=listen.port_of(sandbox))
    with announced(port) as command_token:
        token = settings.token or lasting_token(port)
        _serve_http(replace(settings, token=token, command_token=command_token), listeners, main, sandbox)


def _serve_http(settings: Settings, listeners: list[Listener], main: socket, sandbox: socket) -> None:
    service = Service(settings, listeners)
    app = listen.by_port(App(service, page_routes(service)), sandbox, guarded(sandbox_app(), settings))
    listen.run(
        app,
        [main, sandbox],
        on_ready=partial(print, _banner(settings), flush=True),
        on_stop=service.announcer.close_subscriptions,
    )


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


def _journal_listeners(settings: Settings) -> list[Listener]:
    if settings.log_file is None:
        return [print_entry]
    try:
        return [print_entry, LogFile(settings.log_file)]
    except OSError as error:
        raise SettingError(f"--log-file {settings.log_file} cannot be written: {error.strerror}") from None


def _banner(settings: Settings) -> str:
    name = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    local = f"http://{f'[{name}]' if ':' in name else name}:{settings.port}"
    url = f"{settings.public_url or local}/mcp"
    in_force = f"{find(settings.variant).id} is in force" if settings.variant else "known-good"
    with_token = f"/?token={quote(settings.token or '', safe='', errors='surrogateescape')}"
    rows = [
        ("MCP endpoint", f"{local}/mcp  ({in_force})"),
        ("Public endpoint", settings.public_url and url),
        ("One variant", f"{local}/variant/<id>/mcp  (`debug-server variants` lists all {len(CATALOGUE)})"),
        ("Dashboard", local + with_token),
        ("  from elsewhere", settings.public_url and settings.public_url + with_token),
        ("Your view", settings.view and printable(str(settings.view))),
    ]
    hosts = [
        ("Claude Code", f"claude mcp add --transport http debug-server {url}"),
        ("VS Code", f"""code --add-mcp '{{"name":"debug-server","type":"http","url":"{url}"}}'"""),
        ("Inspector", f"npx @modelcontextprotocol/inspector --transport http --server-url {url}"),
        ("Claude, ChatGPT", f"add a connector with {url if settings.public_url else 'a tunnel and --public-url'}"),
    ]
    return f"debug-server {__version__}\n\n{_table(rows)}\nAdd it to a host, then call debug-tool:\n\n{_table(hosts)}"


def _table(rows: Sequence[tuple[str, object]]) -> str:
    return "".join(f"  {label:18}{value}\n" for label, value in rows if value)
