"""The HTTP+SSE transport of 2024-11-05."""

import asyncio
import json
from contextlib import contextmanager
from urllib.parse import urljoin

import pytest
from mcp import ClientSession
from mcp.client.sse import sse_client

from tests.support.client import Speaker, http, text_of
from tests.support.server import wait_for
from tests.support.verdicts import Verdicts, journal_of


class SseClient(Speaker):
    def __init__(self, url, lines, **options):
        self.data = (line.removeprefix("data: ") for line in lines if line.startswith("data: "))
        self.messages_url = urljoin(url, next(self.data))
        super().__init__("legacy", **options)

    def send(self, message):
        assert http.post(self.messages_url, json=message).status_code == 202

    def exchange(self, message):
        self.send(message)
        messages = [json.loads(next(self.data))]
        while "method" in messages[-1]:
            messages.append(json.loads(next(self.data)))
        return messages

    def notify(self, method, params=None):
        self.send({"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})})


@contextmanager
def connected(url, **options):
    with http.stream("GET", url) as response:
        yield SseClient(url, response.iter_lines(), **options)


def test_the_python_sdk_calls_over_it_and_draws_no_blame(server):
    run, progress = server.new_run(), []

    async def note(done, total, message):
        progress.append(done)

    async def call():
        async with sse_client(f"{run}/sse") as streams, ClientSession(*streams) as session:
            await session.initialize()
            return await session.call_tool("debug-tool", {"delayMs": 10}, progress_callback=note)

    assert len(asyncio.run(call()).content) == 3 and progress == [0, 10]
    verdicts = Verdicts(run)
    assert verdicts.problems == {} and verdicts.by_id["transport-kind"]["evidence"] == "It uses HTTP+SSE."


def test_a_reply_is_journalled_with_its_request(server):
    run = server.new_run()
    with connected(f"{run}/sse") as client:
        result = client.call()
    stream, *_, call = journal_of(run)
    assert (call["transport"], call["response"]["status"], call["state"]) == ("sse", 202, "done")
    assert json.loads(call["response"]["body"])["result"] == result and call["client"] == stream["client"]


def test_variants_act_or_say_what_they_need(server):
    with connected(f"{server.new_run()}/variant/view-wrong-mime/sse") as client:
        assert client.read_linked_view()["contents"][0]["mimeType"] == "text/html"
        assert "needs Streamable HTTP" in client.refusal(variant="http-500")
        assert "Sent 2 of 2" in text_of(client.call(variant="flow-list-changed"))
        (reply,) = client.exchange(client.call_message(variant="rpc-duplicate"))
        assert json.loads(next(client.data)) == reply


def test_a_cancelled_call_gets_no_reply(server):
    with connected(f"{server.new_run()}/sse") as client:
        message = client.call_message(delayMs=600_000)
        client.send(message)
        client.notify("notifications/cancelled", {"requestId": message["id"]})
        assert client.result("ping") == {}


def test_the_session_and_its_calls_end_with_the_stream(server):
    run = server.new_run()
    with connected(f"{run}/sse") as client:
        client.send(client.call_message(delayMs=600_000))
    wait_for(lambda: journal_of(run)[-1]["state"] == "left")
    assert http.post(client.messages_url, json=client.message("ping")).status_code == 404


@pytest.mark.parametrize("path", ["/sse", "/variant/era-http-sse/mcp"])
def test_a_post_to_the_stream_s_address_gets_the_405_that_makes_a_client_fall_back(server, path):
    response = http.post(server.url + path, json={"jsonrpc": "2.0", "id": 1, "method": "ping"})
    assert (response.status_code, response.headers["allow"]) == (405, "GET")
    with connected(server.url + path) as client:
        assert "isError" not in client.call()
