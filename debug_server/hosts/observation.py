"""All that was seen of a host's meeting with one variant, before any of it is judged."""

from dataclasses import dataclass, field
from typing import Literal

from debug_server.host_checks.model_input import ModelInput
from debug_server.hosts.driver import Reply
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.hosts.wire import Wire
from debug_server.names import MODEL_ONLY_TOOL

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
    is_agent: bool = False

    @property
    def model_input(self) -> ModelInput | None:
        return self.wire.model_input if self.is_agent else None

    def settle_by_model(self) -> None:
        """An agent's exit says little. What became of each call shows in what it then told its model."""
        self.is_agent = True
        got, has_called = self.model_input, self.wire.call is not None
        if got is None or self.ending == "driver-error":
            return
        self.recovered = got.next_call_worked
        if got.next_call_worked is None and self.ending in ("rejected", "crashed"):
            # Before the call, an exit with an error is how an agent refuses a server.
            self.ending = "crashed" if has_called else self.ending
        elif got.result:
            if self.ending == "hung" and got.next_call_worked is None and got.tool(MODEL_ONLY_TOOL):
                self.recovered = False
            is_refused = got.result.is_replaced or not has_called
            self.ending, self.reason = ("rejected", got.result.text) if is_refused else ("returned", "")
        elif not has_called and got.tool(self.wire.tool) is None:
            self.ending, self.reason = "rejected", "the tool was not offered to the model"

    @property
    def sent_cancellation(self) -> bool:
        """Ending a host closes its streams, which on the wire looks like a cancellation of its own."""
        return self.wire.was_cancelled and not self.kept_cancellation and self.ending != "hung"
