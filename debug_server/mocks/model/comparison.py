"""Holds what the model got for its call against the result that the server sent."""

import json
import re
from base64 import b64decode
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from debug_server.host_checks.model_input import BlockInput, ResultInput, Share, TextCut
from debug_server.mocks.model.conversation import Attachment, ToolOutput, as_text, string, well_formed
from debug_server.mocks.model.search import Haystack, TextMatch
from debug_server.protocol.redaction import redact
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member

# Each is a search of the whole text. A result with more is not compared.
_MOST_BLOCKS = 200
_MOST_VALUES = 200
_SHOWN_START, _SHOWN_END = 1_500, 500
_LONG_VALUE = 1_000
_BEYOND_A_DOUBLE = 2**53
# Marks an attachment's place among the texts.
_ATTACHED = "\x1e"

_SAYS_CUT = re.compile(
    r"truncat|omitt|elided|shortened|\bcut (off|short|here|to|at|after)|\[cut|too (large|long|big)|exceed|saved to|"
    r"more (char|byte|line|token)",
    re.I,
)
_SAYS_LEFT_OUT = re.compile(
    r"unsupported|not support|cannot|can't|could not|unable|removed|dropped|left out|skipped|invalid|failed|"
    r"stripped|not sent|[\[<(](image|audio|file|binary|blob|resource|embedded|attachment)",
    re.I,
)
_SAYS_ERROR = re.compile(
    r"(error|fail(ed|ure)|exception)(?!\W{0,4}(false|null|none))|invalid|unable|could not|timed out|timeout|refused|"
    r"authentication required|unauthori[sz]ed|forbidden",
    re.I,
)


@dataclass(eq=False)
class _Sought:
    block: BlockInput
    # Either its text or its base64.
    text: str = ""
    data: str | None = None
    position: int | None = None


def result_input(output: ToolOutput, sent: object, markers: Collection[str]) -> ResultInput:
    """`sent` is None if the call had no result. `markers` are those that the server wrote in it."""
    attachments = [part for part in output.parts if isinstance(part, Attachment)]
    text, result = output.text, sent if isinstance(sent, dict) else {}
    content = result.get("content")
    blocks = content if isinstance(content, list) else [content] if content else []
    got = ResultInput(
        text=well_formed(_ends_of(text)),
        text_length=len(text),
        attachments=[well_formed(each.mime_type[:100]) for each in attachments[:_MOST_BLOCKS]],
        error="flag" if output.is_error else None,
        api_has_error_flag=output.is_error is not None,
        is_compared=isinstance(sent, dict) and len(blocks) <= _MOST_BLOCKS,
        was_error=result.get("isError") is True,
    )
    own_words = _compare(got, output, blocks, result, markers) if got.is_compared else text
    if got.error is None and _SAYS_ERROR.search(own_words):
        got.error = "words"
    return got


