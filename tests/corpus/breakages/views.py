"""Mistakes in a view's code, and in the result that it is given."""

from tests.corpus.breakages.model import Breakage, edited

_MAIN, _STYLE, _SERVER = "src/main.jsx", "src/style.css", "server.js"
_HANDLER = "app.ontoolresult = (result) => setStock(result.structuredContent);"
_CONNECT = 'app.connect().then(() => applyDocumentTheme(app.getHostContext().theme ?? "light"));'
_START = "function Stock() {"
_DATA = "structuredContent: { shop, items }"

BREAKAGES = {
    "root-id-differs": Breakage(
        "blank", "browser.script-error", "299|container", edited("vite-inline", "index.html", 'id="root"', 'id="app"')
    ),
    "process-in-the-browser": Breakage(
        "blank",
        "browser.script-error",
        "process is not defined",
        edited(
            "vite-inline", _MAIN, _START, f"const version = process.version;\n{_START}\n  document.title = version;"
        ),
    ),
    "result-key-renamed": Breakage(
        "blank",
        "browser.script-error",
        "reading 'map'",
        edited("vite-inline", _SERVER, _DATA, "structuredContent: { shop, products: items }"),
    ),
    "handler-throws": Breakage(
        "flawed",
        "browser.script-error browser.console-error",
        "JSON",
        edited("vite-inline", _MAIN, "result.structuredContent", "JSON.parse(result.content[0].text)"),
    ),
    "handler-set-late": Breakage(
        "flawed",
        "browser.result-not-shown browser.console-warning",
        "before|after",
        edited("vite-inline", _MAIN, _HANDLER, f"setTimeout(() => {{ {_HANDLER} }}, 1000);"),
    ),
    "never-connects": Breakage(
        "fails", "browser.no-handshake bridge.absent", r"connect\(\)", edited("vite-inline", _MAIN, _CONNECT, "")
    ),
    "reads-window-openai": Breakage(
        "blank",
        "bridge.openai-only browser.waits-for-openai",
        "window.openai",
        edited(
            "vite-inline",
            _MAIN,
            _CONNECT,
            'addEventListener("openai:set_globals", () => setStock(window.openai.toolOutput));',
            also=[(_MAIN, "<p>Loading…</p>", "null")],
        ),
    ),
    "template-uses-eval": Breakage(
        "blank",
        "browser.eval",
        "eval|Function",
        edited("vite-inline", _MAIN, "{stock.shop}", '{new Function("stock", "return stock.shop")(stock)}'),
    ),
    "parent-document-read": Breakage(
        "blank",
        "html.parent-access browser.script-error browser.forbidden",
        "top|cross-origin",
        edited("vite-inline", _MAIN, _START, f"{_START}\n  document.title = window.top.document.title;"),
    ),
    "api-origin-undeclared": Breakage(
        "flawed",
        "browser.csp-violation policy.undeclared-origin",
        "api.example",
        edited(
            "vite-inline",
            _MAIN,
            "setStock(result.structuredContent)",
            'fetch("https://api.example/stock").then((reply) => reply.json()).then(setStock)',
            offline=True,
        ),
    ),
    "calls-a-renamed-tool": Breakage(
        "flawed",
        "browser.call-failed browser.bad-message link.view-cannot-call",
        "get_stock",
        edited(
            "vite-inline",
            _MAIN,
            "setStock(result.structuredContent)",
            'app.callServerTool({ name: "get_stock", arguments: {} }).then((next) => setStock(next.structuredContent))',
        ),
    ),
    "height-collapses": Breakage(
        "blank",
        "browser.zero-height browser.blank html.viewport-height",
        "height",
        edited("vite-inline", _STYLE, "", "#root { position: absolute; inset: 0; overflow: auto; }"),
    ),
    "hidden-until-a-class-is-set": Breakage(
        "blank",
        "browser.blank",
        "opacity|hidden|invisible",
        edited("vite-inline", _STYLE, "", "#root:not(.ready) { opacity: 0; }"),
    ),
    "dark-text-in-dark-theme": Breakage(
        "flawed", "browser.unreadable", "dark", edited("vite-inline", _STYLE, "light-dark(#1a1a1a, #f2f2f2)", "#1a1a1a")
    ),
    "fixed-width": Breakage(
        "flawed",
        "browser.cut-off",
        "wid",
        edited("vite-inline", _STYLE, "", "body { overflow: hidden; } main { width: 1600px; text-align: right; }"),
    ),
    "object-shown-as-text": Breakage(
        "flawed",
        "browser.raw-value",
        r"\[object Object\]",
        edited("vite-inline", _MAIN, "{item.name}: {item.count}", "{`${item}`}"),
    ),
    "structured-content-missing": Breakage(
        "flawed", "result.no-structured", "structuredContent", edited("vite-inline", _SERVER, f", {_DATA}", "")
    ),
    "structured-content-in-snake-case": Breakage(
        "flawed",
        "result.misspelt-key",
        "structured_content",
        edited("vite-inline", _SERVER, _DATA, "structured_content: { shop, items }"),
    ),
    "mcp-use-reads-output-too-soon": Breakage(
        "blank",
        "browser.script-error browser.console-error",
        "reading 'shop'",
        edited("mcp-use", "views/stock/view.tsx", '  if (status !== "ready") return <p>Loading…</p>;\n', ""),
    ),
    "skybridge-renders-an-object": Breakage(
        "blank",
        "browser.script-error",
        "#31|Objects are not valid",
        edited("skybridge", "src/stock.jsx", "{output.shop}", "{output}"),
    ),
    "svelte-script-truncated": Breakage(
        "blank",
        "browser.script-error",
        "SyntaxError",
        edited("basic-svelte", "dist/mcp-app.html", '<script type="module" crossorigin>', '<script type="module">{'),
    ),
}
