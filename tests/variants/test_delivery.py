"""The rpc and sse families: the bytes of each, read off a socket."""

import json

import pytest

from tests.support.client import sse_messages, stdio_client


def meet(client, variant, **arguments):
    message = client.call_message(variant=variant, **arguments) | {"id": 7}
    return client.raw(message)


def shape(value):
    """A reply with its good result reduced to a word."""
    if isinstance(value, list):
        return [shape(item) for item in value]
    is_good = isinstance(value.get("result"), dict) and len(value["result"]["content"]) >= 3
    return value | {"result": "good"} if is_good else value


GOOD = {"jsonrpc": "2.0", "id": 7, "result": "good"}
ENVELOPES = {
    "rpc-wrong-id": GOOD | {"id": 987_654_328},
    "rpc-id-type": GOOD | {"id": "7"},
    "rpc-no-id": {"jsonrpc": "2.0", "result": "good"},
    "rpc-no-version": {"id": 7, "result": "good"},
    "rpc-result-and-error": GOOD | {"error": {"code": -32603, "message": "This reply has a result as well."}},
    "rpc-null-error": GOOD | {"error": None},
    "rpc-null-result": GOOD | {"result": None},
    "rpc-error-string": {"jsonrpc": "2.0", "id": 7, "error": "Something went wrong."},
    "rpc-extra-field": GOOD | {"traceId": "4bf92f3577b34da6"},
    "rpc-batch": [GOOD],
}


@pytest.mark.parametrize("variant", ENVELOPES)
def test_envelope(client, variant):
    response = meet(client, variant)
    assert (response.status, response.headers["content-type"]) == (200, "application/json")
    assert shape(json.loads(response.body)) == ENVELOPES[variant]


def test_envelopes_on_stdio(era):
    with stdio_client(era) as client:
        for variant, expected in ENVELOPES.items():
            client.send(client.call_message(variant=variant) | {"id": 7})
            assert shape(json.loads(client.line())) == expected
        client.send(client.call_message(variant="rpc-duplicate") | {"id": 7})
        assert shape([json.loads(client.line()), json.loads(client.line())]) == [GOOD, GOOD]
        assert "needs HTTP" in client.refusal(variant="sse-crlf")


def test_id_type_of_a_string_id(client):
    message = client.call_message(variant="rpc-id-type")
    assert client.post(message | {"id": "12"}).json()["id"] == 12
    assert client.post(message | {"id": "abc"}).json()["result"]["isError"] is True


def test_a_wide_id_survives(client):
    assert json.loads(client.raw(client.call_message(variant="http-charset") | {"id": 10**30}).body)["id"] == 10**30


def test_duplicate(client):
    assert shape(sse_messages(meet(client, "rpc-duplicate").body.decode())) == [GOOD, GOOD]


def test_invalid_json(client):
    body = meet(client, "rpc-invalid-json").body
    assert body.endswith(b",}") and shape(json.loads(body[:-2] + b"}")) == GOOD


FRAMINGS = {
    "sse-plain": lambda body: body.startswith(b"event: message\ndata: {") and body.count(b"\n") == 3,
    "sse-crlf": lambda body: body.count(b"\r\n") == body.count(b"\n") == 3,
    "sse-cr": lambda body: body.count(b"\r") == 3 and b"\n" not in body,
    "sse-multiline": lambda body: body.count(b"\ndata: ") == 4,
    "sse-comments": lambda body: body.startswith(b": keep-alive\n\n:\n\nevent: message\n: inside"),
    "sse-priming": lambda body: body.startswith(b"id: ") and body.split(b"\n")[1:3] == [b"data: ", b""],
    "sse-no-event-name": lambda body: body.startswith(b"data: {"),
    "sse-no-space": lambda body: b"\ndata:{" in body,
    "sse-bom": lambda body: body.startswith(b"\xef\xbb\xbfdata: {"),
}


@pytest.mark.parametrize("variant", FRAMINGS)
def test_legal_framing(client, variant):
    response = meet(client, variant)
    assert response.headers["content-type"] == "text/event-stream" and response.is_complete
    assert FRAMINGS[variant](response.body)
    assert shape(sse_messages(response.body.decode())) == [GOOD]


def test_other_event(client):
    first, second = meet(client, "sse-other-event").chunks
    assert first == b"event: ping\ndata: still here\n\n" and shape(sse_messages(second.decode())) == [GOOD]


def test_split_utf8(client):
    first, second = meet(client, "sse-split-utf8").chunks
    assert first[-2:] + second[:2] == "🦉".encode()


def test_trickle(client):
    response = meet(client, "sse-trickle")
    assert len(response.chunks) == 20 and shape(sse_messages(response.body.decode())) == [GOOD]


@pytest.mark.parametrize(
    ("variant", "start", "is_complete"),
    [
        ("sse-no-reply", b": no reply", True),
        ("sse-cut", b'event: message\ndata: {"jsonrpc"', False),
        ("sse-unterminated", b'event: message\ndata: {"jsonrpc"', True),
        ("sse-not-sse", b'{"jsonrpc"', True),
    ],
)
def test_stream_without_a_reply(client, variant, start, is_complete):
    response = meet(client, variant)
    assert response.headers["content-type"] == "text/event-stream"
    assert response.body.startswith(start) and response.is_complete is is_complete
    assert sse_messages(response.body.decode()) == []
    assert "isError" not in client.call()


def test_stays_open(client):
    with client.send_on_socket(client.call_message(variant="sse-stays-open")) as connection:
        received = b""
        while b"}\n\n\r\n" not in received:
            received += connection.recv(65536)
        connection.settimeout(0.5)
        with pytest.raises(TimeoutError):
            connection.recv(1)


def test_an_oversize_image_error_over_crlf(client):
    response = meet(client, "sse-crlf", contentType="image", simulateError=True, resultSize=400_000, delayMs=10)
    (reply,) = sse_messages(response.body.decode())
    assert response.body.endswith(b"\r\n\r\n") and reply["result"]["isError"] is True
    assert reply["result"]["content"][0]["type"] == "image"
    assert len(json.dumps(reply["result"], separators=(",", ":"), ensure_ascii=False)) == 400_000


def test_a_raw_result_over_sse(client):
    assert sse_messages(meet(client, "sse-plain", rawResult="[1,\n2]").body.decode())[0]["result"] == [1, 2]
    assert "carriage return" in client.refusal(variant="sse-plain", rawResult="[1,\r\n2]")


def test_a_parameter_with_no_effect_is_refused(client):
    assert "contentType" in client.refusal(variant="rpc-null-result", contentType="image")