def _compare(got: ResultInput, output: ToolOutput, blocks: list[object], result: Json, markers: Collection[str]) -> str:
    """Fills in `got`, and returns the text that the host added."""
    sought = [each for each in map(_sought, blocks) if each.text or each.data is not None]
    structured = result.get("structuredContent")
    meta = {key: value for key, value in member(result, "_meta").items() if not key.startswith("io.modelcontext")}
    haystack = Haystack(
        "\n".join(part.replace(_ATTACHED, " ") if isinstance(part, str) else _ATTACHED for part in output.parts),
        [each.text for each in sought] + _values(structured),
    )
    pieces = _find_texts([each for each in sought if each.data is None], haystack)
    _find_files([each for each in sought if each.data is not None], output, haystack)
    in_text = [marker for marker in markers if any(marker in each.text for each in sought)]
    got.structured_content = _share(structured, markers, haystack)
    got.meta = _share(meta, set(markers).difference(in_text), haystack)
    own_words = _without(haystack, [structured, meta, blocks])
    got.is_doubled = got.structured_content == "whole" and any(
        each.block.fate == "whole" and _is_json_of(each.text, structured) for each in sought
    )
    # A short result is not set aside for its size, so "limit exceeded" is then an error of another kind.
    is_long = sum(len(each.data or each.text) for each in sought) + sum(map(len, _values(structured))) > _LONG_VALUE
    has_failed = not (is_long or pieces) and _SAYS_ERROR.search(own_words)
    says_cut = bool(_SAYS_CUT.search(own_words)) and not has_failed
    for each in sought:
        block = each.block
        if (
            block.fate in ("missing", "cut")
            and got.structured_content == "whole"
            and _is_json_of(each.text, structured)
        ):
            # The host wrote the same data in its own way.
            block.fate, block.cut, each.position = "whole", None, None
        elif block.cut and not says_cut and _is_edited(each.text, block.cut, pieces[id(each)]):
            block.fate, block.cut = "changed", None
        elif block.fate in ("missing", "cut"):
            # A note about a cut in structuredContent says nothing of the blocks that it stands in for.
            is_about_block = says_cut and (block.fate == "cut" or got.structured_content != "part" or bool(pieces))
            block.is_announced = is_about_block or (block.kind != "text" and bool(_SAYS_LEFT_OUT.search(own_words)))
    got.blocks = [each.block for each in sought]
    # A host may move a text file with the other files, and then write it out.
    attached = [each for each in sought if each.block.fate in ("attachment", "converted") or each.block.kind == "file"]
    written = [each for each in sought if each not in attached]
    if not _is_in_order(sought):
        got.order = "attachments moved" if _is_in_order(attached) and _is_in_order(written) else "changed"
    return own_words


def _sought(block: object) -> _Sought:
    if not isinstance(block, dict):
        return _Sought(BlockInput(kind="text", fate="missing"), as_text(block).strip())
    audience = member(block, "annotations").get("audience")
    about = {"fate": "missing", "is_for_user": audience == ["user"]}
    resource, text, data = member(block, "resource"), "", None
    match block.get("type"):
        case "image" | "audio" as kind:
            data = string(block, "data").rpartition(";base64,")[2]
        case "resource" if "blob" in resource:
            kind, data = "file", string(resource, "blob")
            if string(resource, "mimeType").startswith("text/"):
                text = _decoded(data).decode(errors="replace")
        case "resource":
            kind, text = "resource", string(resource, "text")
        case "resource_link":
            kind, text = "link", string(block, "uri")
        case _:
            kind, text = "text", string(block, "text")
    return _Sought(BlockInput.model_validate(about | {"kind": kind}), text.strip(), data)


def _find_texts(sought: list[_Sought], haystack: Haystack) -> dict[int, TextMatch]:
    """Whole ones first, the longest first, since one text may begin as another does."""
    pieces = {}
    for each in sorted(sought, key=lambda each: -len(each.text)):
        if piece := haystack.take_whole(each.text):
            each.block.fate, each.position, pieces[id(each)] = "whole", piece.position, piece
    for each in sought:
        if each.position is None and each.block.kind != "link" and (piece := haystack.take_ends(each.text)):
            each.block.fate, each.position, pieces[id(each)] = "cut", piece.position, piece
            each.block.cut = TextCut(length=len(each.text), kept_start=piece.kept_start, kept_end=piece.kept_end)
    return pieces


def _find_files(sought: list[_Sought], output: ToolOutput, haystack: Haystack) -> None:
    places = (found.start() for found in re.finditer(_ATTACHED, haystack.text))
    free = dict(zip(places, (part for part in output.parts if isinstance(part, Attachment)), strict=False))
    for each in sought:
        place = next((place for place, file in free.items() if file.data == each.data), None)
        if place is not None:
            del free[place]
            each.block.fate, each.position = "attachment", place
        elif each.text and (piece := haystack.take_whole(each.text)):
            each.block.fate, each.position = "whole", piece.position
        elif each.data and (piece := haystack.take_whole(each.data)):
            each.block.fate, each.position = "base64", piece.position
    for each in (each for each in sought if each.position is None):
        kind = each.block.kind
        place = next((place for place, file in free.items() if kind in ("file", file.kind)), None)
        if place is not None:
            del free[place]
            each.block.fate, each.position = "converted", place
        elif each.data and (piece := haystack.take_ends(each.data)):
            each.block.fate, each.position = "base64", piece.position


