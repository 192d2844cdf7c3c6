import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.schemas.defaults import with_defaults

SCHEMA = {
    "properties": {
        "units": {"default": "metric"},
        "days": {"$ref": "#/$defs/days"},
        "note": {"default": None},
        "place": {"properties": {"country": {"default": "NO"}}},
        "next": {"$ref": "#"},
    },
    "allOf": [{"properties": {"loud": {"default": False}}}, {"$ref": "#"}],
    "$defs": {"days": {"default": 0}},
}
TOP = {"units": "metric", "days": 0, "loud": False}
KEYS = st.sampled_from(["properties", "default", "$ref", "allOf", "a"])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, "#", "#/properties/a", "#/no"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@pytest.mark.parametrize(
    ("arguments", "filled"),
    [
        ({}, TOP),
        ({"units": None}, {**TOP, "units": None}),
        ({"place": {}, "next": {"days": 2}}, {**TOP, "place": {"country": "NO"}, "next": {**TOP, "days": 2}}),
    ],
)
def test_what_is_not_given_gets_its_default(arguments, filled):
    assert with_defaults(arguments, SCHEMA) == filled


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(KEYS, VALUES, max_size=3), VALUES)
def test_no_schema_changes_what_was_given(arguments, schema):
    filled = with_defaults(arguments, schema)
    assert all(filled[name] == value for name, value in arguments.items() if not isinstance(value, dict))
    assert filled.keys() >= arguments.keys()
