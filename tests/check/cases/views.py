import base64
import time

from tests.check.cases import Case, with_result
from tests.check.fake import BRIDGE, DROP, GOOD, MIME, URI, page
from tests.support.paths import COMMAND

READ = "resources/read"
ITEM = GOOD["read"]["contents"][0]
CDN = "https://cdn.example.com"
SCRIPT = f'<script src="{CDN}/a.js"></script>'
FONTS = "<style>@import url(https://fonts.googleapis.com/css2?family=Inter:wght@400;700);</style>"
ICONS = "".join(f".i{number} {{ background: url({number}.svg) }}" for number in range(20))
PUBLIC = {"connector_url": "https://example.com/mcp"}
# printf https://example.com/mcp | sha256sum, and the same with a final slash.
RIGHT = "c3d80a4ed901ee05b21755a88273b4a4.claudemcpcontent.com"
SLASHED = "3738517512411cede5846dedc2148040.claudemcpcontent.com"


def html(markup="", script=BRIDGE, **csp):
    return {"item.text": page(markup, script), **({"ui.csp": csp} if csp else {})}


def module(code):
    return f'<script type="module">{code}</script>'


def blob(text):
    return {"item.text": DROP, "item.blob": base64.b64encode(text.encode()).decode()}


def changes_each_time(request, good):
    return with_result(contents=[{**ITEM, "text": page(str(good["id"]))}])(request, good)


