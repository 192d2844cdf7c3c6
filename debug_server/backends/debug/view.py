"""The view's HTML: the reference view, or the user's own file."""

from functools import partial
from pathlib import Path
from typing import Any

from debug_server import __version__
from debug_server.backends.debug.arguments import input_schema
from debug_server.documents import document
from debug_server.host_checks.observations import PROBE_CONTENTS, PROBE_VALUE, TOUR_SEEDS
from debug_server.journal.terminal import say
from debug_server.names import DEBUG_TOOL, MODEL_ONLY_TOOL
from debug_server.probe_paths import PROBE_PATHS
from debug_server.protocol.spec import INTERNAL_ERROR
from debug_server.server.call import Call
from debug_server.server.endpoint import Endpoint
from debug_server.settings import SettingError, Settings
from debug_server.variants import Variant
from debug_server.variants.context import Context
from debug_server.variants.steps import RpcError


def view_context(call: Call, variant: Variant | None) -> Context:
    context = call.context()
    context.render_view = partial(_render_view, call.service.settings, call.exchange.endpoint, variant)
    return context


def _render_view(settings: Settings, endpoint: Endpoint, variant: Variant | None, **config: Any) -> str:
    """The user's file if there is one, unless `config` asks for something that only the reference view can do."""
    if settings.view is not None and not config:
        try:
            return read_own_view(settings.view)
        except SettingError as error:
            raise RpcError(INTERNAL_ERROR, str(error)) from None
    if settings.view is not None and variant is not None:
        say(f"{variant.id} is built into the reference view, so that is served, and not --view {settings.view.name}")
    # A gallery has no `debug-tool`: the variant's own tool stands for it.
    listed = endpoint.variant.tool if endpoint.variant else DEBUG_TOOL
    tool = (variant or endpoint.gallery[0]).id if endpoint.gallery else listed
    tries = variant.view_tries if variant else None
    known_good = {
        "version": __version__,
        "server": endpoint.address or None,
        "run": endpoint.run,
        "tool": {"name": tool, "inputSchema": input_schema(choose_variant=not endpoint.gallery)},
        "variant": variant and {"id": variant.id, "summary": variant.summary, "expect": variant.expect},
        "tryTool": tool if tries == DEBUG_TOOL else tries,
        "probes": {
            "automatic": settings.probes,
            "paths": PROBE_PATHS,
            "sample": PROBE_VALUE,
            "sampleUri": PROBE_CONTENTS["uri"],
            "tourSeeds": [TOUR_SEEDS.start, TOUR_SEEDS.stop],
            # A gallery does not list it, and the refusal of an unlisted tool proves nothing.
            "modelOnlyTool": None if endpoint.gallery else MODEL_ONLY_TOOL,
        },
    }
    return document("reference", known_good | config)


def read_own_view(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise SettingError(f"--view {path.name} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise SettingError(f"--view {path.name} is not UTF-8 (at byte {error.start}). Save it as UTF-8.") from None
