import asyncio
import gzip
import itertools
import json
from dataclasses import replace

import httpx2
import pytest

from debug_server.client.connection import ConnectError, connect
from debug_server.client.target import Target
from tests.check.cases import stdio
from tests.check.cases.causes import http_sse
from tests.check.fake import Fake, Raw, error, events, serving_fakes
from tests.support.paths import COMMAND


def ask(where, method, params=None, **options):
    async def talk():
        async with connect(Target.at(where, timeout=60), **options) as connection:
            await connection.request("tools/list")
            return connection.era, await connection.request(method, params)

    return asyncio.run(talk())


@pytest.fixture(scope="module")
def serve():
    with serving_fakes() as serve:
        yield serve


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_it_finds_the_era_that_the_server_speaks(server, era):
    for where in (
        f"{server.new_run()}/variant/era-{era}-only/mcp",
        [*COMMAND, "--stdio", "--variant", f"era-{era}-only"],
    ):
        spoken, exchange = ask(where, "tools/call", {"name": "debug-tool"})
        assert (spoken, len(exchange.result["content"])) == (era, 3)


def test_a_refusal_in_both_eras_says_what_came(serve):
    with pytest.raises(ConnectError, match=r"server/discover: .*It broke.*initialize: "):
        ask(serve(Fake(on={"*": lambda request, _: error(request)})), "ping")


def test_parameters_are_mirrored_into_headers(serve):
    fake = Fake({"schema.properties.city.x-mcp-header": "City"})
    ask(serve(fake), "tools/call", {"name": "forecast", "arguments": {"city": "Hello, 世界"}})
    headers = fake.called("tools/call")[0].headers
    assert (headers["mcp-name"], headers["mcp-param-city"]) == ("forecast", "=?base64?SGVsbG8sIOS4lueVjA==?=")


def test_a_legacy_stream_that_ends_early_is_resumed(serve):
    owed = []

    def prime(_, good):
        owed.append(good)
        return Raw(b"id: 7\nretry: 1\ndata:\n\n", type="text/event-stream")

    fake = Fake(on={"tools/call": prime, "GET": lambda *_: events(*owed)})
    _, exchange = ask(serve(fake), "tools/call", era="legacy")
    assert (exchange.response, fake.called("GET")[0].headers["last-event-id"]) == (owed[0], "7")


@pytest.mark.parametrize("retry", [b"1", b"-1"])
def test_a_stream_is_polled_until_the_response_is_ready(serve, retry):
    replies = [events(), events({"jsonrpc": "2.0", "method": "notifications/message"})]

    def prime(_, good):
        replies.append(events(good))
        return Raw(b"id: 7\nretry: %s\ndata:\n\n" % retry, type="text/event-stream")

    fake = Fake(on={"tools/call": prime, "GET": lambda *_: replies.pop(0)})
    assert ask(serve(fake), "tools/call", era="legacy")[1].result
    assert [request.headers["last-event-id"] for request in fake.called("GET")] == ["7"] * 3


def test_an_absurd_wait_before_resuming_is_a_timeout(serve):
    async def talk():
        async with connect(
            Target.at(serve(Fake(on={"tools/call": lambda *_: absurd})), timeout=60), "legacy"
        ) as connection:
            return await connection.request("tools/call", timeout=1)

    absurd = Raw(b"id: 7\nretry: %s\ndata:\n\n" % (b"9" * 400), type="text/event-stream")
    assert asyncio.run(talk()).failure == "timeout"


def test_notifications_reach_the_listener_and_a_ping_is_answered(serve):
    note, ping = {"jsonrpc": "2.0", "method": "notifications/message"}, {"jsonrpc": "2.0", "id": "p", "method": "ping"}
    fake, heard = Fake(on={"tools/call": lambda _, good: events(note, ping, good)}), []
    ask(serve(fake), "tools/call", era="legacy", listener=heard.append)
    assert heard == [note]
    assert {"jsonrpc": "2.0", "id": "p", "result": {}} in [request.message for request in fake.requests]


def test_a_small_body_that_inflates_is_cut_off(serve):
    bomb = Raw(gzip.compress(b" " * 40 * 2**20, 1), headers={"content-encoding": "gzip"})
    _, exchange = ask(serve(Fake(on={"tools/call": lambda *_: bomb})), "tools/call")
    assert exchange.failure == "too-large" and exchange.size < 34 * 2**20
    assert "32 MiB" in exchange.summary


def test_concurrent_requests_on_stdio_each_get_their_own_response():
    async def talk():
        async with connect(Target.at(stdio("good"), timeout=60)) as connection:
            return await asyncio.gather(*(connection.request(method) for method in ["tools/list", "nothing"] * 10))

    assert [exchange.error is None for exchange in asyncio.run(talk())] == [True, False] * 10


def test_a_stream_that_breaks_is_resumed_from_its_last_whole_event(serve):
    owed = []

    def breaks(_, good):
        owed.append(good)
        return Raw(b"id: 7\ndata:\n\nid: 8\ndata: {", type="text/event-stream", headers={"content-length": 99})

    fake = Fake(on={"tools/call": breaks, "GET": lambda *_: events(*owed)})
    assert ask(serve(fake), "tools/call", era="legacy")[1].response == owed[0]
    assert fake.called("GET")[0].headers["last-event-id"] == "7"
    assert ask(serve(fake), "tools/call", era="modern")[1].failure == "cut"


def test_it_falls_back_to_http_sse_and_matches_each_response(server):
    async def talk():
        async with connect(Target.at(f"{server.new_run()}/sse", timeout=60)) as connection:
            assert connection.transport is connection.fallback
            return await asyncio.gather(*(connection.request(method) for method in ["tools/list", "nothing"] * 5))

    assert [exchange.error is None for exchange in asyncio.run(talk())] == [True, False] * 5


@pytest.mark.parametrize("piece", [b"x" * 2**14, b"data: x\n" * 2**11, events({"method": "x" * 2**14}).body])
def test_an_endless_http_sse_stream_is_cut_off(serve, piece):
    def floods(request, good):
        reply = old(request, good)
        return (
            replace(reply, body=itertools.chain([next(reply.body)], itertools.repeat(piece)))
            if request.verb == "GET"
            else reply
        )

    async def talk():
        async with connect(replace(Target.at(serve(Fake(on={"*": floods})), timeout=60), max_bytes=2**18), "legacy"):
            pass

    old = http_sse()["*"]
    with pytest.raises(ConnectError, match="was dropped"):
        asyncio.run(talk())


def test_the_listener_answers_a_request_from_the_server(serve):
    question = {"jsonrpc": "2.0", "id": "r", "method": "roots/list"}
    fake = Fake(on={"tools/call": lambda _, good: events(question, good)})
    ask(serve(fake), "tools/call", era="legacy", listener=lambda _: {"roots": []})
    assert {"jsonrpc": "2.0", "id": "r", "result": {"roots": []}} in [request.message for request in fake.requests]


def test_another_httpx_transport_replaces_the_network():
    def answer(request):
        result = {"supportedVersions": ["2026-07-28"], "host": request.url.host}
        return httpx2.Response(200, json={"jsonrpc": "2.0", "id": json.loads(request.content)["id"], "result": result})

    _, exchange = ask("http://in-process.invalid/mcp", "ping", http=httpx2.MockTransport(answer))
    assert exchange.result["host"] == "in-process.invalid"
