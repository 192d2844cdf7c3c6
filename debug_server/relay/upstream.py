"""The seam between the relay and what answers it: a request goes in, and a status, headers and chunks come out.

Every upstream speaks Streamable HTTP, whatever the host and the server speak. One that records or changes the traffic
wraps another, and hands it a `ReplyWriter` of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from debug_server.client.exchange import parse
from debug_server.protocol.spec import Json, Transport
from debug_server.protocol.values import member

# In the server's order, with lower-case names, and without those that belong to one connection.
Headers = Sequence[tuple[str, str]]

_MOST_HELD_BYTES = 2**20


@dataclass(slots=True)
class UpstreamRequest:
    verb: str
    # The host's own, by lower-case name. The credentials that the user gave us are added later.
    headers: dict[str, str]
    body: bytes = b""
    query: str = ""
    # The JSON-RPC message; empty if the body is anything but a JSON object.
    message: Json = field(default_factory=dict)
    # Names the host's connection, if its transport has one: stdio or HTTP+SSE.
    connection: str = ""

    @classmethod
    def post(cls, body: bytes, headers: dict[str, str], connection: str = "") -> "UpstreamRequest":
        try:
            payload = parse(body)
        except ValueError:
            payload = None
        return cls("POST", headers, body, "", payload if isinstance(payload, dict) else {}, connection)

    @property
    def method(self) -> str:
        method = self.message.get("method")
        return method if isinstance(method, str) else ""

    @property
    def params(self) -> Json:
        return member(self.message, "params")


class ReplyWriter(Protocol):
    """Takes a reply at the pace at which it arrives. Each call waits while the host is slow, which bounds memory."""

    async def start(self, status: int, headers: Headers) -> None: ...

    async def write(self, chunk: bytes) -> None:
        """Bytes of the body as they were sent, still compressed if they were. A chunk may end anywhere."""

    async def end(self) -> None:
        """A reply that was started and is never ended reaches the host as a cut connection."""


class NoReply(Exception):
    """Raised before a reply starts, if there will be none. The host gets the message, marked as the relay's own."""

    def __init__(self, message: str, status: int = 502) -> None:
        super().__init__(message)
        self.status = status


class Upstream(Protocol):
    @property
    def transport(self) -> Transport:
        """What the server itself speaks. From stdio and HTTP+SSE, each message comes as one event."""

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter) -> None:
        """Returns when the reply is over. Is cancelled when the host closes the request."""

    async def close(self) -> None: ...


class HeldReply:
    """Keeps a small reply, such as a refusal, in place of sending it."""

    def __init__(self) -> None:
        self.status, self.body, self.is_whole = 0, b"", False
        self.headers: Headers = ()

    async def start(self, status: int, headers: Headers) -> None:
        self.status, self.headers = status, headers

    async def write(self, chunk: bytes) -> None:
        self.body += chunk
        if len(self.body) > _MOST_HELD_BYTES:
            raise NoReply(f"The server answered {self.status} with over {_MOST_HELD_BYTES:,} bytes.")

    async def end(self) -> None:
        self.is_whole = True

    async def pass_on(self, reply: ReplyWriter) -> None:
        await reply.start(self.status, self.headers)
        await reply.write(self.body)
        if self.is_whole:
            await reply.end()


def header(headers: Headers, name: str) -> str:
    return next((value for each, value in headers if each == name), "")
