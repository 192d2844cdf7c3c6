"""Guards what `collector.py` and `stateless.py` assume of the SDK's inside."""

import asyncio
import gc

import httpx2
import pytest
from mcp.server.runner import ServerRunner

from debug_server.server.app import App
from debug_server.server.collector import tune_collector
from debug_server.server.service import Service
from debug_server.settings import Settings
from tests.support.client import Client


@pytest.fixture
def tuned_with_no_collections(monkeypatch):
    for name in ("on_request", "on_notify"):
        monkeypatch.setattr(ServerRunner, name, vars(ServerRunner)[name])
    thresholds = gc.get_threshold()
    tune_collector()
    gc.disable()
    yield
    gc.unfreeze()
    gc.set_threshold(*thresholds)
    gc.enable()


def test_a_call_with_no_session_leaves_no_runner_for_the_collector(tuned_with_no_collections, era):
    app, client = App(Service(Settings())), Client("http://localhost/mcp", era, handshake=False)
    message = client.call_message()

    async def call():
        async with app.transport.running(), httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as http:
            reply = await http.post(client.url, json=message, headers=client.headers_for(message))
            # A legacy request's task ends just after its reply.
            for _ in range(100):
                await asyncio.sleep(0)
            return reply

    assert asyncio.run(call()).json()["result"]["content"]
    assert not any(type(thing) is ServerRunner for thing in gc.get_objects())


@pytest.mark.parametrize("delay_ms", [0, 1])
def test_the_sdks_own_limit_of_4_mib_does_not_apply(server, era, delay_ms):
    client = Client(f"{server.new_run()}/mcp", era, handshake=False)
    result = client.call(largeInput="x" * 5_000_000, delayMs=delay_ms)
    assert result["structuredContent"]["largeInputLength"] == 5_000_000
