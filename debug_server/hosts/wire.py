"""What a run's journal shows of a host's meeting with one variant."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from debug_server.host_checks import mounts
from debug_server.host_checks.observations import PATIENCE_SECONDS, REPORT_EVENT, Reported
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.protocol.spec import APPS_EXTENSION, MISSING_CAPABILITY, Era, Json
from debug_server.settings import limit_variable
from debug_server.variants import Variant
from debug_server.variants.context import member
from debug_server.variants.duties import Duty
from debug_server.variants.points import DELIVERY, DISCOVERY, FLOW, LISTING, RESULT, TOOL

# Inside a JSON string the quotes would be escaped, so this finds only real messages.
_SPEAKS_FIRST = re.compile(r'"method":\s*"|"resultType":\s*"input_required"')
_NEXT_CURSOR = re.compile(r'"nextCursor":\s*"')
# Each refusal at a limit names the variable that sets it.
_LIMIT = re.compile(limit_variable("") + "[A-Z_]+")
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

    @cached_property
    def exchanges(self) -> list[Json]:
        return [entry for entry in self.entries if entry["kind"] == "exchange"]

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
        return is_http_error or (RESULT in variant.changes and self.call["problem"].startswith("error"))

    @property
    def was_cancelled(self) -> bool:
        named = [
            (each["connection"], member(_message(each["request"]), "params").get("requestId"))
            for each in self.of("notifications/cancelled")
        ]
        return any(
            (call["era"], call["state"]) == ("modern", "left") or (call["connection"], call["id"]) in named
            for call in self.calls
        )

    @property
    def supports_views(self) -> bool:
        """Whether the host has advertised MCP Apps, or read a view without."""
        return any(
            APPS_EXTENSION in each["request"]["body"].replace("\\/", "/") or each["name"].startswith("ui://")
            for each in self.exchanges
        )

    @property
    def own_failure(self) -> str:
        """What went wrong on the server's side, if anything, so that the host cannot be judged."""
        if self.dropped:
            return "The journal was full, and dropped entries of this run."
        for each in self.exchanges:
            is_refusal = each["problem"] or (each["response"]["status"] or 0) >= 400
            if is_refusal and (limit := _LIMIT.search(each["response"]["body"])):
                return f"The server refused a request at one of its own limits, {limit[0]}."
        return self.lost

    def why_unfit(self, variant: Variant) -> str:
        """Why the server could not play the variant for this host, if so."""
        if self.call is None:
            return ""
        lacks = FLOW in variant.changes and self.call["problem"].startswith(f"error {MISSING_CAPABILITY}")
        if self.call["problem"] != "refused" and not lacks:
            return ""
        said = re.search(r'"(?:text|message)":\s*("(?:[^"\\]|\\.)*")', self.call["response"]["body"])
        return str(json.loads(said[1])) if said else "The server could not play it for this host."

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
        has_spoken = any(_SPEAKS_FIRST.search(call["response"]["body"]) for call in self.calls)
        if FLOW in points and not (has_spoken or variant.duty & (Duty.CANCEL | Duty.ON_LISTENING)):
            return "The server could not send its messages: the host gave no progress token or log level."
        return ""

    @property
    def refused_a_question(self) -> bool:
        """Whether the host answered a request of the server's with an error."""
        return any(not each["method"] and "error" in _message(each["request"]) for each in self.exchanges)

    @property
    def stopped_paging(self) -> bool:
        """Whether a cursor went unused, and no page that the host did read held the tool."""
        pages = self.of("tools/list")
        if not pages or any(page["response"]["truncated"] for page in pages):
            return False
        bodies = [page["response"]["body"] for page in pages]
        has_cursor = any(_NEXT_CURSOR.search(body) for body in bodies)
        return has_cursor and not any(f'"name":{json.dumps(self.tool)}' in body for body in bodies)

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
                    lasted = (self.call or {}).get("durationMs")
                    has_waited = lasted is not None and report.waited > lasted / 1000 + PATIENCE_SECONDS
                    return view if view.got != "nothing" or view.was_rushed or has_waited else None
        return None


def _message(part: Json) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(part["body"]), dict):
            return message
    return {}
