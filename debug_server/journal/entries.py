"""The kinds of entry: an MCP request with its reply, an event that was reported, and a request to a mock."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from debug_server.journal.body import Body
from debug_server.journal.logins import Access, LoginFacts, Step
from debug_server.protocol.spec import Era, Json, Transport
from debug_server.settings import limit_variable

# open: no end yet. done: answered in full. cancelled: by a notification, or the end of its session.
# left: the caller closed the connection. cut: we closed it, as a variant asked or because the reader stalled.
# stopped: the server shut down.
State = Literal["open", "done", "cancelled", "left", "cut", "stopped"]

# isError: a tool error. refused: one that says why the call cannot be honoured.
# error-answer: the client's message is an error, in answer to a request of ours.
Outcome = Literal["isError", "refused", "input-required", "bad-param-header", "error-answer", "variant-failed"]

_OVERHEAD_BYTES = 900


class TaskNote(NamedTuple):
    """The task that a request made or named, and what its reply said of it."""

    id: str
    status: str = ""
    poll_ms: int | None = None


class Shutdown(NamedTuple):
    """How a stdio server's process was ended before it had exited."""

    # From the end of its input. None if that was still open.
    waited_ms: int | None


@dataclass(slots=True, kw_only=True, eq=False)
class _Entry:
    run: str
    client: str
    # The MCP path without its run prefix, and the legacy connection's id if there is one.
    endpoint: str
    connection: str | None = None
    variants: tuple[str, ...] = ()
    started: float = field(default_factory=time.time)
    seq: int = 0
    # The journal's revision when this entry last changed.
    revision: int = 0
    # What the journal has counted for this entry against its byte limit; None once it is dropped.
    charged: int | None = 0

    def _common(self) -> Json:
        return {
            "seq": self.seq,
            "revision": self.revision,
            "timestamp": datetime.fromtimestamp(self.started, UTC).isoformat(timespec="milliseconds"),
            "run": self.run,
            "client": self.client,
            "endpoint": self.endpoint,
            "connection": self.connection,
            "variant": ",".join(self.variants) or None,
        }


@dataclass(slots=True, kw_only=True, eq=False)
class _Request(_Entry):
    """One request and what went back. On stdio, `verb` is empty and there is no status."""

    verb: str
    target: str
    request_headers: bytes
    request: Body
    response: Body
    response_headers: bytes = b""
    status: int | None = None
    # The name in `Limits` of the limit that refused it.
    limit: str | None = None
    state: State = "open"
    seconds: float | None = None

    @property
    def duration_ms(self) -> float | None:
        return None if self.seconds is None else round(self.seconds * 1000, 2)

    @property
    def _request_weight(self) -> int:
        heads = len(self.target) + len(self.request_headers) + len(self.response_headers)
        return _OVERHEAD_BYTES + heads + self.request.weight + self.response.weight

    def _request_fields(self) -> Json:
        return {
            "state": self.state,
            "limit": self.limit and limit_variable(self.limit),
            "durationMs": self.duration_ms,
            "request": {"verb": self.verb, "target": self.target, "headers": header_fields(self.request_headers)}
            | self.request.describe(),
            "response": {"status": self.status, "headers": header_fields(self.response_headers)}
            | self.response.describe(),
        }


