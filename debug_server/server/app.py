"""The ASGI application: the guard, then an MCP endpoint or a page."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.routing import BaseRoute
from starlette.types import Message, Receive, Scope, Send

from debug_server.journal.terminal import say
from debug_server.names import DEFAULT_RUN
from debug_server.probe_paths import PROBE_PREFIX
from debug_server.server import guard
from debug_server.server.exchange import Endpoint
from debug_server.server.http import HttpTransport
from debug_server.server.service import Service
from debug_server.variants import UnknownName, find, gallery

_MCP_PATH = re.compile(r"(?:/run/([^/]*))?(?:/(variant|gallery)/([^/]*)|/(conformance))?/mcp/?")
_RUN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")


class App:
    def __init__(self, service: Service, pages: list[BaseRoute] | None = None) -> None:
        self.service = service
        self.transport = HttpTransport(service)
        self._pages = Starlette(routes=pages, lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        async with self.transport.running():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._pages(scope, receive, send)
            return
        headers, path = guard.request_headers(scope), scope["path"]
        settings = self.service.settings
        if reason := guard.refusal(settings, headers, any_origin=path.startswith(PROBE_PREFIX)):
            await guard.refuse(403, reason, scope, receive, send)
        elif route := _MCP_PATH.fullmatch(path):
            try:
                endpoint = self._endpoint(*route.groups())
            except UnknownName as unknown:
                await guard.refuse(404, str(unknown), scope, receive, send, readable_by=headers)
                return
            endpoint.address = settings.public_url or f"{scope['scheme']}://{headers['host'].lower()}"
            endpoint.url = endpoint.address + path
            await self.transport.serve(endpoint, headers, scope, receive, send)
        else:
            await self._pages(scope, receive, _noting_errors(scope, send))

    def _endpoint(self, run: str | None, kind: str | None, name: str | None, conformance: str | None) -> Endpoint:
        if run is None:
            run = DEFAULT_RUN
        elif not _RUN_NAME.fullmatch(run):
            raise UnknownName("A run's name is 1 to 128 letters, digits, dots, dashes and underscores.")
        if kind == "variant":
            variant = find(name or "")
            return Endpoint(run, variant.path, variant)
        if kind == "gallery":
            members = gallery(name or "")
            return Endpoint(run, f"/gallery/{members[0].family}/mcp", gallery=members)
        if conformance:
            return Endpoint(run, "/conformance/mcp", is_conformance=True)
        return self.service.main_endpoint(run)


def _noting_errors(scope: Scope, send: Send) -> Send:
    """A host that asks for a wrong path shows in the terminal; the dashboard's polling does not."""

    async def note(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] >= 400:
            say(f"{message['status']} {scope['method']} {scope['path'][:200]}")
        await send(message)

    return note
