"""Grades what a host did with a variant by the host's own duty. The gravest finding decides."""

from collections.abc import Iterator
from dataclasses import dataclass

from debug_server.host_checks.registry import listing
from debug_server.hosts.model_grading import Reason, request_findings, result_findings
from debug_server.hosts.observation import Observation
from debug_server.hosts.outcome import NOT_OBSERVED, Outcome
from debug_server.protocol.spec import SILENT, Era
from debug_server.report.model import Result, Source, Verdict
from debug_server.text import printable
from debug_server.variants import Variant
from debug_server.variants.duties import Duty
from debug_server.variants.points import CALL_POINTS, VIEW, VIEW_POINTS

_GRAVEST_FIRST: tuple[Verdict, ...] = ("fail", "warn", "not-observed", "info", "pass")
_ARRIVED = ("intact", "changed", "delivered")
_QUOTED_LENGTH = 300


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    evidence: str
    source: Source


def ungraded(variant: Variant, reproduce: str) -> Result:
    return Result(
        id=variant.id,
        title=variant.summary,
        group=variant.family,
        expected=variant.expect,
        clause=variant.clause,
        reproduce=reproduce,
    )


def grade(variant: Variant, era: Era, seen: Observation, outcome: Outcome) -> Grade:
    if seen.ending == "driver-error":
        return Grade("error", f"The driver failed: {printable(seen.reason, _QUOTED_LENGTH)}", "driver")
    if failure := seen.wire.own_failure:
        return Grade("error", failure, "wire")
    said = f": {_quoted(seen.reason)}" if seen.reason else ""
    if not seen.wire.exchanges:
        return Grade("not-observed", f"The host never connected{said}.", "wire")
    if seen.ending != "crashed" and seen.wire.call is None and variant.scope == "call":
        # Up to the call, the server answered as it did in the control.
        return Grade("not-observed", f"The host did not get as far as the call, where the variant acts{said}.", "wire")
    if seen.ending != "crashed" and (unfit := seen.wire.why_unfit(variant)):
        return Grade("not-applicable", unfit, "wire")
    findings = list(_Grader(variant, era, seen, outcome).findings())
    verdict = min((verdict for verdict, _ in findings), key=_GRAVEST_FIRST.index)
    findings.sort(key=lambda finding: finding[0] != verdict)
    source: Source = "view" if outcome["view"] else "wire" if outcome["call"] == NOT_OBSERVED else "driver"
    source = "model" if seen.model_input and source == "driver" else source
    return Grade(verdict, " ".join(text for _, text in findings if text), source)


def add_checks(row: Result, checks: list[Result]) -> None:
    for check in (each for each in checks if each.verdict != "not-applicable"):
        row.verdict = min(row.verdict, check.verdict, key=("error", *_GRAVEST_FIRST).index)
        row.evidence = f"{row.evidence} {check.evidence}"
        row.outcome[check.id] = check.verdict


def _quoted(text: str) -> str:
    return printable(" ".join(text.split()), _QUOTED_LENGTH).rstrip(".")


