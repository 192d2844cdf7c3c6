import json

from hypothesis import given

from debug_server.protocol.outline import compare, outline, require_outline
from tests.host_checks.values import json_values


def changes(sent, received):
    return {each.path: each.change for each in compare("", outline(sent), outline(received)) if each.change != "intact"}


@given(json_values)
def test_a_value_equals_itself_in_any_order_of_keys(value):
    assert require_outline(outline(value))
    assert changes(value, json.loads(json.dumps(value, sort_keys=True))) == {}


@given(json_values, json_values)
def test_values_that_differ_have_a_difference(sent, received):
    assert sent == received or changes(sent, received)


def test_a_difference_is_named_at_its_deepest_place():
    sent = {"a/b": [1, {"c": "x", "d": None}], "flag": True, "order": ["ab", "cd"]}
    received = {"a/b": [1.0, {"c": "y", "e": None}], "flag": 1, "order": ["cd", "ab"]}
    assert changes(sent, received) == {
        "/a~1b/1/c": "changed",
        "/a~1b/1/d": "dropped",
        "/a~1b/1/e": "added",
        "/flag": "changed",
        "/order/0": "changed",
        "/order/1": "changed",
    }


def test_a_wide_or_deep_value_has_a_small_outline_that_still_shows_a_change():
    def sample(last):
        deep = last
        for _ in range(5000):
            deep = [deep]
        return {"wide": [*range(50_000), last], "deep": deep, "same": "x" * 3_000_000}

    assert len(json.dumps(outline(sample(1)))) < 1000
    assert changes(sample(1), sample(2)) == {"/wide": "changed", "/deep" + "/0" * 7: "changed"}
    assert outline(list(range(300_000))) is None


def test_an_outline_holds_no_text_but_types():
    text = json.dumps(outline({"password": "hunter", "type": "image", "text": "TEXT-3F9A2C"}))
    assert "hunter" not in text and "3F9A2C" not in text and "image" in text
