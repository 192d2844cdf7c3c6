"""An entry's bodies as a person reads them: invisible characters named, and a stream as its events."""

from debug_server.journal.body import Body
from debug_server.journal.entries import AnyEntry, Event, header_fields
from debug_server.protocol.spec import Json
from debug_server.protocol.sse import SSE_TYPE, Decoder, decode


def readable_bodies(entry: AnyEntry) -> Json:
    if isinstance(entry, Event):
        return {"payload": _readable(entry.payload)}
    response = _readable(entry.response)
    data = entry.response.content().data
    last_reply = entry.response.last_reply.excerpt if entry.response.last_reply else b""
    if header_fields(entry.response_headers.lower()).get("content-type", "").startswith(SSE_TYPE):
        decoder = Decoder()
        response["events"] = [
            {"text": _text(each.data), "name": _text(each.name.encode()), "id": _text(each.id.encode())}
            for each in decoder.feed(data)
        ]
        response["endsInsideEvent"] = decoder.is_inside_event and entry.response.is_whole and entry.state != "open"
        last_reply = next((each.data for each in decode(last_reply)), last_reply)
    elif not entry.verb and (data.count(b"\n") > 1 or last_reply):
        # On stdio, each whole line is a message.
        response["events"] = [{"text": _text(line), "name": "message", "id": ""} for line in data.split(b"\n")[:-1]]
    return {"request": _readable(entry.request), "response": response | {"lastReply": _text(last_reply) or None}}


def _readable(body: Body) -> Json:
    return {"text": _text(body.content().data), "events": None, "endsInsideEvent": False, "lastReply": None}


def _text(data: bytes) -> str:
    from debug_server.show.wire_text import visible

    return "\n".join(map(visible, data.decode(errors="surrogateescape").split("\n")))
