"""The parameters of `debug-tool`, and the tools beside it."""

import base64
import hashlib
import io
import json
import re
import wave

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support.client import ERAS, VIEW_URI, Client, text_of

CONTENT_TYPES = ("text", "image", "audio", "resource", "resourceLink", "mixed")


def result_text(client, **arguments):
    """The result exactly as it was on the wire."""
    body = client.post(client.call_message(**arguments) | {"id": 1}).text
    return body.removeprefix('{"jsonrpc":"2.0","id":1,"result":')[:-1]


def test_the_descriptor_is_plain(client):
    tools = client.tools()
    tool = tools["debug-tool"]
    assert tool["_meta"] == {"ui": {"resourceUri": VIEW_URI}} and "outputSchema" not in tool
    for parameter in tool["inputSchema"]["properties"].values():
        assert parameter.keys() <= {"type", "enum", "default", "description"}
        assert isinstance(parameter["type"], str) and parameter["description"]
    visibility = {name: tool["_meta"]["ui"].get("visibility") for name, tool in tools.items()}
    assert (visibility["debug-refresh"], visibility["debug-log"]) == (["app"], ["app"])
    assert visibility["debug-model-only"] == ["model"]


@pytest.mark.parametrize("kind", CONTENT_TYPES[:-1])
@pytest.mark.parametrize(("multiple", "count"), [(True, 3), (False, 1)])
def test_blocks(client, kind, multiple, count):
    content = client.call(contentType=kind, multipleBlocks=multiple)["content"]
    assert [block["type"] for block in content] == [kind.replace("resourceLink", "resource_link")] * count
    assert len({json.dumps(block) for block in content}) == count


def test_media_show_and_sound_something(client):
    text, image, audio = client.call(contentType="mixed")["content"]
    assert text["type"] == "text"
    picture = Image.open(io.BytesIO(base64.b64decode(image["data"])))
    assert picture.format == "PNG" and picture.width > 100 and len(picture.getcolors()) > 1
    with wave.open(io.BytesIO(base64.b64decode(audio["data"]))) as sound:
        samples = sound.readframes(sound.getnframes())
        assert sound.getnframes() / sound.getframerate() > 0.2 and max(samples) - min(samples) > 80


def test_every_link_can_be_read(client):
    for link in client.call(contentType="resourceLink", seed=-4, locale="ja_JP")["content"]:
        (contents,) = client.read(link["uri"])["contents"]
        assert (contents["uri"], len(contents["text"].encode())) == (link["uri"], link["size"])


def test_channels_can_be_left_out(client):
    result = client.call(includeStructuredContent=False, includeMeta=False)
    assert "structuredContent" not in result and "isError" not in result
    assert result.get("_meta", {}).keys() <= {"io.modelcontextprotocol/serverInfo"}


def test_each_channel_has_a_marker_of_its_own(client):
    def markers(**arguments):
        result = client.call(**arguments)
        channels = (result["content"], result["structuredContent"], result["_meta"])
        return [set(re.findall(r"[A-Z]+-[0-9A-F]{6}\b", json.dumps(channel))) for channel in channels]

    first, second = markers(), markers(seed=1)
    assert [len(found) for found in first] == [1, 1, 1] and len(set().union(*first, *second)) == 6


def test_large_input_is_measured_and_not_echoed(client):
    text = "é🦉" * 100_000
    result = client.call(largeInput=text)
    assert result["structuredContent"]["largeInputLength"] == 300_000
    assert result["structuredContent"]["largeInputSha256"] == hashlib.sha256(text.encode()).hexdigest()
    assert len(json.dumps(result)) < 3000
    assert "largeInputLength: 3" in text_of(
        client.call(largeInput="abc", contentType="image", includeStructuredContent=False)
    )


def test_the_same_request_gets_the_same_bytes(server, client):
    schema = client.tools()["debug-tool"]["inputSchema"]
    defaults = {name: parameter.get("default", "") for name, parameter in schema["properties"].items()}
    plain = result_text(client)
    assert result_text(Client(f"{server.url}/mcp", client.era, name="other")) == plain
    assert result_text(client, **defaults) == plain
    assert result_text(client, **dict.fromkeys(defaults)) == plain
    assert result_text(client, delayMs=0.0, seed=0.0, locale="EN-us", variant="NONE") == plain


def test_seed_and_locale_choose_the_people(client):
    def names(**arguments):
        return [person["name"] for person in client.call(**arguments)["structuredContent"]["people"]]

    assert names(seed=1) != names(seed=2) and not names(locale="ja_JP")[0].isascii()


