"""What was seen of the view of one call, by a browser that watched it or from its own report."""

import asyncio
from dataclasses import dataclass, field
from typing import Literal

from debug_server.protocol.outline import Outline


@dataclass
class ViewSighting:
    # shown: its HTML is in a frame. running: it has finished its handshake.
    stage: Literal["not-shown", "shown", "running"] = "not-shown"
    # The variant whose view it is; None for the known-good view.
    variant: str | None = None
    is_declined: bool = False
    got: Literal["nothing", "result", "cancelled"] = "nothing"
    # It was sent the call's input or outcome before it had sent `initialized`.
    was_rushed: bool = False
    # None if no result came, or if it has too many parts to compare.
    result: Outline | None = None
    # By kind, for a view that tests its CSP: what the declared policy allows, and what happened.
    expected_loads: dict[str, str] = field(default_factory=dict)
    loads: dict[str, str] = field(default_factory=dict)
    # What became of the call that the view tries by itself.
    own_call: Literal["none", "unanswered", "forwarded", "refused"] = "none"
    awaits_report: bool = False
    # Set at each change.
    news: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    def decline(self) -> None:
        """Notes that the host will show no view, which saves waiting for one."""
        self.is_declined = True
        self.news.set()

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing left to wait for."""
        if self.stage != "running":
            return self.is_declined
        has_loads = self.loads.keys() >= self.expected_loads.keys()
        return self.got != "nothing" and has_loads and self.own_call != "unanswered" and not self.awaits_report
