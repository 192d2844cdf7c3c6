"""One request and everything that came back for it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

from debug_server.protocol.spec import METHOD_NOT_FOUND, Json
from debug_server.protocol.sse import Decoder, SseEvent
from debug_server.protocol.values import dig

Failure = Literal[
    "unreachable",  # no connection, or the command did not start
    "tls",
    "timeout",
    "too-large",
    "cut",  # the connection broke, or the process ended
    "redirect",  # not followed
    "status",  # an HTTP error with no JSON-RPC response in it
    "content-type",
    "not-json",
    "no-response",  # the reply ended, and nothing in it answers the request
]
# Gets each notification and request from the server, except pings. For a request, it returns the result, if it has one.
Listener = Callable[[Json], Json | None]

EXCERPT_BYTES = 400
MAX_KEPT_MESSAGES = 200
# The one revision in which messages may be sent as an array.
BATCH_VERSION = "2025-03-26"


@dataclass
class ClientExchange:
    request: Json
    # The message whose id is the request's, as it came.
    response: Json | None = None
    # Each other JSON value that came: notifications, the server's requests, responses to nothing.
    others: list[Any] = field(default_factory=list)
    failure: Failure | None = None
    detail: str = ""
    status: int | None = None
    status_line: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    redirects: list[str] = field(default_factory=list)
    body_start: bytes = b""
    size: int = 0
    largest_event: int = 0
    seconds: float = 0
    # The start of the first line or event that was not JSON, and why.
    not_json: str = ""
    garbled: bytes = b""
    # The first place where a message was not UTF-8. It was read all the same, with U+FFFD there.
    not_utf8: str = ""
    # Messages came in an array, in the revision that allows it.
    batched: bool = False
    # The start of a line or an event that had no end when the wait was over.
    unfinished: bytes = b""
    # The first line or event of a stream that a client must skip, though it may have been meant as a message.
    ignored: bytes = b""
    event_ids: list[str] = field(default_factory=list)
    # How often the client came back with Last-Event-ID, and the last such GET.
    resumptions: int = 0
    resumption: "ClientExchange | None" = None
    # On HTTP+SSE, the POST that carried the request.
    post: "ClientExchange | None" = None
    # On stdio, how much the process had written to stderr so far, and the end of it.
    stderr_size: int = 0
    stderr: str = ""
    # The event stream stayed open after the response.
    lingered: bool = False
    # On stdio, the response that came after the wait for it had ended.
    late_response: Json | None = None

    @property
    def method(self) -> str:
        return str(self.request.get("method", ""))

    @property
    def result(self) -> Json | None:
        result = (self.response or {}).get("result")
        return result if isinstance(result, dict) else None

    @property
    def error(self) -> Json | None:
        """The JSON-RPC error, also one without an id that explains an HTTP error."""
        refusals = self.others if self.failure == "status" else []
        errors = (message.get("error") for message in [self.response, *refusals] if isinstance(message, dict))
        return next((error for error in errors if isinstance(error, dict)), None)

    @property
    def strays(self) -> list[Any]:
        """What came that is neither the response, a notification nor a request."""
        return [other for other in self.others if not (isinstance(other, dict) and "method" in other)]

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def summary(self) -> str:
        """What was received, for a person: the cause, the status line and the start of the body. Not yet redacted."""
        if self.error and not self.failure:
            said = f"error {self.error.get('code')}: {excerpt(str(self.error.get('message')).encode(errors='replace'))}"
            return said if self.status in (None, 200) else f"{self.status_line}, {said}"
        head = ", ".join(filter(None, [self.status_line, self.content_type]))
        body = f"body: {excerpt(self.body_start)}" if self.body_start else "no body" if self.status else ""
        return "; ".join(filter(None, [self.detail, head, body]))

    def fail(self, failure: Failure, detail: str = "") -> None:
        if self.failure is None and self.response is None:
            self.failure, self.detail = failure, detail

    def count(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self.body_start += chunk[: EXCERPT_BYTES + 1 - len(self.body_start)]

    def take(self, message: Any) -> None:
        if self.response is None and "id" in self.request and response_id(message) == self.request["id"]:
            self.response = message
        elif len(self.others) < MAX_KEPT_MESSAGES:
            self.others.append(message)

    def read(self, data: bytes, version: str) -> list[Any]:
        """The messages in one body, line or event. What is wrong with its form is noted here."""
        try:
            try:
                value = parse(data)
            except UnicodeDecodeError as error:
                value = parse(data.decode(errors="replace").encode())
                around = error.object[max(error.start - 30, 0) : error.end + 30].decode(errors="backslashreplace")
                self.not_utf8 = self.not_utf8 or f"the byte 0x{error.object[error.start]:02X} in …{around.strip()}…"
        except ValueError as reason:
            self.not_json = self.not_json or f"{excerpt(data)} ({reason})"
            self.garbled = self.garbled or data[: EXCERPT_BYTES + 1]
            return []
        # The reply to `initialize` is what settles the version.
        version = version or dig(value, 0, "result", "protocolVersion")
        if isinstance(value, list) and value and version == BATCH_VERSION:
            self.batched = True
            return value
        return [value]

    def note_ignored(self, event: SseEvent) -> None:
        if re.search(rb'"(?:result|error)"\s*:', event.data) and b'"jsonrpc"' in event.data:
            self.ignored = self.ignored or f"event: {event.name}".encode()[: EXCERPT_BYTES + 1]

    def note_framing(self, decoder: Decoder) -> None:
        """Keeps what a stream left unread, which may be why there is no response."""
        self.ignored = self.ignored or decoder.stray_line[: EXCERPT_BYTES + 1]
        if decoder.is_inside_event:
            self.unfinished = decoder.pending[: EXCERPT_BYTES + 1]
        elif not decoder.pending.startswith((b":", b"id:", b"event:", b"retry:")):
            self.ignored = self.ignored or decoder.pending[: EXCERPT_BYTES + 1]


def parse(data: bytes) -> Any:
    """Strict JSON, or ValueError. The standard parser keeps big integers and lone surrogates, as they came."""
    try:
        return json.loads(data.decode("utf-8-sig"), parse_constant=_refuse_constant)
    except RecursionError:
        raise ValueError("nested too deeply to parse") from None


def response_id(message: Any) -> int | float | str | None:
    if isinstance(message, dict) and "method" not in message and type(message.get("id")) in (int, float, str):
        return message["id"]  # type: ignore[no-any-return]
    return None


def progress_token(message: Any) -> str | None:
    """The token that a request gives, or that a progress notification carries, if it is a string."""
    match message:
        case {"params": {"_meta": {"progressToken": str(token)}} | {"progressToken": str(token)}}:
            return token
    return None


def route(message: Any, listener: Listener | None) -> Json | None:
    """Passes a message to the listener, and returns the answer that a request from the server is owed."""
    if not isinstance(message, dict) or "method" not in message:
        return None
    is_ping = message["method"] == "ping"
    result = {} if is_ping else listener(message) if listener else None
    if "id" not in message:
        return None
    if result is not None:
        return {"jsonrpc": "2.0", "id": message["id"], "result": result}
    error = {"code": METHOD_NOT_FOUND, "message": "This client declared no capability for that request"}
    return {"jsonrpc": "2.0", "id": message["id"], "error": error}


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def excerpt(data: bytes) -> str:
    return data[:EXCERPT_BYTES].decode(errors="replace").strip() + "…" * (len(data) > EXCERPT_BYTES)
