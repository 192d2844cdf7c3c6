"""The ASGI application: the guard, then an MCP endpoint or a page."""

import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol

from starlette.applications import Starlette
from starlette.routing import BaseRoute
from starlette.types import Message, Receive, Scope, Send

from debug_server.journal.terminal import say
from debug_server.names import DEFAULT_RUN
from debug_server.probe_paths import PROBE_PREFIX
from debug_server.server import guard
from debug_server.server.call import Backend
from debug_server.server.endpoint import Endpoint
from debug_server.server.faults import stdio_only
from debug_server.server.service import Service
from debug_server.server.transport.http import HttpTransports, Responder
from debug_server.variants import UnknownName, find, gallery

_RUN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
_MOUNTED_PATH = re.compile(r"(?:/run/([^/]*))?(?:/(variant)/([^/]*))?/([^/]+)(/.*)?")

# An ASGI application that also takes the endpoint beside which it stands, and the rest of the path.
MountedApp = Callable[[Endpoint, str, Scope, Receive, Send], Awaitable[None]]
# Takes a run, "variant" or "gallery" with its name, and a backend's key. Raises `UnknownName`.
FindEndpoint = Callable[[str | None, str | None, str | None, str | None], Endpoint]


class Login(Protocol):
    """Guards the endpoints that have a login. Some of its paths are at the origin's root, so it is not mounted."""

    def protect(self, responder: Responder, endpoint: Endpoint, scope: Scope) -> Responder: ...

    async def serve(self, find: FindEndpoint, scope: Scope, receive: Receive, send: Send) -> bool:
        """False if the request is no step of a login."""


class App:
    def __init__(
        self,
        service: Service,
        backends: Mapping[str, Backend | Responder],
        pages: list[BaseRoute] | None = None,
        mounted: Mapping[str, MountedApp] | None = None,
        login: Login | None = None,
    ) -> None:
        """A backend is served at `/<its key>/mcp`. The one under "" has `/mcp`, the variants and the galleries.

        A mounted app has the path of `/mcp` or of a variant, with its key in place of `mcp`.
        """
        self._mounted = mounted or {}
        self._login = login
        self.service = service
        self._transports = HttpTransports(service)
        self._responders = {
            mount: self._transports.responder(each) if isinstance(each, Backend) else each
            for mount, each in backends.items()
        }
        self._pages = Starlette(routes=pages)
        mounts = "|".join(map(re.escape, backends))
        self._mcp_path = re.compile(rf"(?:/run/([^/]*))?(?:/(variant|gallery)/([^/]*)|/(?!/)({mounts}))?/(mcp|sse)/?")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path = guard.request_headers(scope), scope["path"]
        settings = self.service.settings
        if reason := guard.refusal(settings, headers, any_origin=path.startswith(PROBE_PREFIX)):
            await guard.refuse(403, reason, scope, receive, send)
        elif route := self._mcp_path.fullmatch(path):
            run, kind, name, mount, last_word = route.groups()
            try:
                endpoint = self._endpoint(run, kind, name, mount)
            except UnknownName as unknown:
                await guard.refuse(404, str(unknown), scope, receive, send, readable_by=headers)
                return
            if endpoint.variant and endpoint.variant.needs_stdio:
                await guard.refuse(404, stdio_only(endpoint.variant), scope, receive, send, readable_by=headers)
                return
            usual = endpoint.variant.transport if endpoint.variant else "streamable-http"
            endpoint.transport = "sse" if last_word == "sse" else usual
            endpoint.address = guard.own_address(settings, scope, headers)
            endpoint.url = endpoint.address + scope.get("root_path", "") + path
            responder = self._responders[mount or ""]
            if self._login and endpoint.has_login:
                responder = self._login.protect(responder, endpoint, scope)
            await self._transports.serve(responder, endpoint, headers, scope, receive, send)
        elif (route := _MOUNTED_PATH.fullmatch(path)) and route[4] in self._mounted:
            try:
                endpoint = self._endpoint(route[1], route[2], route[3], None)
            except UnknownName as unknown:
                await guard.refuse(404, str(unknown), scope, receive, send, readable_by=headers)
                return
            await self._mounted[route[4]](endpoint, route[5] or "", scope, receive, send)
        elif not (self._login and await self._login.serve(self._endpoint, scope, receive, send)):
            await self._pages(scope, receive, _noting_errors(scope, send))

    def _endpoint(self, run: str | None, kind: str | None, name: str | None, mount: str | None) -> Endpoint:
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
        return Endpoint(run, f"/{mount}/mcp") if mount else self.service.main_endpoint(run)


def _noting_errors(scope: Scope, send: Send) -> Send:
    """A host that asks for a wrong path shows in the terminal; the dashboard's polling does not."""

    async def note(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] >= 400:
            say(f"{message['status']} {scope['method']} {scope['path'][:200]}")
        await send(message)

    return note
