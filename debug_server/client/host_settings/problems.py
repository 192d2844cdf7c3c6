"""What can be wrong with a settings file."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal[
    "syntax",
    "strict-json",
    "key",
    "duplicate",
    "entry",
    "ignored-key",
    "disabled",
    "variable",
    "command",
    "shell-path",
]


class Problem(NamedTuple):
    """It quotes names, and never a value that could be a credential."""

    kind: Kind
    message: str
    fix: str
    # False if the server was started as if it were not there, so that it cannot be why the server failed.
    has_effect: bool = True


class CannotStart(Exception):
    """A problem that leaves nothing to start or to connect to."""

    def __init__(self, kind: Kind, message: str, fix: str) -> None:
        self.problem = Problem(kind, message, fix)


@dataclass(frozen=True)
class Origin:
    """The entry that a target was read from."""

    label: str
    host: str
    # The page on which the host's maker describes the file.
    manual: str
    passes_whole_environment: bool
    # If the target has no URL and no command, the last one says why.
    problems: tuple[Problem, ...]
