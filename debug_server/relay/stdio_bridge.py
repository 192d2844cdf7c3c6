"""One process of a server on stdio."""

import asyncio
import re
from asyncio.subprocess import Process

from debug_server.client.child import ServerProcess
from debug_server.client.target import Target
from debug_server.relay.bridge import Bridge
from debug_server.relay.messages import Lines, TooLarge
from debug_server.relay.server_output import ServerOutput
from debug_server.relay.upstream import NoReply, UpstreamRequest

_READ_BYTES = 2**18
_LINE_BYTES = 2**16
_LINE_SECONDS = 0.5
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class StdioBridge(Bridge):
    def __init__(self, target: Target, output: ServerOutput) -> None:
        super().__init__(output)
        self._child = ServerProcess(target)
        self._unfinished_line = b""
        self._unsent: list[bytes] = []
        self._flush: asyncio.TimerHandle | None = None

    async def _open(self) -> None:
        if reason := await self._child.start(self._read_stdout, self._read_stderr):
            self._finish(reason)
        else:
            self.output.noise = b""
            self.output.add("relay", f"started {self.output.label}")

    async def _send(self, body: bytes, request: UpstreamRequest) -> None:
        if not self._child.has_room:
            raise NoReply(f"No reply from {self.output.label}: it does not read its input")
        if not self._unsent:
            # Messages that arrive together share a write, and wake the server once.
            asyncio.get_running_loop().call_soon(self._write_unsent)
        # JSON that came by HTTP may be spread over lines.
        self._unsent += (body.replace(b"\n", b" "), b"\n")

    def _write_unsent(self) -> None:
        if data := b"".join(self._unsent):
            self._unsent.clear()
            self._child.write(data)

    async def _disconnect(self) -> None:
        self._write_unsent()
        await self._child.close()

    async def _read_stdout(self, process: Process) -> None:
        assert process.stdout
        lines = Lines()
        try:
            while chunk := await process.stdout.read(_READ_BYTES):
                for line in lines.feed(chunk):
                    await self._receive(line)
                # Output that is always ready would otherwise keep all else waiting.
                await asyncio.sleep(0)
        except TooLarge as error:
            return self._finish(str(error))
        if lines.rest.size:
            start = next(lines.rest.pieces()).decode(errors="replace")
            self.output.add("stdout", f"ignored on stdout, since it has no line end: {start}")
        reason = await self._child.describe_end()
        self._finish_line()
        return self._finish(reason)

    async def _read_stderr(self, process: Process) -> None:
        """Whole lines, so that a credential is not cut in two. A prompt has no line end, and shows after a moment."""
        assert process.stderr
        while chunk := await process.stderr.read(_LINE_BYTES):
            *lines, self._unfinished_line = (self._unfinished_line + chunk).split(b"\n")
            for line in lines:
                self._add_stderr(line)
            if self._flush:
                self._flush.cancel()
            if len(self._unfinished_line) > _LINE_BYTES:
                self._finish_line()
            self._flush = asyncio.get_running_loop().call_later(_LINE_SECONDS, self._finish_line)
            await asyncio.sleep(0)

    def _finish_line(self) -> None:
        line, self._unfinished_line = self._unfinished_line, b""
        self._add_stderr(line)

    def _add_stderr(self, line: bytes) -> None:
        if text := _COLOUR.sub("", line.decode(errors="replace")).rstrip():
            self.output.add("stderr", text)
