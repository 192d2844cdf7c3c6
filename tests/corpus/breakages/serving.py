"""Mistakes in a server's metadata, in its results, and in how it speaks HTTP."""

from dataclasses import replace

from tests.corpus.apps import APPS
from tests.corpus.breakages.model import Breakage, edited

_BUNDLE, _SERVER = "dist/server.js", "server.js"
_SESSIONS = "dist/esm/examples/server/simpleStreamableHttp.js"
_LINK = "_meta: { ui: { resourceUri } }"

BREAKAGES = {
    "mime-type-plain-html": Breakage(
        "blank", "view.mime-type", "profile", edited("basic-react", _BUNDLE, "text/html;profile=mcp-app", "text/html")
    ),
    "mime-type-of-chatgpt": Breakage(
        "blank",
        "view.mime-type",
        "skybridge",
        edited("basic-vue", _BUNDLE, "text/html;profile=mcp-app", "text/html+skybridge"),
    ),
    "link-to-a-renamed-view": Breakage(
        "blank",
        "view.unreadable",
        "ui://get-time/view.html",
        edited("basic-preact", _BUNDLE, _LINK, '_meta: { ui: { resourceUri: "ui://get-time/view.html" } }'),
    ),
    "link-key-misspelt": Breakage(
        "flawed",
        "link.misplaced",
        "resourceURI",
        edited("basic-solid", _BUNDLE, _LINK, "_meta: { ui: { resourceURI: resourceUri } }"),
    ),
    "link-for-chatgpt-only": Breakage(
        "flawed",
        "link.openai-only",
        "outputTemplate",
        edited("basic-vanillajs", _BUNDLE, _LINK, '_meta: { "openai/outputTemplate": resourceUri }'),
    ),
    "link-is-a-web-address": Breakage(
        "blank", "link.scheme", "ui://", edited("vite-inline", _SERVER, "ui://stock/", "https://stock.example/")
    ),
    "file-name-as-the-view": Breakage(
        "blank",
        "html.not-html",
        "mcp-app.html",
        edited("basic-react", _BUNDLE, "text: html }", 'text: path.join(DIST_DIR, "mcp-app.html") }'),
    ),
    "read-not-awaited": Breakage(
        "blank",
        "view.no-body view.contents",
        "text",
        edited("basic-vue", _BUNDLE, "const html = await fs.readFile", "const html = fs.readFile"),
    ),
    "html-in-blob-unencoded": Breakage(
        "blank", "view.blob", "base64", edited("basic-preact", _BUNDLE, "text: html }", "blob: html }")
    ),
    "output-schema-without-data": Breakage(
        "fails",
        "result.tool-error result.output-missing result.refused",
        "structured",
        edited(
            "sdk-output-schema",
            "dist/esm/examples/server/mcpServerOutputSchema.js",
            "],\n        structuredContent\n",
            "]\n",
        ),
    ),
    "date-in-input-schema": Breakage(
        "fails",
        "listing.refused",
        "Date",
        edited("vite-inline", _SERVER, "z.object({ shop:", "z.object({ day: z.date().optional(), shop:"),
    ),
    "endpoint-path-differs": Breakage(
        "fails", "connection.http-status connection.web-page", "404", replace(APPS["fastmcp-http"], path="/sse")
    ),
    "page-route-shadows-the-endpoint": Breakage(
        "fails",
        "connection.web-page",
        "(?i)page|html",
        edited(
            "vite-inline",
            _SERVER,
            "app.use(guarded);",
            'app.use((_, response) => response.send("<!doctype html><p>Shop"));',
        ),
    ),
    "host-not-allowed": Breakage(
        "fails",
        "connection.host-header",
        "Host",
        edited(
            "vite-inline", _SERVER, "createMcpExpressApp()", 'createMcpExpressApp({ allowedHosts: ["shop.example"] })'
        ),
    ),
    "body-read-twice": Breakage(
        "fails",
        "connection.http-status discovery.refused",
        "(?i)body|parse",
        edited("sdk-sessions", _SESSIONS, "handleRequest(req, res, req.body)", "handleRequest(req, res)"),
    ),
    "sessions-not-kept": Breakage(
        "fails",
        "connection.session-lost",
        "(?i)session",
        edited(
            "sdk-sessions", _SESSIONS, "sessions.set(sessionId, { transport, open: 0, lastActive: Date.now() });", ""
        ),
    ),
    "one-server-for-all-sessions": Breakage(
        "fails",
        "connection.one-session",
        "(?i)session",
        edited(
            "sdk-sessions",
            _SESSIONS,
            "const server = getServer();",
            "const server = (globalThis.shared ??= getServer());",
        ),
    ),
}
