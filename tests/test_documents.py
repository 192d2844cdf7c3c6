"""Putting a page together changes nothing that its code says or does."""

import json
import re
import subprocess

from debug_server import documents
from debug_server.documents import VIEWS, script
from tests.support.client import VIEW_URI
from tests.support.paths import NODE, PEERS, TESTS

TRICKY = r"""
// A comment with a ` and a " in it.
export const nested = (inner) => `first  line
    // not a comment

    /* nor is this */
export const inside = 1;
import { a } from "./nowhere.js";
  ${inner ? `  inner // ${`  deeper  `}
     indented` : "  "}  last`;
export const matches = (text) => [/  \/\/ [/*] `/.test(text), text.length / 2 / 1];
export const continued = "one \
    // two";
export const closing = "</script>";
"""
ENTRY = """
import { closing, continued as joined, matches, nested } from "./tricky.js";
console.log(JSON.stringify([nested(process.argv.length), matches("  // * `"), joined, closing]));
"""


def node(*words, text=None):
    return json.loads(subprocess.run([NODE, *words], input=text, capture_output=True, text=True, check=True).stdout)


def test_tricky_code_does_the_same_after_it_is_linked_and_minified(tmp_path, monkeypatch):
    for name, code in {"tricky.js": TRICKY, "entry.js": ENTRY, "package.json": '{"type": "module"}'}.items():
        (tmp_path / name).write_text(code)
    monkeypatch.setattr(documents, "VIEWS", tmp_path)
    linked = script("entry.js")
    assert "A comment" not in linked and "</script" not in linked
    assert node("--input-type=module", text=linked) == node(tmp_path / "entry.js")


def test_a_parser_finds_every_literal_of_every_module_unchanged():
    paths = sorted(VIEWS.rglob("*.js"))
    sources = [path.read_text("utf-8") for path in paths]
    linked = [script(str(path.relative_to(VIEWS))) for path in paths]
    found = node(TESTS / "support" / "literals.js", text=json.dumps(sources + linked))
    compared = 0
    for path, code, before, after in zip(paths, linked, found, found[len(paths) :], strict=False):
        # The library gives back unchanged what it cannot parse.
        assert code.startswith("const $module0=") or "$module" not in code, path
        # A plain word may become a property's name, and neighbouring strings may be joined.
        fragile = [text for text in before if re.search(r"[\s/\\`]", text)]
        assert [text for text in fragile if text not in "".join(after)] == [], path
        compared += len(fragile)
    assert compared > 500


def test_the_view_is_within_half_the_size_of_the_official_debug_servers(client):
    official = PEERS / "@modelcontextprotocol" / "server-debug" / "dist" / "mcp-app.html"
    served = client.result("resources/read", {"uri": VIEW_URI})["contents"][0]["text"]
    assert len(served.encode()) <= official.stat().st_size / 2