CASES = [
    Case(
        "view.unreadable",
        f"lists {URI}, which differs only in a trailing slash",
        {"tool._meta.ui.resourceUri": URI + "/"},
    ),
    Case("view.unreadable", "letter case", {"tool._meta.ui.resourceUri": "ui://Weather/view.html"}),
    Case("view.unreadable", f"lists {URI}", {"tool._meta.ui.resourceUri": "ui://weather/view-v2.html"}),
    Case("view.no-contents", "[]", {"read.contents": []}),
    Case("view.no-contents", "almost right", {"read": {"content": [ITEM]}}),
    Case("view.several-contents", "2 items", {"read.contents": [ITEM, ITEM]}),
    Case("view.uri", "the query", {"item.uri": URI + "?v=2"}, verdict="warn"),
    Case("view.uri", "uri is absent", {"item.uri": DROP}, verdict="fail"),
    Case("view.mime-type", "without the profile", {"item.mimeType": "text/html"}, verdict="fail"),
    Case("view.mime-type", "almost right", {"item.mimeType": "text/html; profile=mcp-app"}, verdict="warn"),
    Case("view.mime-type", "almost right", {"item.mimeType": "text/html;profile=mcp-apps"}, verdict="fail"),
    Case("view.mime-type", '"mime_type" is there instead', {"item.mimeType": DROP, "item.mime_type": MIME}),
    Case(
        "view.mime-type",
        "ChatGPT",
        {"item.mimeType": "text/html+skybridge", "tool._meta": {"openai/outputTemplate": URI}},
        verdict="warn",
    ),
    Case("view.listed-mime-type", "text/plain", {"resources.0.mimeType": "text/plain"}),
    Case("view.listed-mime-type", None, {"resources.0.mimeType": DROP}),
    Case("view.no-body", '"html"', {"item.text": DROP, "item.html": page()}),
    Case("view.no-body", "text is {}", {"item.text": {}}),
    Case("view.no-body", None, blob(page())),
    Case("view.text-and-blob", "blob is null", {"item.blob": None}),
    Case("view.blob", "not base64", {"item.text": DROP, "item.blob": page()}),
    Case("view.blob", None, blob(page())),
    Case("view.blob-characters", "outside ASCII", blob(page("é"))),
    Case("view.blob-characters", None, html("é")),
    Case("view.changing", "different HTML", on={READ: changes_each_time}),
    Case("view.slow", "the read took", on={READ: lambda _, good: time.sleep(3.1) or good}, options={"era": "modern"}),
    Case("view.large", "characters of HTML", html("x" * 10**6)),
    Case("view.unlisted", "not listed", {"resources": []}),
    Case("html.not-html", "file's name", {"item.text": "dist/index.html"}),
    Case("html.not-html", "escaped", {"item.text": "&lt;!DOCTYPE html&gt;"}),
    Case("html.not-html", "serialized twice", {"item.text": '"<!DOCTYPE html>"'}),
    Case("html.not-html", "base64", {"item.text": blob(page())["item.blob"]}),
    Case("html.not-html", None, {"item.text": "\ufeff\n<div>Sunny</div>"}),
    Case("html.no-doctype", "<div>", {"item.text": "<div>Sunny</div>"}, verdict="warn"),
    Case("html.closing-tag", "on line 1", html('<script>const tag = "</script>"; start();</script>')),
    Case(
        "html.closing-tag", None, html('<script>a("<!--<script></script>-->"); b();</script><script></script></script>')
    ),
    Case("html.base-href", '"a.js"', html(f'<base href="{CDN}/"><script src="a.js"></script>')),
    Case("html.base-href", None, html(f'<base href="{CDN}/"><script src="{CDN}/a.js"></script>')),
    Case("html.no-doctype", None, {"item.text": "\ufeff<!-- built -->\n<!doctype HTML>"}),
    Case("html.relative-url", "not built", html('<script type="module" src="/src/main.tsx"></script>'), verdict="fail"),
    Case("html.relative-url", "bg.png", html("<style>p { background: url(bg.png) }</style>"), verdict="info"),
    Case("html.relative-url", "and 17 more", html(f"<style>{ICONS}</style>"), verdict="info"),
    Case("html.relative-url", "/api/cart", html(script='fetch("/api/cart")'), verdict="warn"),
    Case("html.relative-url", None, html(script='// fetch("/api/cart")\nrouter.prefetch("/next")')),
    Case("html.relative-url", "./app.js", html(module('import "./app.js";'))),
    Case(
        "html.relative-url",
        None,
        html('<link rel="icon" href="/a.svg"><a href="b"></a><img src=""><p style="fill: url(#c)">'),
    ),
    Case("html.relative-url", None, html(f'<base href="{CDN}/"><script src="a.js"></script>')),
    Case(
        "html.relative-url",
        None,
        html('<template><img src="{{url}}"></template>', BRIDGE + """p.innerHTML = '<img src="a.png">'"""),
    ),
    Case("html.bare-import", "ext-apps", html(module('// app\nimport { App } from "@modelcontextprotocol/ext-apps";'))),
    Case(
        "html.bare-import",
        None,
        html(f'<script type="importmap">{{"imports": {{"a/": "{CDN}/"}}}}</script>' + module('import a from "a/b"')),
    ),
    Case("html.bare-import", None, html(module("""const help = `\nimport x from "x"`"""))),
    Case("html.local-url", "localhost:5173", html('<img src="http://localhost:5173/a.png">'), options=PUBLIC),
    Case("html.local-url", None, html('<img src="http://localhost:5173/a.png">')),
    Case("html.mixed-content", "http://cdn", html('<img src="http://cdn.example.com/a.png">')),
    Case(
        "html.mixed-content", None, html('<svg xmlns="http://www.w3.org/2000/svg"></svg><img src="http://127.0.0.1/a">')
    ),
    Case("html.parent-access", "window.parent.document", html(script="window.parent.document.title")),
    Case("html.parent-access", None, html(script="window.parent.postMessage({})")),
    Case("html.viewport-height", "min-height: 100vh", html("<style>html, body { min-height: 100vh }</style>")),
    Case(
        "html.viewport-height", None, html("<style>.full body, .a { height: 100vh } body { max-height: 100vh }</style>")
    ),
    Case("html.own-policy", "img-src", html('<meta http-equiv="Content-Security-Policy" content="img-src *">')),
    Case("policy.undeclared-origin", f'Add "{CDN}" to _meta.ui.csp.resourceDomains', html(SCRIPT), verdict="fail"),
    Case(
        "policy.undeclared-origin",
        "a.woff2",
        html(f"<style>@font-face {{ src: URL( '{CDN}/a.woff2' ) }}</style>"),
        verdict="warn",
    ),
    Case("policy.undeclared-origin", "a.css", html(f'<style>@import "{CDN}/a.css";</style>')),
    Case(
        "policy.undeclared-origin",
        "b.png",
        html('<img srcset="data:image/png;base64,AA 1x, //cdn.example.com/b.png 2x">'),
    ),
    Case(
        "policy.undeclared-origin",
        "connectDomains",
        html(script="fetch(`https://api.example.com/${city}`)"),
        verdict="warn",
    ),
    Case("policy.undeclared-origin", "frameDomains", html(f'<iframe src="{CDN}/a"></iframe>')),
    Case("policy.undeclared-origin", "baseUriDomains", html(f'<base href="{CDN}/">'), verdict="warn"),
    Case(
        "policy.wrong-list",
        "baseUriDomains",
        html(f'<base href="{CDN}/"><script src="a.js"></script>', resourceDomains=[CDN]),
        verdict="fail",
    ),
    Case(
        "policy.wrong-list",
        "baseUriDomains",
        html(f'<base href="{CDN}/">{SCRIPT}', resourceDomains=[CDN]),
        verdict="warn",
    ),
    Case("policy.undeclared-origin", "import loads", html(module(f'import * as a from "{CDN}/a.js"')), verdict="fail"),
    Case("policy.undeclared-origin", "must all match", html(SCRIPT, resourceDomains=["https://example.com"])),
    Case("policy.undeclared-origin", None, html(SCRIPT, resourceDomains=["https://*.example.com"])),
    Case(
        "policy.undeclared-origin",
        None,
        html(f'<a href="{CDN}"></a><!-- {SCRIPT} --><style>/* url({CDN}) */ @namespace url({CDN});</style>'),
    ),
    Case("policy.undeclared-origin", None, {**html(SCRIPT), "resources.0._meta.ui.csp.resourceDomains": [CDN]}),
    Case(
        "policy.undeclared-origin", "fonts.gstatic.com", html(FONTS, resourceDomains=["https://fonts.googleapis.com"])
    ),
    Case("policy.undeclared-origin", None, html(FONTS, resourceDomains=["*.googleapis.com", "*.gstatic.com"])),
    Case("policy.undeclared-origin", "import loads", html(module(f'go();\nimport "{CDN}/a.js"')), verdict="warn"),
    Case("policy.undeclared-origin", None, html(script=f'  // fetch("{CDN}/a")\n/* old:\nfetch("{CDN}/b") */')),
    Case("policy.undeclared-origin", None, html(script=f'router.prefetch("{CDN}/a")')),
    Case("policy.wrong-list", "only in connectDomains", html(SCRIPT, connectDomains=[CDN])),
    Case("policy.wrong-list", None, html(SCRIPT, connectDomains=[CDN], resourceDomains=[CDN])),
    Case("policy.never-allowed", "a font", html("<style>@font-face { src: url(data:font/woff2;base64,AA) }</style>")),
    Case("policy.never-allowed", None, html("<style>p { background: url(data:image/png;base64,AA) }</style>")),
    Case("policy.shape", "csp.connectDomains", html(connectDomains=CDN)),
    Case("policy.shape", "permissions.camera is true", {"ui.permissions.camera": True}),
    Case("policy.shape", None, {"ui": {"permissions": {"camera": {}}, "prefersBorder": False, "csp": {}}}),
    Case("policy.unknown-key", "Rename it to connectDomains", html(connect_domains=[CDN])),
    Case("policy.unknown-key", "Rename it to resourceDomains", {"ui.csp.script-src": [CDN]}),
    Case("policy.unknown-key", "Rename it to prefersBorder", {"ui.preferBorder": True}),
    Case("policy.unknown-key", None, {"ui.availableDisplayModes": ["inline"]}),
    Case("policy.misplaced", "the result's own", {"read._meta.ui.csp": {"connectDomains": [CDN]}}),
    Case("policy.misplaced", "directly in _meta,", {"item._meta.csp": {}}),
    Case("policy.misplaced", "not in _meta.ui.csp", {"ui.connectDomains": [CDN]}),
    Case("policy.openai-only", "widgetCSP", {"item._meta.openai/widgetCSP.connect_domains": [CDN]}),
    Case(
        "policy.openai-only", None, {"item._meta.openai/widgetCSP.connect_domains": [CDN], **html(connectDomains=[CDN])}
    ),
    Case("policy.not-an-origin", "script-src", html(connectDomains=[f"{CDN}; script-src *"])),
    Case("policy.not-an-origin", "reference host leave", html(resourceDomains=["blob:"])),
    Case("policy.not-an-origin", None, html(connectDomains=["wss://*.example.com:8443", "example.com", f"{CDN}/a/"])),
    Case("policy.wide-open", '"https:"', html(connectDomains=["https:"])),
    Case("policy.wide-open", None, html(connectDomains=["https://*.example.com"])),
    Case("policy.listing-only", "has csp", {"resources.0._meta.ui.csp.connectDomains": [CDN]}),
    Case(
        "policy.conflict",
        "absent on the content item",
        {"resources.0._meta.ui.csp.connectDomains": [CDN], "ui.prefersBorder": True},
    ),
    Case("policy.conflict", None, {"resources.0._meta.ui.csp.connectDomains": [CDN], **html(connectDomains=[CDN])}),
    Case("domain.format", RIGHT, {"ui.domain": "https://example.com"}, options=PUBLIC),
    Case("domain.format", "almost right", {"ui.domain": f"https://{RIGHT}"}),
    Case("domain.format", None, {"ui.domain": RIGHT}),
    Case(
        "domain.mismatch",
        'the hash of "https://example.com/mcp/"',
        {"ui.domain": SLASHED},
        verdict="fail",
        options=PUBLIC,
    ),
    Case("domain.mismatch", RIGHT, {"ui.domain": SLASHED}, options=PUBLIC),
    Case("domain.mismatch", "--connector-url", {"ui.domain": RIGHT}, verdict="info"),
    Case("domain.mismatch", None, {"ui.domain": RIGHT}, options=PUBLIC),
    Case(
        "domain.stdio",
        "claudemcpcontent",
        at=lambda _: [*COMMAND, "--stdio", "--view", __file__, "--view-meta", f'{{"domain": "{RIGHT}"}}'],
        options={"era": "modern", "timeout": 90},
    ),
    Case("bridge.absent", "never mention ui/initialize", html(script="draw()")),
    Case("bridge.absent", None, html(SCRIPT, script="draw()")),
    Case("bridge.absent", None, html(script="import(SDK).then(start)")),
    Case("bridge.absent", None, html(module('go();\nimport { App } from "sdk"'), script="")),
    Case("bridge.openai-only", "window.openai", html(script="draw(window.openai.toolOutput)")),
    Case("bridge.openai-only", None, html(script=BRIDGE + "window.openai?.extras()")),
    Case("bridge.app-info", "they have clientInfo", html(script=BRIDGE.replace("appInfo", "clientInfo"))),
    Case("bridge.never-initialized", "initialized", html(script=BRIDGE.replace("notifications/initialized", "ready"))),
    Case("bridge.never-sized", "size-changed", html(script=BRIDGE.replace("size-changed", "resize"))),
]
