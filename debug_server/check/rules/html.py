"""Whether a view's document can start on its own, in a frame with no site behind it."""

import re

from debug_server.addresses import reaches_this_machine
from debug_server.check.collect.observed import Document
from debug_server.check.rule import Findings, Severity, Sighting, rule
from debug_server.protocol.csp import address_of, is_relative
from debug_server.protocol.spec import apps_clause
from debug_server.protocol.values import from_base64, shown, some

CONTENT = apps_clause("content-requirements")

_DOCTYPE = re.compile(r"(?:[\ufeff\s]|<!--.*?-->|<\?xml[^>]*>)*+<!doctype\s+html", re.IGNORECASE | re.DOTALL)
_PARENT_ACCESS = re.compile(r"window\.(?:parent|top)\.(?:document|localStorage|openai)\b")


def _what_it_is(text: str) -> str:
    if re.fullmatch(r"https?://\S+|[\w./\\:-]+\.html?", text):
        return "an address or a file's name, instead of the document itself"
    if text.startswith("&lt;"):
        return "HTML with its tags escaped"
    if text.startswith(('"', "b'")):
        return "a quoted string, so it was serialized twice"
    if (from_base64(text[:400]) or b"").lstrip().startswith(b"<"):
        return "HTML in base64, which belongs in `blob` and only once"
    return "not HTML"


@rule(
    Document,
    "html.not-html",
    "error",
    CONTENT,
    expected="The body is an HTML document.",
    fix="Return the built page itself, from <!DOCTYPE html> on, with scripts inside <script> elements.",
    field="view.contents.0.text",
)
def not_html(document: Document) -> Findings:
    if not document.is_html:
        text = document.view.html.strip()
        yield f"{_what_it_is(text[:500])}: {shown(text, 80)}"


@rule(
    Document,
    "html.no-doctype",
    "warning",
    CONTENT,
    expected="The view is a valid HTML5 document, so it starts with <!DOCTYPE html>.",
    fix="Add the doctype. Hosts show the view without it, but some in quirks mode, where the body fills the frame.",
    aside=True,
)
def no_doctype(document: Document) -> Findings:
    if document.is_html and not _DOCTYPE.match(document.view.html):
        yield f"it starts {shown(document.view.html, 60)}"


@rule(
    Document,
    "html.relative-url",
    "error",
    apps_clause("ui-resource-format"),
    expected="The document loads nothing by a relative URL, "
    "which would lead to the host's sandbox and not to your server.",
    fix="Bundle the view into one file, as vite-plugin-singlefile does, and serve the built file. "
    "Or use absolute URLs, declare their origin in `resourceDomains`, and send `Access-Control-Allow-Origin: *` from "
    "it: module scripts and fonts need CORS.",
)
def relative_url(document: Document) -> Findings:
    uses = [use for use in dict.fromkeys(document.page.uses) if is_relative(use.url) and not document.base]
    # A bundled stylesheet names dozens of pictures, and a browser asks only for those whose rule matches.
    pictures = dict.fromkeys(use for use in uses if (use.kind, use.where) == ("image", "<style>"))
    for use in uses:
        if use.kind == "connect":
            fix = (
                "Get the data with a tool call. Or use an absolute URL, in `connectDomains`, whose server allows CORS."
            )
            yield Sighting(f"{use.where} asks for {shown(use.url)}", fix, "warning")
        elif use.is_certain and use.kind != "base" and use not in pictures:
            unbuilt = ", which is source code that was not built" if re.search(r"\.(tsx?|jsx)$", use.url) else ""
            severity: Severity = "error" if use.kind == "script" else "warning"
            yield Sighting(f"{use.where} loads {shown(use.url)}{unbuilt}", severity=severity)
    if pictures:
        yield Sighting(f"<style> names {some((shown(use.url) for use in pictures), 3)}", severity="note", aside=True)


