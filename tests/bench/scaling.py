"""Our own features, at a usual size and at ten times it."""

import json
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

        def add_row(name, clients, meta=lambda chance: None, **fixed):
            def calls(**size):
                def make_message(client, chance):
                    return client.call_message(meta=meta(chance), **varied_arguments(chance, **fixed, **size))

                return f"{rate(clients, make_message, b'content', seconds):,.0f}"

            rows.append([name, calls(), calls(resultSize=_tenfold(clients[0], **fixed))])

        modern = [Client(server.url) for _ in range(CONNECTIONS)]
        bare = [Client(server.url, "legacy", handshake=False) for _ in range(CONNECTIONS)]
        mixed = {"contentType": "mixed"}
        for kind in CONTENT_TYPES:
            add_row(f"`{kind}`", modern, contentType=kind, multipleBlocks=True)
        for name, key in (("a new progress token", "progressToken"), ("a new value in `_meta`", "example.com/call")):
            add_row(
                f"`mixed`, each with {name}", modern, lambda chance, key=key: {key: chance.randrange(2**40)}, **mixed
            )
        add_row("`mixed`, legacy with no handshake", bare, **mixed)
    for era in ("legacy", "modern"):
        with stdio_client(era) as client:
            rates = (_stdio_rate(client, resultSize=size) for size in (0, _tenfold(client, **mixed)))
            rows.append([f"Varied, one at a time on stdio, {era}", *(f"{each:,.0f}" for each in rates)])
    print_table(["Calls a second", "As they come", "Padded to ten times the size"], rows)


def _tenfold(client, **arguments):
    return 10 * len(json.dumps(client.call(**arguments), separators=(",", ":")))


def _stdio_rate(client, count=3000, **fixed):
    chance = random.Random(0)
    began = time.perf_counter()
    for _ in range(count):
        client.call(**varied_arguments(chance, **fixed))
    return count / (time.perf_counter() - began)
