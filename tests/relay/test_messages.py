import json
import random

import pytest

from debug_server.protocol import sse
from debug_server.relay import messages
from debug_server.relay.messages import Events, Lines, Message, TooLarge


def cut_up(data, chance):
    cuts = sorted(chance.randrange(len(data) + 1) for _ in range(chance.randrange(40)))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]


def whole(message):
    data = b"".join(message.pieces())
    message.close()
    return data


def test_events_that_wait_on_disk_are_those_of_the_decoder_wherever_the_chunks_end(monkeypatch):
    monkeypatch.setattr(messages, "_HELD_BYTES", 20)
    parts = [b"data: ", b"data:", b"data:  ", b"x" * 30, b" y ", b"\n", b"\r\n", b"\n\n", b"\nevent: e\n", b"\n:c\n"]
    for seed in range(300):
        chance, events = random.Random(seed), Events()
        stream = b"".join(b"\ndata: " + b"".join(chance.choices(parts, k=4)) for _ in range(5)) + b"\n\n"
        found = [(name, whole(each)) for chunk in cut_up(stream, chance) for name, each in events.feed(chunk)]
        assert found == [(each.name, each.data) for each in sse.decode(stream)], stream


def test_framed_lines_come_back_as_they_were():
    for seed in range(200):
        chance, lines = random.Random(seed), Lines(b"data: ", b"\n\n")
        sent = [bytes(chance.choices(b"a\r :", k=chance.randrange(9))) for _ in range(6)]
        chunks = cut_up(b"".join(b"data: %b\n\n" % line for line in sent), chance)
        assert [whole(line) for chunk in chunks for line in lines.feed(chunk)] == sent


@pytest.mark.parametrize(
    "order", [("id", "jsonrpc", "result"), ("result", "jsonrpc", "id"), ("jsonrpc", "result", "id")]
)
def test_the_id_of_a_large_message_is_found_at_either_end_and_not_in_its_result(order):
    fields = {"id": 'a"b', "jsonrpc": "2.0", "result": {"id": 1, "text": "x" * 2**21, "last": {"a": 1, "id": 2}}}
    message = Message()
    message.add(json.dumps({name: fields[name] for name in order}).encode())
    assert message.value() == {"id": 'a"b', "jsonrpc": "2.0", "result": {}}
    message.close()


def test_a_line_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr(messages, "MOST_MESSAGE_BYTES", 100)
    with pytest.raises(TooLarge):
        list(Lines().feed(b"x" * 101))
