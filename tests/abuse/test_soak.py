import psutil

from tests.bench.load import CONNECTIONS, rate, varied_arguments
from tests.support.client import VIEW_URI, Client
from tests.support.server import running_server

ROUNDS, ROUND_REQUESTS = 6, 6_000
# Small enough to be reached in the first half.
LIMITS = {"JOURNAL_ENTRIES": 500, "JOURNAL_BYTES": 2_000_000, "RUNS": 100, "CONNECTIONS": 100}


def test_memory_levels_off_under_ever_new_runs_and_handshakes():
    def anything(client, chance):
        client.url = f"{server.url}/run/r{chance.getrandbits(60)}/mcp"
        client.info = {"name": f"c{chance.getrandbits(60)}", "version": "1"}
        draw = chance.random()
        client.era, client.version = ("legacy", "2025-11-25") if draw < 0.15 else ("modern", "2026-07-28")
        if draw < 0.1:
            return client.message("initialize", client.initialize_params)
        if draw < 0.7:
            return client.call_message(**varied_arguments(chance))
        if draw < 0.75:
            return client.call_message(variant="http-fails-once")
        if draw < 0.76:
            return client.call_message(variant="tool-model-only", pin=True)
        if draw < 0.85:
            return client.call_message("debug-log", type="note", payload=chance.random())
        return client.message("tools/list") if draw < 0.95 else client.message("resources/read", {"uri": VIEW_URI})

    with running_server(env={f"DEBUG_SERVER_MAX_{name}": str(most) for name, most in LIMITS.items()}) as server:
        clients, megabytes = [Client(f"{server.url}/mcp") for _ in range(CONNECTIONS)], []
        for number in range(ROUNDS):
            rate(clients, anything, b'{"jsonrpc":"2.0","id":', seconds=600, seed=number, most=ROUND_REQUESTS)
            megabytes.append(psutil.Process(server.process.pid).memory_info().rss // 10**6)
    print(f"\nMB after each {ROUND_REQUESTS:,} requests: {megabytes}")
    assert max(megabytes[ROUNDS // 2 :]) < max(megabytes[: ROUNDS // 2]) * 1.03
