"""The exchange of a stdio variant: each line of input, and what the process then writes."""

import asyncio
import json
import shlex
from collections.abc import Sequence

from debug_server.backends.debug.backend import DEBUG
from debug_server.client.connection import ClientConnection
from debug_server.client.target import Target
from debug_server.protocol.spec import LEGACY_VERSION, Era, Json
from debug_server.server.endpoint import Endpoint
from debug_server.server.service import Service
from debug_server.server.transport.stdio import StdioSession
from debug_server.settings import Settings
from debug_server.show.difference import difference
from debug_server.show.in_process import Trip, settle
from debug_server.show.wire_text import response_lines, shortened
from debug_server.variants import Variant
from debug_server.variants.steps import Wait

_STDERR_SHOWN = 160


class _Process(Service):
    """Notes the streams and the waits in place of using them."""

    def __init__(self) -> None:
        super().__init__(Settings())
        # The first has what is written before any input.
        self.trips = [Trip("", "", {}, ending="done")]
        self.has_exited = False

    async def pause(self, seconds: float) -> None:
        self.trips[-1].parts.append(Wait(min(seconds, self.limits.wait_seconds)))

    async def stdout(self, pieces: Sequence[bytes]) -> None:
        self.trips[-1].parts.append(b"".join(pieces))

    async def stderr(self, data: bytes) -> None:
        self._remark(f"writes {len(data):,} bytes to stderr: {shortened(repr(data)[1:], _STDERR_SHOWN)}")

    async def exit(self, status: int) -> None:
        self.has_exited = True
        self._remark(f"exits with status {status}")

    def next_trip(self, line: bytes) -> None:
        self._end_line()
        self.trips.append(Trip("", "", {}, line, ending="done"))

    def _end_line(self) -> None:
        if self.trips[-1].body and not self.trips[-1].body.endswith(b"\n"):
            self._remark("no newline follows")

    def _remark(self, text: str) -> None:
        self.trips[-1].parts.append(f"«{text}»\n".encode())


def _input_lines(variant: Variant, era: Era) -> list[bytes]:
    client = ClientConnection(Target(command=("debug-server",)), era, apps=False)
    client.client_info = {"name": "shell", "version": "1"}
    if era == "modern":
        messages = [client.prepare("server/discover")[0]]
    else:
        hello = {"protocolVersion": LEGACY_VERSION, "capabilities": {}, "clientInfo": client.client_info}
        messages = [client.prepare("initialize", hello)[0], {"jsonrpc": "2.0", "method": "notifications/initialized"}]
    messages.append(client.prepare("tools/call", {"name": variant.tool, "arguments": variant.arguments})[0])
    return [json.dumps(message, separators=(",", ":")).encode() for message in messages]


async def _play(variant: Variant | None, lines: list[bytes]) -> list[Trip]:
    process = _Process()
    session = StdioSession(process, DEBUG, lambda: Endpoint(variant=variant), process)
    await session.start()
    for line in lines:
        if not process.has_exited:
            process.next_trip(line)
            session.feed(line + b"\n")
            await settle()
    if not process.has_exited:
        process.next_trip(b"")
        await session.finish()
    session.cancel()
    await asyncio.sleep(0)
    return process.trips


async def show_stdio(variant: Variant, era: Era, *, full: bool) -> Json:
    lines = _input_lines(variant, era)
    good, trips = await _play(None, lines), await _play(variant, lines)
    steps = [
        {
            "title": trip.method or ("the start" if trip is trips[0] else "the end of the input"),
            "request": [trip.request_body.decode()] if trip.message else [],
            "response": response_lines(trip, full=full),
            "comparedWith": "known-good",
            "difference": changes,
        }
        for before, trip in zip(good, trips, strict=False)
        if (changes := difference(before, trip, variant))
    ]
    words = " ".join(shlex.quote(line.decode()) for line in lines)
    command = f"printf '%s\\n' {words} | debug-server --stdio --variant {variant.id}"
    return variant.describe() | {"era": era, "url": None, "notes": [], "steps": steps, "curl": command, "curlStep": 0}
