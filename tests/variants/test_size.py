import json

import pytest

from debug_server.variants import CATALOGUE
from tests.support.client import Client, text_of

KIB, MIB = 1024, 1024 * 1024


def length(result):
    return len(json.dumps(result, ensure_ascii=False, separators=(",", ":")))


@pytest.mark.parametrize(
    ("variant", "limit"),
    [
        ("size-10k", 10 * KIB),
        ("size-64k", 64 * KIB),
        ("size-25k-tokens", 100_000),
        ("size-over-150k", 150_000),
        ("size-1m", MIB),
        ("size-5m", 5 * MIB),
    ],
)
def test_the_text_alone_is_just_past_the_limit(client, variant, limit):
    result = client.call(variant=variant)
    assert "structuredContent" not in result
    assert limit < len(text_of(result)) < limit * 1.2 and text_of(result).endswith("[END]")
    assert f"{length(result):,} characters" in CATALOGUE[variant].summary


def test_under_150k_is_under_with_its_envelope(client):
    assert 148_000 < len(client.raw(client.call_message(variant="size-under-150k")).body) < 150_000


def test_a_size_goes_into_any_channel_but_takes_no_other_size(client):
    assert len(client.call(variant="size-64k", sizeIn="meta")["_meta"]["padding"]) > 64 * KIB
    assert len(client.call(variant="size-64k", sizeIn="structuredContent")["structuredContent"]["padding"]) > 64 * KIB
    assert "cannot be combined with resultSize" in client.refusal(variant="size-64k", resultSize=9_000)


@pytest.mark.parametrize(("variant", "size"), [("size-view-1m", 1_060_000), ("size-view-5m", 5_300_000)])
def test_a_large_view_is_the_real_one_with_its_script_after_the_padding(server, era, variant, size):
    html = Client(f"{server.new_run()}/variant/{variant}/mcp", era).read_linked_view()["contents"][0]["text"]
    assert len(html.encode()) == size
    assert html.index("<!--padding") < html.index("--></head>") < html.index("ui/initialize")


def test_listing(server, era):
    client = Client(f"{server.new_run()}/variant/size-listing/mcp", era)
    names = list(client.tools())
    assert len(names) == 1_000 and names[-1] == "debug-tool"
    assert "[TEXT-" in text_of(client.call(names[500]))


def test_sse_event(client):
    response = client.raw(client.call_message(variant="size-sse-event"))
    assert response.headers["content-type"] == "text/event-stream"
    [data] = [line for line in response.body.split(b"\n") if line.startswith(b"data: ")]
    assert len(data) > MIB and text_of(json.loads(data[6:])["result"]).endswith("[END]")