def _is_edited(text: str, cut: TextCut, piece: TextMatch) -> bool:
    """Whether the host has about as much in the middle as is missing there, so that it replaced characters."""
    missing = text[cut.kept_start : cut.length - cut.kept_end]
    # No API accepts half a surrogate pair, so a host has to replace it or drop it, also at either end.
    is_unsendable = all("\ud800" <= character <= "\udfff" for character in missing)
    return is_unsendable or (bool(cut.kept_start and cut.kept_end) and piece.gap >= len(missing) / 2 - 4)


def _is_in_order(sought: list[_Sought]) -> bool:
    positions = [each.position for each in sought if each.position is not None]
    return positions == sorted(positions)


def _is_json_of(text: str, value: object) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(json.loads(text) == value)
    return False


def _share(channel: object, markers: Collection[str], haystack: Haystack) -> Share | None:
    """It is known by its marker. The rest of its values say whether it is all there."""
    values = _values(channel)
    own = [marker for marker in markers if any(marker in value for value in values)]
    if not own:
        return None
    # The start of a long value shows it too, where a cut has taken the marker.
    clues = own + [value[:200] for value in values if len(value) > _LONG_VALUE]
    if not any(clue in haystack.text for clue in clues):
        return "missing"
    return "whole" if all(value in haystack.text for value in values) else "part"


def _leaves(value: object) -> Iterator[tuple[object, bool]]:
    """Each key and plain value, and whether it is a key. A result may nest deeper than Python can recurse."""
    stack = [value]
    while stack:
        match each := stack.pop():
            case dict():
                yield from ((key, True) for key in each)
                stack += reversed(each.values())
            case list():
                stack += reversed(each)
            case _:
                yield each, False


def _values(channel: object) -> list[str]:
    """Those that every host writes alike unless it has damaged them."""
    plain = (leaf for leaf, is_key in _leaves(channel) if not is_key)
    kept = (each for each in plain if isinstance(each, str) or (type(each) is int and abs(each) > _BEYOND_A_DOUBLE))
    return list(dict.fromkeys(map(str, kept)))[:_MOST_VALUES]


def _without(haystack: Haystack, sent: object) -> str:
    """The text less every word of the result, so that a key such as `simulateError` is not taken for the host's."""
    words = list(dict.fromkeys(leaf for leaf, _ in _leaves(sent) if isinstance(leaf, str)))
    rest = haystack.rest
    # Short and plain ones, such as a block's type, are words that the host needs too.
    distinct = (word for word in words if len(word) > 8 or not word.isalpha())
    for word in sorted(distinct, key=len, reverse=True)[:_MOST_VALUES]:
        rest = rest.replace(word, "") if len(word) > 4 else rest
    return rest


def _decoded(data: str) -> bytes:
    with suppress(ValueError):
        return b64decode(data)
    return b""


def _ends_of(text: str) -> str:
    """Redacted with a margin before it is cut, so that the cut cannot part a secret from its name."""
    if len(text) <= 4 * (_SHOWN_START + _SHOWN_END):
        text = str(redact(text))
        start, end = text[:_SHOWN_START], text[_SHOWN_START:]
    else:
        start, end = redact(text[: 4 * _SHOWN_START])[:_SHOWN_START], redact(text[-4 * _SHOWN_END :])
    return start + (end if len(end) <= _SHOWN_END else f"\n…\n{end[-_SHOWN_END:]}")
