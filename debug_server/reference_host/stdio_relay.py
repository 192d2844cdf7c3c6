"""Presents a server on stdio to the page as Streamable HTTP."""

import asyncio
import itertools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from debug_server.client.exchange import Failure, parse, response_id
from debug_server.client.http import SSE_TYPE
from debug_server.client.stdio import StdioTransport
from debug_server.client.target import Target
from debug_server.protocol.spec import Json
from debug_server.reference_host.relay import Reply

_OPENING_METHODS = ("server/discover", "initialize")
_SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"
_QUEUED_MESSAGES = 1000


@dataclass
class _Stream:
    """One of the page's open requests; the legacy GET stream has an empty one."""

    request: Json
    # None means that the process has ended.
    messages: asyncio.Queue[Json | None] = field(default_factory=asyncio.Queue)

    @property
    def is_standing(self) -> bool:
        return self.request.get("method") in (None, "subscriptions/listen")


class StdioRelay:
    def __init__(self, target: Target, say: Callable[[str], None]) -> None:
        self._target, self._say = target, say
        self._child = _Child(target, say)
        self._starting = asyncio.Lock()

    async def forward(self, method: str, headers: Mapping[str, str], body: bytes, reply: Reply) -> None:
        try:
            message = parse(body) if method == "POST" else {}
        except ValueError:
            message = None
        if method == "DELETE" or not isinstance(message, dict):
            return await reply.refuse(400, "A server on stdio takes only JSON-RPC messages, and has no session to end.")
        child = await self._running_child(is_opening=message.get("method") in _OPENING_METHODS)
        if child.failure:
            return await reply.refuse(502, child.failure)
        if method == "GET" or ("id" in message and "method" in message):
            return await child.stream(message, reply)
        # The page also closes a request that it cancels, and that tells the child, under the id that it knows.
        if message.get("method") != "notifications/cancelled":
            child.tell(message)
        await reply.start(202, {})
        return await reply.end()

    async def close(self) -> None:
        async with self._starting:
            await self._child.close()

    async def _running_child(self, is_opening: bool) -> "_Child":
        """A process serves one connection, so each new one gets a new process, and with it the latest code."""
        async with self._starting:
            if is_opening and (self._child.has_served or self._child.failure):
                old, self._child = self._child, _Child(self._target, self._say)
                await old.close()
            await self._child.ensure_started()
            return self._child


class _Child(StdioTransport):
    """Requests get ids of its own, since two tabs would both count from 1."""

    def __init__(self, target: Target, say: Callable[[str], None]) -> None:
        super().__init__(target)
        self.has_served = False
        self._say = say
        self._ids = itertools.count(1)
        self._streams: dict[Any, _Stream] = {}

    @property
    def failure(self) -> str:
        return f"No reply from {self._target.label}: {self._ended[1]}" if self._ended else ""

    async def ensure_started(self) -> None:
        if self._process is None and self._ended is None:
            await self._start()

    async def close(self) -> None:
        self._end("cut", "the process was stopped")
        await super().close()

    def tell(self, message: Json) -> None:
        self._write(message)

    async def stream(self, request: Json, reply: Reply) -> None:
        own_id = next(self._ids)
        stream = self._streams[own_id] = _Stream(request)
        try:
            if request:
                self._write(_renumbered(request, own_id))
            await self._play(stream, reply)
        finally:
            if self._streams.pop(own_id, None) and request and request["method"] not in _OPENING_METHODS:
                self._write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": own_id}})

    async def _play(self, stream: _Stream, reply: Reply) -> None:
        """The status waits for the first message, so that an end before it can be given with its reason."""
        message = await stream.messages.get()
        if message is None:
            return await reply.refuse(502, self.failure)
        await reply.start(200, {"content-type": SSE_TYPE})
        while message is not None:
            await reply.write(f"data: {json.dumps(message)}\n\n".encode())
            if "method" not in message:
                return await reply.end()
            message = await stream.messages.get()
        return None

    def _receive(self, line: bytes) -> None:
        try:
            message = parse(line)
        except ValueError:
            message = None
        if not isinstance(message, dict):
            self._ignore(line, "which is only for JSON-RPC")
        elif "method" in message:
            self._pass_on(message)
        elif stream := self._streams.pop(response_id(message), None):
            self.has_served |= "result" in message
            stream.messages.put_nowait({**message, "id": stream.request.get("id")})
        else:
            self._ignore(line, "since it answers no open request")

    def _ignore(self, line: bytes, reason: str) -> None:
        if text := line.decode(errors="replace").strip():
            self._say(f"ignored on stdout, {reason}: {text}")

    def _pass_on(self, message: Json) -> None:
        """Stdio does not say which request a log or a question belongs to, so it goes to the latest."""
        params = message.get("params")
        calls = [stream for stream in self._streams.values() if not stream.is_standing]
        standing = [stream for stream in self._streams.values() if stream.is_standing]
        if message["method"] == "notifications/progress":
            receivers = self._named(params, "progressToken")
            for stream in receivers:
                message["params"]["progressToken"] = _meta(stream.request).get("progressToken")
        elif receivers := self._named(_meta(message), _SUBSCRIPTION_KEY):
            _meta(message)[_SUBSCRIPTION_KEY] = receivers[0].request.get("id")
        elif str(message["method"]).endswith("/list_changed"):
            receivers = standing or calls[-1:]
        else:
            receivers = (calls or standing)[-1:]
        for stream in receivers:
            if stream.messages.qsize() < _QUEUED_MESSAGES:
                stream.messages.put_nowait(message)

    def _named(self, owner: Any, key: str) -> list[_Stream]:
        return [
            stream for own_id, stream in self._streams.items() if isinstance(owner, dict) and owner.get(key) == own_id
        ]

    def _end(self, failure: Failure, detail: str) -> None:
        super()._end(failure, detail)
        while self._streams:
            self._streams.popitem()[1].messages.put_nowait(None)

    def _receive_stderr(self, chunk: bytes) -> None:
        super()._receive_stderr(chunk)
        for line in chunk.decode(errors="replace").splitlines():
            self._say(line)


def _meta(message: Json) -> Json:
    params = message.get("params")
    meta = params.get("_meta") if isinstance(params, dict) else None
    return meta if isinstance(meta, dict) else {}


def _renumbered(request: Json, own_id: int) -> Json:
    if "progressToken" not in _meta(request):
        return {**request, "id": own_id}
    params = {**request["params"], "_meta": {**_meta(request), "progressToken": own_id}}
    return {**request, "id": own_id, "params": params}
