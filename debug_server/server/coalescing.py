"""Holds small writes until the loop's next turn, so that a response leaves in one system call, beside the others.

uvicorn writes the head and the body apart, and each at once, which costs a quarter of a small call.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_HELD_BYTES = 32 * 1024


class _Coalescing:
    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._held = b""

    def write(self, data: bytes) -> None:
        if len(self._held) + len(data) > _MOST_HELD_BYTES:
            self._release(data)
            return
        if not self._held:
            self._loop.call_soon(self._release)
        self._held += data

    def close(self) -> None:
        self._release()
        self._transport.close()

    def _release(self, more: bytes = b"") -> None:
        data, self._held = self._held + more, b""
        if data and not self._transport.is_closing():
            self._transport.write(data)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._transport, name)
        setattr(self, name, value)
        return value


class CoalescingProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _Coalescing(transport, self.loop)))
