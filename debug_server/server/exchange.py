"""One message on its way from a transport to a backend and back, and the session that it may belong to."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from debug_server.journal.entries import State, Traffic
from debug_server.protocol.jsonrpc import RequestId
from debug_server.protocol.spec import (
    CLIENT_CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    LEGACY_VERSION,
    LEGACY_VERSIONS,
    VERSION_KEY,
    Era,
    Json,
)
from debug_server.protocol.values import member
from debug_server.server.announcer import Audience
from debug_server.server.endpoint import Endpoint
from debug_server.variants.context import Incoming
from debug_server.variants.steps import Disconnect

NAME_LENGTH = 200
# The values of `MCP-Protocol-Version` that are served as legacy.
LEGACY_HEADERS = frozenset({None, *LEGACY_VERSIONS})


class BackChannel(Protocol):
    """The way to the client for what is sent before a request's reply."""

    async def open(self) -> None:
        """Tells the client that the reply will take a while, where the transport has a way to."""

    async def send(self, message: bytes, /) -> None: ...


@runtime_checkable
class ResumableChannel(BackChannel, Protocol):
    async def disconnect(self, step: Disconnect) -> None:
        """Ends the connection. What is sent from then on waits for the client to come back."""


@dataclass(slots=True, eq=False)
class Session:
    """What a client said in its handshake, and what is open between it and the server. A stdio process is one."""

    id: str | None = None
    client: str = ""
    version: str = LEGACY_VERSION
    capabilities: Json = field(default_factory=dict)
    is_initialized: bool = False
    log_level: str | None = None
    # The URIs of `resources/subscribe`.
    subscribed: set[str] = field(default_factory=set)
    # The client's requests that a backend is working on, and our requests that await its answer.
    calls: dict[RequestId, "Exchange"] = field(default_factory=dict)
    questions: dict[RequestId, asyncio.Future[Json]] = field(default_factory=dict)
    questions_asked: int = 0

    def end_calls(self, state: State) -> None:
        for exchange in self.calls.values():
            exchange.cancel(state)


@dataclass(slots=True, eq=False)
class Exchange:
    endpoint: Endpoint
    request: Incoming
    entry: Traffic
    capabilities: Json
    session: Session | None
    # Tells this client from others on the run, as well as can be done without a login.
    caller: str
    # About what the parsed request takes in memory.
    request_weight: int
    # None if the reply is a single JSON body, which has no room for anything else.
    channel: BackChannel | None = None

    # True if the reply may repeat what the client said outside this request.
    may_echo_secrets: bool = False
    # True once the caller has gone, and has no way to come back for the reply.
    is_abandoned: bool = False
    is_cancelled: bool = False
    # Its share of the limits on large replies and on requests that wait.
    reserved_bytes: int = 0
    is_waiting: bool = False
    # Set while a backend works on a request of a session, which only a cancellation may stop.
    task: asyncio.Task[object] | None = None
    # What a request that ignores its cancellation does instead.
    in_place_of_cancel: Callable[[], object] | None = None
    # Of a batch, each message with its reply, which counts as sent only once the whole batch's is.
    members: "dict[Exchange, bytes] | None" = None

    @property
    def audience(self) -> Audience:
        """This caller alone: its session, or with none its era and name."""
        entry = self.entry
        session = entry.connection if entry.era == "legacy" else None
        return Audience(self.endpoint.run, self.endpoint.path, session or f"{entry.era} {self.caller}")

    def record_reply(self, data: bytes) -> None:
        """Notes bytes that were sent. They can hold a secret only by echoing the client, as an error may a header."""
        entry = self.entry
        may_hold_secrets = self.may_echo_secrets or entry.request.may_hold_secrets or entry.error_code is not None
        entry.response.add(data, may_hold_secrets=may_hold_secrets, mask_on_read=entry.is_relayed)

    def cancel(self, state: State = "cancelled") -> None:
        # The task would take a second cancellation for the server's stopping.
        if self.is_cancelled:
            return
        self.entry.state, self.is_cancelled = state, True
        if self.task is not None:
            self.task.cancel()


def identify(request: Incoming, session: Session | None) -> tuple[Era, str, str, Json]:
    """The era, protocol version, client name and client capabilities that hold for a request."""
    params, header = request.params, request.headers.get("mcp-protocol-version")
    meta = member(params, "_meta")
    agent = request.headers.get("user-agent", "")[:NAME_LENGTH]
    has_envelope, has_other_header = VERSION_KEY in meta, header not in LEGACY_HEADERS
    if request.method == "initialize":
        # Its header can only repeat the version that it offers, which is yet to be negotiated.
        is_modern = has_envelope and has_other_header
    else:
        is_modern = has_envelope or (has_other_header and session is None)
    if is_modern:
        version = str(meta.get(VERSION_KEY, header))[:NAME_LENGTH]
        client = _client_name(member(meta, CLIENT_INFO_KEY)) or agent
        return "modern", version, client, member(meta, CLIENT_CAPABILITIES_KEY)
    if request.method == "initialize":
        asked = params.get("protocolVersion")
        version = str(asked) if asked in LEGACY_VERSIONS else LEGACY_VERSION
        return "legacy", version, _client_name(member(params, "clientInfo")) or agent, member(params, "capabilities")
    if session is not None:
        return "legacy", session.version, session.client or agent, session.capabilities
    # A bare request names no version, and gets every kind of block, as from the reference server.
    return "legacy", header or LEGACY_VERSION, agent, {}


def _client_name(info: Json) -> str:
    parts = (info.get("name"), info.get("version"))
    return " ".join([part[:NAME_LENGTH] for part in parts if isinstance(part, str)]).strip()
