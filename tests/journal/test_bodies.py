"""What an entry shows of a body that is compressed, or longer than its excerpt."""

import gzip
import hashlib
import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.journal.body import Body

ROOM = 200
PROGRESS = b'{"jsonrpc":"2.0","method":"notifications/progress","params":{"data":{"error":1}}}'
RESULT = b'{"jsonrpc":"2.0","id":1,"result":{"content":[]}}'
FRAMES = [b"%b\n", b"data: %b\n\n", b"event: message\r\ndata: %b\r\n\r\n", b"id: 1\rdata:%b\r\r"]


def written(whole, step=10**9, **options):
    body = Body(ROOM)
    for start in range(0, len(whole), step):
        body.add(whole[start : start + step], **options)
    return body


@given(st.sampled_from(FRAMES), st.integers(2, 40), st.integers(0, 3), st.integers(1, 500))
def test_the_result_is_kept_whatever_came_before_or_after_it(frame, before, after, step):
    whole = b"".join(frame % message for message in [*[PROGRESS] * before, RESULT, *[PROGRESS] * after])
    body = written(whole, step)
    described = body.describe()
    assert described["lastReply"] == {"body": (frame % RESULT).decode(), "truncated": False}
    assert described["sha256"] == hashlib.sha256(whole).hexdigest()
    assert ROOM < body.weight <= 3 * ROOM


@given(st.sampled_from(FRAMES), st.integers(1, 500))
def test_also_after_a_first_message_that_fills_the_excerpt(frame, step):
    whole = frame % PROGRESS.replace(b"1", b"1" * 3 * ROOM) + frame % RESULT
    assert written(whole, step).describe()["lastReply"]["body"] == (frame % RESULT).decode()


@given(st.sampled_from(FRAMES), st.integers(1, 500))
def test_a_late_result_is_masked_and_bounded(frame, step):
    result = b'{"id":1,"result":{"password":"hunter2hunter2","text":"%b"}}' % (b"x" * 1000)
    described = written(frame % PROGRESS * 9 + frame % result, step).describe()
    assert '"password":"[masked]"' in described["lastReply"]["body"] and "hunter" not in str(described)
    assert described["lastReply"]["truncated"] and len(described["lastReply"]["body"]) < 2 * ROOM
    assert (described["masked"], described["sha256"]) == (True, None)


@given(st.integers(0, 2 * ROOM), st.integers(1, 300), st.sampled_from([b"password", b"other"]), st.booleans())
def test_masking_on_read_shows_the_same_after_each_write(padding, step, name, is_shared):
    whole = b'data: {"result":{"a":"%b","%b":"hunter2hunter2"}}\n\n' % (b"x" * padding, name)
    late = Body(ROOM)
    for start in range(0, len(whole), step):
        late.add(whole[start : start + step], mask_on_read=True)
        if is_shared:
            late.share_result()
        assert name == b"other" or "hun" not in str(late.describe())
    assert late.describe() == written(whole, len(whole) if len(whole) < ROOM else step).describe()


@pytest.mark.parametrize(
    "whole",
    [
        b"data: %b\n\n" % PROGRESS * 9,
        json.dumps({"result": ["x" * 300, {"result": 1}]}, indent=1).encode(),
        b'{"method":"m","a":{}\n,"pad":"%b","credentials":[{}\n,{"result":"hunter2"}]}' % (b"x" * 300),
    ],
)
def test_nothing_else_passes_for_a_result(whole):
    assert "lastReply" not in written(whole).describe()


def test_gzip_is_decoded_and_keeps_the_size_and_digest_of_the_wire():
    packed = gzip.compress(RESULT)
    assert written(packed, 7).describe() == {
        "body": RESULT.decode(),
        "decodedFrom": "gzip",
        "size": len(packed),
        "sha256": hashlib.sha256(packed).hexdigest(),
        "truncated": False,
        "masked": False,
    }


@pytest.mark.parametrize(("coding", "pack"), [("", gzip.compress), ("deflate", lambda data: zlib.compress(data, 0))])
def test_a_compressed_body_is_masked_after_decoding(coding, pack):
    body = written(pack(b'{"password":"hunter2"}'), mask_on_read=bool(coding))
    body.coding = coding
    described = body.describe()
    assert (described["body"], described["masked"], described["sha256"]) == ('{"password":"[masked]"}', True, None)


@pytest.mark.parametrize(
    ("packed", "shown"),
    [
        (gzip.compress(b"a" * 100_000), "a" * ROOM),
        (gzip.compress(b"abc")[:-4], "abc"),
        (gzip.compress(b"abc")[:-8] + bytes(8), ""),
    ],
    ids=["bomb", "cut", "corrupt"],
)
def test_gzip_that_is_not_all_shown_says_so(packed, shown):
    described = written(packed).describe()
    assert (described["body"], described["truncated"]) == (shown, True)


@given(st.lists(st.sampled_from([b'{"id":1,', b'"result":', b"{}", b"x" * 30]), max_size=6))
def test_sharing_a_result_changes_nothing_that_is_read(pieces):
    plain, shared = Body(50), Body(50)
    for piece in pieces:
        plain.add(piece)
        shared.add(piece)
        shared.share_result()
    assert shared.describe() == plain.describe()
