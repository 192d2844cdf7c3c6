"""The view of one call, while a browser watches it."""

import asyncio
import copy
from dataclasses import dataclass, field, fields

from debug_server.host_checks.driver_report import WatchedView


@dataclass
class ViewSighting(WatchedView):
    is_declined: bool = False
    is_skipped: bool = False
    awaits_report: bool = False
    # Set at each change.
    news: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    def decline(self) -> None:
        """Notes that the host will show no view, which saves waiting for one."""
        self.is_declined = True
        self.news.set()

    def skip(self) -> None:
        """Notes that the driver will not ask for the view, so that the host is not blamed for showing none."""
        self.is_skipped = True
        self.decline()

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing left to wait for."""
        if self.stage != "running":
            return self.is_declined
        has_loads = self.loads.keys() >= self.expected_loads.keys()
        return self.got != "nothing" and has_loads and self.own_call != "unanswered" and not self.awaits_report

    def so_far(self) -> WatchedView | None:
        """A copy, since the next call may tear the view down."""
        if self.is_skipped:
            return None
        return WatchedView(**{each.name: copy.copy(getattr(self, each.name)) for each in fields(WatchedView)})
