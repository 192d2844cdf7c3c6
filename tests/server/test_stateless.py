"""Guards what `stateless.py` assumes of the SDK's inside."""

import asyncio
import gc

import httpx2
import pytest
from mcp.server.runner import ServerRunner

from debug_server.server.app import App
from debug_server.server.service import Service
from debug_server.server.stateless import free_runners_at_once
from debug_server.settings import Settings
from tests.support.client import ERAS, Client


@pytest.fixture
def no_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def test_a_modern_call_leaves_no_runner_for_the_collector(monkeypatch, no_collector):
    monkeypatch.setattr(ServerRunner, "on_request", vars(ServerRunner)["on_request"])
    free_runners_at_once()
    app, client = App(Service(Settings())), Client("http://localhost/mcp")
    message = client.call_message()

    async def call():
        async with app.transport.running(), httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as http:
            return await http.post(client.url, json=message, headers=client.headers_for(message))

    def runners():
        return sum(type(thing) is ServerRunner for thing in gc.get_objects())

    before = runners()
    assert asyncio.run(call()).json()["result"]["content"]
    assert runners() == before


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("delay_ms", [0, 1])
def test_the_sdks_own_limit_of_4_mib_does_not_apply(server, era, delay_ms):
    client = Client(f"{server.new_run()}/mcp", era, handshake=False)
    result = client.call(largeInput="x" * 5_000_000, delayMs=delay_ms)
    assert result["structuredContent"]["largeInputLength"] == 5_000_000
