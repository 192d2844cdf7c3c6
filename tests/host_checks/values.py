"""JSON values that JavaScript holds exactly."""

from hypothesis import strategies as st

_text = st.text(st.characters(codec=None), max_size=12)
_keys = st.sampled_from(["type", "mimeType", "text", "__proto__", "a/b~", "0"]) | _text
_leaves = (
    st.none()
    | st.booleans()
    | st.integers(-(2**53), 2**53)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["text", "image/png"])
    | _text
)
json_values = st.recursive(
    _leaves, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_keys, inner, max_size=4)
)
