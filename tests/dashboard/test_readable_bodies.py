from debug_server.dashboard.bodies import readable_bodies
from debug_server.journal.body import Body
from debug_server.journal.entries import Traffic

PROGRESS = b'{"method":"notifications/progress"}'
RESULT = b'{"id":1,"result":{}}'


def response(data, verb="POST", content_type=b"Text/Event-Stream; charset=utf-8", state="done"):
    about = dict.fromkeys(("run", "client", "endpoint", "version", "target", "method", "name"), "")
    bodies = {"request": Body(100), "response": Body(100), "request_headers": b""}
    entry = Traffic(era="legacy", verb=verb, request_id=1, state=state, **about, **bodies)
    entry.response_headers = b"Content-Type: " + content_type if verb else b""
    entry.response.add(data)
    return readable_bodies(entry)["response"]


def test_a_stream_is_its_events_with_their_names_and_ids():
    shown = response(b"event: endpoint\r\ndata: /messages\r\n\r\n: ping\n\nid: 7\ndata: a\xe2\x80\xa8\ndata: b\n\n")
    assert shown["events"] == [
        {"name": "endpoint", "id": "", "text": "/messages"},
        {"name": "message", "id": "7", "text": "a«U+2028»\nb"},
    ]
    assert shown["text"].startswith("event: endpoint«CR»\n")


def test_only_a_stream_that_is_over_and_whole_ends_inside_an_event():
    assert response(b"data: 1\n")["endsInsideEvent"]
    assert not response(b"data: 1\n", state="open")["endsInsideEvent"]
    assert not response(b"data: %b\n\n" % (b"1" * 200))["endsInsideEvent"]


def test_the_last_reply_of_a_long_stream_on_http_and_on_stdio():
    assert response(b"data: %b\n\n" % PROGRESS * 9 + b"data: %b\n\n" % RESULT)["lastReply"] == RESULT.decode()
    on_stdio = response((PROGRESS + b"\n") * 9 + RESULT + b"\n", verb="")
    assert [event["text"] for event in on_stdio["events"]] == [PROGRESS.decode()] * 2
    assert on_stdio["lastReply"] == RESULT.decode() + "\n"


def test_json_with_line_breaks_is_no_stream():
    assert response(b"[\n1,\n2\n]", content_type=b"application/json")["events"] is None
