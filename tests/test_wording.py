"""Keeps words that puzzle a reader out of the help, the messages, the pages and the manual."""

import ast
import re

import pytest

from tests.support.paths import ROOT

INSTEAD = {
    r"came(?! from| with| through)": "got, or arrived",
    r"mend(s|ed|ing)?": "fix",
    r"dut(y|ies)": "requirement",
    r"met": "reached",
    r"laid to": "matched to",
    r"lapse[sd]?": "expires, or times out",
    r"held (to|against)": "checked against",
    r"wreck(s|ed)?": "break",
    r"shake[sn]? hands": "does the handshake",
    r"in force": "active",
    r"all the same": "anyway",
    r"for ever": "forever",
}
_DIALECT = re.compile(rf"\b(?:{'|'.join(INSTEAD)})\b", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?\*/|(?:^|(?<=\s))//[^\n]*", re.DOTALL)


def _shown_text(path):
    source = path.read_text("utf-8")
    if path.suffix != ".py":
        return source if path.suffix == ".md" else _COMMENT.sub("", source)
    if not _DIALECT.search(source):
        return ""
    nodes = list(ast.walk(ast.parse(source)))
    # The docstring of a command is its help.
    docstrings = set() if path.parent.name == "commands" else {n.value for n in nodes if isinstance(n, ast.Expr)}
    return "\n".join(str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)


@pytest.mark.parametrize(
    "pattern",
    ["debug_server/**/*.py", "debug_server/**/*.j2", "views/**/*.js", "views/**/*.html", "docs/**/*.md", "README.md"],
)
def test_users_read_only_ordinary_words(pattern):
    paths = list(ROOT.glob(pattern))
    found = [
        f"{path.relative_to(ROOT)} says {word[0]!r}: write {better}"
        for path in paths
        for word in _DIALECT.finditer(" ".join(_shown_text(path).split()))
        for dialect, better in INSTEAD.items()
        if re.fullmatch(dialect, word[0].lower())
    ]
    assert paths and not found, "\n".join(found)
