"""All that was seen of a host with one variant: on the wire, by the scripted model, and by a driver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from debug_server.host_checks import mounts
from debug_server.host_checks.driver_report import DriverReport, WatchedView
from debug_server.host_checks.model_input import ModelInput, ResultInput, merged
from debug_server.host_checks.observations import PATIENCE_SECONDS, REPORT_EVENT, Reported, read_event
from debug_server.journal.entries import AnyEntry, Event, ModelTraffic, Traffic
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.spec import Era
from debug_server.variants import Variant
from debug_server.variants.points import DELIVERY, RESULT, VIEW_POINTS
from debug_server.variants.registry import Legality
from debug_server.variants.requirements import Requirement

_ABOUT_THE_CALL = (mounts.PARTIAL_INPUT, mounts.INPUT, mounts.RESULT, mounts.CANCELLED)


@dataclass(frozen=True)
class SentResult:
    """What the server answered a call with, whole."""

    # None if there was no result, as for a JSON-RPC error.
    result: object
    # The markers that the server wrote in it.
    markers: Sequence[str]
    # Says what of the result these texts hold.
    find_in: Callable[[list[str]], ResultInput]


@dataclass(eq=False)
class VariantRun:
    variant: Variant
    entries: Sequence[AnyEntry]
    driver: DriverReport
    # By a call's `seq`. None if the server has let it go.
    read_result: Callable[[int], SentResult | None] = field(repr=False)
    # In place of the variant's own, as in a gallery.
    tool: str = ""

    def __post_init__(self) -> None:
        self.requests = [entry for entry in self.entries if isinstance(entry, Traffic)]
        self.calls = self.sent("tools/call", self.tool or self.variant.tool)
        # The last, since a host may retry, or come back with input.
        self.call = self.calls[-1] if self.calls else None
        self.view = self.driver.view or self._reported_view()
        self.driver = self._settled_by_model(self.driver)

    def sent(self, method: str, name: str | None = None) -> list[Traffic]:
        return [each for each in self.requests if each.method == method and name in (None, each.name)]

    @cached_property
    def kept(self) -> SentResult | None:
        return self.read_result(self.call.seq) if self.call else None

    @property
    def result(self) -> object:
        return self.kept.result if self.kept else None

    @cached_property
    def _spoken(self) -> Traffic | None:
        """The request that shows which revision the host settled on."""
        return self.call or next((each for each in reversed(self.requests) if each.method), None)

    @property
    def era(self) -> Era:
        """One of the variant's own, though the host may have fallen back to the other."""
        spoken = self._spoken
        return spoken.era if spoken and spoken.era in self.variant.legality else next(iter(self.variant.legality))

    @property
    def legality(self) -> Legality:
        return self.variant.legality[self.era]

    @cached_property
    def is_bound(self) -> bool:
        """Whether the revision and the transport that the host used ask for the variant's requirement."""
        spoken, variant = self._spoken, self.variant
        if spoken is None:
            return True
        return variant.binds(spoken.version) and not (
            Requirement.ONLY_ON_HTTP in variant.requirement and spoken.transport == "stdio"
        )

    @property
    def is_free(self) -> bool:
        """After a violation, the spec seldom says what a host does."""
        has_requirement = self.variant.requirement & (Requirement.DELIVER | Requirement.REFUSE)
        return self.legality == "violation" and not (has_requirement and self.is_bound)

    @property
    def may_alter(self) -> bool:
        """Whether the host may repair the result, or leave out what it cannot take."""
        return self.is_free or mounts.allows_altering(self.variant.requirement, self.legality)

    @property
    def should_refuse(self) -> bool:
        requirement = self.variant.requirement
        return (Requirement.REFUSE in requirement and self.is_bound) or (
            self.sent_an_error and Requirement.MAY_REFUSE not in requirement
        )

    @property
    def is_about_view(self) -> bool:
        return self.variant.has_own_view or not VIEW_POINTS.isdisjoint(self.variant.changes)

    @property
    def sent_an_error(self) -> bool:
        """Whether the variant answered the call with an error. One that the host's own request earned is not that."""
        if self.call is None:
            return False
        is_http_error = DELIVERY in self.variant.changes and (self.call.status or 0) >= 400
        return is_http_error or (RESULT in self.variant.changes and self.call.error_code is not None)

    @property
    def was_cancelled(self) -> bool:
        named = [(each.connection, each.cancels) for each in self.sent("notifications/cancelled")]
        return any(each.task for each in self.sent("tasks/cancel")) or any(
            (call.era, call.state) == ("modern", "left") or (call.connection, call.request_id) in named
            for call in self.calls
        )

    @property
    def sent_cancellation(self) -> bool:
        """Ending a host closes its streams, which on the wire looks like a cancellation of its own."""
        return self.was_cancelled and not self.driver.kept_cancellation and self.driver.ending != "hung"

    @property
    def lacks_tasks(self) -> bool:
        """Whether the tool runs only as a task, and the host asked for none. Both generations of tasks are optional."""
        if self.call is not None:
            return self.call.task_mismatch == "not-asked-for" and self.call.error_code is not None
        # A client may see in the listing that it cannot call the tool.
        has_listed = self.era == "legacy" and bool(self.sent("tools/list"))
        return Requirement.ONLY_AS_TASK in self.variant.requirement and has_listed and self.driver.ending == "rejected"

    @property
    def supports_views(self) -> bool:
        """Whether the host has advertised MCP Apps, or read a view without."""
        return any(each.advertises_apps or each.name.startswith("ui://") for each in self.requests)

    @cached_property
    def scripted(self) -> ModelInput | None:
        """None if the host is no agent, or has not asked the scripted model for an answer."""
        inputs = (each.model_input.json() for each in self.entries if isinstance(each, ModelTraffic))
        return merged([ModelInput.model_validate(got) for got in inputs if got]) if self.driver.is_agent else None

    @cached_property
    def model_input(self) -> ModelInput | None:
        """What the scripted model got, or else the text that the host says it gives its own."""
        if self.driver.is_agent or self.driver.model_text is None or self.kept is None:
            return self.scripted
        return ModelInput(api="", result=self.kept.find_in([self.driver.model_text]))

    @property
    def model_result(self) -> ResultInput | None:
        return self.model_input.result if self.model_input else None

    def _settled_by_model(self, driver: DriverReport) -> DriverReport:
        """An agent's exit says little. What became of each call shows in what it then told its model."""
        got, has_called = self.model_input, self.call is not None
        if got is None or driver.ending == "driver-error":
            return driver
        if not driver.is_agent:
            is_refused = got.result and got.result.is_replaced and (driver.ending, driver.result) == ("returned", None)
            return replace(driver, ending="rejected", reason=driver.model_text or "") if is_refused else driver
        if (driver.ending, driver.recovered) == ("rejected", False):
            # A library that raises has refused the result, and its driver knows that the run ended there.
            return driver
        driver = replace(driver, recovered=got.next_call_worked)
        if got.next_call_worked is None and driver.ending in ("rejected", "crashed"):
            # Before the call, an exit with an error is how an agent refuses a server.
            driver.ending = "crashed" if has_called else driver.ending
        elif got.result:
            if driver.ending == "hung" and got.next_call_worked is None and got.tool(MODEL_ONLY_TOOL):
                driver.recovered = False
            is_refused = got.result.is_replaced or not has_called
            driver.ending, driver.reason = ("rejected", got.result.text) if is_refused else ("returned", "")
        elif not has_called and got.tool(self.variant.tool) is None:
            driver.ending, driver.reason = "rejected", "the tool was not offered to the model"
        return driver

    def _call_seconds(self) -> float | None:
        """None until the reply is out. A call whose stream we disconnected lasts until the client has come back."""
        if (call := self.call) is None:
            return None
        last = [call, *(each for each in self.requests if each.resumes == call.seq)][-1]
        if last.seconds is None or (call.retry_ms and call.state != "done"):
            return None
        return last.started - call.started + last.seconds

    def _reported_view(self) -> WatchedView | None:
        """The view by its own last report, for a host whose driver does not watch it."""
        events = (each for each in reversed(self.entries) if isinstance(each, Event) and each.type == REPORT_EVENT)
        if (record := next(filter(None, (read_event(each, Reported) for each in events)), None)) is None:
            return None
        report, heard = record.view, {message.method for message in record.view.heard}
        view = WatchedView("running", report.clues.variant, result=report.result)
        view.was_rushed = any(each.early and each.method in _ABOUT_THE_CALL for each in report.heard)
        view.got = "result" if mounts.RESULT in heard else "cancelled" if mounts.CANCELLED in heard else "nothing"
        # A report that came before the call's outcome could have says nothing of its delivery.
        lasted = self._call_seconds()
        has_waited = lasted is not None and report.waited > lasted + PATIENCE_SECONDS
        return view if view.got != "nothing" or view.was_rushed or has_waited else None


def has_result(call: Traffic) -> bool:
    """Whether the server answered the call with a result that is no error."""
    # The POST gets a 202 on HTTP+SSE, and a batch has one status for all its members.
    is_answered_elsewhere = call.state == "done" and (
        call.batch or (call.transport, call.status) in (("sse", 202), ("stdio", None))
    )
    is_error = call.error_code is not None or call.outcome in ("isError", "refused")
    return bool(call.status == 200 or is_answered_elsewhere) and not is_error
