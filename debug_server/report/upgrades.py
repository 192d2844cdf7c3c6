"""Tells a difference that a new release of ours made from one that the host made.

An outcome's words are facts about the host, and a verdict is our opinion of them. So between releases the words decide.
"""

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
_UNSEEN = "not-observed"


def is_from_upgrade(before: BaselineEntry, after: BaselineEntry) -> bool:
    if before.release == after.release:
        return False
    if before.verdict == after.verdict == _UNSEEN and not after.outcome:
        # Earlier releases also ran the variants that a host cannot meet.
        return True
    is_variant = "call" in before.outcome or "call" in after.outcome
    return _variant_explained(before, after) if is_variant else _check_explained(before, after)


def _variant_explained(before: BaselineEntry, after: BaselineEntry) -> bool:
    was, now = before.outcome, after.outcome
    removed = _removed_channels(before, after)
    if any(_was_passed_on(channel, was) for channel in removed):
        # If the host put that channel in place of the blocks, what it does with blocks is seen only now.
        stood_in = "missing" in was.get("model-content", "") or "no text" in was.get("model", "")
        return (stood_in and now.get("call") != "crashed") or after.severity <= before.severity
    if _sends_otherwise(before, after) and after.severity <= before.severity:
        return True
    was = {key: word for key, word in was.items() if key not in map(_WORD_OF_CHANNEL.get, removed)}
    known = {key: word for key, word in was.items() if word != _UNSEEN}
    has_appeared = any(key not in was and _QUIET.get(key) in known for key in now)
    return not has_appeared and all(now.get(key) == word for key, word in known.items())


def _removed_channels(before: BaselineEntry, after: BaselineEntry) -> list[str]:
    """Those that the earlier words tell of, and that the variant no longer sends."""
    channels, words = after.sent.split()[:-1], " ".join(before.outcome.values())
    told = (name for name, key in _WORD_OF_CHANNEL.items() if key in before.outcome or name in words)
    return [name for name in told if name not in channels] if channels else []


def _was_passed_on(channel: str, outcome: dict[str, str]) -> bool:
    """Or altered. Either way, the words about other channels may have depended on it."""
    is_given = outcome.get(_WORD_OF_CHANNEL[channel], "").startswith("given")
    return is_given or any(channel in word for word in outcome.values())


def _sends_otherwise(before: BaselineEntry, after: BaselineEntry) -> bool:
    if not (before.sent.strip() and after.sent.strip()):
        return False
    (*was, old_digest), (*now, digest) = before.sent.split(), after.sent.split()
    # With no call there is no result, so no channels prove nothing.
    return old_digest != digest or bool(was and set(now) - set(was))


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
