"""Two closed-loop HTTP loads on loopback, each light enough to share two cores with the server."""

import asyncio
import random
import subprocess
import tempfile
import time
from itertools import chain
from math import ceil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import httptools
import uvloop

CONNECTIONS = 16
CONTENT_TYPES = ("text", "image", "audio", "resource", "resourceLink", "mixed")


def varied_arguments(chance, **fixed):
    """Arguments that both servers take. Each call has a new seed, so that no cache of ours can answer it."""
    return {
        "contentType": chance.choice(CONTENT_TYPES),
        "multipleBlocks": chance.random() < 0.5,
        "includeMeta": chance.random() < 0.5,
        "simulateError": chance.random() < 0.1,
        "seed": chance.randrange(2**40),
    } | fixed


class _Caller(asyncio.Protocol):
    """Sends its next request as soon as the last one is answered, and checks each answer."""

    def __init__(self, requests, expected, deadline, finished):
        self.requests, self.expected, self.deadline, self.finished = requests, expected, deadline, finished
        self.parser = httptools.HttpResponseParser(self)
        self.start = b""
        self.answered = 0

    def connection_made(self, transport):
        self.transport = transport
        transport.write(next(self.requests))

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_body(self, data):
        self.start = self.start or data[:2000]

    def on_message_complete(self):
        start, self.start = self.start, b""
        if self.expected not in start or b"Bad argument" in start:
            self.finished.set_exception(AssertionError(f"wrong answer: {start[:300]!r}"))
            return
        self.answered += 1
        if time.perf_counter() < self.deadline and (request := next(self.requests, None)):
            self.transport.write(request)
        else:
            self.finished.set_result(self.answered)
            self.transport.close()


class Round(NamedTuple):
    answers: int
    seconds: float


def scripts_for(clients, make_message, seconds, seed=0, most=None):
    """The requests of each client, made before the clock starts."""
    chance = random.Random(seed)
    each = int((most or seconds * 16_000) / len(clients))
    return [[client.request_bytes(make_message(client, chance)) for _ in range(each)] for client in clients]


def own_load(url, scripts, expected, seconds):
    """One connection for each script."""

    async def run():
        loop, started = asyncio.get_running_loop(), time.perf_counter()
        callers = [_Caller(iter(script), expected, started + seconds, loop.create_future()) for script in scripts]
        for caller in callers:
            await loop.create_connection(lambda caller=caller: caller, "127.0.0.1", urlsplit(url).port)
        answered = await asyncio.wait_for(asyncio.gather(*(caller.finished for caller in callers)), seconds + 60)
        return Round(sum(answered), time.perf_counter() - started)

    return uvloop.run(run())


def wrk_load(url, scripts, expected, seconds):
    """As many connections as scripts. wrk cannot keep a script to one connection, and takes only whole seconds."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"\0".join(chain.from_iterable(zip(*scripts, strict=True))))
        file.flush()
        flags = ["-t1", f"-c{len(scripts)}", f"-d{ceil(seconds)}", "-s", Path(__file__).with_suffix(".lua")]
        printed = subprocess.check_output(["wrk", *flags, url, "--", file.name, expected], text=True)
    answers, microseconds, wrong = map(int, printed.splitlines()[-1].split())
    assert not wrong and "errors" not in printed, printed
    return Round(answers, microseconds / 1e6)


def rate(clients, make_message, expected, seconds, seed=0, most=None):
    """Answers a second."""
    done = own_load(clients[0].url, scripts_for(clients, make_message, seconds, seed, most), expected, seconds)
    return done.answers / done.seconds
