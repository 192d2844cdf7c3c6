"""Mistakes in how a view is built, and in how its files reach the browser."""

from dataclasses import replace

from tests.corpus.apps import APPS, MAKE_PDF, PROJECTS, STOCK, example, reference
from tests.corpus.breakages.model import Breakage, edited, edited_build

_CONFIG, _VIEW, _SERVER = "vite.config.js", "view.js", "server.js"
_CACHE = 'cacheDir: ".vite",'
_OWN_ORIGIN = "resourceDomains: [origin]"
_PDF = "{home}/page.pdf"
# The view reads the file with a tool that is not marked read-only, so that tool must be named too.
_PDF_CALLS = {"display_pdf": {"url": _PDF}, "read_pdf_bytes": {}}
_XMCP_VIEW = (PROJECTS / "xmcp" / "show_stock.tsx").read_text()
# The script is pasted into the page as it is, so a string in it ends the element.
_INLINED_BY_HAND = """async () => {
      const page = await built();
      const code = await readFile(`dist${page.match(/src="(.*?)"/)[1]}`, "utf8");
      return { html: page.replace(/<script.*?>/, () => `<script type="module">${code}`).replace(/<link.*?>/, "") };
    };
    async () => ({ html: absolute(await built(), origin)"""

BREAKAGES = {
    "single-file-plugin-missing": Breakage(
        "blank", "html.relative-url", "/assets/", edited("vite-inline", _CONFIG, "inline && viteSingleFile()", "")
    ),
    "source-page-served": Breakage(
        "blank", "html.relative-url", "main.jsx", edited("vite-inline", _VIEW, "dist/index.html", "index.html")
    ),
    "view-not-built": Breakage("blank", "view.unreadable", "ENOENT", replace(APPS["vite-inline"], build=())),
    "react-left-external": Breakage(
        "blank",
        "html.bare-import",
        "react",
        edited("vite-inline", _CONFIG, _CACHE, 'build: { rollupOptions: { external: ["react-dom/client"] } },'),
    ),
    "classic-jsx-without-react": Breakage(
        "blank",
        "browser.script-error",
        "React is not defined",
        edited("vite-inline", _CONFIG, "react()", 'react({ jsxRuntime: "classic" })'),
    ),
    "inlined-by-hand": Breakage(
        "blank",
        "html.closing-tag",
        "</script",
        edited(
            "vite-assets",
            _VIEW,
            "async () => ({ html: absolute(await built(), origin)",
            _INLINED_BY_HAND,
            also=[("src/main.jsx", "", 'window.embedCode = "<script src=embed.js></script>";')],
            late_edits=(("dist/assets/*.js", "<\\/script>", "</script>"),),
        ),
    ),
    "html-escaped": Breakage(
        "blank",
        "html.not-html",
        "(?i)escap|&lt;",
        edited("vite-inline", _SERVER, "text: html", 'text: html.replaceAll("<", "&lt;").replaceAll(">", "&gt;")'),
    ),
    "own-origin-undeclared": Breakage(
        "blank", "policy.undeclared-origin", "127.0.0.1", edited("vite-assets", _VIEW, _OWN_ORIGIN, "")
    ),
    "own-origin-in-wrong-list": Breakage(
        "blank",
        "policy.wrong-list",
        "resourceDomains",
        edited("vite-assets", _VIEW, _OWN_ORIGIN, "connectDomains: [origin]"),
    ),
    "csp-in-snake-case": Breakage(
        "blank",
        "policy.unknown-key",
        "resource_domains",
        edited("vite-assets", _VIEW, _OWN_ORIGIN, "resource_domains: [origin]"),
    ),
    "csp-outside-ui": Breakage(
        "blank", "policy.misplaced", "csp", edited("vite-assets", _SERVER, "{ ui: { csp } }", "{ csp }")
    ),
    "csp-on-the-tool": Breakage(
        "blank",
        "link.view-metadata",
        "csp",
        edited(
            "vite-assets",
            _SERVER,
            "resourceUri: uri",
            "resourceUri: uri, csp: { resourceDomains: [`http://127.0.0.1:${port}`] }",
            also=[(_VIEW, _OWN_ORIGIN, "")],
        ),
    ),
    "csp-for-chatgpt-only": Breakage(
        "blank",
        "policy.openai-only",
        "widgetCSP",
        edited("vite-assets", _SERVER, "ui: { csp }", '"openai/widgetCSP": { resource_domains: csp.resourceDomains }'),
    ),
    "assets-without-cors": Breakage(
        "blank", "browser.load-failed", "CORS", edited("vite-assets", _SERVER, '"/assets", cors(),', '"/assets",')
    ),
    "assets-folder-wrong": Breakage(
        "blank", "browser.load-failed", "404", edited("vite-assets", _SERVER, '"dist/assets"', '"dist"')
    ),
    "assets-answered-by-the-page": Breakage(
        "blank",
        "browser.load-failed",
        "text/html",
        edited(
            "vite-assets", _SERVER, 'express.static("dist/assets")', '(_, response) => response.send("<!doctype html>")'
        ),
    ),
    "dev-server-cors-off": Breakage(
        "blank", "browser.load-failed", "CORS", edited("vite-dev", _CONFIG, "cors: true", "cors: false")
    ),
    "dev-server-stopped": Breakage(
        "blank",
        "browser.load-failed",
        "(?i)refused|listen",
        edited(
            "vite-dev",
            _VIEW,
            "  return async () => ({\n    html: absolute(await (await fetch(dev)).text(), dev),",
            "  const page = await (await fetch(dev)).text();\n  await vite.close();\n"
            "  return async () => ({\n    html: absolute(page, dev),",
        ),
    ),
    "dev-import-misspelt": Breakage(
        "blank",
        "browser.load-failed",
        r"main\.jsx.*500|500.*main\.jsx",
        edited("vite-dev", "src/main.jsx", "./style.css", "./styles.css"),
    ),
    "skybridge-stale-manifest": Breakage(
        "blank",
        "browser.load-failed",
        "404",
        edited_build("skybridge", "dist/assets/.vite/manifest.json", '"assets/stock-', '"assets/stock-old'),
    ),
    "cdn-script-undeclared": Breakage(
        "blank",
        "policy.undeclared-origin",
        "cdn.example",
        edited(
            "vite-inline",
            "index.html",
            "</title>",
            '</title><script src="https://cdn.example/dayjs.js"></script>',
            also=[("src/main.jsx", "function Stock() {", "function Stock() {\n  document.title = dayjs().format();")],
            offline=True,
        ),
    ),
    "threejs-needs-eval": Breakage("blank", "browser.eval", "eval|Function", example("threejs", "show_threejs_scene")),
    "pdf-needs-a-blob-worker": Breakage(
        "fails",
        "browser.csp-violation",
        "blob:|data:",
        reference("pdf", _PDF_CALLS, "--stdio", _PDF, view=True, prepare=MAKE_PDF, offline=True),
    ),
    "xmcp-imports-a-blob": Breakage(
        "blank",
        "browser.csp-violation policy.never-allowed",
        "blob",
        edited("xmcp", "src/tools/show_stock.tsx", "", _XMCP_VIEW, calls=STOCK, view=True, offline=True),
    ),
}
