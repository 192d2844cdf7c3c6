"""Tells a difference that a new release of ours made from one that the host made.

An outcome's words are facts about the host, and a verdict is our opinion of them. So between releases the words decide.
"""

import re

from debug_server.report.baseline_entry import SEVERITY, BaselineEntry

# Words that are left out when all is well, each with the word that shows that the earlier release was looking.
# Write any new word whenever it is observed. Then it needs no line here.
_QUIET = {
    "changes": "call",
    "warning": "call",
    "view": "call",
    "view-changes": "view-got",
    "view-handshake": "view",
    "model-order": "model-content",
    "model-error": "model-content",
    "model-refused": "model-content",
}
_WORD_OF_CHANNEL = {"structuredContent": "model-structured", "_meta": "model-meta"}
# What may follow from a block that reaches the model for the first time.
_OF_NEW_BLOCKS = ("model-order", "model-refused")
_UNSEEN = "not-observed"

Words = dict[str, str]


def is_from_upgrade(before: BaselineEntry, after: BaselineEntry) -> bool:
    if before.release == after.release:
        return False
    if before.verdict == after.verdict == _UNSEEN and not after.outcome:
        # Earlier releases also ran the variants that a host cannot meet.
        return True
    is_variant = "call" in before.outcome or "call" in after.outcome
    return _variant_explained(before, after) if is_variant else _check_explained(before, after)


def _variant_explained(before: BaselineEntry, after: BaselineEntry) -> bool:
    was, now = dict(before.outcome), dict(after.outcome)
    if _revision(before) != _revision(after) and after.severity <= before.severity:
        return True
    for channel in _removed_channels(before, after):
        if _reached_model(channel, was):
            _excuse_blocks(was, now)
        was, now = _without(channel, was), _without(channel, now)
    known = {key: word for key, word in was.items() if word != _UNSEEN}
    has_appeared = any(key not in was and _QUIET.get(key) in known for key in now)
    return not has_appeared and all(now.get(key) == word for key, word in known.items())


def _revision(entry: BaselineEntry) -> str:
    return entry.sent.partition("#")[2] or "0"


def _removed_channels(before: BaselineEntry, after: BaselineEntry) -> list[str]:
    """Those that the earlier words tell of, and that the variant no longer sends."""
    channels, words = after.sent.split()[:-1], " ".join(before.outcome.values())
    told = (name for name, key in _WORD_OF_CHANNEL.items() if key in before.outcome or name in words)
    return [name for name in told if name not in channels] if channels else []


def _reached_model(channel: str, outcome: Words) -> bool:
    return outcome.get(_WORD_OF_CHANNEL[channel], "").startswith("given") or channel in outcome.get("model", "")


def _without(channel: str, outcome: Words) -> Words:
    """The words as they would be for a result that does not have this channel."""
    words = {key: word for key, word in outcome.items() if key != _WORD_OF_CHANNEL[channel]}
    if "model" in words:
        words["model"] = words["model"].removeprefix(f"{channel}, ").replace(f", {channel}", "")
    for key, whole in (("changes", "call"), ("view-changes", "view-got")):
        others = [each for each in words.pop(key, "").split("; ") if each and f" /{channel}" not in each]
        words |= {key: "; ".join(others)} if others else {}
        if words.get(whole) == "changed" and all(each.startswith("added") for each in others):
            words[whole] = "intact"
    return words


def _excuse_blocks(was: Words, now: Words) -> None:
    """Takes over what the model can get only now: the channel stood in for some blocks, or used up their room."""
    old, new = _blocks(was), _blocks(now)
    # Release 0.2.1 had no word for each block.
    has_text_shown = "no text" in was.get("model", "") or "part of" in was.get("model", "")
    if (len(old) == len(new) and all(map(_is_no_worse, old, new))) if old else has_text_shown:
        stood_in = has_text_shown or any("missing" in each for each in old)
        for key in ("model", "model-content", *(_OF_NEW_BLOCKS if stood_in else ())):
            was.pop(key, None)
            was |= {key: now[key]} if key in now else {}


def _blocks(outcome: Words) -> list[str]:
    """`2 text whole` stands for two."""
    runs = re.findall(r"(?:(\d{1,4}) )?([^ ;][^;]*)", outcome.get("model-content", ""))
    return [words for count, words in runs for _ in range(int(count or 1))]


def _is_no_worse(old: str, new: str) -> bool:
    def kept(words: str) -> int:
        return sum(map(int, re.findall(r"\d+", words.replace(",", ""))))

    is_cut_later = "cut" in old and (new.endswith("whole") or kept(new) > kept(old))
    return old == new or "missing" in old or is_cut_later


def _check_explained(before: BaselineEntry, after: BaselineEntry) -> bool:
    revisions = after.revisions[len(before.revisions) :]
    # Up to 0.3.0, `test` judged its checks on the control alone.
    if before.verdict == _UNSEEN or (after.seen_in and not before.release):
        return True
    if before.severity and (after.severity or after.caused_by):
        return True
    if after.severity > before.severity:
        return "stricter" in revisions
    is_new_fact = before.verdict == after.verdict and not before.outcome
    return is_new_fact or (bool(revisions) and (after.verdict in SEVERITY or "milder" in revisions))
