"""Every route of the main port that is not an MCP endpoint."""

from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Match, Mount, Route, request_response

from debug_server.dashboard.access import require_own_origin, require_owner
from debug_server.dashboard.catalogue import Exchanges, list_variants
from debug_server.dashboard.page import dashboard_page
from debug_server.dashboard.probes import probe_routes
from debug_server.dashboard.replies import checked, json_reply
from debug_server.dashboard.results import whole_result
from debug_server.dashboard.runs import Runs
from debug_server.dashboard.variant_rows import VariantRows
from debug_server.reference_host.page import host_page, host_status
from debug_server.reference_host.page_api import PageApi
from debug_server.server.service import Service


def page_routes(service: Service) -> list[BaseRoute]:
    public = partial(checked, partial(require_own_origin, settings=service.settings))
    private = partial(checked, partial(require_owner, settings=service.settings))
    runs = Runs(service)
    rows = VariantRows(service, runs)
    host_api = PageApi()

    async def reference_host(request: Request) -> Response:
        return host_page(request, service.settings.sandbox_port or 0)

    async def reference_host_status(request: Request) -> Response:
        return host_status(request, service.settings.sandbox_port or 0)

    async def dashboard(request: Request) -> Response:
        return dashboard_page()

    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok", "ownView": service.settings.view is not None})

    routes = [
        Route("/", dashboard),
        Route("/healthz", health),
        Route("/host", reference_host),
        Route("/host/status", public(reference_host_status)),
        Route("/host/validate", public(host_api.validate), methods=["POST"]),
        Route("/host/credentials", public(host_api.credentials), methods=["POST"]),
        Route("/api/server", public(runs.server)),
        Route("/api/variants", public(list_variants)),
        Route("/api/variants/{variant}/exchange", public(Exchanges(service.settings).answer)),
        Route("/api/runs", private(runs.listing)),
        Route("/api/runs/{run}/journal", private(runs.journal)),
        Route("/api/runs/{run}/journal/{seq}", private(runs.entry)),
        Route("/api/runs/{run}/calls", private(runs.calls)),
        Route("/api/runs/{run}/report", private(runs.report)),
        Route("/api/runs/{run}/variants", private(rows.of_client)),
        Route("/api/runs/{run}/variants/{variant}", private(rows.of_driven_run), methods=["POST"]),
        Route("/api/runs/{run}/journal/{seq}/result", private(partial(whole_result, service))),
        Route("/api/runs/{run}/pin", private(runs.unpin), methods=["DELETE"]),
    ]
    return [*routes, *probe_routes(), Mount("", request_response(partial(_nothing_here, routes)))]


async def _nothing_here(routes: list[Route], request: Request) -> Response:
    path = request.scope["path"][:200]
    hint = "The MCP endpoint is /mcp (or /sse for the older HTTP+SSE transport), and the dashboard is at /."
    for route in routes:
        if route.matches(request.scope)[0] is Match.PARTIAL:
            allowed = ", ".join(sorted(route.methods or ()))
            return json_reply({"error": f"{path} takes only {allowed}. {hint}"}, 405, {"allow": allowed})
    return json_reply({"error": f"There is nothing at {path}. {hint}"}, 404)
