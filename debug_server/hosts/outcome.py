"""Puts an observation into words that hold no time, port or sample data, so that a baseline can keep them."""

import json
import re
from dataclasses import dataclass, field

from debug_server.host_checks.checks.fidelity import losses
from debug_server.hosts.model_outcome import model_words
from debug_server.hosts.observation import Observation
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.hosts.wire import Wire, has_result
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import Difference, Outline, compare, fields_of, outline
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.variants import Variant
from debug_server.variants.duties import Duty
from debug_server.variants.points import REQUEST

NOT_OBSERVED = "not-observed"

_KNOWN_FIELD = re.compile(r"/result(/(content|structuredContent|_meta|isError)(/.*)?)?")
_INDEX = re.compile(r"/\d+(?=/|$)")
_MOST_CHANGES = 8


@dataclass
class Outcome:
    # In the order in which things happen. docs/testing-hosts.md lists them all.
    words: dict[str, str] = field(default_factory=dict)
    # The changes that take something away, on the way to the host's caller or to the view.
    losses: list[Difference] = field(default_factory=list)
    # The host's caller or the view was told that the tool failed.
    is_flagged: bool = False
    # The tool failed, and the host's error has all that the tool said.
    relays_tool_error: bool = False

    def __getitem__(self, key: str) -> str:
        return self.words.get(key, "")

    def compare(self, key: str, sent: object, received: Outline | None) -> str:
        """Notes the changes under `key`, and gives the word for the whole."""
        ours = None if sent is None else outline(sent)
        is_flagged = fields_of(received).get("isError", ["false"])[0] not in ("false", "null")
        self.is_flagged |= is_flagged
        if ours is None or received is None:
            return "delivered"
        changes = [each for each in compare("/result", ours, received) if _counts(each, sent)]
        # The one addition that takes something away: it turns a success into a failure.
        flags = [each for each in changes if is_flagged and (each.path, each.change) == ("/result/isError", "added")]
        self.losses += flags + [each for each in losses(changes) if _KNOWN_FIELD.fullmatch(each.path)]
        if changes:
            self.words[key] = _in_words(changes)
        return "changed" if flags or any(each.change != "added" for each in changes) else "intact"


def outcome_of(seen: Observation, variant: Variant, *, sees_results: bool) -> Outcome:
    outcome, wire = Outcome({"call": NOT_OBSERVED}), seen.wire
    words = outcome.words
    if seen.ending == "returned" and wire.call is not None:
        if seen.reply.result is not None:
            words["call"] = outcome.compare("changes", wire.sent, outline(seen.reply.result))
        if seen.reply.model is not None and isinstance(wire.sent, dict):
            words["model"] = _model_got(seen.reply.model, wire.sent, wire.markers)
        if words["call"] == NOT_OBSERVED and seen.reply.model is not None:
            words["call"] = "delivered"
        if seen.reply.warning:
            words["warning"] = "given"
        if seen.model_input and seen.model_input.result:
            words["call"] = "delivered"
            outcome.is_flagged = seen.model_input.result.error is not None
    elif seen.ending != "returned" and wire.exchanges:
        words["call"] = seen.ending
        if isinstance(wire.sent, dict) and wire.sent.get("isError") is True:
            outcome.relays_tool_error = all(_holds(seen.reason, text) for text in _texts(wire.sent))
    # Where the variant can turn any request away, it is a race whether the view was read before the call failed.
    is_race = REQUEST in variant.changes and seen.ending != "returned"
    # MCP Apps is an extension, so a host that makes no claim to it owes no view.
    has_views = seen.view is not None and (seen.view.stage != "not-shown" or wire.supports_views)
    if seen.view is not None and wire.call is not None and not is_race:
        if has_views:
            _describe_view(outcome, seen.view, wire, variant)
        if not sees_results and seen.ending == "hung" and seen.view.stage != "running":
            words["call"] = NOT_OBSERVED
        if seen.ending == "returned" and seen.reply.result is None and seen.view.got == "result":
            words["call"] = words["view-got"]
    if wire.sent_an_error(variant) and words["call"] in ("intact", "changed", "delivered"):
        # There was no result to compare with.
        words["call"] = "delivered"
        words.pop("changes", None)
    if words["call"] not in (NOT_OBSERVED, "crashed"):
        if wire.call is None:
            words["call"] += "-before-call"
        if wire.call is not None or wire.of("tools/list"):
            words["next-call"] = _recovery(seen)
    if seen.model_input and wire.exchanges:
        words |= model_words(seen.model_input, variant)
    if seen.ending == "cancelled":
        words["cancellation"] = "sent" if seen.sent_cancellation else "not-sent"
    return outcome


