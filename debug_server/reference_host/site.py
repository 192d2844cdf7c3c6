"""The small loopback server of a preview: the host page, its sandbox, and the relay to one target."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from debug_server import __version__
from debug_server.client.target import Target
from debug_server.reference_host.page import host_page
from debug_server.reference_host.page_api import PageApi, json_response, read_body
from debug_server.reference_host.page_reply import PageReply, refuse
from debug_server.reference_host.previewed import TAB_HEADER, Previewed, ServerAtUrl, ServerOnStdio
from debug_server.reference_host.sandbox import sandbox_app
from debug_server.reference_host.watch import FileWatcher
from debug_server.relay.upstream import NoReply, UpstreamRequest
from debug_server.server.guard import guarded
from debug_server.server.runtime.sockets import bind, port_of
from debug_server.server.runtime.uvicorn_server import serving
from debug_server.settings import Settings

ADDRESS = "127.0.0.1"

_TO_TARGET = re.compile("accept|content-type|last-event-id|mcp-.*")
_OWN_HEADERS = {"user-agent": f"debug-server/{__version__}", "accept-encoding": "gzip, deflate"}


@dataclass(frozen=True)
class Site:
    port: int
    sandbox_port: int
    # The relay adds the user's credentials, so its path is a secret that other programs on the machine lack.
    endpoint: str

    @property
    def origin(self) -> str:
        return f"http://{ADDRESS}:{self.port}"

    def url(self, **query: str) -> str:
        """The host page, with these parameters."""
        return f"{self.origin}/host?{urlencode({'endpoint': self.endpoint, **query}, safe='/')}"


@asynccontextmanager
async def running_site(
    target: Target,
    port: int = 0,
    sandbox_port: int = 0,
    say: Callable[[str], None] = lambda line: None,
    watched: Sequence[Path] = (),
    stand_in: Previewed | None = None,
) -> AsyncIterator[Site]:
    """Raises SettingError if a port is taken. `say` gets each line for the terminal."""
    async with AsyncExitStack() as stack:
        main = [stack.enter_context(each) for each in bind(ADDRESS, port)]
        sandbox = [stack.enter_context(each) for each in bind(ADDRESS, sandbox_port, "--sandbox-port")]
        site = Site(port_of(main), port_of(sandbox), f"/{secrets.token_urlsafe(16)}/mcp")
        server = stand_in or (ServerAtUrl if target.url else ServerOnStdio)(target, say)
        stack.push_async_callback(server.close)
        watcher = FileWatcher(watched, say)
        stack.callback(asyncio.create_task(watcher.run()).cancel)
        settings = Settings()
        sites = {
            guarded(_App(site, server, target, watcher), settings): main,
            guarded(sandbox_app(), settings): sandbox,
        }
        async with serving(sites, settings.limits):
            yield site


class _App:
    def __init__(self, site: Site, server: Previewed, target: Target, watcher: FileWatcher) -> None:
        self._site, self._server, self._target, self._watcher = site, server, target, watcher
        api = PageApi()
        # These lie beside the relay, behind the same secret.
        self._routes = {
            ("POST", "validate"): api.validate,
            ("POST", "credentials"): api.credentials,
            ("GET", "status"): self._status,
            ("POST", "leave"): self._leave,
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        folder, _, name = scope["path"].rpartition("/")
        if scope["path"] == "/host":
            await host_page(request, self._site.sandbox_port, self._target)(scope, receive, send)
        elif not secrets.compare_digest(f"{folder}/mcp".encode(), self._site.endpoint.encode()):
            await refuse(send, 404, "Open the whole link that `debug-server preview` printed. It is new each time.")
        elif not _is_from_host_page(request):
            await refuse(send, 403, "Only the preview's own page may use the relay.")
        elif route := self._routes.get((request.method, name)):
            await (await route(request))(scope, receive, send)
        elif name != "mcp" or request.method not in ("GET", "POST", "DELETE"):
            await refuse(send, 405, "The relay takes only GET, POST and DELETE, at a path that ends in /mcp.")
        else:
            # Only a shutdown cancels it, and uvicorn would print that as a crash.
            with suppress(asyncio.CancelledError):
                await self._forward(request, send)

    async def _status(self, request: Request) -> Response:
        seen = request.query_params.get("seen", "")[:12]
        status = await self._server.status(request.headers.get(TAB_HEADER, ""), int(seen) if seen.isdecimal() else 0)
        return json_response({**status, "watch": self._watcher.status})

    async def _leave(self, request: Request) -> Response:
        await self._server.leave(request.headers.get(TAB_HEADER, ""))
        return json_response({})

    async def _forward(self, request: Request, send: Send) -> None:
        try:
            body = await read_body(request, self._target.max_bytes)
        except ClientDisconnect:
            return None
        if body is None:
            return await refuse(send, 413, f"The relay's limit is {self._target.max_bytes >> 20} MiB.")
        async with asyncio.TaskGroup() as tasks:
            forwarding = tasks.create_task(self._pass_on(request, body, send))
            # With the body read, the next thing to be received is the page leaving.
            leaving = asyncio.ensure_future(request.receive())
            leaving.add_done_callback(lambda _: forwarding.cancel())
            forwarding.add_done_callback(lambda _: leaving.cancel())
        return None

    async def _pass_on(self, request: Request, body: bytes, send: Send) -> None:
        headers = {name: value for name, value in request.headers.items() if _TO_TARGET.fullmatch(name)}
        onward = UpstreamRequest.post(body, _OWN_HEADERS | headers)
        onward.verb, reply = request.method, PageReply(send, self._target, onward.method)
        try:
            await self._server.forward(onward, reply, request.headers.get(TAB_HEADER, ""))
        except NoReply as failure:
            if not reply.status:
                await refuse(send, failure.status, self._target.redact(str(failure)))


def _is_from_host_page(request: Request) -> bool:
    """The sandbox is another port of this site, which a browser reports as `same-site`, never `same-origin`."""
    own = f"http://{request.headers['host']}"
    return request.headers.get("sec-fetch-site") == "same-origin" and request.headers.get("origin", own) == own
