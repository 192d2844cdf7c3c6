"""What a variant can make a stdio server's process do. Descriptions only: the transport plays them."""

from collections.abc import Sequence
from dataclasses import dataclass

from debug_server.variants.steps import Delivery, Wait


@dataclass(frozen=True)
class Stderr:
    """Written while everything else waits, as in a server whose logging blocks."""

    data: bytes


@dataclass(frozen=True)
class Exit:
    status: int


# Bytes go to stdout as they are, with no newline added.
Output = Sequence[bytes | Stderr | Wait | Exit]


class ProcessOutput(Delivery):
    """A delivery that only stdio can play."""

    def __init__(self, *output: bytes | Stderr | Wait | Exit) -> None:
        super().__init__([step for step in output if isinstance(step, bytes | Wait)])
        self.output = output
