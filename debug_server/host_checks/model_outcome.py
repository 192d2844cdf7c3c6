"""Puts what the scripted model got into words that hold no sample data, so that a baseline can keep them."""

from collections.abc import Iterable
from itertools import groupby

from debug_server.host_checks.model_input import BlockInput, ModelInput, ResultInput, TextCut
from debug_server.protocol.spec import Json
from debug_server.variants import Variant
from debug_server.variants.points import LISTING, TOOL

_FATES = {
    "whole": "whole",
    "changed": "changed",
    "attachment": "attached",
    "converted": "attached, converted",
    "base64": "as base64 text",
    "missing": "missing",
}
_SHARES = {"whole": "given", "part": "given in part", "missing": "not given", None: None}


def _is_about_tools(variant: Variant) -> bool:
    """Only the control and the variants that touch the tools say what was offered, so that one change is few rows."""
    return not variant.changes or not variant.changes.keys().isdisjoint({TOOL, LISTING})


def for_report(got: ModelInput, variant: Variant) -> Json:
    bulk = None if _is_about_tools(variant) else {"tools": {"__all__": {"input_schema"}}}
    return got.model_dump(exclude=bulk)


def model_words(got: ModelInput, variant: Variant) -> dict[str, str]:
    words, offered, is_about_tools = {}, got.tool(variant.tool), _is_about_tools(variant)
    if is_about_tools or offered is None:
        words["model-tools"] = ", ".join(each.name for each in got.tools) or "none"
    if is_about_tools and offered and offered.schema_changes is not None:
        words["model-schema"] = "; ".join(offered.schema_changes) or "intact"
    if got.result and not got.result.is_replaced:
        words |= result_words(got.result)
    if got.refusals:
        words["model-refused"] = "; ".join(refusal.what for refusal in got.refusals)
    return words


def result_words(result: ResultInput) -> dict[str, str]:
    words = {
        "model-content": blocks_in_words(result.blocks),
        "model-order": result.order if result.order != "kept" else None,
        "model-structured": _SHARES[result.structured_content],
        "model-meta": _SHARES[result.meta],
        "model-error": (result.error or "none") if result.was_error or result.error == "flag" else None,
    }
    return {key: word for key, word in words.items() if word}


def blocks_in_words(blocks: Iterable[BlockInput]) -> str:
    """Such as `3 text whole; image missing (announced)`."""
    runs = ((len(list(same)), words) for words, same in groupby(map(_block_in_words, blocks)))
    return "; ".join(words if count == 1 else f"{count} {words}" for count, words in runs)


def _block_in_words(block: BlockInput) -> str:
    fate = _cut_in_words(block.cut) if block.cut else _FATES[block.fate]
    notice = "" if block.fate not in ("cut", "missing") else " (announced)" if block.is_announced else " (silent)"
    return f"{block.kind} {fate}{notice}"


def two_figures(length: int) -> int:
    """A host's limit also counts its own notes, which may hold a time or a path."""
    return round(length, 2 - len(str(length)))


def _cut_in_words(cut: TextCut) -> str:
    ends = {"first": cut.kept_start, "last": cut.kept_end}
    kept = [f"{end} {two_figures(size):,}" for end, size in ends.items() if size]
    return f"cut to the {' and '.join(kept)} characters"
