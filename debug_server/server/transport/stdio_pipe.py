"""A stdio session whose two streams travel in one POST, so that `test --transport stdio` has one server and journal.

The request's body is the standard input, and the response's is the standard output.
`hosts/stdio_relay.py` is the other end.
"""

import asyncio
from collections.abc import Sequence

from starlette.types import Receive, Scope, Send

from debug_server.server.call import Backend
from debug_server.server.endpoint import Endpoint
from debug_server.server.service import Service
from debug_server.server.transport.stdio import StdioSession


async def serve_pipe(
    service: Service, backend: Backend, endpoint: Endpoint, path: str, scope: Scope, receive: Receive, send: Send
) -> None:
    async def write(message: Sequence[bytes]) -> bool:
        await send({"type": "http.response.body", "body": b"".join([*message, b"\n"]), "more_body": True})
        return True

    session = StdioSession(service, backend, lambda: endpoint, write)
    await send({"type": "http.response.start", "status": 200})
    try:
        while (message := await receive())["type"] == "http.request":
            session.feed(message["body"])
            if not message.get("more_body"):
                await session.finish()
                break
    except asyncio.CancelledError:
        # Only a shutdown does this, and uvicorn would print it as a crash.
        return
    finally:
        session.cancel()
    await send({"type": "http.response.body"})
