"""Whatever stands under a secret's name is hidden, and nothing else."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.journal.body import Body
from debug_server.protocol.redaction import mask_body

SECRET_NAMES = ("token", "apiKey", "password", "credentials", "secrets", "tokens")
names = st.sampled_from([*SECRET_NAMES, "plain", "maxTokens", "progressToken", "[{"])
# Text that is a secret wherever it stands, such as a URL with a password, is masked by other rules.
texts = st.text("\"'\\[]{}:,1é\n x")
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(names, values, min_size=1)


def hidden(value, is_secret=False):
    if isinstance(value, dict):
        return {name: hidden(member, is_secret or name in SECRET_NAMES) for name, member in value.items()}
    if isinstance(value, list):
        return [hidden(member, is_secret) for member in value]
    return "[masked]" if is_secret and type(value) in (str, int, float) and value != "" else value


@given(documents, st.sampled_from([None, 1]))
def test_a_masked_body_keeps_its_shape(document, indent):
    assert json.loads(mask_body(json.dumps(document, indent=indent).encode())) == hidden(document)


@given(documents, st.sampled_from([None, 1]), st.integers(1, 3))
def test_so_does_json_inside_strings(document, indent, depth):
    body = json.dumps(document, indent=indent)
    for _ in range(depth):
        body = json.dumps({"text": body})
    masked = json.loads(mask_body(body.encode()))
    for _ in range(depth):
        masked = json.loads(masked["text"])
    assert masked == hidden(document)


@given(documents, st.integers(1, 20))
def test_a_secret_is_masked_wherever_the_writes_are_cut(document, size):
    data, body = json.dumps(document).encode(), Body(100_000)
    for start in range(0, len(data), size):
        body.add(data[start : start + size])
    assert json.loads(body.excerpt) == hidden(document)


@pytest.mark.parametrize("unfinished", [r"{\"token\": [\"a", "{'token': ['a", r"{\"token\": {"])
def test_an_unfinished_value_in_a_string_does_not_uncover_the_next_secret(unfinished):
    masked = json.loads(mask_body(f'{{"text": "{unfinished}", "password": "b", "plain": "c"}}'.encode()))
    assert (masked["password"], masked["plain"]) == ("[masked]", "c")
