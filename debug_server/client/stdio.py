"""A server that runs as a child process."""

import asyncio
import json
import shutil
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from debug_server.client.exchange import Exchange, Failure, Listener, parse, progress_token, response_id, route
from debug_server.client.http import VERSION_HEADER
from debug_server.client.target import Target
from debug_server.processes import ProcessTree
from debug_server.protocol.spec import MODERN_VERSION, Json

_STDERR_BYTES = 1200
_EXIT_SECONDS = 0.5


class StdioTransport:
    def __init__(self, target: Target, listener: Listener | None = None) -> None:
        self._target = target
        self._listener = listener
        self._process: Process | None = None
        self._tree = ProcessTree()
        self._readers: list[asyncio.Task[None]] = []
        self._waiting: dict[Any, tuple[Exchange, asyncio.Event]] = {}
        # Output that answers no request is put down to the request that was sent last.
        self._latest = Exchange({})
        # The requests that timed out, by id and by progress token, so that no other is blamed for their late output.
        self._abandoned: dict[Any, Exchange] = {}
        self._may_answer = True
        self._stderr = b""
        self._ended: tuple[Failure, str] | None = None

    async def send(self, message: Json, headers: Mapping[str, str], timeout: float) -> Exchange:
        exchange, answered = Exchange(message), asyncio.Event()
        # A modern client must write no response.
        self._may_answer = headers.get(VERSION_HEADER) != MODERN_VERSION
        if "id" in message:
            self._latest = exchange
            self._waiting[message["id"]] = exchange, answered
        try:
            async with asyncio.timeout(timeout):
                if self._process is None and self._ended is None:
                    await self._start()
                if self._ended:
                    exchange.fail(*self._ended)
                    return exchange
                self._write(message)
                if "id" in message:
                    await answered.wait()
        except TimeoutError:
            exchange.fail("timeout", f"no response in {timeout:g} s{self._stderr_end()}")
            self._abandoned |= {key: exchange for key in (message.get("id"), progress_token(message)) if key}
        finally:
            self._waiting.pop(message.get("id"), None)
        return exchange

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

    async def _start(self) -> None:
        program, *arguments = self._target.command
        try:
            self._process = process = await asyncio.create_subprocess_exec(
                shutil.which(program) or program,
                *arguments,
                env=self._tree.environment(self._target.environment),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                limit=self._target.max_bytes,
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
        too_large = f"the output passed {self._target.max_bytes / 2**20:g} MiB, and was dropped"
        while self._latest.size <= self._target.max_bytes * (len(self._waiting) or 1):
            try:
                line = await process.stdout.readline()
            except ValueError:
                break
            if not line:
                await self._wait_for_exit()
                status = "closed its stdout" if process.returncode is None else f"exited with {process.returncode}"
                self._end("cut", f"the process {status}{self._stderr_end()}")
                return
            self._receive(line)
            await asyncio.sleep(0)
        self._end("too-large", too_large)

    def _receive(self, line: bytes) -> None:
        try:
            message = parse(line)
        except ValueError as reason:
            self._latest.count(line)
            if line.strip():
                self._latest.refuse(line, reason)
            return
        if abandoned := self._abandoned.get(response_id(message)):
            abandoned.late_response = message
            return
        if progress_token(message) in self._abandoned:
            return
        exchange, answered = self._waiting.get(response_id(message), (self._latest, None))
        exchange.count(line)
        exchange.take(message)
        if answered:
            answered.set()
        elif (answer := route(message, self._listener)) and self._may_answer:
            self._write(answer)

    async def _read_stderr(self, process: Process) -> None:
        assert process.stderr
        while chunk := await process.stderr.read(2**16):
            self._receive_stderr(chunk)

    def _receive_stderr(self, chunk: bytes) -> None:
        self._stderr = (self._stderr + chunk)[-_STDERR_BYTES:]

    def _stderr_end(self) -> str:
        text = self._stderr.decode(errors="replace").strip()
        return f"; its stderr ends: {text}" if text else ""

    def _end(self, failure: Failure, detail: str) -> None:
        self._ended = failure, detail
        for exchange, answered in self._waiting.values():
            exchange.fail(failure, detail)
            answered.set()

    async def _wait_for_exit(self) -> None:
        assert self._process
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)
