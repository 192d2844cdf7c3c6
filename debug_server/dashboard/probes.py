"""Tiny, harmless assets that any origin may load. None of them depends on the request."""

from collections.abc import Callable
from functools import partial
from typing import cast

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from debug_server.probe_paths import PROBE_PATHS
from debug_server.samples.pictures import png
from debug_server.samples.sounds import chime

_HEADERS = {
    "access-control-allow-origin": "*",
    # A view in a cross-origin isolated host may load only what opts in.
    "cross-origin-resource-policy": "cross-origin",
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
}
_PREFLIGHT = {**_HEADERS, "access-control-allow-headers": "*", "access-control-allow-private-network": "true"}

# A blocked frame fires `load` too, so the page itself says that it came.
_FRAME = b"""<!doctype html><html lang="en"><title>Probe</title><p>The frame loaded.</p>
<script>parent.postMessage({ debugServerProbe: "frame" }, "*");</script></html>"""


def _font() -> bytes:
    from PIL import ImageFont

    return cast("ImageFont.FreeTypeFont", ImageFont.load_default(12)).font_bytes


_ASSETS: dict[str, tuple[str, Callable[[], bytes]]] = {
    "image": ("image/png", lambda: png("probe")),
    "script": ("text/javascript", lambda: b"globalThis.debugServerProbe = true;\n"),
    "style": ("text/css", lambda: b":root { --debug-server-probe: loaded; }\n"),
    "font": ("font/ttf", _font),
    "media": ("audio/wav", lambda: chime(0)),
    "frame": ("text/html", lambda: _FRAME),
    "fetch": ("application/json", lambda: b'{"debugServerProbe":true}'),
}


def probe_routes() -> list[BaseRoute]:
    return [
        Route(path, partial(_answer, *_ASSETS[kind]), methods=["GET", "OPTIONS"], name=f"probe-{kind}")
        for kind, path in PROBE_PATHS.items()
    ]


async def _answer(media_type: str, make: Callable[[], bytes], request: Request) -> Response:
    if request.method == "OPTIONS":
        return Response(status_code=204, headers=_PREFLIGHT)
    return Response(make(), headers=_HEADERS, media_type=media_type)
