"""One process of a server on stdio, whose replies go to the page as event streams."""

import asyncio
import itertools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from debug_server.client.exchange import Failure, parse, response_id
from debug_server.client.http import SSE_TYPE
from debug_server.client.stdio import StdioTransport
from debug_server.client.target import Target
from debug_server.protocol.spec import Json
from debug_server.reference_host.relay import RelayResponse
from debug_server.reference_host.server_output import ServerOutput
from debug_server.reference_host.watch import code_times

OPENING_METHODS = ("server/discover", "initialize")
_SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"
_QUEUED_MESSAGES = 1000
_LINE_BYTES = 2**16
_LINE_SECONDS = 0.5
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass
class _Stream:
    """One of the page's open requests; the legacy GET stream has an empty one."""

    request: Json
    # None means that the process has ended.
    messages: asyncio.Queue[Json | None] = field(default_factory=asyncio.Queue)
    has_overflowed: bool = False

    @property
    def is_standing(self) -> bool:
        return self.request.get("method") in (None, "subscriptions/listen")


class StdioChild(StdioTransport):
    """Requests get ids of its own, since a page counts from 1 on each connection."""

    def __init__(self, target: Target, output: ServerOutput) -> None:
        super().__init__(target)
        self._output = output
        self._ids = itertools.count(1)
        self._streams: dict[Any, _Stream] = {}
        self._opened_with: list[str] = []
        self._has_served = self._is_stopped = False
        self._code_times: dict[Path, int] = {}
        self._unfinished_line = b""
        self._flush: asyncio.TimerHandle | None = None

    @property
    def end(self) -> str:
        """Why the process is gone; empty while it is not."""
        return str(self._target.redact(self._ended[1])) if self._ended else ""

    @property
    def failure(self) -> str:
        return self.end and f"No reply from {self._target.label}: {self.end}"

    def can_open_with(self, method: object) -> bool:
        """Whether it is new, or `method` is the fallback after a `server/discover` that it did not understand."""
        is_fallback = (self._opened_with, method) == (["server/discover"], "initialize")
        return not (self._ended or self._has_served) and (is_fallback or not self._opened_with)

    def changed_file(self) -> str:
        """A file of the server's code that has changed since the process started, if there is one."""
        now = self._read_code_times()
        return next((file.name for file, time in self._code_times.items() if now.get(file) != time), "")

    async def ensure_started(self) -> None:
        if self._child.process is None and self._ended is None:
            self._code_times = self._read_code_times()
            await self._start()
            self._output.add("relay", self.end or f"started {self._target.label}")

    async def stop(self, reason: str) -> None:
        if not self._is_stopped:
            self._is_stopped = True
            self._end("cut", reason)
            await self.close()

    def _read_code_times(self) -> dict[Path, int]:
        return code_times(self._target.command, self._target.cwd or Path())

    def tell(self, message: Json) -> None:
        self._write(message)

    async def stream(self, request: Json, reply: RelayResponse) -> None:
        own_id = next(self._ids)
        stream = self._streams[own_id] = _Stream(request)
        if request.get("method") in OPENING_METHODS:
            self._opened_with.append(request["method"])
        try:
            if request:
                self._write(_renumbered(request, own_id))
            await self._play(stream, reply)
        finally:
            if self._streams.pop(own_id, None) and request and request["method"] not in OPENING_METHODS:
                self._write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": own_id}})

    async def _play(self, stream: _Stream, reply: RelayResponse) -> None:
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
            self._has_served |= "result" in message
            stream.messages.put_nowait({**message, "id": stream.request.get("id")})
        else:
            self._ignore(line, "since it answers no open request")

    def _ignore(self, line: bytes, reason: str) -> None:
        if text := line.decode(errors="replace").strip():
            self._output.add("stdout", f"ignored on stdout, {reason}: {text}")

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
            elif not stream.has_overflowed:
                stream.has_overflowed = True
                self._output.add("relay", f"over {_QUEUED_MESSAGES} messages waited for the page, so some were dropped")

    def _named(self, owner: Any, key: str) -> list[_Stream]:
        return [
            stream for own_id, stream in self._streams.items() if isinstance(owner, dict) and owner.get(key) == own_id
        ]

    def _end(self, failure: Failure, detail: str) -> None:
        if self._ended:
            return
        super()._end(failure, detail)
        self._finish_line()
        if self._child.process:
            self._output.add("relay", detail.partition(";")[0])
        while self._streams:
            self._streams.popitem()[1].messages.put_nowait(None)

    def _receive_stderr(self, chunk: bytes) -> None:
        """Whole lines, so that a credential is not cut in two. A prompt has no line end, and shows after a moment."""
        super()._receive_stderr(chunk)
        *lines, self._unfinished_line = (self._unfinished_line + chunk).split(b"\n")
        for line in lines:
            self._add_stderr(line)
        if self._flush:
            self._flush.cancel()
        if len(self._unfinished_line) > _LINE_BYTES:
            self._finish_line()
        self._flush = asyncio.get_running_loop().call_later(_LINE_SECONDS, self._finish_line)

    def _finish_line(self) -> None:
        line, self._unfinished_line = self._unfinished_line, b""
        self._add_stderr(line)

    def _add_stderr(self, line: bytes) -> None:
        if text := _COLOUR.sub("", line.decode(errors="replace")).rstrip():
            self._output.add("stderr", text)


def _meta(message: Json) -> Json:
    params = message.get("params")
    meta = params.get("_meta") if isinstance(params, dict) else None
    return meta if isinstance(meta, dict) else {}


def _renumbered(request: Json, own_id: int) -> Json:
    if "progressToken" not in _meta(request):
        return {**request, "id": own_id}
    params = {**request["params"], "_meta": {**_meta(request), "progressToken": own_id}}
    return {**request, "id": own_id, "params": params}
