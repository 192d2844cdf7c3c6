"""The official clients meet HTTP+SSE, batches and streams to resume, and the verdicts on them are fair."""

import asyncio
from contextlib import suppress
from pathlib import Path

import pytest
from mcp import Client, MCPError
from mcp.client.sse import sse_client

from tests.interop.test_sdk_clients import run_node
from tests.support.verdicts import Verdicts

OLD = "/variant/era-http-sse/mcp"
RESUMED = ["/variant/sse-resume/mcp", "/variant/sse-resume-cut/mcp"]
REFUSED = "/variant/sse-resume-refused/mcp"
PINGS = "/variant/era-batch-requests/mcp"
BATCHED_REPLY = "/variant/era-batch-response/mcp"


def typescript(generation):
    return lambda kind, urls: run_node(Path(__file__).with_name("transport_client.js"), generation, kind, *urls)


def python(kind, urls):
    async def meet(url):
        result = None
        async with Client(sse_client(url) if kind == "sse" else url, mode="legacy") as peer:
            await peer.list_tools()
            with suppress(MCPError):
                result = (await peer.call_tool("debug-tool", read_timeout_seconds=6)).model_dump(by_alias=True)
            await peer.call_tool("debug-model-only")
        return result

    async def meet_all():
        return await asyncio.gather(*map(meet, urls))

    return asyncio.run(meet_all())


CLIENTS = {"python": python, "typescript-1": typescript("1"), "typescript-2": typescript("2")}


def meet(server, name, kind, paths):
    """By path: whether the client got the result, and the verdicts on it."""
    runs = [server.new_run() for _ in paths]
    results = CLIENTS[name](kind, [run + path for run, path in zip(runs, paths, strict=True)])
    assert not any(isinstance(result, str) for result in results), results
    has_results = [bool(result and result["structuredContent"]) for result in results]
    return dict(zip(paths, zip(has_results, map(Verdicts, runs), strict=True), strict=True))


@pytest.mark.parametrize("name", CLIENTS)
def test_the_old_transport(server, name):
    for has_result, verdicts in meet(server, name, "sse", ["/sse", OLD]).values():
        assert (has_result, verdicts.problems, verdicts.evidence("transport-kind")) == (True, {}, "It uses HTTP+SSE.")


@pytest.mark.parametrize("name", ["typescript-1", "typescript-2"])
def test_falling_back_only_where_there_is_need(server, name):
    met = meet(server, name, "either", ["/mcp", "/sse", OLD])
    assert [(has_result, verdicts.problems) for has_result, verdicts in met.values()] == [(True, {})] * 3
    kinds = [verdicts.evidence("transport-kind") for _, verdicts in met.values()]
    assert kinds == ["It uses Streamable HTTP.", "It uses HTTP+SSE.", "It uses HTTP+SSE."]


@pytest.mark.parametrize("name", CLIENTS)
def test_resuming_and_batches(server, name):
    met = meet(server, name, "streamable", [*RESUMED, REFUSED, PINGS, BATCHED_REPLY])
    for path in [*RESUMED, REFUSED]:
        has_result, verdicts = met[path]
        assert (has_result, verdicts.problems) == (path != REFUSED, {}), path
        assert (verdicts["stream-resume"], verdicts["stream-retry"]) == ("pass", "pass"), path
    # Each of them agrees to 2025-03-26, and none reads a batch on a stream.
    assert (met[PINGS][0], met[BATCHED_REPLY][0]) == (name != "python", False)
    assert met[PINGS][1]["batch-receive"] != "pass"
