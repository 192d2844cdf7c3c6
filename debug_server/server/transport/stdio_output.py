"""What a stdio session writes: a message to a line, or whatever a variant puts on the process's streams."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.server.transport.duplex import SharedStream
from debug_server.variants.points import FRAMING
from debug_server.variants.process_output import Exit, Output, ProcessOutput, Stderr
from debug_server.variants.steps import Delivery, Wait


class Streams(Protocol):
    """The process that the host has started."""

    async def stdout(self, pieces: Sequence[bytes], /) -> None: ...

    async def stderr(self, data: bytes, /) -> None: ...

    async def exit(self, status: int, /) -> None: ...


class StdioOutput:
    def __init__(self, service: Service, streams: Streams) -> None:
        self._service, self._streams = service, streams
        # No message may land inside a line that a variant writes in parts.
        self._turn = asyncio.Lock()
        self._has_exited = False
        # What was written before any request is journalled with the next reply.
        self._unrecorded = b""

    async def write_line(self, exchange: Exchange, message: Sequence[bytes]) -> bool:
        async with self._turn:
            if self._has_exited:
                return False
            await self._streams.stdout([*message, b"\n"])
            if self._unrecorded:
                self._record(exchange, b"")
            return True

    async def play(self, output: Output, exchange: Exchange | None = None) -> None:
        async with self._turn:
            for step in output:
                if self._has_exited:
                    return
                match step:
                    case bytes():
                        await self._streams.stdout([step])
                        self._record(exchange, step)
                    case Stderr():
                        await self._streams.stderr(step.data)
                    case Wait():
                        await self._service.pause(step.seconds)
                    case Exit():
                        self._has_exited = True
                        if exchange is not None:
                            self._service.journal.close(exchange.entry, "cut")
                        await self._streams.exit(step.status)

    def _record(self, exchange: Exchange | None, data: bytes) -> None:
        self._unrecorded += data
        if exchange is not None:
            exchange.record_reply(self._unrecorded)
            self._unrecorded = b""


class StdioStream(SharedStream):
    """One exchange's use of the process's streams."""

    __slots__ = ("_output",)

    def __init__(self, exchange: Exchange, output: StdioOutput) -> None:
        super().__init__(exchange, lambda message: output.write_line(exchange, message))
        self._output = output

    async def send(self, *message: bytes) -> None:
        variant = self.exchange.endpoint.variant
        if framing := variant and variant.change(FRAMING):
            await self._output.play([framing(b"".join(message))], self.exchange)
        else:
            await super().send(*message)

    async def play(self, delivery: Delivery | None) -> None:
        if isinstance(delivery, ProcessOutput):
            await self._output.play(delivery.output, self.exchange)
        else:
            await super().play(delivery)