class _Grader:
    def __init__(self, variant: Variant, era: Era, seen: Observation, outcome: Outcome) -> None:
        self.variant, self.seen, self.outcome, self.wire, self.duty = variant, seen, outcome, seen.wire, variant.duty
        self.legality = variant.legality.get(seen.wire.era or era) or variant.legality[era]
        self.is_about_view = variant.has_own_view or not VIEW_POINTS.isdisjoint(variant.changes)
        self.said = _quoted(seen.reason)
        self.model_result = seen.model_input.result if seen.model_input else None
        # The verdict on a host that does not do what the variant is there to test.
        # An agent may refuse what it cannot give its model, unless the spec says MUST.
        self.is_owed = self.legality == "valid" and not seen.is_agent
        is_binding = self.is_owed or Duty.REQUIRED in self.duty
        self.miss: Verdict = "fail" if is_binding else "info" if variant.clause == SILENT else "warn"
        # After a violation, the spec seldom says what a host does.
        self.is_free = self.legality == "violation" and not self.duty & (Duty.DELIVER | Duty.REFUSE)
        self.should_refuse = Duty.REFUSE in self.duty or (
            self.wire.sent_an_error(variant) and Duty.MAY_REFUSE not in self.duty
        )

    def findings(self) -> Iterator[Reason]:
        yield from self._call()
        if self.seen.ending == "crashed":
            return
        yield from self._next_call()
        yield from self._agents_model() if self.seen.is_agent else self._model()
        yield from self._view()
        if unmet := self.wire.why_unmet(self.variant):
            yield "not-observed", unmet
        if self.wire.stopped_paging:
            yield "warn", "It left a cursor unused, so it never saw the tool listed."
        if Duty.ANSWER_BATCH in self.duty and self.wire.call is not None:
            yield self._batch()
        if self.wire.resumed_too_soon:
            yield "fail", "It came back to the stream sooner than the retry field told it to."
        if self.wire.refused_a_question and self.legality != "violation":
            yield "info", "It answered the server's request with an error."
        if Duty.UNSEEN in self.duty and self.seen.is_agent:
            yield "info", "Not all that the variant expects is judged."
        elif Duty.UNSEEN in self.duty:
            yield "info", "What matters most here shows only on screen or in the model."

    def _call(self) -> Iterator[Reason]:
        word = self.outcome["call"].removesuffix("-before-call")
        if word == "crashed":
            yield "fail", f"The host crashed: {self.said}."
        elif word == NOT_OBSERVED:
            called = "did not call the tool" if self.wire.call is None else "called the tool"
            yield "not-observed", f"The host {called}, and nothing showed what it made of it."
        elif Duty.CANCEL in self.duty:
            yield self._cancellation()
        elif word == "rejected":
            yield self._rejection()
        elif word == "hung":
            yield self._hang()
        else:
            yield self._delivery()

    def _batch(self) -> Reason:
        if self.wire.answered_the_batch:
            return "pass", "It answered each request of the batch."
        if self.outcome["call"] == NOT_OBSERVED:
            return "not-observed", "The requests of the batch have had no answer so far."
        return self.miss, "It agreed to a version that has batches, and did not answer the requests in one."

    def _cancellation(self) -> Reason:
        if self.seen.sent_cancellation and self.outcome["view-got"] in _ARRIVED:
            return "warn", "It cancelled the call, and gave the view the late result all the same."
        if self.seen.sent_cancellation:
            return "pass", "It told the server that the call was cancelled."
        if self.seen.ending == "cancelled":
            return "warn", "The call was cancelled, and the server was not told."
        return "not-observed", "Nobody cancelled the call."

    def _rejection(self) -> Reason:
        text = f"Rejected{' before the call' if self.wire.call is None else ''}: {self.said}."
        if self.should_refuse and self.wire.call is None and not CALL_POINTS.isdisjoint(self.variant.changes):
            return "not-observed", f"{text} So it never met the reply that it should refuse."
        if self.should_refuse:
            return "pass", text
        if self.outcome.relays_tool_error:
            return "info", "It gave the tool's own error in place of a result, so the rest could not be compared."
        if self.is_free or Duty.MAY_REFUSE in self.duty:
            return "info", text
        return self.miss, text

    def _hang(self) -> Reason:
        text = f"Hung{' before the call' if self.wire.call is None else ''}: {self.said}."
        if Duty.MAY_WAIT in self.duty:
            return "info", f"{text} Its own timeout may be longer."
        # Where nothing usable came, a timeout of its own may yet end the wait.
        return "fail" if self.miss == "fail" and not self.should_refuse else "warn", text

    def _delivery(self) -> Reason:
        outcome = self.outcome
        if self.should_refuse:
            if outcome.is_flagged:
                return "pass", "It gave the failure as a result with isError."
            if self.seen.reply.warning and Duty.REQUIRED not in self.duty and not self.wire.sent_an_error(self.variant):
                return "info", f"It delivered the result, with a warning: {_quoted(self.seen.reply.warning)}."
            has_passed_on = bool(self.model_result and self.model_result.has_any)
            if not has_passed_on and self.seen.reply.result is None and outcome["view-got"] not in _ARRIVED:
                return "not-observed", "The model got text, which does not show whether the call counted as failed."
            return self.miss, "It reported a success."
        if self.model_result:
            return "info" if self.is_free and not self.is_about_view else "pass", ""
        if outcome["call"] == "delivered" and not outcome["model"]:
            return "not-observed", "A result arrived, but could not be compared with what was sent."
        changes = "; ".join(dict.fromkeys(filter(None, (outcome["changes"], outcome["view-changes"]))))
        if outcome.losses:
            is_allowed = self.legality == "violation" or Duty.MAY_REFUSE in self.duty
            details = listing(dict.fromkeys(map(str, outcome.losses)), 4)
            return "info" if is_allowed else self.miss, f"The result was altered: {details}."
        if "changed" in (outcome["call"], outcome["view-got"]):
            return "info", f"Delivered, with changes that the spec allows: {changes}."
        text = "Delivered." if outcome["call"] == "delivered" else f"Delivered intact{changes and f' ({changes})'}."
        return "info" if self.is_free and not self.is_about_view else "pass", text

    def _next_call(self) -> Iterator[Reason]:
        word = self.outcome["next-call"]
        had_trouble = self.outcome["call"] not in _ARRIVED or self.should_refuse
        if word == "failed":
            yield "fail" if self.is_owed else "warn", "The next call failed."
        elif word == NOT_OBSERVED and had_trouble:
            yield "not-observed", "No further call showed whether it recovers."
        elif word == "works" and had_trouble:
            yield "pass", "The next call worked."

    def _model(self) -> Iterator[Reason]:
        channels = self.outcome["model"].split(", ")
        if "_meta" in channels:
            yield "warn", "The model was given the result's _meta, which is for the view alone."
        if "no text" in channels or "part of the text" in channels:
            yield "info", f"The model got {channels[-1]}."
        elif self.outcome["call"] == "delivered" and "text" not in channels and not self.should_refuse:
            yield "not-observed", "The result has no text by which to tell what the model got."

    def _agents_model(self) -> Iterator[Reason]:
        if self.seen.model_input:
            yield from request_findings(self.seen.model_input, self.variant.tool)
        if self.model_result and self.seen.ending == "returned" and not self.should_refuse:
            yield from result_findings(self.model_result, is_violation=self.is_free)

    def _view(self) -> Iterator[Reason]:
        word, duty = self.outcome["view"], self.duty
        has_read = self.wire.of("resources/read", self.variant.view_uri)
        if not word:
            offered = self.seen.model_input and self.seen.model_input.tool(self.variant.tool)
            if offered and not offered.is_for_model:
                # That settles it, with no view.
                return
            if self.is_about_view and not (self.wire.call is None and self.outcome["call"] != NOT_OBSERVED):
                yield "not-observed", "No view reported." if has_read else "The host read no view."
            return
        if word == "another":
            yield "warn", "It mounted another view than the one that the tool links."
        elif Duty.DECLINE in duty and word == "not-shown" and VIEW in self.variant.changes and not has_read:
            yield "not-observed", "The host never read the view, so it had nothing to decline."
        elif Duty.DECLINE in duty:
            is_shown = word != "not-shown"
            # The spec tells servers what a view must be, and does not forbid a host to be lenient.
            yield ("info", "It mounted the view all the same.") if is_shown else ("pass", "No view was shown.")
        elif word == "running":
            yield "info" if self.is_free and self.is_about_view else "pass", "The view ran."
        elif Duty.MAY_STALL in duty:
            yield "info", "The view was shown, and did not start." if word == "shown" else "No view was seen."
        elif self.outcome["call"] not in _ARRIVED and not self.is_about_view:
            yield "pass", "No view ran."
        else:
            is_allowed = Duty.MAY_DECLINE in duty or self.legality == "violation"
            text = "No view was shown." if word == "not-shown" else "The view's handshake was never finished."
            yield "info" if is_allowed else self.miss, text
        yield from self._view_delivery()
        yield from self._view_call()
        yield from self._loads()

    def _view_delivery(self) -> Iterator[Reason]:
        got, call = self.outcome["view-got"], self.outcome["call"]
        if self.outcome["view-handshake"]:
            yield "fail", "It sent the view the call's input or outcome before the view had sent initialized."
        elif got in ("nothing", "cancelled") and call in _ARRIVED and not self.should_refuse:
            yield "warn" if self.legality == "violation" else self.miss, "The view never got the result."
        elif got == "nothing" and call == "cancelled":
            yield "fail", "The view was not told that the call was cancelled."
        elif got == "nothing" and call == "rejected":
            yield "warn", "The view was left waiting, with neither a result nor tool-cancelled."

    def _view_call(self) -> Iterator[Reason]:
        word = self.outcome["view-call"]
        if word == "unanswered":
            yield "warn", "The view's own call got no answer."
        elif word == "forwarded" and Duty.REFUSE_VIEW_CALL in self.duty:
            yield "fail", "It forwarded the view's call to a tool whose visibility lacks app."
        elif word == "refused" and Duty.FORWARD_VIEW_CALL in self.duty:
            yield "warn", "It refused the view's call to a tool that is meant for views."
        elif word:
            yield "pass", f"It {word} the view's own call."
        elif self.variant.view_tries and self.outcome["view"] == "running":
            yield "not-observed", "Nothing showed what became of the view's own call."

    def _loads(self) -> Iterator[Reason]:
        view = self.seen.view
        if view is None or Duty.BLOCK_LOADS not in self.duty or view.stage == "not-shown":
            return
        if not view.expected_loads:
            yield "not-observed", "Only a driver that watches the view can tell what it loaded."
        outcomes = [(kind, expected, view.loads.get(kind)) for kind, expected in view.expected_loads.items()]
        if leaks := [kind for kind, expected, came in outcomes if (expected, came) == ("blocked", "loaded")]:
            yield "fail", f"It let through loads that the view's CSP does not declare: {listing(leaks)}."
        if unclear := [kind for kind, _, came in outcomes if came not in ("loaded", "blocked")]:
            yield "not-observed", f"These loads were neither made nor blocked: {listing(unclear)}."
        if strict := [kind for kind, expected, came in outcomes if (expected, came) == ("loaded", "blocked")]:
            yield "info", f"It blocked declared loads, as a host may: {listing(strict)}."
