"""A closed-loop HTTP load on loopback, light enough to share two cores with the server."""

import asyncio
import random
import time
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


def rate(clients, make_message, expected, seconds, seed=0, most=None):
    """Answers a second, with one connection for each client. The requests are made before the clock starts."""
    chance = random.Random(seed)
    each = int((most or seconds * 16_000) / len(clients))
    scripts = [[client.request_bytes(make_message(client, chance)) for _ in range(each)] for client in clients]
    port = urlsplit(clients[0].url).port

    async def run():
        loop, started = asyncio.get_running_loop(), time.perf_counter()
        callers = [_Caller(iter(script), expected, started + seconds, loop.create_future()) for script in scripts]
        for caller in callers:
            await loop.create_connection(lambda caller=caller: caller, "127.0.0.1", port)
        answered = await asyncio.wait_for(asyncio.gather(*(caller.finished for caller in callers)), seconds + 60)
        return sum(answered) / (time.perf_counter() - started)

    return uvloop.run(run())
