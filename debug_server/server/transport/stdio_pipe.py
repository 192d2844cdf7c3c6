"""A stdio session whose streams travel in one POST, so that `test --transport stdio` has one server and journal.

The request's body is the standard input. The response's is a row of frames: a byte that says what follows (1 for
stdout, 2 for stderr, 0 for the exit status), four bytes of length, and the data.
`hosts/stdio_relay.py` is the other end.
"""

import asyncio
import secrets
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.types import Receive, Scope, Send

from debug_server.server.call import Backend
from debug_server.server.endpoint import Endpoint
from debug_server.server.service import Service
from debug_server.server.transport.stdio import StdioSession


@dataclass
class _Frames:
    send: Send

    async def stdout(self, pieces: Sequence[bytes]) -> None:
        await self._frame(1, *pieces)

    async def stderr(self, data: bytes) -> None:
        await self._frame(2, data)

    async def exit(self, status: int) -> None:
        await self._frame(0, bytes([status]))

    async def _frame(self, kind: int, *pieces: bytes) -> None:
        body = b"".join([struct.pack("!BI", kind, sum(map(len, pieces))), *pieces])
        await self.send({"type": "http.response.body", "body": body, "more_body": True})


async def serve_pipe(
    service: Service, backend: Backend, endpoint: Endpoint, path: str, scope: Scope, receive: Receive, send: Send
) -> None:
    # A host that starts its server again begins a new session, and may use the same request ids.
    session = StdioSession(service, backend, lambda: endpoint, _Frames(send), secrets.token_hex(16))
    await send({"type": "http.response.start", "status": 200})
    try:
        await session.start()
        if not await _serve(session, receive):
            session.note_killed()
    except asyncio.CancelledError:
        # Only a shutdown does this, and uvicorn would print it as a crash.
        return
    finally:
        session.cancel()
    await send({"type": "http.response.body"})


async def _serve(session: StdioSession, receive: Receive) -> bool:
    """False if the process was ended first. A variant may keep it alive until then."""
    while (message := await receive())["type"] == "http.request":
        session.feed(message["body"])
        if not message.get("more_body"):
            finishing, leaving = asyncio.create_task(session.finish()), asyncio.ensure_future(receive())
            try:
                done, _ = await asyncio.wait([finishing, leaving], return_when=asyncio.FIRST_COMPLETED)
            finally:
                finishing.cancel()
                leaving.cancel()
            return finishing in done
    return False
