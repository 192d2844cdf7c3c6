"""What a variant can know about the exchange that it changes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

import orjson

from debug_server.protocol.jsonrpc import id_fragment
from debug_server.protocol.spec import APPS_EXTENSION, Era, Json, Transport
from debug_server.protocol.values import member
from debug_server.settings import origin_of

_MOST_SESSIONS = 100


@dataclass(slots=True)
class Incoming:
    """A request as it arrived. On stdio it reads as a POST with no headers."""

    verb: str
    headers: dict[str, str]
    # What `jsonrpc.parse` made of the body.
    payload: object
    query: str = ""
    body: bytes = b""
    # The JSON-RPC message; empty if the body is anything but a JSON object.
    message: Json = field(init=False)
    method: str = field(init=False)
    params: Json = field(init=False)

    def __post_init__(self) -> None:
        self.message = self.payload if isinstance(self.payload, dict) else {}
        method = self.message.get("method")
        self.method = method if isinstance(method, str) else ""
        self.params = member(self.message, "params")


@dataclass(frozen=True)
class CorrectReply:
    """The correct reply, before a variant changes its delivery."""

    id: str | int
    result: bytes

    @property
    def body(self) -> bytes:
        return orjson.dumps(self.envelope)

    @property
    def envelope(self) -> Json:
        return {"jsonrpc": "2.0", "id": id_fragment(self.id), "result": orjson.Fragment(self.result)}


@dataclass(slots=True)
class Context:
    request: Incoming
    era: Era
    version: str
    # What the client declared, in this request or in its `initialize`.
    capabilities: Json
    transport: Transport
    # This server's own address, and the MCP URL in use. Both are empty on stdio.
    address: str
    url: str
    # Kept between requests, apart for each run, endpoint and client.
    recall: Callable[[], Json]

    # True if the message is another server's, which has nothing of `debug-tool` in it.
    is_relayed: bool = field(default=False, init=False)
    # Set while a view is read: its HTML, with these entries added to the reference view's config.
    render_view: Callable[..., str] = str

    # The rest is set during a call of the tool.
    arguments: Json = field(default_factory=dict)
    variant_ids: tuple[str, ...] = ()
    # Lines that a flow leaves for the result's text.
    remarks: list[str] = field(default_factory=list)
    # By channel, those that have been made for this call.
    markers: dict[str, str] = field(default_factory=dict, init=False)

    @property
    def origin(self) -> str:
        return origin_of(self.address)

    def with_query(self, url: str) -> str:
        return f"{url}?{self.request.query}" if self.request.query else url

    @property
    def advertises_apps(self) -> bool:
        return APPS_EXTENSION in member(self.capabilities, "extensions")

    def recall_session(self) -> Json:
        """The part of `recall` for this session alone, since another session may be another copy of the host."""
        sessions: dict[str, Json] = self.recall().setdefault("sessions", {})
        session = self.request.headers.get("mcp-session-id", "")[:200]
        # The one that was used last comes last.
        memory = sessions[session] = sessions.pop(session, {})
        if len(sessions) > _MOST_SESSIONS:
            del sessions[next(iter(sessions))]
        return memory

    def count(self, what: str) -> int:
        """How many times this has happened for this client in this session, this time included."""
        memory = self.recall_session()
        memory[what] = times = int(memory.get(what, 0)) + 1
        return times

    def marker(self, channel: str) -> str:
        """A short word that only this channel of this call carries, such as `TEXT-3F9A2C`."""
        if channel not in self.markers:
            identity = orjson.dumps([channel, self.variant_ids, self.arguments], option=orjson.OPT_SORT_KEYS)
            self.markers[channel] = f"{channel}-{hashlib.sha256(identity).hexdigest()[:6]}".upper()
        return self.markers[channel]
