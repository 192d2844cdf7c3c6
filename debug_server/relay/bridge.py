"""Presents one two-way connection to a server, on stdio or HTTP+SSE, as Streamable HTTP.

A message passes as it was written. Only an id or a progress token that another open request has too is replaced.
"""

import asyncio
import json
import secrets
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from debug_server.client.exchange import response_id
from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import SUBSCRIPTION_ID_KEY, VERSION_KEY, Json
from debug_server.protocol.values import member
from debug_server.relay.messages import Message, objects_in
from debug_server.relay.server_output import ServerOutput
from debug_server.relay.upstream import NoReply, ReplyWriter, UpstreamRequest
from debug_server.variants.framing import STREAM_HEADERS

OPENING_METHODS = ("server/discover", "initialize")
EVENT_START, EVENT_END = b"data: ", b"\n\n"

_MOST_UNDELIVERED = 100
_UNDELIVERED_BYTES = 64 * 1024
_MOST_ABANDONED = 1000


@dataclass(eq=False, slots=True)
class _Stream:
    """One of the host's open requests. That of a GET waits for no id."""

    request: UpstreamRequest
    reply: ReplyWriter
    is_over: asyncio.Event = field(default_factory=asyncio.Event)
    ids: set[Any] = field(default_factory=set)
    token: Any = None
    # By what the server was sent, what the host wrote.
    aliases: dict[bytes, bytes] = field(default_factory=dict)
    has_started: bool = False
    has_ended: bool = False

    @property
    def is_standing(self) -> bool:
        return self.request.verb == "GET" or self.request.method == "subscriptions/listen"