def test_a_delay_reports_progress(client):
    *notifications, reply = client.exchange(client.call_message(meta={"progressToken": "p"}, delayMs=600))
    assert [each["params"]["progress"] for each in notifications] == [0, 200, 400, 600]
    assert {each["params"]["progressToken"] for each in notifications} == {"p"}
    assert reply["result"]["structuredContent"]["config"]["delayMs"] == 600
    assert len(client.exchange(client.call_message(delayMs=1))) == 1


@given(
    era=st.sampled_from(ERAS),
    size=st.integers(14_000, 300_000),
    where=st.sampled_from(["text", "structuredContent", "meta", "image"]),
    kind=st.sampled_from(CONTENT_TYPES),
    locale=st.sampled_from(["en_US", "ja_JP", "ar_AA", "ru_RU"]),
    seed=st.integers(-(2**53) + 1, 2**53 - 1),
    error=st.booleans(),
)
def test_result_size_is_exact(server, era, size, where, kind, locale, seed, error):
    client = Client(f"{server.url}/mcp", era)
    arguments = {"contentType": kind, "locale": locale, "seed": seed, "simulateError": error}
    text = result_text(client, resultSize=size, sizeIn=where, **arguments)
    result = json.loads(text)
    assert len(text) == len(json.dumps(result, separators=(",", ":"), ensure_ascii=False)) == size
    assert result.get("isError", False) is error
    if where == "image":
        file = base64.b64decode(result["content"][-1]["data"], validate=True)
        Image.open(io.BytesIO(file)).verify()
        assert b"[START " in file and b"[END]" in file
        return
    holder = {"meta": result["_meta"], "structuredContent": result["structuredContent"]}.get(where)
    padding = holder["padding"] if holder else result["content"][-1]["text"]
    assert padding.startswith(f"[START {len(padding)}]") and padding.endswith("[END]")
    marks = list(re.finditer(r"\[@(\d+)\]", padding))
    assert marks and all(mark.start() == int(mark[1]) for mark in marks)


@pytest.mark.parametrize("where", ["text", "image"])
def test_too_small_a_size_names_one_that_works(client, where):
    least = int(re.search(r"at least (\d+)", client.refusal(resultSize=5, sizeIn=where))[1])
    assert len(result_text(client, resultSize=least, sizeIn=where)) == least


@pytest.mark.parametrize(
    "raw",
    ["null", '{"a":1, "a":2}', '{\r\n\t"n": 1' + "0" * 5000 + "}", '"\u2028é\\ud800"', '{"$result":0}'],
    ids=range(5),
)
def test_a_raw_result_goes_out_byte_for_byte(client, raw):
    assert result_text(client, rawResult=raw) == raw
    assert result_text(client, rawResult=raw, delayMs=5, meta={"progressToken": 1}) == raw


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"contentType": "Image"}, ["contentType", "'image'", "'mixed'"]),
        ({"simulateError": "true"}, ["simulateError", "true or false"]),
        ({"simulateErorr": True}, ["simulateErorr", "Did you mean simulateError"]),
        ({"delayMs": -1}, ["delayMs", "0"]),
        ({"delayMs": 600_001}, ["delayMs", "600000", "DEBUG_SERVER_MAX_WAIT_SECONDS"]),
        ({"resultSize": 2**26 + 1}, ["resultSize", "67108864"]),
        ({"seed": 1.5}, ["seed", "whole number"]),
        ({"locale": "xx"}, ["locale", "de_DE"]),
        ({"variant": "view-wrong-mine"}, ["variant", "view-wrong-mime"]),
        ({"rawResult": "{"}, ["rawResult", "JSON"]),
        ({"rawResult": "NaN"}, ["rawResult", "NaN"]),
        ({"rawResult": "\ufeff{}"}, ["rawResult", "BOM"]),
        ({"rawResult": "[" * 100_000}, ["rawResult", "nests"]),
        ({"rawResult": "{}", "simulateError": True}, ["rawResult", "simulateError"]),
        ({"resultSize": 9000, "sizeIn": "structuredContent", "includeStructuredContent": False}, ["sizeIn"]),
        ({"resultSize": 9000, "sizeIn": "meta", "includeMeta": False}, ["includeMeta"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_bad_argument_is_named(client, arguments, words):
    message = client.refusal(**arguments)
    assert [word for word in words if word not in message] == []


def test_refresh_has_the_clock_and_the_counter(client):
    before = client.call("debug-refresh")["structuredContent"]
    client.call()
    after = client.call("debug-refresh")["structuredContent"]
    assert after["counter"] == before["counter"] + 1 and after["timestamp"] >= before["timestamp"]


def test_log_needs_a_type(client):
    assert client.call("debug-log", type="note", payload=[1])["structuredContent"]["logged"] is True
    assert client.call("debug-log", payload=1)["isError"] is True


def test_size_in_with_no_size_is_refused(client):
    assert "Set resultSize" in client.refusal(sizeIn="image")
