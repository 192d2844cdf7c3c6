"""Child processes that end, with all that they started, when their block does."""

import asyncio
import os
import shutil
import subprocess
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

from debug_server.host_checks.driver_report import LeftRunning
from debug_server.hosts.driver import DriverError
from debug_server.processes import ProcessTree
from debug_server.protocol.redaction import redact

_STDERR_BYTES = 2_000
_DRAIN_SECONDS = 2
_DYING_SECONDS = 2


class Child(asyncio.SubprocessProtocol):
    """Keeps only the end of each stream, so that a process may print without limit."""

    def __init__(self, stdout_bytes: int) -> None:
        # Hosts that run at the same time may share a daemon, such as Gradle's.
        self.tree = ProcessTree(ends_daemons=False)
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self.printed = 0
        self._tails = {1: bytearray(), 2: bytearray()}
        self._room = {1: stdout_bytes, 2: _STDERR_BYTES}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self.transport = transport
        self.tree.adopt(transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.printed += len(data) if fd == 1 else 0
        self._tails[fd] += data
        del self._tails[fd][: -self._room[fd]]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    @property
    def stdout(self) -> bytes:
        return bytes(self._tails[1])

    @property
    def stderr(self) -> str:
        """Redacted, so that a caller may cut it anywhere."""
        return str(redact(self._tails[2].decode(errors="replace").strip()))

    async def left_running(self, server: Sequence[str]) -> LeftRunning:
        """Ask before `finish`, which ends what is left."""
        if not self.exited.is_set():
            return "itself"
        return "server" if await stays_running(server) else None

    async def finish(self) -> int:
        """Waits for the exit status and the last of the output, but not for descendants that hold the pipes."""
        await self.exited.wait()
        self.tree.kill()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.drained.wait(), _DRAIN_SECONDS)
        return self.transport.get_returncode() or 0


async def stays_running(words: Sequence[str]) -> bool:
    """Whether a process with these arguments is still there after a moment in which to die."""
    if not words:
        return False
    deadline = time.monotonic() + _DYING_SECONDS
    # The program itself may go by another name.
    while any((each.info["cmdline"] or [])[1:] == [*words[1:]] for each in psutil.process_iter(["cmdline"])):
        if time.monotonic() > deadline:
            return True
        await asyncio.sleep(0.2)
    return False


@asynccontextmanager
async def child_process(
    words: Sequence[str], env: Mapping[str, str], *, cwd: Path | None = None, stdout_bytes: int = _STDERR_BYTES
) -> AsyncIterator[Child]:
    child = Child(stdout_bytes)
    program = shutil.which(words[0], path=env.get("PATH")) or words[0]
    env = child.tree.environment(env)
    starting = asyncio.ensure_future(
        asyncio.get_running_loop().subprocess_exec(
            lambda: child, program, *words[1:], env=env, cwd=cwd, stdin=subprocess.DEVNULL, start_new_session=True
        )
    )
    try:
        try:
            # If this were cancelled halfway, asyncio would end the process but not what it started.
            await asyncio.shield(starting)
        except OSError as error:
            raise DriverError(f"{words[0]} did not start: {error.strerror}") from None
        yield child
    finally:
        await asyncio.wait([starting])
        if starting.exception() is None:
            await child.tree.end(child.exited.wait)
            await child.finish()
            child.transport.close()


def find_npm_program(name: str, path: str) -> str | None:
    """In the nearest node_modules, or else on `path`."""
    nearby = [str(folder / "node_modules" / ".bin") for folder in (Path.cwd(), *Path.cwd().parents)]
    return shutil.which(name, path=os.pathsep.join([*nearby, path]))
