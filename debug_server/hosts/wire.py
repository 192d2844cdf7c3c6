"""What a run's journal shows of a host's meeting with one variant."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from pydantic import ValidationError

from debug_server.host_checks import mounts
from debug_server.host_checks.checks.streams import is_too_soon
from debug_server.host_checks.model_input import ModelInput, merged
from debug_server.host_checks.observations import PATIENCE_SECONDS, REPORT_EVENT, Reported
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.protocol.spec import MISSING_CAPABILITY, Era, Json
from debug_server.variants import Variant
from debug_server.variants.duties import BATCHED_PINGS, Duty
from debug_server.variants.points import DELIVERY, DISCOVERY, FLOW, LISTING, RESULT, TOOL

_ABOUT_THE_CALL = (mounts.PARTIAL_INPUT, mounts.INPUT, mounts.RESULT, mounts.CANCELLED)


@dataclass
class Wire:
    # As the API gives them.
    entries: list[Json]
    tool: str
    dropped: int = 0
    # The result that answered `call`, whole; None if there was none, as for a JSON-RPC error.
    sent: object = None
    # Why `sent` is missing although the call had a result.
    lost: str = ""
    # The markers that the server wrote in `sent`.
    markers: list[str] = field(default_factory=list)

    @cached_property
    def exchanges(self) -> list[Json]:
        return [entry for entry in self.entries if entry["kind"] == "exchange"]

    @cached_property
    def model_input(self) -> ModelInput | None:
        """None if the host has not asked the scripted model for an answer."""
        return merged(
            [ModelInput.model_validate(each["modelInput"]) for each in self.entries if each.get("modelInput")]
        )

    def of(self, method: str, name: str | None = None) -> list[Json]:
        return [each for each in self.exchanges if each["method"] == method and name in (None, each["name"])]

    @cached_property
    def calls(self) -> list[Json]:
        return self.of("tools/call", self.tool)

    @property
    def call(self) -> Json | None:
        """The last, since a host may retry, or come back with input."""
        return self.calls[-1] if self.calls else None

    @property
    def era(self) -> Era | None:
        era: Era | None = self.call["era"] if self.call else None
        return era

    def sent_an_error(self, variant: Variant) -> bool:
        """Whether the variant answered the call with an error. One that the host's own request earned is not that."""
        if self.call is None:
            return False
        is_http_error = DELIVERY in variant.changes and (self.call["response"]["status"] or 0) >= 400
        return is_http_error or (RESULT in variant.changes and self.call["errorCode"] is not None)

    @property
    def was_cancelled(self) -> bool:
        named = [(each["connection"], each["cancels"]) for each in self.of("notifications/cancelled")]
        return any(
            (call["era"], call["state"]) == ("modern", "left") or (call["connection"], call["id"]) in named
            for call in self.calls
        )

    @property
    def supports_views(self) -> bool:
        """Whether the host has advertised MCP Apps, or read a view without."""
        return any(each["advertisesApps"] or each["name"].startswith("ui://") for each in self.exchanges)

    @property
    def own_failure(self) -> str:
        """What went wrong on the server's side, if anything, so that the host cannot be judged."""
        if self.dropped:
            return "The journal was full, and dropped entries of this run."
        if limit := next((each["limit"] for each in self.entries if each.get("limit")), None):
            return f"The server refused a request at one of its own limits, {limit}."
        return self.lost

    def why_unfit(self, variant: Variant) -> str:
        """Why the server could not play the variant for this host, if so."""
        if self.call is None:
            return ""
        lacks = FLOW in variant.changes and self.call["errorCode"] == MISSING_CAPABILITY
        return str(self.call["reason"]) if self.call["outcome"] == "refused" or lacks else ""

    def why_unmet(self, variant: Variant) -> str:
        """What the host left undone that would have shown it the variant, views apart."""
        has_get = any(each["request"]["verb"] == "GET" for each in self.exchanges)
        # At any time: whether the stream was open just before the call is a race.
        listens = has_get or self.of("subscriptions/listen")
        if (Duty.ON_GET in variant.duty and not has_get) or (Duty.ON_LISTENING in variant.duty and not listens):
            return "The host opened no listening stream."
        if Duty.ON_NOTIFICATION in variant.duty and not any(
            each["method"].startswith("notifications/") for each in self.exchanges
        ):
            return "The host sent no notification."
        points = variant.changes.keys()
        if DISCOVERY in points and not (self.of("initialize") or self.of("server/discover")):
            return "The host asked for neither initialize nor server/discover."
        if points & {TOOL, LISTING} and not self.of("tools/list"):
            return "The host did not list the tools."
        has_spoken = any(
            call["sentMethods"] or call["outcome"] == "input-required" or call["retryMs"] for call in self.calls
        )
        if FLOW in points and not (has_spoken or variant.duty & (Duty.CANCEL | Duty.ON_LISTENING)):
            return "The server could not send its messages: the host gave no progress token or log level."
        return ""

    @property
    def refused_a_question(self) -> bool:
        """Whether the host answered a request of the server's with an error."""
        return any(each["outcome"] == "error-answer" for each in self.exchanges)

    @property
    def answered_the_batch(self) -> bool:
        """A batch of answers has an entry for each."""
        return all(any(each["id"] == ping for each in self.of("")) for ping in BATCHED_PINGS)

    @property
    def stopped_paging(self) -> bool:
        """Whether a cursor went unused, and no page that the host did read held the tool."""
        pages = self.of("tools/list")
        return any(page["hasNextPage"] for page in pages) and not any(page["listsDebugTool"] for page in pages)

    @property
    def _call_seconds(self) -> float | None:
        """None until the reply is out. A call whose stream we disconnected lasts until the client has come back."""
        if (call := self.call) is None:
            return None
        last = [call, *(each for each in self.exchanges if each["resumes"] == call["seq"])][-1]
        if last["durationMs"] is None or (call["retryMs"] and call["state"] != "done"):
            return None
        return _seconds_between(call, last) + float(last["durationMs"]) / 1000

    @property
    def resumed_too_soon(self) -> bool:
        call = self.call
        if call is None or not call["retryMs"] or call["durationMs"] is None:
            return False
        due = (call["durationMs"] + call["retryMs"]) / 1000
        comebacks = (each for each in self.exchanges if each["resumes"] == call["seq"])
        return any(is_too_soon(_seconds_between(call, each) - due) for each in comebacks)

    def reported_view(self) -> ViewSighting | None:
        """The view by its own last report, for a host whose driver does not watch it."""
        for entry in reversed(self.entries):
            with suppress(ValidationError):
                if entry.get("type") == REPORT_EVENT:
                    report = Reported.model_validate(entry["payload"]).view
                    heard = {message.method for message in report.heard}
                    view = ViewSighting("running", report.clues.variant, result=report.result)
                    view.was_rushed = any(each.early and each.method in _ABOUT_THE_CALL for each in report.heard)
                    view.got = (
                        "result" if mounts.RESULT in heard else "cancelled" if mounts.CANCELLED in heard else "nothing"
                    )
                    # A report that came before the call's outcome could have says nothing of its delivery.
                    lasted = self._call_seconds
                    has_waited = lasted is not None and report.waited > lasted + PATIENCE_SECONDS
                    return view if view.got != "nothing" or view.was_rushed or has_waited else None
        return None


def _seconds_between(earlier: Json, later: Json) -> float:
    return (datetime.fromisoformat(later["timestamp"]) - datetime.fromisoformat(earlier["timestamp"])).total_seconds()


def has_result(call: Json) -> bool:
    """Whether the server answered the call with a result that is no error."""
    status = call["response"]["status"]
    # The POST gets a 202 on HTTP+SSE, and a batch has one status for all its members.
    is_answered_elsewhere = call["state"] == "done" and (
        call["batch"] or (call["transport"], status) in (("sse", 202), ("stdio", None))
    )
    is_error = call["errorCode"] is not None or call["outcome"] in ("isError", "refused")
    return bool(status == 200 or is_answered_elsewhere) and not is_error