@rule(
    Document,
    "html.base-href",
    "warning",
    "https://github.com/alpic-ai/skybridge/issues/245",
    expected="The document does not depend on `<base href>`. Some hosts block it, whatever `baseUriDomains` says.",
    fix="Write absolute URLs (`base` in Vite, `publicPath` in webpack), and remove the <base> element. "
    "Module scripts and fonts also need CORS.",
    aside=True,
)
def base_href(document: Document) -> Findings:
    urls = dict.fromkeys(use.url for use in document.page.uses if is_relative(use.url) and use.kind != "base")
    if document.base and urls:
        yield f"it loads {some(map(shown, urls), 3)} only through <base href={shown(document.base)}>"


@rule(
    Document,
    "html.closing-tag",
    "error",
    "https://html.spec.whatwg.org/multipage/scripting.html#restrictions-for-contents-of-script-elements",
    expected="An inline script does not contain `</script`, which ends it even inside a string or a comment.",
    fix="Write it as `<\\/script`. "
    "If you inline a bundle with String.replace, pass a function, so that `$&` stays as it is.",
)
def closing_tag(document: Document) -> Findings:
    if (position := document.page.early_script_end) is not None:
        html = document.view.html
        line, around = html.count("\n", 0, position) + 1, html[max(0, position - 30) : position + 30]
        yield f"a script ends early, on line {line}, and the rest of it shows as text: {shown(around)}"


@rule(
    Document,
    "html.bare-import",
    "error",
    "https://html.spec.whatwg.org/multipage/webappapis.html#resolve-a-module-specifier",
    expected="A module imports only what a browser can resolve.",
    fix="Bundle the view, or add an import map and declare its origins in `resourceDomains`.",
)
def bare_import(document: Document) -> Findings:
    return [f"a module imports {shown(name)}, so none of it runs" for name in document.page.bare_imports]


@rule(
    Document,
    "html.local-url",
    "warning",
    apps_clause("ui-resource-format"),
    expected="A deployed view loads nothing from localhost, which is the user's own machine.",
    fix="Build the view with its public address, or inline the asset.",
)
def local_url(document: Document) -> Findings:
    survey = document.view.survey
    public = address_of(survey.connector_url or survey.target.url)
    addresses = [address for use in document.page.uses if (address := address_of(use.url))]
    local = dict.fromkeys(address.origin for address in addresses if reaches_this_machine(address.host))
    if local and public and not reaches_this_machine(public.host):
        yield f"it loads from {some(local)}"


@rule(
    Document,
    "html.mixed-content",
    "warning",
    "https://www.w3.org/TR/mixed-content/",
    expected="The document loads over https, since hosts serve it over https.",
    fix="Use https:// or wss://.",
)
def mixed_content(document: Document) -> Findings:
    addresses = [address for use in document.page.uses if (address := address_of(use.url))]
    plain = [
        address for address in addresses if address.scheme in ("http", "ws") and not reaches_this_machine(address.host)
    ]
    return [f"it loads from {origin}" for origin in dict.fromkeys(address.origin for address in plain)]


@rule(
    Document,
    "html.parent-access",
    "warning",
    apps_clause("1-iframe-sandboxing"),
    expected="The view reaches its host only through postMessage.",
    fix="Read what the view needs from the host context and the tool's result.",
)
def parent_access(document: Document) -> Findings:
    if found := _PARENT_ACCESS.search(document.page.code):
        yield f"a script uses {found[0]}"


@rule(
    Document,
    "html.viewport-height",
    "note",
    apps_clause("container-dimensions"),
    expected="The page's height comes from its content, since the host sizes the frame from the page.",
    fix="Drop the rule, or give a height in pixels. "
    "A page as tall as its frame stays at the first height, or keeps growing.",
)
def viewport_height(document: Document) -> Findings:
    return document.page.viewport_heights[:1]


@rule(
    Document,
    "html.own-policy",
    "note",
    apps_clause("host-behavior"),
    expected="The policy is declared in `_meta.ui.csp`. One in the document can only narrow the host's.",
    fix="Declare origins in `_meta.ui.csp`, and remove the <meta> element unless you mean it to forbid more.",
)
def own_policy(document: Document) -> Findings:
    if document.page.own_policy:
        yield f"a <meta> element sets {shown(document.page.own_policy)}"
