"""What the proxy costs: the time that it adds, its throughput beside two peers', and its memory on a large reply."""

import subprocess
import sys
import tempfile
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
RECORDER = ["mcp-recorder==0.5.0", "starlette<1"]

# It would listen on every interface.
_RUN_RECORDER = """import sys; sys.path.insert(0, sys.argv.pop(1))
import uvicorn
run = uvicorn.run
uvicorn.run = lambda app, **options: run(app, **options | {"host": "127.0.0.1"})
from mcp_recorder.cli import main
main()"""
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


def _beside(ours, theirs, seconds):
    (rate, cpu), (their_rate, their_cpu) = _measured([ours, theirs], CONNECTIONS, seconds)
    return [
        f"{rate:,.0f} against {their_rate:,.0f} ({rate / their_rate:.1f} times)",
        f"{cpu:,.0f} against {their_cpu:,.0f} µs",
    ]


def _recording(server, seconds):
    with tempfile.TemporaryDirectory() as folder:
        install = ["uv", "--quiet", "pip", "install", "--python", sys.executable, "--target", folder, *RECORDER]
        subprocess.run([sys.executable, "-m", *install], check=True)
        recorder = [sys.executable, "-c", _RUN_RECORDER, folder, "record", "--output", f"{folder}/theirs.json"]
        with (
            _ours(server.url, "--record", f"{folder}/ours.jsonl") as ours,
            _proxy(recorder, "--target", server.url.removesuffix("/mcp")) as theirs,
        ):
            return _beside(ours, theirs, seconds)


def targets(seconds):
    with started(OURS) as server, _ours(server.url) as to_http, _ours(*STDIO_SERVER) as to_stdio:
        # First, since the peak only ever rises.
        memory = [_more_memory(each) for each in (to_http, to_stdio)]
        (direct, _), (relayed, cpu) = _measured([server, to_http], 1, seconds)
        with _proxy(PEER, *STDIO_SERVER) as peer:
            bridging = _beside(to_stdio, peer, seconds)
        recording = _recording(server, seconds)
    rows = [
        ["Time added to a call, HTTP to HTTP", f"{1000 / relayed - 1000 / direct:.2f} ms", f"{cpu:,.0f} µs"],
        ["Calls a second while recording, beside mcp-recorder", *recording],
        ["Calls a second from HTTP to stdio, beside mcp-proxy", *bridging],
        ["More memory for a 60 MB reply, from HTTP and from stdio", " and ".join(memory), ""],
    ]
    print_table(["The proxy", "Measured", "Its CPU time for a call"], rows)
