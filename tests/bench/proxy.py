"""What the proxy costs: the time that it adds, its throughput beside mcp-proxy's, and its memory on a large reply."""

import sys
from statistics import median

from debug_server.relay.app import key_path
from debug_server.settings import Settings
from debug_server.token_file import lasting_token
from tests.bench.load import CONNECTIONS, own_load, scripts_for, varied_arguments
from tests.bench.servers import OURS, Started, started
from tests.bench.timing import print_table
from tests.support.client import Client
from tests.support.paths import NODE, PEERS

ROUNDS = 3
LARGE = 60 * 10**6
STDIO_SERVER = ["--", *OURS, "--stdio"]
PEER = [NODE, str(PEERS / "mcp-proxy/dist/bin/mcp-proxy.mjs"), "--host", "127.0.0.1", "--server", "stream"]

_WITH_PORT = "import os, sys; os.execv(sys.argv[1], [os.environ['PORT'] if x == 'PORT' else x for x in sys.argv[1:]])"


def _proxy(program, *target, **options):
    return started([sys.executable, "-c", _WITH_PORT, *program, "--port", "PORT", *target], **options)


def _ours(*target):
    return _proxy([*OURS, "proxy"], *target, path=lambda port: key_path(Settings(token=lasting_token(port))))


def _call(client, chance):
    return client.call_message(**varied_arguments(chance))


def _measured(servers: list[Started], connections, seconds):
    """For each, calls a second, and its own CPU time for a call in microseconds. Round 0 is the warm-up."""

    def one(server, client, seed):
        scripts, before = scripts_for([client] * connections, _call, seconds, seed), server.cpu_seconds
        done = own_load(server.url, scripts, b'"content":[', seconds)
        return done.answers / done.seconds, (server.cpu_seconds - before) / done.answers * 1e6

    # In a later revision, mcp-proxy opens each reply with an empty event.
    sides = [(server, Client(server.url, "legacy", version="2025-06-18")) for server in servers]
    rounds = [[one(*side, number) for side in sides] for number in range(ROUNDS + 1)]
    return [tuple(map(median, zip(*side, strict=True))) for side in zip(*rounds[1:], strict=True)]


def _more_memory(proxy):
    client, before = Client(proxy.url, "legacy"), proxy.peak_megabytes
    assert len(client.post(client.call_message(resultSize=LARGE)).content) > LARGE
    return f"{proxy.peak_megabytes - before} MB"


def targets(seconds):
    with started(OURS) as server, _ours(server.url) as to_http, _ours(*STDIO_SERVER) as to_stdio:
        # First, since the peak only ever rises.
        memory = [_more_memory(each) for each in (to_http, to_stdio)]
        (direct, _), (relayed, cpu) = _measured([server, to_http], 1, seconds)
        with _proxy(PEER, *STDIO_SERVER) as peer:
            (ours, our_cpu), (theirs, their_cpu) = _measured([to_stdio, peer], CONNECTIONS, seconds)
    rates = f"{ours:,.0f} against {theirs:,.0f} ({ours / theirs:.1f} times)"
    rows = [
        [
            "Time added to a call, HTTP to HTTP",
            "under 1 ms",
            f"{1000 / relayed - 1000 / direct:.2f} ms",
            f"{cpu:,.0f} µs",
        ],
        ["Calls a second, HTTP to stdio", "twice mcp-proxy", rates, f"{our_cpu:,.0f} against {their_cpu:,.0f} µs"],
        ["More memory for a 60 MB reply, from HTTP and from stdio", "under 50 MB", " and ".join(memory), ""],
    ]
    print_table(["The proxy", "Target", "Measured", "Its CPU time for a call"], rows)
