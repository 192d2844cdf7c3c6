"""A server that runs as a child process."""

import asyncio
import json
from asyncio.subprocess import Process
from collections.abc import Mapping

from debug_server.client.channel import Channel
from debug_server.client.child import ServerProcess
from debug_server.client.exchange import EXCERPT_BYTES, ClientExchange, Listener
from debug_server.client.target import Target
from debug_server.protocol.spec import Json

# More is kept than is shown, so that a credential is whole when it is looked for.
_STDERR_BYTES = 2**14
_SHOWN_CHARACTERS = 1200


class StdioTransport(Channel):
    def __init__(self, target: Target, listener: Listener | None = None) -> None:
        super().__init__(target, listener)
        self._child = ServerProcess(target)
        self._line = bytearray()
        self._stderr = b""
        self._stderr_size = 0

    async def send_last(self, message: Json, data: bytes, timeout: float) -> ClientExchange:
        """Writes `data` in place of the message's own line, and then closes the process's input."""

        async def transmit(_: ClientExchange) -> None:
            await self._start()
            if (process := self._child.process) and process.stdin:
                process.stdin.write(data)
                process.stdin.close()

        return await self._exchange(message, timeout, transmit)

    async def close(self) -> None:
        await self._child.close()

    async def _transmit(self, exchange: ClientExchange, headers: Mapping[str, str]) -> None:
        if self._child.process is None:
            await self._start()
        if not self._ended:
            self._write(exchange.request)

    def _describe_wait(self, exchange: ClientExchange) -> None:
        exchange.stderr_size, exchange.stderr = self._stderr_size, self._stderr_text() if exchange.failure else ""
        if exchange.failure == "timeout":
            exchange.detail += self._stderr_end()
            exchange.unfinished = bytes(self._line[: EXCERPT_BYTES + 1])

    async def _start(self) -> None:
        if reason := await self._child.start(self._read_stdout, self._read_stderr):
            self._ended = "unreachable", reason

    def _write(self, message: Json) -> None:
        self._child.write(json.dumps(message).encode() + b"\n")

    async def _read_stdout(self, process: Process) -> None:
        assert process.stdout
        while chunk := await process.stdout.read(2**16):
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                line, self._line = bytes(self._line + end), bytearray()
                self._receive(line + b"\n")
                await asyncio.sleep(0)
            self._line += rest
            if not self._is_within_limit(len(self._line)):
                return
        self._receive(bytes(self._line))
        self._end("cut", await self._child.describe_end() + self._stderr_end())

    async def _read_stderr(self, process: Process) -> None:
        assert process.stderr
        while chunk := await process.stderr.read(2**16):
            self._receive_stderr(chunk)

    def _receive_stderr(self, chunk: bytes) -> None:
        self._stderr = (self._stderr + chunk)[-_STDERR_BYTES:]
        self._stderr_size += len(chunk)

    def _stderr_text(self) -> str:
        return str(self._target.redact(self._stderr.decode(errors="replace").strip()))[-_SHOWN_CHARACTERS:]

    def _stderr_end(self) -> str:
        text = self._stderr_text()
        return f"; its stderr ends: {text}" if text else ""
