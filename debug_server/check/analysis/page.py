"""Reads a view's HTML without running it: what it loads, and the code in it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode

from debug_server.bounded import within_time
from debug_server.protocol.values import object_at

Kind = Literal["script", "style", "image", "font", "media", "frame", "object", "connect", "base"]

# The parser's time grows with the square of the nesting, which only the number of tags bounds.
MAX_TAGS = 50_000
# It also grows with the square of one tag's attributes, so a longer document is parsed against the clock.
_LONG_DOCUMENT = 1_000_000

_SOURCES: dict[str, list[tuple[str, Kind]]] = {
    "img": [("src", "image"), ("srcset", "image")],
    "source": [("src", "media"), ("srcset", "image")],
    "video": [("src", "media"), ("poster", "image")],
    "audio": [("src", "media")],
    "track": [("src", "media")],
    "image": [("href", "image"), ("xlink:href", "image")],
    "iframe": [("src", "frame")],
    "object": [("data", "object")],
    "embed": [("src", "object")],
    "base": [("href", "base")],
}
_PRELOADS: dict[str, Kind] = {"style": "style", "font": "font", "image": "image", "fetch": "connect"}
# Its stylesheets come from one origin and their fonts from another, which is easy to leave undeclared.
_GOOGLE_FONTS = re.compile(r"(?:https?:)?//fonts\.googleapis\.com/")
_SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
_SCRIPT_TAG = re.compile(r"<(/?)script(?=[\s/>])", re.IGNORECASE)
_BLANK = r"(?:\s|//[^\n]*|/\*.*?\*/)*+"
_LEADING_IMPORT = re.compile(
    rf"""{_BLANK}import\s*+(?:[\w$*{{}},\s]{{0,2000}}?from\s*)?["']([^"'\n]+)["']\s*;?""", re.DOTALL
)
# Further down a module, an import is known by starting a line. It could still be inside a string.
_LATER_IMPORT = re.compile(r"""^[ \t]*+import\s*+(?:[\w$*{},\s]{0,2000}?from\s*)?["']([^"'\n]+)["']""", re.MULTILINE)
# Only a comment that starts its line: anywhere else, it takes a parser to tell one from a string.
_COMMENT = re.compile(r"^[ \t]*+(?://[^\n]*|/\*.*?(?:\*/|\Z))", re.MULTILINE | re.DOTALL)
_LOADS_CODE = re.compile(r"""\bimport\(|createElement\(\s*["'`]script""")
_URL_LITERAL = r"""["'`]((?:(?:https?|wss?)://|\.{0,2}/(?=\w))[^"'`\s]{1,2000})"""
_SCRIPT_USES: list[tuple[str, Kind, str]] = [
    ("fetch()", "connect", r"fetch(?<![\w$]fetch)\(\s*"),
    ("WebSocket()", "connect", r"WebSocket\(\s*"),
    ("EventSource()", "connect", r"EventSource\(\s*"),
    ("sendBeacon()", "connect", r"sendBeacon\(\s*"),
    ("XMLHttpRequest", "connect", r"""\.open\(\s*["'](?:GET|POST|PUT|PATCH|DELETE)["']\s*,\s*"""),
    ("import()", "script", r"import\(\s*"),
]


class Use(NamedTuple):
    kind: Kind
    url: str
    where: str
    # False for an address in code or an import map, which may never be loaded.
    is_certain: bool = True


@dataclass
class Page:
    is_parsed: bool = False
    uses: list[Use] = field(default_factory=list)
    # The inline scripts and event handlers, joined.
    code: str = ""
    # Names that a module imports and no import map resolves.
    bare_imports: list[str] = field(default_factory=list)
    # The code may fetch more code, from an address that cannot be read off it.
    may_load_code: bool = False
    own_policy: str = ""
    # Where a closing tag inside a script's code ends the script.
    early_script_end: int | None = None
    # The declarations that tie the height of `html` or `body` to the frame's.
    viewport_heights: list[str] = field(default_factory=list)

    @property
    def has_outside_code(self) -> bool:
        return any(use.kind in ("script", "frame") for use in self.uses) or bool(self.bare_imports)


@lru_cache(maxsize=4)
def read_page(html: str) -> Page:
    if html.count("<") > MAX_TAGS and len(re.findall("<[a-zA-Z]", html)) > MAX_TAGS:
        return Page()
    return _parse(html) if len(html) < _LONG_DOCUMENT else within_time(_parse, html) or Page()


def _parse(html: str) -> Page:
    page = Page(is_parsed=True)
    scripts: list[str] = []
    mapped: dict[str, Any] = {}
    modules: list[str] = []
    tree = LexborHTMLParser(html.encode(errors="replace").decode())
    page.early_script_end = _early_script_end(html, tree)
    tree.strip_tags(["noscript"], recursive=True)
    for node in tree.css("*"):
        attributes = {name: value or "" for name, value in node.attributes.items()}
        page.uses += _element_uses(node, attributes)
        scripts += (value for name, value in attributes.items() if name.startswith("on"))
        _read_css(page, attributes.get("style", ""), "a style attribute")
        kind = attributes.get("type", "").strip().lower()
        if node.tag == "style":
            _read_css(page, node.text(), "<style>")
        elif node.tag == "meta" and attributes.get("http-equiv", "").lower() == "content-security-policy":
            page.own_policy = attributes.get("content", "")
        elif node.tag == "script" and kind == "importmap":
            with suppress(ValueError, RecursionError):
                mapped |= object_at(json.loads(node.text()), "imports")
        elif node.tag == "script" and kind in _SCRIPT_TYPES and "src" not in attributes:
            scripts.append(node.text())
            modules += scripts[-1:] if kind == "module" else []
    page.code = "\n".join(scripts)
    if any(use.kind == "style" and _GOOGLE_FONTS.match(use.url) for use in page.uses):
        page.uses.append(Use("font", "https://fonts.gstatic.com/s/", "the Google Fonts stylesheet"))
    _resolve_imports(page, [name for code in modules for name in _leading_imports(code)], mapped)
    _read_code(page, modules)
    return page


def _early_script_end(html: str, tree: LexborHTMLParser) -> int | None:
    """Such a script leaves a closing tag over, which the parser drops, with code in front of it."""
    tags = list(_SCRIPT_TAG.finditer(html))
    for first, second in pairwise(tags):
        if first[1] and second[1] and re.search(r"[;(){}]", html[first.end() : second.start()]):
            kept = sum(map(bool, _SCRIPT_TAG.findall(tree.html or "")))
            # Inside `<!--<script>`, a closing tag ends nothing.
            is_code = any(html[first.start() : second.start()] in script.text() for script in tree.css("script"))
            return first.start() if kept < sum(bool(tag[1]) for tag in tags) and not is_code else None
    return None


def _read_code(page: Page, modules: list[str]) -> None:
    """Adds what the scripts seem to load. Only running them would tell for sure."""
    code = _COMMENT.sub("", page.code)
    for name, kind, call in _SCRIPT_USES:
        # A host that a template fills in is not known here.
        urls = [url for url in re.findall(call + _URL_LITERAL, code) if not re.match(r"\w+://[^/]*\$\{", url)]
        page.uses += (Use(kind, url, name, is_certain=False) for url in urls)
    imported = [name for module in modules for name in _LATER_IMPORT.findall(_COMMENT.sub("", module))]
    page.uses += (Use("script", url, "import", is_certain=False) for url in imported if "://" in url)
    page.may_load_code = bool(imported or _LOADS_CODE.search(code))


def _element_uses(node: LexborNode, attributes: dict[str, str]) -> Iterator[Use]:
    sources = _SOURCES.get(node.tag or "", [])
    relations = attributes.get("rel", "").lower().split()
    if node.tag == "script" and attributes.get("type", "").strip().lower() in _SCRIPT_TYPES:
        sources = [] if "nomodule" in attributes else [("src", "script")]
    elif node.tag == "link" and "stylesheet" in relations:
        sources = [("href", "style")]
    elif node.tag == "link" and "preload" in relations and attributes.get("as") in _PRELOADS:
        sources = [("href", _PRELOADS[attributes["as"]])]
    elif node.tag == "iframe" and "srcdoc" in attributes:
        sources = []
    for name, kind in sources:
        value = attributes.get(name, "").strip()
        urls = re.findall(r"([^\s,]\S*[^\s,])(?:,|\s[^,]*|$)", value[:10_000]) if name == "srcset" else [value]
        yield from (Use(kind, url, f"<{node.tag} {name}>") for url in urls if url)


def _leading_imports(code: str) -> Iterator[str]:
    """The imports that open a module. Further down, the same words could be inside a string."""
    position = 0
    while found := _LEADING_IMPORT.match(code, position):
        yield found[1]
        position = found.end()


def _resolve_imports(page: Page, imported: list[str], mapped: dict[str, Any]) -> None:
    for name in imported:
        folders = [name[: index + 1] for index, char in enumerate(name[:300]) if char == "/"]
        target = next((mapped[key] for key in [name, *reversed(folders)] if isinstance(mapped.get(key), str)), None)
        if target or re.match(r"\.{0,2}/|[a-z]+:", name):
            page.uses.append(Use("script", target or name, "import"))
        else:
            page.bare_imports.append(name)
    page.uses += (Use("script", url, "the import map", False) for url in mapped.values() if isinstance(url, str))


def _read_css(page: Page, css: str, where: str) -> None:
    if not re.search(r"url\(|@import|image-set|vh", css, re.IGNORECASE):
        return
    tokens = tinycss2.parse_component_value_list(css, skip_comments=True)
    pending: list[tuple[list[Any], Kind]] = [(tokens, "image")]
    while pending:
        siblings, outer = pending.pop()
        at_rule, start = "", 0
        for index, token in enumerate(siblings):
            kind: Kind = "style" if at_rule == "import" else "font" if at_rule == "font-face" else outer
            if token.type == "at-keyword":
                at_rule = token.lower_value
            elif at_rule not in ("namespace", "supports"):
                page.uses += (Use(kind, url.strip(), where) for url in _css_urls(token, at_rule) if url.strip())
            if token.type == "function" and at_rule != "supports":
                pending.append((token.arguments, kind))
            elif token.type == "{} block":
                pending.append((token.content, kind))
                if siblings is tokens:
                    page.viewport_heights += _viewport_heights(siblings[start:index], token.content)
            if token.type == "{} block" or token == ";":
                at_rule, start = "", index + 1


def _css_urls(token: Any, at_rule: str) -> list[str]:
    if token.type == "url" or (token.type == "string" and at_rule == "import"):
        return [token.value]
    if token.type == "function" and token.lower_name in ("url", "image-set", "-webkit-image-set"):
        return [argument.value for argument in token.arguments if argument.type == "string"]
    return []


def _viewport_heights(prelude: list[Any], block: list[Any]) -> Iterator[str]:
    selector = "".join(str(getattr(token, "value", "?")) for token in prelude).strip()
    if not {"html", "body", ":root"} & {part.strip() for part in selector.split(",")}:
        return
    for declaration in tinycss2.parse_blocks_contents(block):
        if declaration.type == "declaration" and declaration.lower_name in ("height", "min-height"):
            for token in declaration.value:
                if token.type == "dimension" and token.lower_unit.endswith("vh") and token.value >= 100:
                    yield f"{selector} {{ {declaration.lower_name}: {token.representation}{token.lower_unit} }}"
