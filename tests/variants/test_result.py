import json
import re

import pytest

from tests.support.client import Client, text_of

NOTICE = "is pinned on this run"


def kinds(result):
    return [block["type"] for block in result["content"]]


def wire(client, variant, **arguments):
    return client.raw(client.call_message(variant=variant, **arguments)).body


def test_channels_differ(client):
    result = client.call(variant="result-channels-differ")
    assert "Lisbon" in text_of(result) and "Oslo" not in text_of(result)
    assert result["structuredContent"]["parcelIsIn"] == "Oslo"


def test_channels_mirror(client):
    result = client.call(variant="result-channels-mirror", seed=4, largeInput="abc")
    assert kinds(result) == ["text"]
    assert json.loads(text_of(result)) == result["structuredContent"]
    assert result["structuredContent"]["marker"].startswith("TEXT-")


@pytest.mark.parametrize(
    ("variant", "content", "markers"),
    [
        ("result-structured-only", [], ["STRUCTURED"]),
        ("result-meta-only", [], ["META"]),
        ("result-empty", [], []),
        ("result-empty-text", [{"type": "text", "text": ""}], []),
    ],
)
def test_only_the_named_channel_holds_data(client, variant, content, markers):
    result = client.call(variant=variant)
    assert result["content"] == content and "isError" not in result
    assert re.findall(r"([A-Z]+)-[0-9A-F]{6}", json.dumps(result)) == markers
    assert ('"people"' in json.dumps(result)) == bool(markers)
    assert result.get("resultType") == ("complete" if client.era == "modern" else None)


def test_config_names_no_blocks_where_there_are_none(client):
    config = client.call(variant="result-structured-only")["structuredContent"]["config"]
    assert config["includeMeta"] is False and not {"contentType", "multipleBlocks"} & config.keys()


def test_structured_content_of_other_types(client):
    array = client.call(variant="result-structured-array")["structuredContent"]
    assert isinstance(array, list) and array[0]["marker"].startswith("STRUCTURED-") and "name" in array[1]
    assert re.fullmatch("STRUCTURED-.{6}", client.call(variant="result-structured-scalar")["structuredContent"])
    assert b'"structuredContent":null' in wire(client, "result-structured-null")


def test_many_blocks(client):
    texts = [block["text"] for block in client.call(variant="result-many-blocks")["content"]]
    assert [int(re.match(r"Block (\d+) of 50", text)[1]) for text in texts] == list(range(1, 51))


def test_links_follow_text_and_can_be_read(client):
    result = client.call(variant="result-link-after-text", locale="ja_JP")
    assert kinds(result) == ["text", "resource_link", "resource_link"]
    for link in result["content"][1:]:
        assert len(client.read(link["uri"])["contents"][0]["text"].encode()) == link["size"]


def test_a_version_without_links_is_refused(server):
    old = Client(f"{server.new_run()}/mcp", "legacy", version="2025-03-26")
    assert "has no resourceLink blocks" in old.refusal(variant="result-link-after-text")


@pytest.mark.parametrize(
    ("variant", "annotations"),
    [
        ("result-audience-user", b'{"audience":["user"]}'),
        ("result-audience-assistant", b'{"audience":["assistant"]}'),
        ("result-priority-fraction", b'{"priority":0.5}'),
        ("result-priority-out-of-range", b'{"priority":5}'),
    ],
)
def test_annotations_on_each_kind_of_block(client, variant, annotations):
    assert wire(client, variant, contentType="mixed").count(b'"annotations":' + annotations) == 3


def test_big_integers(client):
    body = wire(client, "result-big-integers")
    assert b'"integers":[1234567890123456789,-1234567890123456789,9007199254740993]' in body
    assert "1234567890123456789" in text_of(json.loads(body)["result"])


@pytest.mark.parametrize("delay", [0, 1], ids=["json", "sse"])
@pytest.mark.parametrize(
    ("variant", "pieces"),
    [
        ("result-unicode", ["שלום", "مرحبا", "👩\u200d👩", "e\u0301", "\u202e", "[\\u0000]"]),
        ("result-line-separators", ["[\u2028]", "[\u2029]", "[\x85]"]),
        ("result-markup", ["</script><b>", "onerror=", "<!--", "{{7*7}}"]),
    ],
)
def test_characters_are_unescaped(client, variant, pieces, delay):
    body = wire(client, variant, delayMs=delay)
    assert [body.count(piece.encode()) for piece in pieces] == [1] * len(pieces)


