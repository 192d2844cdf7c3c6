"""What a driver saw of a host, which the server cannot see for itself."""

from dataclasses import dataclass, field
from typing import Literal

from debug_server.protocol.outline import Outline

Ending = Literal["returned", "rejected", "hung", "crashed", "cancelled", "driver-error"]
LeftRunning = Literal["itself", "server"] | None


@dataclass
class WatchedView:
    """The view of one call, as a browser that watched it saw it, or by its own report."""

    # shown: its HTML is in a frame. running: it has finished its handshake.
    stage: Literal["not-shown", "shown", "running"] = "not-shown"
    # The variant whose view it is; None for the known-good view.
    variant: str | None = None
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


@dataclass
class HeldResult:
    """A result as the host gave it to its caller."""

    # None if it has too many parts to compare.
    outline: Outline | None
    texts: list[str]


@dataclass
class UseReport:
    """What the host made of one step of a prompt or resource variant: the result's main field, or an error."""

    outline: Outline | None = None
    error: str | None = None


@dataclass
class DriverReport:
    ending: Ending = "hung"
    # What the host or the driver said of it.
    reason: str = ""
    result: HeldResult | None = None
    # The text that the host says it gives its model.
    model_text: str | None = None
    # What the host said was wrong with a result that it delivered all the same.
    warning: str | None = None
    view: WatchedView | None = None
    # In the order of the variant's `uses`, as far as the driver could take them.
    uses: list[UseReport] = field(default_factory=list)
    recovered: bool | None = None
    # The driver cancelled, and no word of it had reached the server when it stopped waiting for one.
    kept_cancellation: bool = False
    # On a variant about shutdown: what the host left running, for the test to end.
    left_running: LeftRunning = None
    # The host uses the scripted model.
    is_agent: bool = False
    # False if the driver learns of a result only when the view gets it.
    sees_results: bool = True
    # The user chose arguments, so the host may have refused those and not the variant.
    has_user_arguments: bool = False
    # False for a run by hand, in which the host may yet do more.
    is_final: bool = True
    # The faults that the host has with a known-good call too.
    known_faults: list[str] = field(default_factory=list)
