"""The variant that a call has pinned on a run's `/mcp`."""

import asyncio
import time
from dataclasses import dataclass

from debug_server.server.announcer import Announcer, Audience
from debug_server.settings import Limits, limit_variable
from debug_server.variants import Variant
from debug_server.variants.steps import Announce, CannotHonour


@dataclass(frozen=True)
class Pin:
    variant: Variant
    ends_at: float
    timer: asyncio.TimerHandle


class Pins:
    def __init__(self, limits: Limits, announcer: Announcer) -> None:
        self.by_run: dict[str, Pin] = {}
        self._limits = limits
        self._announcer = announcer

    def set(self, run: str, variant: Variant | None) -> None:
        """Replaces the run's pin, or ends it, and announces the changed listings."""
        previous = self.by_run.pop(run, None)
        if previous is not None:
            previous.timer.cancel()
        if variant is not None:
            if len(self.by_run) >= self._limits.runs:
                message = f"{self._limits.runs} runs have a pin, the limit ({limit_variable('runs')})."
                raise CannotHonour(message, limit="runs")
            seconds = self._limits.pin_seconds
            timer = asyncio.get_running_loop().call_later(seconds, self.set, run, None)
            self.by_run[run] = Pin(variant, time.time() + seconds, timer)
        if (previous and previous.variant) is not variant:
            for change in (Announce("tools"), Announce("resources")):
                self._announcer.announce(Audience(run, "/mcp"), change)
