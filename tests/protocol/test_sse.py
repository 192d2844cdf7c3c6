import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.protocol.sse import Decoder, SseEvent, decode

PIECES = [
    b"data:",
    b"data: ",
    b"data",
    b"event: x",
    b"id: 1",
    b"id",
    b": note",
    b"{}",
    b" ",
    "é\u2028".encode(),
    b"\x0b",
]
STREAMS = st.lists(st.sampled_from([*PIECES, b"\n", b"\n", b"\r", b"\r\n", b"\n\n"]), max_size=20).map(b"".join)


@pytest.mark.parametrize(
    ("stream", "events"),
    [
        (b"\xef\xbb\xbfdata: a\r\ndata:  b\r\r", [SseEvent(b"a\n b")]),
        (b"id: 7\ndata:\n\nevent: endpoint\ndata: /m\n\n", [SseEvent(b"", id="7"), SseEvent(b"/m", "endpoint")]),
        (b"event: x\n\n: note\nid: a\0\ndata: \xe9\n\n", [SseEvent(b"\xe9")]),
        (b"data: no blank line\n", []),
    ],
)
def test_a_stream_is_read_as_the_standard_says(stream, events):
    assert decode(stream) == events


def test_it_keeps_what_a_client_needs_to_resume_and_a_person_to_debug():
    decoder = Decoder()
    assert decoder.feed(b"id: 1\nretry: 250\nretry: -1\n\nBad gateway\nid: 2\ndata: {") == []
    assert (decoder.last_event_id, decoder.retry_ms, decoder.stray_line) == ("1", 250, b"Bad gateway")
    assert decoder.is_inside_event and decoder.pending_bytes == len(b"data: {")


@settings(max_examples=200)
@given(STREAMS, st.integers(1, 5))
def test_it_does_not_matter_where_chunks_end(stream, size):
    stream, decoder = b"\xef\xbb\xbf" + stream, Decoder()
    chunks = [stream[start : start + size] for start in range(0, len(stream), size)]
    assert [event for chunk in chunks for event in decoder.feed(chunk)] == decode(stream)


@settings(max_examples=200)
@given(STREAMS)
def test_it_agrees_with_the_decoder_of_httpx(stream):
    request = httpx2.Request("GET", "http://localhost")
    reply = httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=stream, request=request)
    theirs = [(event.event, event.data.encode()) for event in httpx2.EventSource(reply) if event.data]
    assert [(event.name, event.data) for event in decode(stream) if event.data] == theirs
