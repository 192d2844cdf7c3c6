"""A server that runs as a child process."""

import asyncio
import json
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping
from contextlib import suppress

from debug_server.client.channel import Channel
from debug_server.client.exchange import EXCERPT_BYTES, ClientExchange, Listener
from debug_server.client.target import Target
from debug_server.processes import ProcessTree
from debug_server.protocol.spec import Json

# More is kept than is shown, so that a credential is whole when it is looked for.
_STDERR_BYTES = 2**14
_SHOWN_CHARACTERS = 1200
_EXIT_SECONDS = 0.5


class StdioTransport(Channel):
    def __init__(self, target: Target, listener: Listener | None = None) -> None:
        super().__init__(target, listener)
        self._process: Process | None = None
        self._tree = ProcessTree()
        self._readers: list[asyncio.Task[None]] = []
        self._line = bytearray()
        self._stderr = b""
        self._stderr_size = 0

    async def send_last(self, message: Json, data: bytes, timeout: float) -> ClientExchange:
        """Writes `data` in place of the message's own line, and then closes the process's input."""

        async def transmit(_: ClientExchange) -> None:
            await self._start()
            if self._process and self._process.stdin:
                self._process.stdin.write(data)
                self._process.stdin.close()

        return await self._exchange(message, timeout, transmit)

    async def close(self) -> None:
        if (process := self._process) is None:
            # The start may have been cancelled halfway.
            self._tree.kill()
            return
        assert process.stdin
        self._tree.members()
        process.stdin.close()
        try:
            await self._wait_for_exit()
            await self._tree.end(process.wait, _EXIT_SECONDS)
        finally:
            self._tree.kill()
            for reader in self._readers:
                reader.cancel()
            # Process has no public way to close pipes that a descendant still holds.
            process._transport.close()  # type: ignore[attr-defined]
        await self._wait_for_exit()

    async def _transmit(self, exchange: ClientExchange, headers: Mapping[str, str]) -> None:
        if self._process is None:
            await self._start()
        if not self._ended:
            self._write(exchange.request)

    def _describe_wait(self, exchange: ClientExchange) -> None:
        exchange.stderr_size, exchange.stderr = self._stderr_size, self._stderr_text() if exchange.failure else ""
        if exchange.failure == "timeout":
            exchange.detail += self._stderr_end()
            exchange.unfinished = bytes(self._line[: EXCERPT_BYTES + 1])

    async def _start(self) -> None:
        program, *arguments = self._target.command
        try:
            self._process = process = await asyncio.create_subprocess_exec(
                self._target.find_program() or program,
                *arguments,
                env=self._tree.environment(self._target.environment),
                cwd=self._target.cwd,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
            )
        except OSError as error:
            self._ended = "unreachable", f"{program} did not start: {error.strerror}"
            return
        self._tree.adopt(process.pid)
        self._readers = [asyncio.create_task(read(process)) for read in (self._read_stdout, self._read_stderr)]

    def _write(self, message: Json) -> None:
        assert self._process and self._process.stdin
        pipe = self._process.stdin
        # A server that asks without ever reading must not fill our memory with answers.
        if not pipe.is_closing() and pipe.transport.get_write_buffer_size() < self._target.max_bytes:
            pipe.write(json.dumps(message).encode() + b"\n")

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
        await self._wait_for_exit()
        status = "closed its stdout" if process.returncode is None else f"exited with {process.returncode}"
        self._end("cut", f"the process {status}{self._stderr_end()}")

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

    async def _wait_for_exit(self) -> None:
        assert self._process
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)
