"""Puts a page under `views/` together as one self-contained HTML document, with no Node.

A page is `views/<name>/index.html`. Its stylesheets and its module script are inlined. Modules use
`import { a, b } from "./x.js";` and `export` in front of a declaration, and do not import in a circle.
"""

import re
from functools import cache
from pathlib import Path

import orjson

from debug_server.protocol.spec import Json

_PACKAGE = Path(__file__).parent
# The wheel holds the views inside the package; a checkout holds them beside it.
VIEWS = _PACKAGE / "views" if (_PACKAGE / "views").is_dir() else _PACKAGE.parent / "views"

CONFIG_SLOT = '<script type="application/json" id="config">{}</script>'

_STYLESHEET = re.compile(r'<link rel="stylesheet" href="([^"]+)" ?/?>')
_SCRIPT = re.compile(r'<script type="module" src="([^"]+)"></script>')
_IMPORT = re.compile(r'^import \{([^}]*)\} from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|class|const) (\w+))", re.MULTILINE)
_COMMENT_LINES = re.compile(r"^[ \t]*(?:/\*(?:[^*]|\*(?!/))*\*/|//.*)[ \t]*$", re.MULTILINE)


def document(name: str, config: Json) -> str:
    """The page, with `config` as the JSON in its `#config` element."""
    before, _, after = _assemble(name).partition(CONFIG_SLOT)
    # With no "<" left, nothing in the values can close the element or open a comment.
    inert_json = orjson.dumps(config).decode().replace("<", "\\u003c")
    return before + CONFIG_SLOT.replace("{}", inert_json) + after


@cache
def script(path: str) -> str:
    """A module under `views/` and all that it imports, as one script."""
    return _link(VIEWS / path)


@cache
def _assemble(name: str) -> str:
    folder = VIEWS / name
    html = _compact((folder / "index.html").read_text("utf-8"))
    html = _STYLESHEET.sub(lambda link: f"<style>{_read_code(folder / link[1])}</style>", html)
    return _SCRIPT.sub(lambda tag: f'<script type="module">{_link(folder / tag[1])}</script>', html)


def _link(entry: Path) -> str:
    """The entry module after everything that it imports, each in a scope of its own."""
    names: dict[Path, str] = {}
    scopes: list[str] = []

    def include(path: Path) -> str:
        path = path.resolve()
        if path not in names:
            source = _IMPORT.sub(
                lambda line: f"const {{{line[1].replace(' as ', ': ')}}} = {include(path.parent / line[2])};",
                _COMMENT_LINES.sub("", path.read_text("utf-8")),
            )
            exports = ", ".join(export[2] for export in _EXPORT.finditer(source))
            body = _compact(_EXPORT.sub(r"\1", source))
            names[path] = f"$module{len(names)}"
            scopes.append(f"const {names[path]} = (() => {{\n{body}\nreturn {{{exports}}};\n}})();")
        return names[path]

    include(entry)
    return "\n".join(scopes).replace("</script", r"<\/script")


def _read_code(path: Path) -> str:
    return _compact(_COMMENT_LINES.sub("", path.read_text("utf-8")))


def _compact(source: str) -> str:
    return "\n".join(filter(None, map(str.strip, source.split("\n"))))
