"""Our JSON writer against the browser's own."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.documents import VIEWS

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=20)


@pytest.fixture
def module(page):
    source = (VIEWS / "common" / "json-text.js").read_text("utf-8")
    return page.evaluate_handle("source => import(`data:text/javascript,${encodeURIComponent(source)}`)", source)


@given(value=values, indent=st.sampled_from(["", "  "]), limit=st.integers(1, 300))
def test_it_writes_json_as_the_browser_does_and_cuts_it_at_the_limit(module, value, indent, limit):
    ours, theirs, cut_is_a_prefix, length = module.evaluate(
        """({jsonText, characters}, [text, indent, limit]) => {
            const value = JSON.parse(text);
            const whole = JSON.stringify(value, null, indent);
            const cut = whole.length > limit ? whole.slice(0, limit) + "…" : whole;
            return [jsonText(value, {indent}), whole, jsonText(value, {indent, limit}) === cut, characters(whole)];
        }""",
        [json.dumps(value), indent, limit],
    )
    assert ours == theirs
    assert cut_is_a_prefix
    assert length == len(theirs)


def test_nesting_has_no_limit_and_a_shared_value_is_no_cycle(module):
    nested = "({jsonText}) => jsonText(Array.from({length: 1e5}).reduce(inner => [inner], 0))"
    assert module.evaluate(nested) == "[" * 100_000 + "0" + "]" * 100_000
    assert module.evaluate("({jsonText}) => { const twice = [NaN]; return jsonText([twice, twice]) }") == (
        '[["<Number NaN>"],["<Number NaN>"]]'
    )
