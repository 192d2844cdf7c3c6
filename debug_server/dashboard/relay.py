"""The dashboard of `proxy` and `replay`: the usual one, with findings on the server and none of our own fixtures."""

from functools import partial

import anyio.to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from debug_server.client.target import Target
from debug_server.dashboard.access import require_own_origin, require_owner
from debug_server.dashboard.page import dashboard_page
from debug_server.dashboard.replies import checked, json_reply
from debug_server.dashboard.routes import page_routes
from debug_server.dashboard.runs import Runs
from debug_server.protocol.spec import Json
from debug_server.relay.app import key_path, why_keyed
from debug_server.relay.carrier import Carrier
from debug_server.relay.server_output import ServerOutput
from debug_server.variants import CATALOGUE
from debug_server.variants.fixtures import fixture_reason


def relay_routes(carrier: Carrier, target: Target, output: ServerOutput | None, *, stdio: bool) -> list[BaseRoute]:
    service, settings = carrier.service, carrier.service.settings
    private = partial(checked, partial(require_owner, settings=settings))
    public = partial(checked, partial(require_own_origin, settings=settings))
    runs = Runs(service)

    async def about(request: Request) -> Response:
        key = key_path(settings) if why_keyed(settings, target) else ""
        return json_reply({"target": target.label, "keyPath": key, "stdio": stdio})

    async def fixtures(request: Request) -> Response:
        return json_reply(await anyio.to_thread.run_sync(_fixtures))

    async def findings(request: Request) -> Response:
        from debug_server.check.overheard import findings_by_host

        name = runs.named_in(request).name
        heard = [each for each in carrier.witness.heard.values() if each.entry.run == name]
        async with service.judging:
            hosts = await anyio.to_thread.run_sync(
                findings_by_host, target, heard, carrier.upstream.transport, output.noise if output else b""
            )
        return json_reply({"hosts": hosts})

    async def printed(request: Request) -> Response:
        return json_reply(output.since(0) if output else {"lines": [], "total": 0})

    async def page(request: Request) -> Response:
        return dashboard_page(is_relay=True)

    routes = [
        Route("/", page),
        Route("/api/relay", private(about)),
        Route("/api/relay/fixtures", public(fixtures)),
        Route("/api/relay/output", private(printed)),
        Route("/api/runs/{run}/findings", private(findings)),
        # The reference host's page calls a tool on a link's say-so, which no web page may do here.
        *(route for route in page_routes(service) if not getattr(route, "path", "").startswith("/host")),
    ]
    return [Mount("", _hiding(Router(routes), target))]


def _fixtures() -> Json:
    return {variant.id: reason for variant in CATALOGUE.values() if (reason := fixture_reason(variant))}


def _hiding(app: ASGIApp, target: Target) -> ASGIApp:
    """Hides the user's credentials where the server repeats them. Only the owner reads this, so none can guess."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def hide(message: Message) -> None:
            if "headers" in message:
                message["headers"] = [pair for pair in message["headers"] if pair[0] != b"content-length"]
            elif body := message.get("body"):
                # Each part holds whole entries.
                message["body"] = target.secrets.hide_echoes(body.decode(), in_code=True).encode()
            await send(message)

        await app(scope, receive, hide if scope["path"].startswith("/api/runs") and target.secrets else send)

    return serve
