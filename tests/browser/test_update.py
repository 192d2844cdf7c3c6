"""Redrawing in place, which every page relies on to keep the reader's place."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.documents import VIEWS

SETUP = """async () => {
  Object.assign(window, await import("/common/dom.js"), await import("/common/update.js"));
  window.root = document.body.appendChild(element("div"));
}"""


@pytest.fixture(scope="module")
def blank(browser):
    page = browser.new_page()
    page.route("**/*.js", lambda route: route.fulfill(path=VIEWS / route.request.url.split("/", 3)[3]))
    page.route("http://localhost/", lambda route: route.fulfill(content_type="text/html", body="<!doctype html>"))
    page.goto("http://localhost/")
    page.evaluate(SETUP)
    return page


ATTRIBUTES = st.dictionaries(st.sampled_from(["data-key", "class", "title"]), st.sampled_from("abc"))
TREES = st.recursive(
    st.sampled_from(["x", "y", "<b>"]),
    lambda inner: st.tuples(st.sampled_from(["p", "div"]), ATTRIBUTES, st.lists(inner, max_size=4)),
    max_leaves=12,
)


@given(st.lists(TREES, max_size=5))
def test_whatever_was_there_the_result_is_what_was_asked_for(blank, trees):
    assert blank.evaluate(
        """(trees) => {
          const build = (tree) => (Array.isArray(tree) ? element(tree[0], tree[1], tree[2].map(build)) : tree);
          update(root, trees.map(build));
          return root.isEqualNode(element("div", {}, trees.map(build)));
        }""",
        trees,
    )


def test_the_readers_place_outlasts_new_changed_and_dropped_rows(blank):
    blank.evaluate("""() => {
      const row = (key, note) => element("details", {"data-key": key}, element("summary", {}, note),
        element("p", {style: "height: 20px; overflow: auto; width: 1em"}, "one two three four"), element("input"));
      window.draw = (keys, note) => update(root, [...keys].map((key) => row(key, note)));
      draw("ab", "old");
    }""")
    row = blank.locator("[data-key=b]")
    row.locator("summary").click()
    row.locator("input").fill("typed")
    row.locator("p").evaluate("(p) => { p.scrollTop = 15; getSelection().selectAllChildren(p) }")
    blank.evaluate("draw('cdb', 'new')")
    assert blank.locator("details[open] summary").all_inner_texts() == ["new"]
    assert row.locator("input").evaluate("(input) => [input.value, input.matches(':focus')]") == ["typed", True]
    assert row.locator("p").evaluate("(p) => [p.scrollTop, String(getSelection())]") == [15, "one two three four"]


def test_a_listener_is_the_newest_unless_the_version_is_the_same(blank):
    press = """([version, value]) => {
      update(root, element("button", {"data-version": version, onclick: () => (window.got = value)}));
      const hadFocus = root.firstChild.matches(":focus");
      root.firstChild.focus();
      root.firstChild.click();
      return [got, hadFocus];
    }"""
    pressed = [blank.evaluate(press, step) for step in [[None, 1], [None, 2], ["v", 3], ["v", 4]]]
    assert pressed == [[1, False], [2, True], [3, True], [3, True]]
