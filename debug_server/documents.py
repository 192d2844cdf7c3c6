"""Puts a page under `views/` together as one self-contained HTML document, with no Node.

A page is `views/<name>/index.html`. Its stylesheets and its module script are minified and inlined. Modules use
`import { a, b } from "./x.js";` and `export` in front of a declaration, and do not import in a circle.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal

import orjson
import tree_sitter_javascript
from tree_sitter import Language, Parser, Query, QueryCursor

from debug_server.protocol.spec import Json

_PACKAGE = Path(__file__).parent
# The wheel holds the views inside the package; a checkout holds them beside it.
VIEWS = _PACKAGE / "views" if (_PACKAGE / "views").is_dir() else _PACKAGE.parent / "views"

CONFIG_SLOT = '<script type="application/json" id="config">{}</script>'

_STYLESHEET = re.compile(r'<link rel="stylesheet" href="([^"]+)" ?/?>')
_SCRIPT = re.compile(r'<script type="module" src="([^"]+)"></script>')
_IMPORT = re.compile(r'import \{([^}]*)\} from "([^"]+)";')
_DECLARATION = re.compile(rb" (?:async )?(?:function\*?|class|const) (\w+)")
_JAVASCRIPT = Language(tree_sitter_javascript.language())
# The minifier keeps comments, which are a third of the code.
_NOT_LINKED = Query(_JAVASCRIPT, '[(comment) (import_statement) "export"] @node')


def document(name: str, config: Json) -> str:
    """The page, with `config` as the JSON in its `#config` element."""
    before, _, after = _assemble(name).partition(CONFIG_SLOT)
    # With no "<" left, nothing in the values can close the element or open a comment.
    inert_json = orjson.dumps(config).decode().replace("<", "\\u003c")
    return before + CONFIG_SLOT.replace("{}", inert_json) + after


@cache
def script(path: str) -> str:
    """A module under `views/` and all that it imports, as one script."""
    return _minified("script", link(path))


@cache
def _assemble(name: str) -> str:
    folder = VIEWS / name
    html = _read(folder / "index.html")
    html = _STYLESHEET.sub(lambda tag: f"<style>{_minified('style', _read(folder / tag[1]))}</style>", html)
    return _SCRIPT.sub(lambda tag: f'<script type="module">{script(f"{name}/{tag[1]}")}</script>', html)


def link(entry: str) -> str:
    """The entry module after everything that it imports, each in a scope of its own. It is not minified."""
    names: dict[Path, str] = {}
    scopes: list[str] = []

    def include(path: Path) -> str:
        path = path.resolve()
        if path not in names:
            body, exports = _as_function_body(path, include)
            names[path] = f"$module{len(names)}"
            scopes.append(f"const {names[path]} = (() => {{\n{body}\nreturn {{{','.join(exports)}}};\n}})();")
        return names[path]

    include(VIEWS / entry)
    return "\n".join(scopes).replace("</script", r"<\/script")


def _as_function_body(path: Path, include: Callable[[Path], str]) -> tuple[str, list[str]]:
    """A module's code, and the names that it exports. `include` gives the variable that holds another module."""
    source = _read(path).encode()
    found = QueryCursor(_NOT_LINKED).captures(Parser(_JAVASCRIPT).parse(source).root_node).get("node", [])
    parts: list[str] = []
    exports: list[str] = []
    position = 0
    for node in sorted(found, key=lambda node: node.start_byte):
        parts.append(source[position : node.start_byte].decode())
        position = node.end_byte
        if statement := _IMPORT.fullmatch(source[node.start_byte : position].decode()):
            parts.append(f"const {{{statement[1].replace(' as ', ':')}}} = {include(path.parent / statement[2])};")
        elif node.type == "export" and (declaration := _DECLARATION.match(source, position)):
            exports.append(declaration[1].decode())
        elif node.type != "comment":
            raise ValueError(f"{path.name}:{node.start_point.row + 1}: this form of import or export cannot be linked")
    return " ".join([*parts, source[position:].decode()]), exports


def _minified(tag: Literal["script", "style"], code: str) -> str:
    """The library takes only HTML, so the code goes through it inside an element."""
    # It takes 10 MB, which a command that shows no page does not need.
    import minify_html

    start, end = ("<script type=module>" if tag == "script" else "<style>"), f"</{tag}>"
    return minify_html.minify(start + code + end, minify_js=True, minify_css=True).removeprefix(start).removesuffix(end)


def _read(path: Path) -> str:
    return path.read_text("utf-8")
