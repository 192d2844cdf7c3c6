"""Our own features, at a usual size and at ten times it."""

import random
import time
from statistics import median

from tests.bench.load import CONNECTIONS, CONTENT_TYPES, rate, varied_arguments
from tests.bench.servers import OURS, started
from tests.bench.timing import print_table, seconds_for
from tests.support.client import Client, stdio_client


def result_sizes():
    rows = []
    for where in ("text", "image"):
        for millions in (1, 8, 64):
            seconds, added = map(median, zip(*(_one_large_call(where, millions) for _ in range(3)), strict=True))
            rows.append(
                [f"{millions} M in {where}", f"{seconds * 1000:.0f} ms", f"{added / millions:.1f} times the size"]
            )
    print_table(["`resultSize`", "Time", "Rise in peak memory"], rows)


def _one_large_call(where, millions):
    with started(OURS) as server:
        client = Client(server.url)
        # The first picture loads Pillow, whatever its size.
        client.call(contentType="mixed")
        before, message = server.peak_megabytes, client.call_message(resultSize=millions * 10**6, sizeIn=where)
        return seconds_for(lambda: _drain(client, message)), server.peak_megabytes - before


def _drain(client, message):
    with client.send_on_socket(message) as connection:
        size = sum(map(len, iter(lambda: connection.recv(2**20), b"")))
    assert size > message["params"]["arguments"]["resultSize"]


def content_types(seconds):
    rows = []
    with started(OURS) as server:
        for kind in CONTENT_TYPES:

            def make_message(client, chance, kind=kind):
                return client.call_message(**varied_arguments(chance, contentType=kind, multipleBlocks=True))

            clients = [Client(server.url) for _ in range(CONNECTIONS)]
            rows.append([f"`{kind}`", f"{rate(clients, make_message, b'content', seconds):,.0f}"])
        bare = [Client(server.url, "legacy", handshake=False) for _ in range(CONNECTIONS)]
        rows.append(["`mixed`, legacy with no handshake", f"{rate(bare, make_message, b'content', seconds):,.0f}"])
    for era in ("legacy", "modern"):
        with stdio_client(era) as client:
            rows.append([f"Varied, one at a time on stdio, {era}", f"{_stdio_rate(client):,.0f}"])
    print_table(["Calls", "A second"], rows)


def _stdio_rate(client, count=3000):
    chance = random.Random(0)
    client.call(contentType="mixed")
    began = time.perf_counter()
    for _ in range(count):
        client.call(**varied_arguments(chance))
    return count / (time.perf_counter() - began)
