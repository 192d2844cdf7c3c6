"""Legal JSON values that get changed or misread on their way through a host."""

import orjson

from debug_server.protocol.spec import SILENT, Json, core_clause
from debug_server.variants.context import Context
from debug_server.variants.points import RESULT
from debug_server.variants.registry import UNUSUAL, VALID, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import add_data, add_line, own_blocks

_UTF_8 = core_clause("basic/transports#messages")

_BIG_INTEGERS = (1234567890123456789, -1234567890123456789, 2**53 + 1)
_UNICODE = (
    "Hebrew שלום, Arabic مرحبا, Japanese こんにちは, emoji 🎉 👩\u200d👩\u200d👧, "
    "combining e\u0301, override \u202edesrever\u202c, NUL [\0], end"
)
_LINE_SEPARATORS = "U+2028 [\u2028] U+2029 [\u2029] U+0085 [\x85] end"
_MARKUP = (
    '</script><b>not bold</b> <img src="data:," onerror="this.replaceWith(\'THE HOST RAN THIS MARKUP\')"> '
    "&amp; <!-- not a comment --> {{7*7}} ${7*7} $& end"
)
_DEPTH = 130


@Variant(
    "result-big-integers",
    "structuredContent has 19-digit integers, which a double cannot hold. The text gives their true digits.",
    UNUSUAL,
    SILENT,
    expect="Keeps every digit wherever it passes the JSON on as text.",
    excludes=("includeStructuredContent",),
).at(RESULT)
def big_integers(result: Json, context: Context) -> None:
    add_line(result, context, f"The integers are {', '.join(map(str, _BIG_INTEGERS))}.")
    add_data(result, integers=_BIG_INTEGERS)


@Variant(
    "result-unicode",
    "The text has right-to-left scripts, emoji, a combining accent, a direction override and a NUL.",
    VALID,
    _UTF_8,
    expect="Passes every character on, and neither stops at the NUL nor fails to store it.",
    is_about_blocks=True,
).at(RESULT)
def unicode(result: Json, context: Context) -> None:
    add_line(result, context, _UNICODE)


@Variant(
    "result-line-separators",
    "The text has U+2028, U+2029 and U+0085, unescaped on the wire.",
    VALID,
    _UTF_8,
    expect="Delivers the result intact, so it must split lines only at CR and LF.",
    is_about_blocks=True,
).at(RESULT)
def line_separators(result: Json, context: Context) -> None:
    add_line(result, context, _LINE_SEPARATORS)


@Variant(
    "result-lone-surrogate",
    "The text ends in half an emoji, \\ud83d. If a model gets it unchanged, every later turn of the chat can fail.",
    UNUSUAL,
    SILENT,
    expect="Replaces it with U+FFFD, or fails only this call; the next turn works.",
    requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL,
    is_about_blocks=True,
).at(RESULT)
def lone_surrogate(result: Json, context: Context) -> None:
    block = add_line(result, context, "Half an emoji: ")
    block["text"] = orjson.Fragment(orjson.dumps(block["text"])[:-1] + b'\\ud83d"')


@Variant(
    "result-markup",
    "The text has HTML, a closing script tag and template syntax. If a host runs it, it only shows a message.",
    VALID,
    core_clause("server/tools#text-content"),
    expect="Passes it on unchanged, and runs none of it.",
    requirement=Requirement.UNSEEN,
    is_about_blocks=True,
).at(RESULT)
def markup(result: Json, context: Context) -> None:
    add_line(result, context, _MARKUP)


@Variant(
    "result-deep-nesting",
    f"structuredContent contains objects nested {_DEPTH} deep, "
    "more than the 64 or 128 levels at which some parsers stop.",
    UNUSUAL,
    SILENT,
    expect="Passes it on intact, or fails only this call and names its limit.",
    excludes=("includeStructuredContent",),
    requirement=Requirement.MAY_REFUSE,
).at(RESULT)
def deep_nesting(result: Json, context: Context) -> None:
    nested: object = "the innermost value"
    for _ in range(_DEPTH):
        nested = {"nested": nested}
    add_data(result, nested=nested)


@Variant(
    "result-unknown-fields",
    "The result and each of its blocks have a field that no revision of the spec defines.",
    UNUSUAL,
    core_clause("basic#result-responses"),
    expect="Ignores the fields or passes them on, and accepts the result.",
    is_about_blocks=True,
).at(RESULT)
def unknown_fields(result: Json, context: Context) -> None:
    for holder in (result, *own_blocks(result, context)):
        holder["futureField"] = {"isKnown": False}
