"""Legal results that are too much for some host."""

import json
import re

from debug_server.check.collect.replies import CallOutput
from debug_server.check.rule import Findings, rule
from debug_server.protocol.values import NUMBER, compact_json, descendants, dig, shown

_CLAUDE_CHARACTERS = 150_000
_CLAUDE_CODE_CHARACTERS = 50_000
_CLAUDE_CODE_CEILING = 500_000
_CHARACTERS_PER_TOKEN = 4
_SAFE_INTEGER = 2**53 - 1


@rule(
    CallOutput,
    "result.too-large",
    "warning",
    "When its code sandbox is active, Claude saves a result of over about 150,000 characters to a file, "
    "and the view gets only a pointer",
    expected=f"A result is under {_CLAUDE_CHARACTERS:,} characters.",
    fix="Return a summary or the first page, and let the view fetch the rest with a tool call.",
)
def too_large(output: CallOutput) -> Findings:
    if (size := len(compact_json(output.result))) > _CLAUDE_CHARACTERS:
        largest = max(output.result, key=lambda key: len(compact_json(output.result[key])))
        yield f"{size:,} characters, most of them in {largest}"


@rule(
    CallOutput,
    "result.many-tokens",
    "warning",
    "Claude Code saves a result of over 50,000 characters or 25,000 tokens to a file, unless the tool sets "
    "`anthropic/maxResultSizeChars`",
    expected="What the model reads of a result is under 50,000 characters, or under the limit that the tool declares.",
    fix="Page the data, or move what only the view needs into `_meta`. "
    'Or set "anthropic/maxResultSizeChars", up to 500,000, in the tool\'s `_meta`.',
)
def many_tokens(output: CallOutput) -> Findings:
    size = max(sum(map(len, output.texts)), len(compact_json(output.result.get("structuredContent"))))
    declared = dig(output.call.tool.descriptor, "_meta", "anthropic/maxResultSizeChars")
    limit = min(declared, _CLAUDE_CODE_CEILING) if type(declared) in NUMBER else _CLAUDE_CODE_CHARACTERS
    # The model never reads the result of a tool that only a view can call.
    if size > limit and output.call.tool.ui.get("visibility") != ["app"]:
        yield f"{size:,} characters (about {size // _CHARACTERS_PER_TOKEN:,} tokens), over the limit of {limit:,}"


@rule(
    CallOutput,
    "result.big-integer",
    "warning",
    "https://www.rfc-editor.org/rfc/rfc8259#section-6",
    expected="Integers are within 2^53, beyond which JavaScript hosts and views round them.",
    fix="Send identifiers and other large integers as strings.",
    aside=True,
)
def big_integer(output: CallOutput) -> Findings:
    big = (value for _, value in descendants(output.result) if type(value) is int and abs(value) > _SAFE_INTEGER)
    if value := next(big, None):
        yield f"the integer {shown(value, 40)}"


@rule(
    CallOutput,
    "result.broken-text",
    "warning",
    "https://www.rfc-editor.org/rfc/rfc8259#section-8.2",
    expected="Strings contain only complete characters. Anthropic's API refuses a request with half of one.",
    fix="Cut strings between code points, not between the two UTF-16 units of an emoji.",
)
def broken_text(output: CallOutput) -> Findings:
    if half := re.search("[\ud800-\udfff]", json.dumps(output.result, ensure_ascii=False)):
        yield f"a string contains the lone surrogate U+{ord(half[0]):04X}"
