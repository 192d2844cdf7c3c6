"""What the relay learns from the traffic that passes. It changes nothing, and asks nothing of the server."""

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import TypeVar

from debug_server.journal.entries import Traffic
from debug_server.protocol import jsonrpc
from debug_server.protocol.redaction import mask_name
from debug_server.protocol.spec import VERSION_KEY, Json
from debug_server.protocol.sse import SseEvent
from debug_server.protocol.values import dig, list_at, member, text_at
from debug_server.relay.messages import Message, objects_in
from debug_server.relay.reader import ReplyReader
from debug_server.relay.upstream import Headers, ReplyWriter, header
from debug_server.server.budget import Budget
from debug_server.server.endpoint import Endpoint
from debug_server.server.exchange import NAME_LENGTH, Exchange, Session
from debug_server.server.service import Service
from debug_server.settings import MIB
from debug_server.variants.context import Incoming

Key = TypeVar("Key")
Value = TypeVar("Value")

_READ_BYTES = 8 * MIB
_KEPT_BYTES = 24 * MIB
_MOST_KEPT = 500
_MOST_EVENTS = 200
_MOST_METHODS = 20
_MOST_TOOLS = 10_000


@dataclass(slots=True)
class Heard:
    """The server's own reply to a request, before any variant changed it."""

    entry: Traffic
    request: Json
    capabilities: Json
    weight: int
    status: int = 0
    headers: Headers = ()
    reader: ReplyReader | None = None
    events: list[SseEvent] = field(default_factory=list)
    has_response: bool = False
    is_whole: bool = False
    # Why there was no reply.
    failure: str = ""


class Witness:
    def __init__(self, service: Service) -> None:
        self.budget = Budget(service.limits, "journal_bytes", "reply")
        # For each run, client, era, method and name, the latest.
        self.heard: OrderedDict[tuple[str, ...], Heard] = OrderedDict()
        self._service = service
        self._kept_bytes = 0
        # By id, and as the latest of a user agent, which is all that tells apart the hosts of a stateless server.
        self._sessions: OrderedDict[tuple[str, ...], Session] = OrderedDict()
        # By run, endpoint and tool, the view that the host was told of, and whether only views may call it.
        self._views: OrderedDict[tuple[str, str, str], tuple[str, bool]] = OrderedDict()

    def session_of(self, endpoint: Endpoint, request: Incoming) -> Session | None:
        if request.method == "initialize" or VERSION_KEY in member(request.params, "_meta"):
            return None
        if (session_id := request.headers.get("mcp-session-id")) is not None:
            return self._sessions.get((session_id,))
        session = self._sessions.get(_agent(endpoint, request))
        # A variant may have kept the session's id from the host.
        return session if session and (session.id is None or endpoint.variant) else None

    def note_request(self, exchange: Exchange) -> None:
        entry, session = exchange.entry, exchange.session
        entry.is_relayed = True
        if entry.method == "tools/call":
            entry.view, entry.is_app_only = self._views.get((entry.run, entry.endpoint, entry.name), (None, False))
        elif entry.method == "initialize":
            session = exchange.session = session or Session()
            session.client, session.version = entry.client, entry.version
            # A handshake may be large, and sessions are many.
            session.capabilities = exchange.capabilities if exchange.request_weight < 64 * 1024 else {}
            self._remember_session(_agent(exchange.endpoint, exchange.request), session)
        elif entry.cancels is not None and session and (call := session.calls.get(entry.cancels)):
            call.cancel()
            self._service.journal.touch(call.entry)

    def note_head(self, exchange: Exchange, headers: Headers) -> None:
        if exchange.entry.method == "initialize" and exchange.endpoint.transport == "streamable-http":
            assert exchange.session
            if session_id := header(headers, "mcp-session-id"):
                exchange.session.id = exchange.entry.connection = session_id[:NAME_LENGTH]
                self._remember_session((session_id,), exchange.session)

    def note_message(self, exchange: Exchange, message: Json) -> None:
        """Of what is sent to the host. A variant's message is noted after the server's, and replaces it."""
        entry = exchange.entry
        if isinstance(method := message.get("method"), str):
            if len(entry.sent_methods) < _MOST_METHODS:
                entry.note_sent(mask_name(method, NAME_LENGTH))
            return
        code, result = dig(message, "error", "code"), message.get("result")
        entry.error_code = code if type(code) is int and abs(code) < 2**63 else None
        entry.outcome = None if entry.method else entry.outcome
        if not isinstance(result, dict):
            return
        if result.get("isError") is True:
            entry.outcome = "isError"
        elif result.get("resultType") == "input_required":
            entry.outcome = "input-required"
        if entry.method == "initialize" and exchange.session:
            exchange.session.version = mask_name(text_at(result, "protocolVersion"), NAME_LENGTH) or entry.version
            exchange.session.is_initialized = True
        elif entry.method == "tools/list":
            cursor = result.get("nextCursor")
            entry.next_cursor = cursor if isinstance(cursor, str) else None
            for tool in list_at(result, "tools"):
                uri = text_at(tool, "_meta", "ui", "resourceUri") or text_at(tool, "_meta", "ui/resourceUri")
                key = (entry.run, entry.endpoint, text_at(tool, "name")[:NAME_LENGTH])
                is_app_only = dig(tool, "_meta", "ui", "visibility") == ["app"]
                _put(self._views, key, (uri and mask_name(uri, NAME_LENGTH), is_app_only), _MOST_TOOLS)

    def keep(self, heard: Heard) -> None:
        entry = heard.entry
        cursor = str(dig(heard.request, "params", "cursor"))[:NAME_LENGTH]
        key = (entry.run, entry.client, entry.era, entry.method, entry.name, cursor)
        if earlier := self.heard.pop(key, None):
            self._kept_bytes -= earlier.weight
        self.heard[key] = heard
        self._kept_bytes += heard.weight
        while self._kept_bytes > _KEPT_BYTES or len(self.heard) > _MOST_KEPT:
            # The handshake and the listings come first, and explain all that follows.
            oldest = next((each for each in self.heard if each[4]), next(iter(self.heard)))
            self._kept_bytes -= self.heard.pop(oldest).weight

    def _remember_session(self, key: tuple[str, ...], session: Session) -> None:
        _put(self._sessions, key, session, 2 * self._service.limits.connections)


