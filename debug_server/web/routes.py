"""Every route of the main port that is not an MCP endpoint."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from debug_server.server.host_page import host_page
from debug_server.server.service import Service


def page_routes(service: Service) -> list[BaseRoute]:
    async def reference_host(request: Request) -> Response:
        return host_page(request, service.settings.sandbox_port or 0)

    return [Route("/healthz", _health), Route("/host", reference_host)]


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"})