def test_a_line_gets_a_text_block_of_its_own_among_pictures(client):
    result = client.call(variant="result-unicode", contentType="image", includeStructuredContent=False)
    assert kinds(result) == ["text", "image", "image", "image"] and "שלום" in text_of(result)
    assert "structuredContent" not in result


def test_lone_surrogate(client):
    assert b'Half an emoji: \\ud83d"}' in wire(client, "result-lone-surrogate")


def test_deep_nesting(client):
    assert b'{"nested":' * 130 + b'"the innermost value"' in wire(client, "result-deep-nesting")


def test_unknown_fields(client):
    result = client.call(variant="result-unknown-fields")
    assert all("futureField" in holder for holder in (result, *result["content"]))


def test_content_that_is_no_array_of_blocks(client):
    assert {"content", "structuredContent"} & client.call(variant="result-no-content").keys() == {"structuredContent"}
    assert b'"content":null' in wire(client, "result-content-null")
    assert client.call(variant="result-content-string")["content"].count("[TEXT-") == 3
    assert [text.count("[TEXT-") for text in client.call(variant="result-bare-strings")["content"]] == [1, 1, 1]


def test_a_broken_block_stands_between_good_ones(client):
    assert kinds(client.call(variant="result-unknown-block")) == ["text", "video", "text"]
    assert kinds(client.call(variant="result-unknown-block", multipleBlocks=False)) == ["video"]
    assert [type(block["text"]) for block in client.call(variant="result-text-object")["content"]] == [str, dict, str]


def test_explicit_nulls(client):
    body = wire(client, "result-explicit-nulls")
    assert b'"isError":null' in body and body.count(b'"annotations":null,"_meta":null') == 3
    assert client.call(variant="result-explicit-nulls", simulateError=True)["isError"] is True


def test_snake_case(client):
    result = client.call(variant="result-snake-case", simulateError=True)
    assert result["is_error"] is True and "config" in result["structured_content"]
    assert result["content"][1].keys() == {"type", "data", "mime_type"}
    assert not {"isError", "structuredContent"} & result.keys()


def test_result_type(server):
    client = Client(f"{server.new_run()}/mcp", "modern")
    assert b"resultType" not in wire(client, "result-no-result-type")
    assert client.call(variant="result-unknown-result-type")["resultType"] == "partial"


@pytest.mark.parametrize(
    ("variant", "arguments", "cause"),
    [
        ("result-empty", {"resultSize": 5000}, "padding in text"),
        ("result-empty", {"seed": 3}, "seed"),
        ("result-structured-only", {"includeStructuredContent": False}, "includeStructuredContent"),
        ("result-meta-only", {"includeMeta": False}, "includeMeta"),
        ("result-channels-mirror", {"resultSize": 5000, "sizeIn": "structuredContent"}, "padding in structuredContent"),
        ("result-image-jpeg", {"contentType": "audio"}, "contentType"),
    ],
)
def test_a_parameter_that_would_undo_the_shape_is_refused(client, variant, arguments, cause):
    assert f"{variant} cannot be combined with {cause}" in client.refusal(variant=variant, **arguments)


def test_padding_goes_where_the_shape_has_room(client):
    result = client.call(variant="result-structured-only", resultSize=5000, sizeIn="structuredContent")
    assert result["content"] == [] and result["structuredContent"]["padding"].endswith("[END]")


def test_the_facts_of_a_large_input_outlive_the_replaced_blocks(client):
    result = client.call(variant="result-many-blocks", largeInput="abc", includeStructuredContent=False)
    assert "largeInputLength: 3" in text_of(result)


def test_the_notice_of_a_pin_stays_first_and_untouched(client):
    client.call(variant="view-wrong-mime", pin=True)
    notice, *blocks = client.call(variant="result-bare-strings")["content"]
    assert NOTICE in notice["text"] and [type(block) for block in blocks] == [str] * 3
    notice, *blocks = client.call(variant="result-audience-user")["content"]
    assert "annotations" not in notice and all("annotations" in block for block in blocks)
    assert NOTICE in client.refusal(variant="result-empty")
