"""What a tool that can run as a task does. A description only: the server plays it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from debug_server.protocol.spec import Json
from debug_server.variants.steps import Ask, Wait


@dataclass(frozen=True)
class Update:
    """Changes the task's `statusMessage`, and its poll interval if one is given."""

    message: str
    poll_ms: int | None = None


@dataclass(frozen=True)
class Cancel:
    """The server cancels the task."""

    message: str


@dataclass(frozen=True)
class Forget:
    """The server deletes the task, so that its id is unknown."""


TaskStep = Wait | Ask | Update | Cancel | Forget


@dataclass(frozen=True)
class TaskPlan:
    # What happens before the tool's result is made. A call that is no task plays only the waits and the questions.
    steps: Sequence[TaskStep] = ()
    support: Literal["optional", "required"] = "required"
    poll_ms: int | None = 250
    # By default, what the client asks for, up to the limit.
    ttl_ms: int | None = None
    notifies: bool = False
    # The task has its outcome before the client hears of it.
    is_instant: bool = False
    # The task goes to a client that did not ask for one, and to no other.
    is_unasked: bool = False
    # Changes each description of the task that is sent.
    edit: Callable[[Json], object] | None = None
