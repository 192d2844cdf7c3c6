"""What the model got, held against what was sent."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.mocks.model.comparison import result_input
from debug_server.mocks.model.conversation import Attachment, Conversation, ModelTool, ToolOutput
from debug_server.mocks.model.refusals import refusals
from debug_server.samples.blocks import as_base64, image_block, text_block
from debug_server.samples.pictures import png, wide_png

MARKERS = ("TEXT-111111", "STRUCTURED-222222", "META-333333")
FIRST, SECOND = (f'Debug text content #{number} [TEXT-111111] Zoë "Z" Doe,\nOslo' for number in (1, 2))
LONG = "".join(f"[@{offset}] the quick brown fox " for offset in range(400)).strip()
IMAGE = image_block(png("IMAGE-444444"))
PICTURE = Attachment("image/png", IMAGE["data"])
DATA = {"marker": MARKERS[1], "config": {"simulateError": False}, "remark": "It was truncated.", "n": 2**60 + 1}
SENT = {
    "content": [text_block(FIRST), IMAGE, text_block(SECOND)],
    "structuredContent": DATA,
    "_meta": {"marker": MARKERS[2]},
}


def got(*parts, sent=SENT, is_error=None):
    return result_input(ToolOutput("id", "", list(parts), is_error), sent, MARKERS)


def fates(result):
    return [block.fate + "!" * block.is_announced for block in result.blocks]


@pytest.mark.parametrize(
    ("parts", "expected", "order"),
    [
        ([FIRST, PICTURE, SECOND], ["whole", "attachment", "whole"], "kept"),
        ([f"<wrap>{FIRST}</wrap>{SECOND}", PICTURE], ["whole", "attachment", "whole"], "attachments moved"),
        ([SECOND, PICTURE, FIRST], ["whole", "attachment", "whole"], "changed"),
        ([FIRST, Attachment("image/jpeg", "AAAA"), SECOND], ["whole", "converted", "whole"], "kept"),
        ([FIRST, SECOND], ["whole", "missing", "whole"], "kept"),
        ([FIRST, "[image omitted]", SECOND], ["whole", "missing!", "whole"], "kept"),
        ([FIRST, "This model does not support images"], ["whole", "missing!", "missing"], "kept"),
        ([FIRST.replace("ë", "?"), PICTURE, SECOND], ["changed", "attachment", "whole"], "kept"),
        ([json.dumps(DATA)], ["missing"] * 3, "kept"),
        ([json.dumps(SENT["content"])], ["whole", "base64", "whole"], "kept"),
        ([json.dumps(json.dumps(SENT["content"]))], ["whole", "base64", "whole"], "kept"),
        ([repr(SENT["content"])], ["whole", "base64", "whole"], "kept"),
    ],
)
def test_the_fate_of_each_block(parts, expected, order):
    result = got(*parts)
    assert (fates(result), result.order, result.error, result.meta) == (expected, order, None, "missing")


def test_the_other_channels():
    whole, rounded = got(json.dumps(SENT)), got(json.dumps(DATA | {"n": float(DATA["n"])}))
    assert (whole.structured_content, whole.meta, rounded.structured_content) == ("whole", "whole", "part")
    assert got(FIRST).structured_content == "missing"
    assert got(FIRST, sent={"content": [text_block(FIRST)]}).structured_content is None


def test_text_that_mirrors_structured_content_is_whole_in_any_order_of_keys():
    sent = {"content": [text_block(json.dumps(DATA))], "structuredContent": DATA}
    assert fates(got(json.dumps(DATA, sort_keys=True), sent=sent)) == ["whole"]
    assert got(json.dumps(sent), sent=sent).is_doubled and not got(json.dumps(DATA), sent=sent).is_doubled


def test_an_error_is_told_by_the_flag_or_by_the_hosts_own_words():
    sent = {"content": [text_block("Simulated error [TEXT-111111]")], "isError": True}
    text = sent["content"][0]["text"]
    assert got(text, sent=sent).error is None
    assert got(text, sent=sent, is_error=True).error == "flag"
    assert got(json.dumps(sent), sent=sent).error == "words"
    assert got(json.dumps(sent | {"isError": False}), sent=sent).error is None
    assert (
        got("Error: the server's reply is not valid").is_replaced and not got(f"Error: {text}", sent=sent).is_replaced
    )


def test_a_text_file_may_follow_the_texts():
    file = {"type": "resource", "resource": {"uri": "a:b", "mimeType": "text/plain", "blob": "QSBzaG9ydCBub3RlLg=="}}
    sent = {"content": [text_block(FIRST), file, text_block(SECOND)]}
    assert got(FIRST, SECOND, "A short note.", sent=sent).order == "attachments moved"


def test_gemini_clis_note_announces_a_loss():
    note = "[SYSTEM: Binary content (audio/wav) stripped from response due to protocol limitations.]"
    assert fates(got(note, sent={"content": [{"type": "audio", "data": "UklGRg=="}]})) == ["missing!"]


def test_a_result_that_was_set_aside_is_not_a_failed_call():
    result = got("Error: the output exceeds the limit, and was saved to a file", sent={"content": [text_block(LONG)]})
    assert (fates(result), result.is_replaced) == (["missing!"], False)


@pytest.mark.parametrize("words", ["Deserialize error: recursion limit exceeded", "Authentication required"])
def test_codexs_words_for_a_failed_call(words):
    assert got(words, sent={"content": [text_block(FIRST)], "structuredContent": DATA}).is_replaced


@pytest.mark.parametrize("ending", ["\ufffd", ""])
def test_to_replace_or_drop_half_a_surrogate_pair_is_no_cut(ending):
    assert fates(got(FIRST + ending, sent={"content": [text_block(FIRST + "\ud83d")]})) == ["changed"]


@given(st.integers(50, 4000), st.just(0) | st.integers(50, 4000), st.booleans(), st.booleans())
def test_any_cut_is_found_where_it_fell(start, end, is_announced, is_json):
    text = LONG[:start] + ("… truncated …" if is_announced else "…") + LONG[len(LONG) - end :]
    (block,) = got(json.dumps([text]) if is_json else text, sent={"content": [text_block(LONG)]}).blocks
    assert (block.cut.kept_start, block.cut.kept_end, block.is_announced) == (start, end, is_announced)


@pytest.mark.parametrize(
    ("name", "image", "refused_by", "words"),
    [
        ("x" * 64, PICTURE, [], ""),
        ("x" * 65, PICTURE, ["openai-chat"], "over 64"),
        ("x" * 129, PICTURE, ["openai-chat", "anthropic", "gemini"], "characters"),
        ("a.b", PICTURE, ["openai-chat", "anthropic"], "not allowed"),
        ("x", Attachment("image/gif", None), [], ""),
        ("x", Attachment("image/svg+xml", "AAAA"), "all", "image/svg+xml"),
        ("x", Attachment("image/png", "!!"), "all", "no picture"),
        ("x", Attachment("image/png", as_base64(wide_png("X", 8_200))), ["anthropic"], "8000 pixels"),
    ],
    ids=range(8),
)
def test_what_each_vendor_refuses(name, image, refused_by, words):
    apis = ["openai-chat", "openai-responses", "anthropic", "gemini"]
    conversation = Conversation([ModelTool(name)], [ToolOutput("id", "", [image])])
    found = [(api, refusal.what) for api in apis for refusal in refusals(api, conversation)]
    assert [api for api, what in found if words in what] == (apis if refused_by == "all" else refused_by)
