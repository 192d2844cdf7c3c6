"""A small app with one of the mistakes that authors make, each of which `check --browser` names."""

import html

from debug_server.probe_paths import PROBE_PATHS, PROBE_PREFIX
from debug_server.protocol.spec import SILENT, Json
from debug_server.variants.context import Context
from debug_server.variants.families.view_csp import ENFORCEMENT
from debug_server.variants.families.view_parts import NEVER_STARTS, item, small_page, ui_meta, view_file
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, Variant
from debug_server.variants.requirements import Requirement

_DELIVERS = "Mounts the view, and sends it the result. The host is not responsible for what the view then shows."


def _app(code: str = "", imports: str = "") -> str:
    return f"{imports}\n{view_file('small-app.js')}{code}\napp.connect();\n"


def _mistake(
    name: str,
    summary: str,
    *,
    code: str = "",
    imports: str = "",
    head: str = "",
    body: str = "",
    expect: str = _DELIVERS,
    requirement: Requirement = Requirement.USUAL,
    clause: str = SILENT,
) -> None:
    variant = Variant(name, summary, UNUSUAL, clause, expect=expect, requirement=requirement)

    @variant.at(VIEW)
    def serve(read: Json, context: Context) -> None:
        item(read)["text"] = small_page(variant, head=head, body=body, script=_app(code, imports))


_mistake(
    "view-handler-throws",
    "The view's handler for the result throws: it reads a field that the result does not have.",
    code="app.onResult = (result) => app.show(result.structuredContent.rows.join());",
)
_mistake(
    "view-blank",
    "The view finishes its handshake, and empties its page when it gets the result.",
    code="app.onResult = () => document.body.replaceChildren();",
)
_mistake(
    "view-stuck",
    "The view finishes its handshake, ignores the result, and never stops loading.",
    code="app.onResult = () => {};",
)
_mistake(
    "view-late-handler",
    "The view sets its handler for the result two seconds after the handshake, so it misses a quick result.",
    code="const { onResult } = app;\napp.onResult = () => {};\n"
    "app.onConnected = () => setTimeout(() => Object.assign(app, { onResult }), 2000);",
)
_mistake(
    "view-raw-value",
    "The view puts the result into its text without turning it into JSON first.",
    code="app.onResult = (result) => app.show(`The result: ${result}`);",
)
_mistake(
    "view-dark-text",
    "The view has dark text and no background, so it cannot be read in a dark theme.",
    head="<style>html, body { color: #111; background: transparent }</style>",
)
_mistake(
    "view-eval",
    "The view compiles its template with new Function, which no policy of the spec allows.",
    code='app.onResult = (result) => app.show(new Function("r", "return `This host allows eval.`")(result));',
    expect="Mounts the view, sends it the result, and blocks the new Function.",
    requirement=Requirement.UNSEEN,
    clause=ENFORCEMENT,
)
_mistake(
    "view-blob-worker",
    "The view starts a worker from a blob: URL, which no policy of the spec allows.",
    code="""const source = new Blob(['postMessage("This host allows the worker.")'], { type: "text/javascript" });
app.onConnected = () => {
  new Worker(URL.createObjectURL(source)).onmessage = ({ data }) => document.body.append(data);
};""",
    expect="Mounts the view, sends it the result, and blocks the worker.",
    requirement=Requirement.UNSEEN,
    clause=ENFORCEMENT,
)
_mistake(
    "view-blank-link",
    'The view has a plain link with target="_blank", instead of a request for ui/open-link.',
    body='<p><a href="https://example.com/" target="_blank">Open example.com</a></p>',
    expect="Mounts the view, and sends it the result. A click on the link may do nothing.",
    requirement=Requirement.UNSEEN,
)
_mistake(
    "view-closing-tag",
    "A string in the view's inline script contains a closing script tag, which ends the script there.",
    code='const template = "<script></script>";',
    expect=NEVER_STARTS,
    requirement=Requirement.MAY_STALL,
)
_mistake(
    "view-bare-import",
    "The view's script imports a package by its name, which only a bundler can resolve.",
    imports='import { App } from "@modelcontextprotocol/ext-apps";',
    expect=NEVER_STARTS,
    requirement=Requirement.MAY_STALL,
)


@Variant(
    "view-dead-assets",
    "The view's script is on this server, which it declares, but that file is gone, as after a new build.",
    UNUSUAL,
    SILENT,
    expect=NEVER_STARTS,
    needs_http=True,
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def dead_assets(read: Json, context: Context) -> None:
    url = html.escape(f"{context.address}{PROBE_PREFIX}index-gone.js")
    item(read)["text"] = small_page(dead_assets, head=f'<script type="module" src="{url}"></script>')
    ui_meta(item(read))["csp"] = {"resourceDomains": [context.origin]}


@Variant(
    "view-base-href",
    "The view loads an image by a relative URL, which depends on a declared <base href> that some hosts block.",
    UNUSUAL,
    ENFORCEMENT,
    expect="Mounts the view, sends it the result, and shows the image if it supports baseUriDomains.",
    needs_http=True,
    requirement=Requirement.UNSEEN,
).at(VIEW)
def base_href(read: Json, context: Context) -> None:
    base = f'<base href="{html.escape(context.address + PROBE_PREFIX)}">'
    picture = f'<img src="{PROBE_PATHS["image"].removeprefix(PROBE_PREFIX)}" alt="The image did not load.">'
    item(read)["text"] = small_page(base_href, head=base, body=picture, script=_app())
    ui_meta(item(read))["csp"] = {"resourceDomains": [context.origin], "baseUriDomains": [context.origin]}
