"""Side by side with the reference server."""

import sys
import time
from contextlib import ExitStack
from statistics import median

from debug_server.server.runtime.sockets import allow_many_sockets
from tests.bench.load import CONNECTIONS, own_load, scripts_for, varied_arguments, wrk_load
from tests.bench.servers import OURS, REFERENCE, started
from tests.bench.timing import command_seconds, print_table
from tests.support.client import ERAS, VIEW_URI, Client
from tests.support.paths import COMMAND

CALLS = "`debug-tool` calls"
LOADS = {
    CALLS: (lambda client, chance: client.call_message(**varied_arguments(chance)), b'"content":['),
    "Calls with a new progress token and trace in `_meta`": (
        lambda client, chance: client.call_message(meta=_new_meta(chance), **varied_arguments(chance)),
        b'"content":[',
    ),
    "Listing tools": (lambda client, chance: client.message("tools/list"), b'"tools":['),
    "Reading the view": (lambda client, chance: client.message("resources/read", {"uri": VIEW_URI}), b'"contents":['),
}
ROUNDS = 5
SIDES = ["Reference", "Legacy era", "Modern era"]


def _new_meta(chance):
    return {"progressToken": chance.randrange(2**40), "example.com/trace": chance.randbytes(16).hex()}


def _clients(url, era, connections, one_session):
    return [Client(url, era)] * connections if one_session else [Client(url, era) for _ in range(connections)]


def _measured(server, era, load, seconds, seed, send, connections, one_session):
    """Answers a second, and the server's CPU time for each in microseconds."""
    make_message, expected = load
    scripts = scripts_for(_clients(server.url, era, connections, one_session), make_message, seconds, seed)
    before = server.cpu_seconds
    done = send(server.url, scripts, expected, seconds)
    return done.answers / done.seconds, (server.cpu_seconds - before) / done.answers * 1e6


def _compared(reference, ours, load, seconds, send=own_load, connections=CONNECTIONS, one_session=False):
    """The cells of a row: the reference's figures, and ours in each era."""
    sides = [(reference, "legacy"), (ours, "legacy"), (ours, "modern")]
    # The sides take turns, so that a change in the machine's speed falls on all. Round 0 is the warm-up.
    rounds = [
        [_measured(*side, load, seconds, number, send, connections, one_session) for side in sides]
        for number in range(ROUNDS + 1)
    ]
    (theirs, their_cpu), *own = (map(median, zip(*side, strict=True)) for side in zip(*rounds[1:], strict=True))
    return [
        f"{theirs:,.0f}; {their_cpu:,.0f} µs",
        *(f"{each:,.0f} ({each / theirs:.1f} times); {cpu:,.0f} µs" for each, cpu in own),
    ]


def throughput(seconds):
    rows = []
    with started(REFERENCE) as reference, started(OURS) as ours:
        loads = [(f"{CALLS}, by `wrk`", LOADS[CALLS], wrk_load), *((*each, own_load) for each in LOADS.items())]
        for name, load, send in loads:
            cells = _compared(reference, ours, load, seconds, send)
            share = ours.peak_megabytes / reference.peak_megabytes
            rows.append([name, *cells, f"{ours.peak_megabytes} of {reference.peak_megabytes} MB ({share:.0%})"])
    print_table(["Answers a second; CPU time for each", *SIDES, "Peak memory so far"], rows)


def by_connections(seconds):
    rows = []
    for connections, one_session in ((1, False), (16, True), (256, False)):
        with started(REFERENCE) as reference, started(OURS) as ours:
            cells = _compared(reference, ours, LOADS[CALLS], seconds, own_load, connections, one_session)
            rows.append([f"{connections}{', in one session' * one_session}", *cells])
    print_table(["Connections", *SIDES], rows)


def shutdown(calls=10_000):
    allow_many_sockets()
    rows = []
    for era in ERAS:
        with started(OURS) as server, ExitStack() as callers:
            clients = [Client(server.url, era) for _ in range(20)]
            for number in range(calls):
                client = clients[number % 20]
                connection = callers.enter_context(client.send_on_socket(client.call_message(delayMs=600_000)))
                assert connection.recv(100).startswith(b"HTTP/1.1 200")
            peak, began = server.peak_megabytes, time.perf_counter()
            server.process.terminate()
            assert server.process.wait() == 0
            rows.append([era, f"{time.perf_counter() - began:.2f} s", f"{peak} MB"])
    print_table([f"SIGTERM with {calls:,} waiting calls", "Time to exit", "Peak memory"], rows)


def start_up():
    def first_answer(command):
        with started(command) as server:
            return server.seconds_to_first_answer

    measures = {
        "Importing the SDK alone, and exiting at once": lambda: command_seconds(
            [sys.executable, "-c", "import os, mcp.server.lowlevel; os._exit(0)"]
        ),
        "Start to the first `debug-tool` result": lambda: first_answer(OURS),
        "The same, for the reference": lambda: first_answer(REFERENCE),
        "`--help`": lambda: command_seconds([*COMMAND, "--help"]),
        "`variants`": lambda: command_seconds([*COMMAND, "variants"]),
    }
    rows = [[name, f"{median(measure() for _ in range(5)):.2f} s"] for name, measure in measures.items()]
    print_table(["Start-up", "Median of 5"], rows)
