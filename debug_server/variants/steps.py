"""What a variant can ask the server to do. These are descriptions only: the server plays them."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

from debug_server.spec import Json

JSON_TYPE = "application/json"
SSE_TYPE = "text/event-stream"


@dataclass(frozen=True)
class Wait:
    """A pause, never longer than the wait limit."""

    seconds: float


HANG = Wait(math.inf)


@dataclass(frozen=True)
class Cut:
    """Closes the socket with the response unfinished."""


@dataclass(frozen=True)
class Delivery:
    """A response, step by step. Its head goes out with its first bytes; stdio sends the bytes alone."""

    steps: Sequence[bytes | Wait | Cut]
    status: int = 200
    headers: dict[str, str] = field(default_factory=lambda: {"content-type": JSON_TYPE})


@dataclass(frozen=True)
class Progress:
    """A progress notification, if the caller gave a token."""

    done: float
    total: float | None = None
    message: str | None = None


@dataclass(frozen=True)
class AnnounceTools:
    """Tells the caller, on its listening stream, that the list of tools has changed."""


FlowStep = Wait | Progress | AnnounceTools
Flow = Generator[FlowStep, Any, None]


class RpcError(Exception):
    """Raised to answer with a JSON-RPC error in place of a result."""

    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.data = code, message, data


class CannotHonour(Exception):
    """Raised when a call asks for what cannot be given. The caller gets the message as a tool error."""
