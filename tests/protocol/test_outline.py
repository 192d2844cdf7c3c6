import pytest

from debug_server.protocol.outline import Difference


@pytest.mark.parametrize(
    ("sent", "received", "words"),
    [
        ("text of 198716 #5b", "text of 1 #90", "from 198,716 characters (#5b) to 1 character (#90)"),
        ("list of 3 #a", "object of 0 #0", "from 3 items (#a) to 0 keys (#0)"),
        ('"image/png"', "null", 'from "image/png" to null'),
    ],
)
def test_a_change_is_told_in_plain_words(sent, received, words):
    assert str(Difference("/result/x", "changed", sent, received)) == f"/result/x changed {words}"