def _recovery(seen: Observation) -> str:
    if seen.recovered is False:
        return "failed"
    calls = seen.wire.of("tools/call", MODEL_ONLY_TOOL)
    return "works" if seen.recovered and any(map(has_result, calls)) else NOT_OBSERVED


def _describe_view(outcome: Outcome, view: ViewSighting, wire: Wire, variant: Variant) -> None:
    words = outcome.words
    is_other = view.stage != "not-shown" and variant.has_own_view and view.variant != variant.id
    words["view"] = "another" if is_other else view.stage
    if view.stage == "running" or view.got != "nothing":
        is_result = view.got == "result"
        words["view-got"] = outcome.compare("view-changes", wire.sent, view.result) if is_result else view.got
    if view.was_rushed:
        words["view-handshake"] = "not-awaited"
    if view.stage == "running" and view.own_call != "none":
        # An error in the view does not show that the host kept the call from the server.
        has_leaked = Duty.REFUSE_VIEW_CALL in variant.duty and view.own_call == "refused" and len(wire.calls) > 1
        words["view-call"] = "forwarded" if has_leaked else view.own_call
    if view.expected_loads:
        # A load that never settles might yet go through, so it must not read as blocked.
        through = [kind for kind in view.expected_loads if view.loads.get(kind) == "loaded"]
        unclear = [f"{kind}?" for kind in view.expected_loads if view.loads.get(kind) not in ("loaded", "blocked")]
        words["view-loads"] = ", ".join(sorted(through + unclear)) or "none"


def _counts(difference: Difference, sent: object) -> bool:
    if difference.change == "intact" or difference.is_envelope:
        return False
    if difference.path == "/result/_meta" and difference.change == "dropped" and isinstance(sent, dict):
        return not all(key.startswith("io.modelcontextprotocol/") for key in member(sent, "_meta"))
    return True


def _in_words(changes: list[Difference]) -> str:
    """Such as `dropped /_meta; changed /content/*/text`."""
    places = sorted({f"{each.change} {_INDEX.sub('/*', each.path.removeprefix('/result')) or '/'}" for each in changes})
    return "; ".join(places[:_MOST_CHANGES] + ["more"] * (len(places) > _MOST_CHANGES))


def _model_got(text: str, sent: Json, markers: list[str]) -> str:
    """The channels that reached the model, such as `structuredContent, text`."""
    texts = _texts(sent)
    in_text = {marker for marker in markers if any(marker in each for each in texts)}
    elsewhere = [marker for marker in markers if marker in text and marker not in in_text]
    found = [
        channel
        for channel in ("_meta", "structuredContent")
        if any(marker in json.dumps(sent.get(channel)) for marker in elsewhere)
    ]
    if texts and all(_holds(text, each) for each in texts):
        found.append("text")
    elif any(marker in text for marker in in_text):
        found.append("part of the text")
    elif texts:
        found.append("no text")
    return ", ".join(found) or "nothing to find"


def _texts(sent: Json) -> list[str]:
    content = sent.get("content")
    blocks = [block.get("text") for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    return [each for each in blocks if isinstance(each, str) and each]


def _holds(text: str, block: str) -> bool:
    """As it is, or inside JSON."""
    return any(form in text for form in (block, json.dumps(block)[1:-1], json.dumps(block, ensure_ascii=False)[1:-1]))
