"""Puts a variant's run into words that hold no time, port or sample data, so that a baseline can keep them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from debug_server.host_checks.driver_report import HeldResult, WatchedView
from debug_server.host_checks.losses import losses
from debug_server.host_checks.model_outcome import blocks_in_words, model_words, result_words, two_figures
from debug_server.host_checks.use_outcomes import use_outcomes
from debug_server.host_checks.variant_run import VariantRun, has_result
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import Difference, Outline, compare, fields_of, outline
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.variants.points import REQUEST
from debug_server.variants.requirements import Requirement

NOT_OBSERVED = "not-observed"
ARRIVED = ("intact", "changed", "delivered")

_KNOWN_FIELD = re.compile(r"/result(/(content|structuredContent|_meta|isError)(/.*)?)?")
_INDEX = re.compile(r"/\d+(?=/|$)")
_LONG_TEXT = re.compile(r"text of (\d{4,}) ")
_MOST_CHANGES = 8


@dataclass
class Outcome:
    # In the order in which things happen. docs/reference/test-command.md lists them all.
    words: dict[str, str] = field(default_factory=dict)
    # The changes that take something away, on the way to the host's caller.
    losses: list[Difference] = field(default_factory=list)
    # All that was lost is text, and the host said that it had cut it.
    is_cut_openly: bool = False
    # The host's caller or the view was told that the tool failed.
    is_flagged: bool = False
    # The tool failed, and the host's error has all that the tool said.
    relays_tool_error: bool = False

    def __getitem__(self, key: str) -> str:
        return self.words.get(key, "")

    def compare(self, key: str, sent: object, received: Outline | None) -> tuple[str, list[Difference]]:
        """Notes the changes under `key`, and gives the word for the whole, and the losses."""
        ours = None if sent is None else outline(sent)
        is_flagged = fields_of(received).get("isError", ["false"])[0] not in ("false", "null")
        self.is_flagged |= is_flagged
        if ours is None or received is None:
            return "delivered", []
        changes = [each for each in compare("/result", ours, received) if _counts(each, sent)]
        # The one addition that takes something away: it turns a success into a failure.
        flags = [each for each in changes if is_flagged and (each.path, each.change) == ("/result/isError", "added")]
        if changes:
            self.words[key] = _in_words(changes)
        word = "changed" if flags or any(each.change != "added" for each in changes) else "intact"
        return word, flags + [each for each in losses(changes) if _KNOWN_FIELD.fullmatch(each.path)]


# Each check of a row asks.
_OUTCOMES: WeakKeyDictionary[VariantRun, Outcome] = WeakKeyDictionary()


def outcome_of(run: VariantRun) -> Outcome:
    if run not in _OUTCOMES:
        _OUTCOMES[run] = _described(run)
    return _OUTCOMES[run]


def channels_of(result: object) -> list[str]:
    """The kinds of block that a result has, and its other channels."""
    if not isinstance(result, dict):
        return []
    kinds = {str(block.get("type"))[:20] for block in _blocks(result)}
    return sorted(kinds) + ["structuredContent"] * ("structuredContent" in result) + ["_meta"] * _has_own_meta(result)


def has_text(text: str, part: str) -> bool:
    """As it is, or inside JSON."""
    return any(form in text for form in (part, json.dumps(part)[1:-1], json.dumps(part, ensure_ascii=False)[1:-1]))


def _described(run: VariantRun) -> Outcome:
    outcome, driver, view = Outcome({"call": NOT_OBSERVED}), run.driver, run.view
    words = outcome.words
    if driver.ending == "returned" and run.call is not None:
        _describe_reply(outcome, run)
    elif driver.ending != "returned" and run.requests:
        words["call"] = driver.ending
        if isinstance(run.result, dict) and run.result.get("isError") is True:
            outcome.relays_tool_error = all(has_text(driver.reason, text) for text in texts_of(run.result))
    # Where the variant can turn any request away, it is a race whether the view was read before the call failed.
    is_race = REQUEST in run.variant.changes and driver.ending != "returned"
    if view is not None and run.call is not None and not is_race:
        # MCP Apps is an extension, so a host that makes no claim to it owes no view.
        if view.stage != "not-shown" or run.supports_views:
            _describe_view(outcome, view, run)
        if not driver.sees_results and driver.ending == "hung" and view.stage != "running":
            words["call"] = NOT_OBSERVED
        if driver.ending == "returned" and driver.result is None and view.got == "result":
            words["call"] = words["view-got"]
    if run.sent_an_error and words["call"] in ARRIVED:
        # There was no result to compare with.
        words["call"] = "delivered"
        words.pop("changes", None)
    if words["call"] not in (NOT_OBSERVED, "crashed"):
        if run.call is None:
            words["call"] += "-before-call"
        if run.call is not None or run.sent("tools/list"):
            words["next-call"] = _recovery(run)
    if run.scripted and run.requests:
        words |= model_words(run.scripted, run.variant)
    if run.variant.uses and run.requests:
        words["uses"] = ", ".join(each.word for each in use_outcomes(run))
    if driver.ending == "cancelled":
        words["cancellation"] = "sent" if run.sent_cancellation else "not-sent"
    return outcome


def _describe_reply(outcome: Outcome, run: VariantRun) -> None:
    words, driver = outcome.words, run.driver
    if driver.result is not None:
        words["call"], outcome.losses = outcome.compare("changes", run.result, driver.result.outline)
        _describe_cut(outcome, driver.result, run)
    if driver.model_text is not None and run.kept and isinstance(run.result, dict):
        words["model"] = _model_got(driver.model_text, run.result, run.kept.markers)
        words |= result_words(run.model_result) if run.model_result else {}
    if words["call"] == NOT_OBSERVED and driver.model_text is not None:
        words["call"] = "delivered"
    if driver.warning:
        words["warning"] = "given"
    if run.scripted and run.scripted.result:
        words["call"] = "delivered"
    outcome.is_flagged |= bool(run.model_result and run.model_result.error)


def _describe_cut(outcome: Outcome, held: HeldResult, run: VariantRun) -> None:
    of_content = [each for each in outcome.losses if each.path.startswith("/result/content/")]
    blocks = run.kept.find_in(held.texts).blocks if of_content and run.kept else []
    if any(block.cut for block in blocks) and all(block.kind == "text" for block in blocks):
        outcome.words["cut"] = blocks_in_words(blocks)
        is_announced = all(block.is_announced or block.fate == "whole" for block in blocks)
        outcome.is_cut_openly = is_announced and of_content == outcome.losses


def _recovery(run: VariantRun) -> str:
    if run.driver.recovered is False:
        return "failed"
    calls = run.sent("tools/call", MODEL_ONLY_TOOL)
    return "works" if run.driver.recovered and any(map(has_result, calls)) else NOT_OBSERVED


def _describe_view(outcome: Outcome, view: WatchedView, run: VariantRun) -> None:
    words, variant = outcome.words, run.variant
    is_other = view.stage != "not-shown" and variant.has_own_view and view.variant != variant.id
    words["view"] = "another" if is_other else view.stage
    if view.got == "result":
        words["view-got"], lost = outcome.compare("view-changes", run.result, view.result)
        if cuts := [cut for each in lost if (cut := _length_after_cut(each))]:
            words["view-cut"] = f"to {two_figures(sum(cuts)):,} characters"
    elif view.stage == "running" or view.got != "nothing":
        words["view-got"] = view.got
    if view.was_rushed:
        words["view-handshake"] = "not-awaited"
    if view.stage == "running" and view.own_call != "none":
        # An error in the view does not show that the host kept the call from the server.
        has_leaked = (
            Requirement.REFUSE_VIEW_CALL in variant.requirement and view.own_call == "refused" and len(run.calls) > 1
        )
        words["view-call"] = "forwarded" if has_leaked else view.own_call
    if view.expected_loads:
        # A load that never settles might yet go through, so it must not read as blocked.
        through = [kind for kind in view.expected_loads if view.loads.get(kind) == "loaded"]
        unclear = [f"{kind}?" for kind in view.expected_loads if view.loads.get(kind) not in ("loaded", "blocked")]
        words["view-loads"] = ", ".join(sorted(through + unclear)) or "none"


def _length_after_cut(loss: Difference) -> int:
    sent, got = _LONG_TEXT.match(loss.sent or ""), re.match(r"text of (\d{1,12}) ", loss.received or "")
    return int(got[1]) if sent and got and int(got[1]) < int(sent[1]) else 0


def _has_own_meta(result: Json) -> bool:
    return not all(key.startswith("io.modelcontextprotocol/") for key in member(result, "_meta"))


def _counts(difference: Difference, sent: object) -> bool:
    if difference.change == "intact" or difference.is_envelope:
        return False
    is_meta_dropped = (difference.path, difference.change) == ("/result/_meta", "dropped")
    return _has_own_meta(sent) if is_meta_dropped and isinstance(sent, dict) else True


def _in_words(changes: list[Difference]) -> str:
    """Such as `dropped /_meta; changed /content/*/text`."""
    places = sorted({f"{each.change} {_INDEX.sub('/*', each.path.removeprefix('/result')) or '/'}" for each in changes})
    return "; ".join(places[:_MOST_CHANGES] + ["more"] * (len(places) > _MOST_CHANGES))


def _model_got(text: str, sent: Json, markers: Sequence[str]) -> str:
    """The channels that reached the model, such as `structuredContent, text`."""
    texts = texts_of(sent)
    in_text = {marker for marker in markers if any(marker in each for each in texts)}
    elsewhere = [marker for marker in markers if marker in text and marker not in in_text]
    found = [
        channel
        for channel in ("_meta", "structuredContent")
        if any(marker in json.dumps(sent.get(channel)) for marker in elsewhere)
    ]
    if texts and all(has_text(text, each) for each in texts):
        found.append("text")
    elif any(marker in text for marker in in_text):
        found.append("part of the text")
    elif texts:
        found.append("no text")
    return ", ".join(found) or "nothing to find"


def _blocks(result: object) -> list[Json]:
    content = result.get("content") if isinstance(result, dict) else None
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def texts_of(result: object) -> list[str]:
    return [text for block in _blocks(result) if isinstance(text := block.get("text"), str) and text]
