"""Starts the command of a server on stdio, and ends it with all that it started."""

import asyncio
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from debug_server.client.target import Target
from debug_server.processes import ProcessTree

_EXIT_SECONDS = 0.5


class ServerProcess:
    def __init__(self, target: Target) -> None:
        self.process: Process | None = None
        self._target = target
        self._tree = ProcessTree()
        self._readers: list[asyncio.Task[None]] = []

    async def start(self, *readers: Callable[[Process], Coroutine[Any, Any, None]]) -> str:
        """Why it did not start; empty if it did. Each reader runs until the process is closed."""
        program, *arguments = self._target.command
        try:
            self.process = process = await asyncio.create_subprocess_exec(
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
            return f"{program} did not start: {error.strerror}"
        self._tree.adopt(process.pid)
        self._readers = [asyncio.create_task(read(process)) for read in readers]
        return ""

    @property
    def has_room(self) -> bool:
        """A server that never reads must not fill our memory."""
        assert self.process and self.process.stdin
        pipe = self.process.stdin
        return not pipe.is_closing() and pipe.transport.get_write_buffer_size() < self._target.max_bytes

    def write(self, data: bytes) -> bool:
        """False if it was dropped."""
        assert self.process and self.process.stdin
        if has_room := self.has_room:
            self.process.stdin.write(data)
        return has_room

    async def describe_end(self) -> str:
        """Once its stdout has ended."""
        assert self.process
        await self._wait_for_exit()
        code = self.process.returncode
        return "the process closed its stdout" if code is None else f"the process exited with {code}"

    async def close(self) -> None:
        if (process := self.process) is None:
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

    async def _wait_for_exit(self) -> None:
        assert self.process
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.wait(), _EXIT_SECONDS)
