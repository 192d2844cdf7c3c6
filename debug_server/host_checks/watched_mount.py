"""A view that a driver watched, in the form of a mount, so that the same checks judge it."""

from dataclasses import dataclass
from typing import Literal

from debug_server.host_checks.driver_report import WatchedView
from debug_server.host_checks.mounts import CANCELLED, INPUT, RESULT, Mount
from debug_server.host_checks.observations import Clues, Heard, Reported, ViewReport
from debug_server.host_checks.variant_run import VariantRun
from debug_server.journal.body import Body
from debug_server.journal.entries import Event
from debug_server.protocol.outline import outline
from debug_server.protocol.spec import SILENT
from debug_server.variants.requirements import Requirement

_DIRECTIVES = {"image": "img-src", "fetch": "connect-src", "base": "base-uri"}
_OUTCOMES: dict[str, Literal["allowed", "blocked", "failed"]] = {"loaded": "allowed", "blocked": "blocked"}


@dataclass(kw_only=True)
class WatchedMount(Mount):
    run: VariantRun

    @property
    def may_alter(self) -> bool:
        return self.run.may_alter

    @property
    def has_waited(self) -> bool:
        return self.run.driver.ending != "crashed" and self.run.view is not None and self.run.view.stage == "running"

    @property
    def was_cancelled(self) -> bool:
        return self.run.driver.ending == "cancelled"

    @property
    def gave_result(self) -> bool:
        """A host that has refused the result, or is free to, owes the view none."""
        run, call = self.run, self.call
        if run.should_refuse or run.legality == "violation" or call is None or call.outcome == "input-required":
            return False
        if run.driver.ending == "returned":
            return self.record.result is not None
        return run.driver.ending == "hung" and run.is_bound and run.variant.clause != SILENT and super().gave_result


def watched_mount(run: VariantRun, view: WatchedView) -> WatchedMount | None:
    if (call := run.call) is None or (view.stage == "not-shown" and view.got == "nothing"):
        return None
    heard = [Heard(method=INPUT, early=True)] if view.was_rushed and view.got == "nothing" else []
    if view.got != "nothing":
        heard.append(Heard(method=RESULT if view.got == "result" else CANCELLED, early=view.was_rushed))
    # Only the loads that the view's CSP does not declare.
    loads = {
        _DIRECTIVES.get(kind, f"{kind}-src"): _OUTCOMES.get(view.loads.get(kind, ""), "failed")
        for kind, expected in view.expected_loads.items()
        if expected == "blocked"
    }
    clues = Clues(mount="watched", variant=run.variant.id)
    report = ViewReport(clues=clues, greeting={}, heard=heard, result=view.result, loads=loads, target="this server")
    record = Reported(
        clues=clues, call=call.seq, view=report, result=None if run.result is None else outline(run.result)
    )
    event = Event(run=call.run, client=call.client, endpoint=call.endpoint, seq=call.seq, type="", payload=Body(0))
    # An error in the view does not show that the host kept the call from the server.
    has_leaked = view.own_call == "forwarded" or (view.own_call == "refused" and len(run.calls) > 1)
    return WatchedMount(
        event, record, call, None, has_leaked and Requirement.REFUSE_VIEW_CALL in run.variant.requirement, True, run=run
    )