@dataclass(slots=True, kw_only=True, eq=False)
class Traffic(_Request):
    """An MCP request."""

    era: Era
    version: str
    method: str
    # The tool, prompt or resource that the request names.
    name: str
    request_id: str | int | None
    transport: Transport = "streamable-http"
    # The JSON-RPC error that it was answered with, or what else is to be known of the answer.
    error_code: int | None = None
    outcome: Outcome | None = None
    # Why the server could not play what was asked for.
    reason: str = ""
    # The methods of the notifications and requests that were sent on its stream, each once.
    sent_methods: tuple[str, ...] = ()
    advertises_apps: bool = False
    # Of a cancellation: the request that it names.
    cancels: str | int | None = None
    # Of a page of `tools/list`.
    next_cursor: str | None = None
    lists_debug_tool: bool = False
    # Of a call: the variant that it pinned.
    pinned: str | None = None
    # The `seq` of the batch that it is part of, and of the request whose stream it resumes.
    batch: int | None = None
    resumes: int | None = None
    # How long the client was told to wait before it resumes, if we ended the connection.
    retry_ms: int | None = None
    # True if another server answered it. Of such a call: the view that its tool links, if the tool was listed, and
    # whether only a view may call that tool.
    is_relayed: bool = False
    view: str | None = None
    is_app_only: bool = False
    task: TaskNote | None = None
    # Of a call that asked for a task where none is offered, or for none where the tool runs only as one.
    task_mismatch: Literal["not-offered", "not-asked-for"] | None = None
    # Of the last call to a process that `test` can watch.
    shutdown: Shutdown | None = None
    # Only at an endpoint that has a login.
    access: Access | None = None

    def note_sent(self, method: str) -> None:
        if method not in self.sent_methods:
            self.sent_methods += (method,)

    @property
    def problem(self) -> str:
        """For people, in a few words."""
        if self.outcome == "variant-failed":
            return self.reason
        if self.error_code is not None:
            return f"error {self.error_code}"
        return self.outcome if self.outcome in ("isError", "refused") else ""

    @property
    def weight(self) -> int:
        return self._request_weight + len(self.reason)

    def describe(self) -> Json:
        return self._common() | {
            "kind": "exchange",
            "era": self.era,
            "protocolVersion": self.version,
            "method": self.method,
            "name": self.name,
            "id": self.request_id,
            "problem": self.problem,
            "errorCode": self.error_code,
            "outcome": self.outcome,
            "reason": self.reason,
            "sentMethods": self.sent_methods,
            "advertisesApps": self.advertises_apps,
            "cancels": self.cancels,
            "hasNextPage": self.next_cursor is not None,
            "listsDebugTool": self.lists_debug_tool,
            "retryMs": self.retry_ms,
            "task": self.task and {"id": self.task.id, "status": self.task.status, "pollMs": self.task.poll_ms},
            "transport": self.transport,
            "batch": self.batch,
            "resumes": self.resumes,
            **({"shutdown": {"waitedMs": self.shutdown.waited_ms}} if self.shutdown else {}),
            **({"access": self.access.describe()} if self.access else {}),
            **self._request_fields(),
        }


@dataclass(slots=True, kw_only=True, eq=False)
class ModelTraffic(_Request):
    """A request to the scripted model. It is no MCP traffic, and has no client."""

    # A `ModelInput` as JSON. Empty if the request asked the model for no answer.
    model_input: Body
    api: str = ""
    # The request has the marker of the state that `view-state` saves.
    has_view_state: bool = False
    # Such as `calls debug-tool`.
    answer: str = ""

    @property
    def weight(self) -> int:
        return self._request_weight + self.model_input.weight

    def describe(self) -> Json:
        about = {"kind": "model", "api": self.api, "answer": self.answer, "modelInput": self.model_input.json()}
        return self._common() | about | self._request_fields()


@dataclass(slots=True, kw_only=True, eq=False)
class LoginTraffic(_Request):
    """A step of a login, other than an MCP request. Which client took it is worked out by `host_checks`."""

    step: Step
    facts: LoginFacts
    # Why it was refused. Empty if it was not.
    problem: str = ""

    @property
    def weight(self) -> int:
        # The facts repeat parts of the request.
        return self._request_weight + len(self.target) + self.request.weight + len(self.problem)

    def describe(self) -> Json:
        about = {"kind": "login", "step": self.step, "problem": self.problem, "facts": self.facts.describe()}
        return self._common() | about | self._request_fields()


@dataclass(slots=True, weakref_slot=True, kw_only=True, eq=False)
class Event(_Entry):
    """Something that the server was told, and did not see for itself."""

    type: str
    payload: Body

    @property
    def weight(self) -> int:
        return _OVERHEAD_BYTES + self.payload.weight

    def describe(self) -> Json:
        common = self._common() | {"kind": "event", "type": self.type}
        if not self.payload.is_whole:
            return common | {"payload": None, "excerpt": self.payload.describe()}
        return common | {"payload": self.payload.json()}


# What a client did, and all that a journal holds.
Entry = Traffic | Event
AnyEntry = Entry | ModelTraffic | LoginTraffic


def header_fields(lines: bytes) -> dict[str, str]:
    """Lines of `name: value`, by name. A repeated header's values are joined by commas, as HTTP allows."""
    fields: dict[str, str] = {}
    for line in filter(None, lines.decode("latin-1").split("\n")):
        name, _, value = line.partition(": ")
        fields[name] = f"{fields[name]}, {value}" if name in fields else value
    return fields
