"""One session of a server that has only the HTTP+SSE transport."""

import asyncio

from debug_server.protocol.spec import JSON_TYPE
from debug_server.protocol.sse import SSE_TYPE
from debug_server.relay.bridge import Bridge
from debug_server.relay.http_client import HttpClient
from debug_server.relay.messages import Events, Message, TooLarge, is_event_stream, on_one_line
from debug_server.relay.server_output import ServerOutput
from debug_server.relay.upstream import Headers, HeldReply, NoReply, UpstreamRequest

_ENDPOINT_SECONDS = 10


class SseBridge(Bridge):
    """It is also the writer of its own stream."""

    def __init__(self, client: HttpClient, output: ServerOutput, opening: UpstreamRequest) -> None:
        super().__init__(output)
        self._client, self._opening_headers = client, _portable(opening)
        self._events = Events()
        self._endpoint = ""
        self._has_endpoint = asyncio.Event()
        self._reader: asyncio.Task[None] | None = None

    async def _open(self) -> None:
        self._reader = asyncio.create_task(self._read())
        try:
            await asyncio.wait_for(self._has_endpoint.wait(), _ENDPOINT_SECONDS)
        except TimeoutError:
            self._finish(f"its stream had no `endpoint` event in {_ENDPOINT_SECONDS} s")

    async def _send(self, body: bytes, request: UpstreamRequest) -> None:
        reply, headers = HeldReply(), _portable(request) | {"content-type": JSON_TYPE}
        await self._client.send("POST", headers, body, reply, path=self._endpoint)
        if reply.status >= 300:
            said = reply.body[:400].decode(errors="replace")
            raise NoReply(f"{self.output.label} refused the message with HTTP {reply.status}: {said}", reply.status)

    async def _disconnect(self) -> None:
        if self._reader:
            self._reader.cancel()

    async def _read(self) -> None:
        try:
            await self._client.send("GET", self._opening_headers | {"accept": SSE_TYPE}, b"", self)
            self._finish("its event stream ended")
        except (NoReply, TooLarge) as error:
            self._finish(str(error).removeprefix(f"No reply from {self.output.label}: "))
        self._has_endpoint.set()

    async def start(self, status: int, headers: Headers) -> None:
        if status != 200 or not is_event_stream(headers):
            raise NoReply(f"it answered the GET for its event stream with HTTP {status}")

    async def write(self, chunk: bytes) -> None:
        for name, message in self._events.feed(chunk):
            if name == "endpoint" and not self._endpoint:
                self._endpoint = self._client.own_path(next(message.pieces()).decode(errors="replace").strip())
                self._has_endpoint.set()
            elif name == "message":
                line = Message()
                for piece in message.pieces():
                    line.add(on_one_line(piece))
                await self._receive(line)
            message.close()

    async def end(self) -> None:
        """`_read` notes it."""


def _portable(request: UpstreamRequest) -> dict[str, str]:
    """The host's headers, without those of Streamable HTTP and of one request."""
    return {
        name: value for name, value in request.headers.items() if not name.startswith(("mcp-", "content-", "accept"))
    }
