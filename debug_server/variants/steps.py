"""What a variant can ask the server to do. These are descriptions only: the server plays them."""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from debug_server.protocol.spec import INTERNAL_ERROR, JSON_TYPE, Json


@dataclass(frozen=True)
class Wait:
    """A pause, never longer than the wait limit."""

    seconds: float


HANG = Wait(math.inf)


@dataclass(frozen=True)
class Cut:
    """Closes the socket with the response unfinished."""


# Between two messages of a delivery, on a transport that frames each message itself.
NEXT_MESSAGE = b"\n"


@dataclass(slots=True)
class Delivery:
    """A response, step by step. Its head goes out with its first bytes; stdio sends the bytes alone."""

    steps: Sequence[bytes | Wait | Cut]
    status: int = 200
    headers: dict[str, str] = field(default_factory=lambda: {"content-type": JSON_TYPE})

    @property
    def chunks(self) -> list[bytes]:
        """The steps without any pause or cut."""
        return [step for step in self.steps if isinstance(step, bytes)]

    @property
    def body(self) -> bytes:
        return b"".join(self.chunks)


@dataclass(frozen=True)
class Progress:
    """A progress notification, if the caller gave a token."""

    done: float
    total: float | None = None
    message: str | None = None
    # Sent in place of the caller's token.
    token: str | None = None


@dataclass(frozen=True)
class Log:
    """A log message, if the level that the client set admits it."""

    level: str
    data: object
    ignores_level: bool = False


@dataclass(frozen=True)
class Announce:
    """Tells the caller, on its listening stream, that a list has changed."""

    listing: Literal["tools", "resources", "prompts"]

    @property
    def method(self) -> str:
        return f"notifications/{self.listing}/list_changed"

    @property
    def params(self) -> Json:
        return {}


@dataclass(frozen=True)
class Updated:
    """Tells the caller, on its listening stream, that a resource has changed, if it has subscribed to that."""

    uri: str
    method = "notifications/resources/updated"

    @property
    def params(self) -> Json:
        return {"uri": self.uri}


@dataclass(frozen=True)
class Disconnect:
    """Ends the connection of the call's stream, and tells the client when to come back for the rest."""

    retry_ms: int
    # The socket closes with the response unfinished, as when a network fails.
    is_abrupt: bool = False


@dataclass(frozen=True)
class OutlastCancellation:
    """Waits for the caller to cancel, and keeps the call alive if it does. Gives back whether it did."""

    seconds: float


@dataclass(frozen=True)
class Question:
    """A request to the client."""

    method: str
    params: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    result: Json | None = None
    # What the client did wrong or failed to do, worded to follow "The client".
    problem: str = ""


@dataclass(frozen=True)
class Ask:
    """Server requests in the legacy era, an `input_required` round in the modern one.

    Gives back an `Answer` under each key; no key may recur in a flow. A modern retry runs the flow again from its
    start, so the steps that it takes must follow from the request and the answers alone.
    """

    questions: Mapping[str, Question]
    ignores_capabilities: bool = False


# Gives back None if it was sent, and otherwise the reason why not.
Notification = Progress | Log | Announce | Updated
FlowStep = Wait | Notification | OutlastCancellation | Disconnect | Ask
Flow = Generator[FlowStep, Any, None]


class RpcError(Exception):
    """Raised to answer with a JSON-RPC error in place of a result."""

    def __init__(
        self, code: int, message: str, data: object = None, *, status: int | None = None, limit: str | None = None
    ) -> None:
        """`status` is for HTTP, where it does not follow from the code. `limit` names the cause in `Limits`."""
        super().__init__(message)
        self.code, self.message, self.data, self.status, self.limit = code, message, data, status, limit


class VariantFailed(RpcError):
    """A user's own variant could not act, so nothing that follows says anything about the host."""

    def __init__(self, variant_id: str, cause: str) -> None:
        super().__init__(INTERNAL_ERROR, f"debug-server could not serve {variant_id}. {cause}.")


class CannotHonour(Exception):
    """Raised when a call asks for what cannot be given. The caller gets the message as a tool error."""

    def __init__(self, message: str, *, limit: str | None = None) -> None:
        super().__init__(message)
        self.limit = limit
