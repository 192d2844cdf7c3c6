"""The upstream of a live server, at a URL or behind a command."""

from functools import partial

from debug_server.client.target import Target
from debug_server.protocol.spec import Transport
from debug_server.relay.bridges import Bridges
from debug_server.relay.http_client import HttpClient
from debug_server.relay.server_output import ServerOutput
from debug_server.relay.sse_bridge import SseBridge
from debug_server.relay.stdio_bridge import StdioBridge
from debug_server.relay.upstream import Headers, HeldReply, ReplyWriter, Upstream, UpstreamRequest

# After one of these, the spec has a client try the HTTP+SSE transport.
_OLDER_TRANSPORT_STATUSES = (400, 404, 405)


def connect(target: Target, output: ServerOutput) -> Upstream:
    """Nothing is started or contacted until a host asks."""
    if target.url:
        return UrlUpstream(target, output)
    return Bridges("stdio", lambda request: StdioBridge(target, output))


class UrlUpstream:
    """Streamable HTTP, unless the server refuses `initialize` and opens a stream of the older transport."""

    def __init__(self, target: Target, output: ServerOutput) -> None:
        self.transport: Transport = "streamable-http"
        self._client = HttpClient(target)
        self._older = Bridges("sse", partial(SseBridge, self._client, output))

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter) -> None:
        if self.transport == "sse":
            return await self._older.forward(request, reply)
        if request.method != "initialize":
            return await self._send(request, reply)
        first = _UnlessRefused(reply)
        await self._send(request, first)
        if first.refusal is None:
            return None
        bridge = self._older.bridge_for(request)
        await bridge.open()
        if bridge.ending:
            return await first.refusal.pass_on(reply)
        self.transport = "sse"
        return await self._older.forward(request, reply)

    async def close(self) -> None:
        await self._older.close()
        self._client.close()

    async def _send(self, request: UpstreamRequest, reply: ReplyWriter) -> None:
        await self._client.send(request.verb, request.headers, request.body, reply, request.query)


class _UnlessRefused:
    def __init__(self, reply: ReplyWriter) -> None:
        self.refusal: HeldReply | None = None
        self._reply = reply

    async def start(self, status: int, headers: Headers) -> None:
        if status in _OLDER_TRANSPORT_STATUSES:
            self._reply = self.refusal = HeldReply()
        await self._reply.start(status, headers)

    async def write(self, chunk: bytes) -> None:
        await self._reply.write(chunk)

    async def end(self) -> None:
        await self._reply.end()
