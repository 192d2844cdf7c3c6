"""Views whose HTML is not a document, or cannot start."""

import re

from debug_server.protocol.spec import SILENT, Json
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import (
    CONTENT_REQUIREMENTS,
    LIFECYCLE,
    NEVER_STARTS,
    SANDBOX_PROXY,
    item,
    small_page,
)
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, VIOLATION, Variant
from debug_server.variants.requirements import Requirement

NOT_A_DOCUMENT = "Declines to mount it, or says that the view did not start; still shows the text result."


@Variant(
    "view-not-html",
    "The view's text is a JavaScript bundle, with no HTML around it.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect=NOT_A_DOCUMENT,
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def not_html(read: Json, context: Context) -> None:
    item(read)["text"] = (
        f"/* The view of {not_html.id} is broken on purpose. {not_html.summary} */\n"
        '"use strict";(()=>{const e=document.getElementById("root");e.textContent="The app has started."})();\n'
    )


@Variant(
    "view-empty",
    "The view's text is an empty string.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect=NOT_A_DOCUMENT,
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def empty(read: Json, context: Context) -> None:
    item(read)["text"] = ""


@Variant(
    "view-no-doctype",
    "The view's HTML has no doctype, so it is not an HTML5 document and may be laid out in quirks mode.",
    VIOLATION,
    CONTENT_REQUIREMENTS,
    expect="Mounts it anyway, or declines and says why.",
).at(VIEW)
def no_doctype(read: Json, context: Context) -> None:
    item(read)["text"] = re.sub(r"(?i)<!doctype[^>]*>\s*", "", item(read)["text"], count=1)


_READS_PROCESS_ENV = """
const version = process.env.NODE_ENV === "production" ? "1.0.0" : "1.0.0-dev";
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
addEventListener("message", ({ data }) => {
  if (data?.id === 1 && data.result) send({ method: "ui/notifications/initialized" });
  if (data?.method === "ui/notifications/tool-result") document.getElementById("root").textContent = "Got the result.";
});
const params = { protocolVersion: "2026-01-26", appInfo: { name: "small app", version }, appCapabilities: {} };
send({ id: 1, method: "ui/initialize", params });
"""


@Variant(
    "view-script-error",
    "The view's script throws before the handshake: it reads process.env, which its bundler left in.",
    UNUSUAL,
    SILENT,
    expect=NEVER_STARTS,
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def script_error(read: Json, context: Context) -> None:
    item(read)["text"] = small_page(script_error, script=_READS_PROCESS_ENV)


@Variant(
    "view-relative-assets",
    "The view's script and stylesheet are separate files with relative URLs, which do not resolve in a sandbox.",
    UNUSUAL,
    SANDBOX_PROXY,
    expect=NEVER_STARTS,
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def relative_assets(read: Json, context: Context) -> None:
    assets = (
        '<script type="module" crossorigin src="/assets/index-B4x9kQ2e.js"></script>\n'
        '<link rel="stylesheet" crossorigin href="/assets/index-Cw7nT1pa.css">'
    )
    item(read)["text"] = small_page(relative_assets, head=assets)


_WAITS_FOR_OPENAI = """
function render() {
  if (!window.openai?.toolOutput) return;
  document.getElementById("root").textContent = `This host has window.openai: ${window.openai.toolOutput.marker}`;
}
window.addEventListener("openai:set_globals", render);
render();
"""


@Variant(
    "view-openai-only",
    "The view never starts the handshake: it waits for window.openai, which only OpenAI's Apps SDK provides.",
    UNUSUAL,
    LIFECYCLE,
    expect="Unless it provides window.openai, says that the view did not start, and still shows the text result.",
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def openai_only(read: Json, context: Context) -> None:
    item(read)["text"] = small_page(openai_only, script=_WAITS_FOR_OPENAI)