class Tap:
    """Shows the witness each part of a reply, once it has been passed on."""

    __slots__ = ("_exchange", "_reply", "_witness", "heard")

    def __init__(self, witness: Witness, exchange: Exchange, reply: ReplyWriter) -> None:
        self.heard = Heard(exchange.entry, exchange.request.message, exchange.capabilities, exchange.request_weight)
        self._witness, self._exchange, self._reply = witness, exchange, reply

    async def start(self, status: int, headers: Headers) -> None:
        heard = self.heard
        heard.status, heard.headers = status, headers
        heard.reader = ReplyReader(headers, self._witness.budget, _READ_BYTES)
        self._witness.note_head(self._exchange, headers)
        await self._reply.start(status, headers)

    async def write(self, chunk: bytes) -> None:
        assert self.heard.reader
        await self._reply.write(chunk)
        self._take(self.heard.reader.feed(chunk))

    async def end(self) -> None:
        assert self.heard.reader
        self.heard.is_whole = True
        self._take(self.heard.reader.finish())
        await self._reply.end()

    def close(self, is_over: bool) -> None:
        """A reply that the host did not wait for says nothing against the server."""
        heard = self.heard
        if heard.reader:
            heard.reader.release()
            heard.weight += heard.reader.decoder.pending_bytes if heard.reader.decoder else 0
        if heard.entry.method and (is_over or heard.has_response) and heard.entry.method != "subscriptions/listen":
            self._witness.keep(heard)

    def _take(self, events: list[SseEvent]) -> None:
        heard = self.heard
        for event in events:
            value = jsonrpc.parse(event.data) if event.name == "message" and event.data else None
            messages = objects_in(Message(event.data).value() if isinstance(value, jsonrpc.Batch) else value)
            for message in messages:
                self._witness.note_message(self._exchange, message)
            is_reply = bool(messages) and "method" not in messages[0]
            heard.has_response |= is_reply
            has_room = len(heard.events) < _MOST_EVENTS * (1 + is_reply) and heard.weight < _READ_BYTES * (1 + is_reply)
            if heard.entry.method and has_room:
                heard.events.append(event)
                heard.weight += len(event.data)


def _agent(endpoint: Endpoint, request: Incoming) -> tuple[str, ...]:
    return endpoint.run, endpoint.path, endpoint.transport, request.headers.get("user-agent", "")[:NAME_LENGTH]


def _put(table: OrderedDict[Key, Value], key: Key, value: Value, most: int) -> None:
    table[key] = value
    table.move_to_end(key)
    if len(table) > most:
        table.popitem(last=False)