class Bridge(ABC):
    def __init__(self, output: ServerOutput) -> None:
        self.output = output
        # Why the connection is gone; empty while it is not.
        self.ending = ""
        # Sent with each reply.
        self.headers = list(STREAM_HEADERS.items())
        self._opening: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None] | None = None
        self._opened_with: list[str] = []
        self._has_served = False
        self._streams: dict[_Stream, None] = {}
        self._by_id: dict[Any, _Stream] = {}
        self._by_token: dict[Any, _Stream] = {}
        # A late reply to one of these must not be taken for that of a new request.
        self._abandoned: deque[Any] = deque(maxlen=_MOST_ABANDONED)
        # What the server sent while the host had no stream open.
        self._undelivered: deque[bytes] = deque(maxlen=_MOST_UNDELIVERED)

    @abstractmethod
    async def _open(self) -> None:
        """Connects, or calls `_finish`."""

    @abstractmethod
    async def _send(self, body: bytes, request: UpstreamRequest) -> None: ...

    @abstractmethod
    async def _disconnect(self) -> None: ...

    @property
    def failure(self) -> NoReply:
        return NoReply(f"No reply from {self.output.label}: {self.ending}")

    @property
    def _is_open(self) -> bool:
        return self._opening is not None and self._opening.done() and not self.ending

    @property
    def is_idle(self) -> bool:
        return all(stream.is_standing for stream in self._streams)

    @property
    def is_listened_to(self) -> bool:
        return bool(self._streams)

    def can_open_with(self, method: str) -> bool:
        """Whether it is new, or `method` is the fallback after a `server/discover` that it did not understand."""
        is_fallback = (self._opened_with, method) == (["server/discover"], "initialize")
        return not (self.ending or self._has_served) and (is_fallback or not self._opened_with)

    async def open(self) -> None:
        self._opening = self._opening or asyncio.create_task(self._open())
        if not self._opening.done():
            # A host that leaves meanwhile must not leave a process half started.
            await asyncio.shield(self._opening)

    async def close(self, reason: str) -> None:
        if self._opening:
            await self.open()
        self._finish(reason)
        self._closing = self._closing or asyncio.create_task(self._disconnect())
        await asyncio.shield(self._closing)

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter) -> None:
        if request.method in OPENING_METHODS and len(self._opened_with) < 3:
            self._opened_with.append(request.method)
        stream = _Stream(request, reply)
        body = self._register(stream)
        if not stream.ids and request.verb == "POST":
            await self._require_open()
            await self._send(self._note_cancellation(request) or body, request)
            await reply.start(202, [("content-length", "0")])
            return await reply.end()
        self._streams[stream] = None
        try:
            await self._play(stream, body)
        finally:
            await self._release(stream)
        if self.ending and stream.ids and not stream.has_started:
            raise self.failure
        if not (self.ending and stream.ids):
            await self._end(stream)
        return None

    async def _require_open(self) -> None:
        await self.open()
        if self.ending:
            raise self.failure

    async def _play(self, stream: _Stream, body: bytes) -> None:
        """A call's status waits for its first message, so that an end before it can be given with its reason."""
        await self._require_open()
        if stream.request.verb == "GET":
            await self._start(stream)
            while self._undelivered:
                await stream.reply.write(self._undelivered.popleft())
        else:
            await self._send(body, stream.request)
        await stream.is_over.wait()

    def _register(self, stream: _Stream) -> bytes:
        """Notes the ids that the stream waits for, and gives the bytes to send."""
        message, body = stream.request.message, stream.request.body
        if (own_id := jsonrpc.request_id(message)) is None:
            batch = objects_in(Message(body).value()) if body.lstrip().startswith(b"[") else []
            stream.ids = {found for each in batch if (found := jsonrpc.request_id(each)) is not None}
        else:
            meta = member(stream.request.params, "_meta")
            if own_id in self._by_id or own_id in self._abandoned:
                message = message | {"id": (own_id := _alias(stream, own_id))}
            stream.token = token if type(token := meta.get("progressToken")) in (str, int) else None
            if stream.token in self._by_token:
                stream.token = _alias(stream, token)
                message = message | {"params": message["params"] | {"_meta": meta | {"progressToken": stream.token}}}
            stream.ids, body = {own_id}, json.dumps(message).encode() if stream.aliases else body
        self._by_id |= dict.fromkeys(stream.ids, stream)
        if stream.token is not None:
            self._by_token[stream.token] = stream
        return body

    def _note_cancellation(self, request: UpstreamRequest) -> bytes | None:
        """Ends the stream of a cancelled request. Gives another notification, if the server knows it by an alias."""
        if request.method != "notifications/cancelled":
            return None
        named = request.params.get("requestId")
        for stream in reversed(self._streams):
            if stream.ids and stream.request.message.get("id", stream) == named:
                stream.is_over.set()
                return _cancellation(stream) if stream.aliases else None
        return None

    async def _release(self, stream: _Stream) -> None:
        del self._streams[stream]
        self._by_token.pop(stream.token, None)
        self._abandoned += (each for each in stream.ids if self._by_id.pop(each, None))
        # In a session, a host that closes a request has not cancelled it. Elsewhere, that is how it does.
        request = stream.request
        is_cancelled = "mcp-session-id" not in request.headers or VERSION_KEY in member(request.params, "_meta")
        can_cancel = request.method not in ("", *OPENING_METHODS) and not request.connection
        if stream.ids and not stream.is_over.is_set() and is_cancelled and can_cancel and self._is_open:
            try:
                await self._send(_cancellation(stream), request)
            except NoReply as refusal:
                self.output.add("relay", str(refusal))

    async def _receive(self, message: Message) -> None:
        """Waits while the host is slow, and so keeps the order of all that the server sends."""
        with closing(message):
            members = objects_in(message.value())
            answered = [(key, self._by_id.pop(key)) for key in map(response_id, members) if key in self._by_id]
            if answered:
                self._has_served |= "result" in members[0]
                await self._deliver(message, answered[0][1])
                for key, stream in answered:
                    stream.ids.discard(key)
                    if not stream.ids and stream in self._streams:
                        # Here, so that the response and the end of the reply leave in one packet.
                        await self._end(stream)
                        stream.is_over.set()
            elif members and "method" in members[0]:
                await self._pass_on(message, self._receivers(members[0]))
            else:
                await self._take_noise(message, bool(members))

    def _receivers(self, message: Json) -> Iterable[_Stream]:
        """The connection does not say which request a log or a question belongs to, so it goes to the latest."""
        params = member(message, "params")
        token, subscription = params.get("progressToken"), member(params, "_meta").get(SUBSCRIPTION_ID_KEY)
        if type(token) in (str, int) and token in self._by_token:
            return [self._by_token[token]]
        if type(subscription) in (str, int) and subscription in self._by_id:
            return [self._by_id[subscription]]
        is_news = str(message["method"]).endswith(("/list_changed", "/updated", "/progress"))
        streams = [stream for stream in reversed(self._streams) if not stream.is_over.is_set()]
        return [stream for stream in streams if stream.is_standing == is_news][:1] or streams[:1]

    async def _pass_on(self, message: Message, streams: Iterable[_Stream]) -> None:
        for stream in streams:
            return await self._deliver(message, stream)
        if message.size < _UNDELIVERED_BYTES:
            self._undelivered.append(b"".join((EVENT_START, *message.pieces(), EVENT_END)))
        return None

    async def _take_noise(self, message: Message, is_json: bool) -> None:
        """A host with a connection of its own gets it, as without the relay. An HTTP host has no place for it."""
        streams = [each for each in self._streams if each.request.connection and not each.is_over.is_set()]
        if text := next(message.pieces()).decode(errors="replace").strip():
            self.output.noise = self.output.noise or (b"" if is_json else text[:2000].encode())
            reason = "since it answers no open request" if is_json else "which is only for JSON-RPC"
            self.output.add("stdout", f"{'passed on from' if streams else 'ignored on'} stdout, {reason}: {text}")
        if streams:
            await self._deliver(message, streams[0])

    async def _deliver(self, message: Message, stream: _Stream) -> None:
        await self._start(stream)
        left = message.size
        for piece in message.pieces():
            start, left = EVENT_START if left == message.size else b"", left - len(piece)
            for alias, original in stream.aliases.items():
                piece = piece.replace(alias, original)
            if stream in self._streams:
                await stream.reply.write(b"".join((start, piece, b"" if left else EVENT_END)))

    async def _start(self, stream: _Stream) -> None:
        if not stream.has_started:
            stream.has_started = True
            await stream.reply.start(200, self.headers)

    async def _end(self, stream: _Stream) -> None:
        if not stream.has_ended:
            stream.has_ended = True
            await self._start(stream)
            await stream.reply.end()

    def _finish(self, reason: str) -> None:
        if not self.ending:
            self.ending = reason
            self.output.add("relay", reason)
        for stream in self._streams:
            stream.is_over.set()


def _alias(stream: _Stream, original: Any) -> str:
    alias = f"debug-server-{secrets.token_hex(8)}"
    stream.aliases[json.dumps(alias).encode()] = json.dumps(original).encode()
    return alias


def _cancellation(stream: _Stream) -> bytes:
    return jsonrpc.call("notifications/cancelled", {"requestId": next(iter(stream.ids))})
