"""All that was seen of a host's meeting with one variant, before any of it is judged."""

from dataclasses import dataclass, field
from typing import Literal

from debug_server.hosts.driver import Reply
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.hosts.wire import Wire

Ending = Literal["returned", "rejected", "hung", "crashed", "cancelled", "driver-error"]


@dataclass
class Observation:
    wire: Wire = field(default_factory=lambda: Wire([], ""))
    ending: Ending = "hung"
    # What the host or the driver said of it.
    reason: str = ""
    reply: Reply = field(default_factory=Reply)
    view: ViewSighting | None = None
    recovered: bool | None = None
    # The driver cancelled, and no word of it had reached the server when the trial stopped waiting for one.
    kept_cancellation: bool = False

    @property
    def sent_cancellation(self) -> bool:
        """Ending a host closes its streams, which on the wire looks like a cancellation of its own."""
        return self.wire.was_cancelled and not self.kept_cancellation and self.ending != "hung"
