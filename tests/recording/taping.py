"""Records a scripted server, and asks the replay, with no socket between."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field

from debug_server.client.target import Target
from debug_server.relay.recording.file import RecordingFile
from debug_server.relay.recording.reader import RecordingReader
from debug_server.relay.recording.recorder import Recorder
from debug_server.relay.recording.replay import Replay
from debug_server.relay.upstream import NoReply, UpstreamRequest

JSON = [("content-type", "application/json")]
STREAM = [("content-type", "text/event-stream")]


@dataclass
class Reply:
    """What a server sends, and what a host got."""

    chunks: list = field(default_factory=list)
    headers: list = field(default_factory=lambda: JSON)
    status: int = 200
    is_whole: bool = True

    async def start(self, status, headers):
        self.status, self.headers = status, list(headers)

    async def write(self, chunk):
        self.chunks.append(chunk)

    async def end(self):
        self.is_whole = True

    @property
    def body(self):
        return b"".join(self.chunks)

    @property
    def message(self):
        return json.loads(self.body)


def nothing_yet():
    return Reply(status=0, is_whole=False)


def request(method, params=None, id=1, **headers):
    message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}
    return post(message, **headers)


def post(message, **headers):
    return UpstreamRequest.post(json.dumps(message).encode(), {key.replace("_", "-"): headers[key] for key in headers})


def call(name="echo", id=1, meta=None, session="s", **arguments):
    params = {"name": name, "arguments": arguments} | ({"_meta": meta} if meta else {})
    return request("tools/call", params, id, mcp_session_id=session)


def result(value, id=1):
    return Reply([json.dumps({"result": value, "jsonrpc": "2.0", "id": id}).encode()])


def event(**message):
    return b"data: %b\n\n" % json.dumps({"jsonrpc": "2.0"} | message).encode()


class Scripted:
    """Among a reply's chunks, a function is awaited and sends nothing."""

    transport = "streamable-http"

    def __init__(self):
        self.replies = {}

    async def forward(self, request, writer):
        reply = self.replies[id(request)]
        if isinstance(reply, NoReply):
            raise reply
        await writer.start(reply.status, reply.headers)
        for chunk in reply.chunks:
            await (chunk() if callable(chunk) else writer.write(chunk))
        if reply.is_whole:
            await writer.end()

    async def close(self):
        pass


class Taping:
    def __init__(self, path, headers=None):
        self.path, self.server, self.said = path, Scripted(), []
        self.recorder = Recorder(self.server, RecordingFile(path, self.said.append), Target.at("localhost", headers))
        self.recorder.start()

    async def exchange(self, request, reply):
        self.server.replies[id(request)] = reply
        with suppress(NoReply):
            await self.recorder.forward(request, got := nothing_yet())
        return got


def record(path, *exchanges, headers=None):
    async def run():
        taping = Taping(path, headers)
        for each in exchanges:
            await taping.exchange(*each)
        await taping.recorder.close()

    asyncio.run(run())
    return path


def open_replay(path):
    return Replay(RecordingReader(path), lambda line: None)


async def ask(replay, request):
    await replay.forward(request, got := nothing_yet())
    return got


def replayed(path, *requests):
    async def run():
        replay = open_replay(path)
        try:
            return [await ask(replay, each) for each in requests]
        finally:
            await replay.close()

    return asyncio.run(run())


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def split(data, cuts):
    places = sorted({cut % len(data) for cut in cuts} - {0}) if data else []
    return [data[start:end] for start, end in zip([0, *places], [*places, len(data)], strict=True) if data]
