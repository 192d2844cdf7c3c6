"""Side by side with the reference server."""

import sys
import time
from contextlib import ExitStack
from statistics import median

from debug_server.server.runtime.sockets import allow_many_sockets
from tests.bench.load import CONNECTIONS, rate, varied_arguments
from tests.bench.servers import OURS, REFERENCE, started
from tests.bench.timing import command_seconds, print_table
from tests.support.client import ERAS, VIEW_URI, Client
from tests.support.paths import COMMAND

LOADS = {
    "`debug-tool` calls": (lambda client, chance: client.call_message(**varied_arguments(chance)), b'"content":['),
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


def _compared(reference, ours, load, seconds, connections=CONNECTIONS, one_session=False):
    """The cells of a row: the reference's rate, and ours in each era."""
    sides = [(reference, "legacy"), (ours, "legacy"), (ours, "modern")]
    # The sides take turns, so that a change in the machine's speed falls on all. Round 0 is the warm-up.
    rounds = [
        [rate(_clients(side.url, era, connections, one_session), *load, seconds, number) for side, era in sides]
        for number in range(ROUNDS + 1)
    ]
    theirs, *own = map(median, zip(*rounds[1:], strict=True))
    return [f"{theirs:,.0f}", *(f"{each:,.0f} ({each / theirs:.2f} times)" for each in own)]


def throughput(seconds):
    rows = []
    with started(REFERENCE) as reference, started(OURS) as ours:
        for name, load in LOADS.items():
            rows.append([f"{name}, a second", *_compared(reference, ours, load, seconds)])
            share = ours.peak_megabytes / reference.peak_megabytes
            both = f"{ours.peak_megabytes:.0f} MB ({share:.0%})"
            rows.append(["Peak memory so far", f"{reference.peak_megabytes:.0f} MB", both, "the same process"])
    print_table(["Measure", *SIDES], rows)


def by_connections(seconds):
    rows = []
    for connections, one_session in ((1, False), (16, True), (256, False)):
        with started(REFERENCE) as reference, started(OURS) as ours:
            cells = _compared(reference, ours, LOADS["`debug-tool` calls"], seconds, connections, one_session)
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
