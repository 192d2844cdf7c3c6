"""What the view and bridge variants are built from."""

import html
from functools import cache

from debug_server.documents import VIEWS
from debug_server.protocol.spec import Json, apps_clause
from debug_server.variants.context import Context
from debug_server.variants.registry import Variant

RESOURCE_FORMAT = apps_clause("ui-resource-format")
CONTENT_REQUIREMENTS = apps_clause("content-requirements")
RESOURCE_DISCOVERY = apps_clause("resource-discovery")
LIFECYCLE = apps_clause("lifecycle")
HOST_NOTIFICATIONS = apps_clause("notifications-host--view")
SANDBOX_PROXY = apps_clause("sandbox-proxy")

NEVER_STARTS = "Stops waiting for the handshake, says that the view did not start, and still shows the text result."

# In the reference view, what goes before this shows under the variant's banner, and runs before the view's script.
ADDITIONS_GO_BEFORE = '<section id="input"'


def item(read: Json) -> Json:
    """The view, in the result of reading it."""
    view: Json = read["contents"][0]
    return view


def ui_meta(holder: Json) -> Json:
    meta: Json = holder.setdefault("_meta", {}).setdefault("ui", {})
    return meta


def extend_view(read: Json, context: Context, markup: str, **config: object) -> None:
    """Serves the reference view with this markup in it, also where `--view` names a file."""
    page = context.render_view(extended=True, **config)
    place = page.index(ADDITIONS_GO_BEFORE)
    item(read)["text"] = page[:place] + markup + page[place:]


def bend_view(read: Json, context: Context, code: str, markup: str = "") -> None:
    """Runs JavaScript on the parts of the reference view (see `views/reference/main.js`) before it starts."""
    parts = "{ bridge, host, handshake, sizing }"
    script = f'<script>addEventListener("debug-server:view", ({{ detail: {parts} }}) => {{\n{code}\n}});</script>'
    extend_view(read, context, markup + script)


def small_page(variant: Variant, *, head: str = "", body: str = "", script: str = "") -> str:
    """A small app that says "Loading…", under what is wrong with it."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{variant.id}</title>
<style>body {{ margin: 14px; color: #1a1d24; background: #fff; font: 13px/1.5 system-ui, sans-serif }}</style>
{head}
</head>
<body>
<p id="variant"><b>The view of {variant.id} is broken on purpose.</b> {html.escape(variant.summary, quote=False)}</p>
<div id="root">Loading…</div>{body}
{script and f'<script type="module">{script}</script>'}
</body>
</html>"""


def card(title: str, body: str) -> str:
    return f'<section class="card stack" id="variant-card"><h2>{title}</h2>{body}</section>'


@cache
def view_file(name: str) -> str:
    return (VIEWS / "variants" / name).read_text("utf-8")
