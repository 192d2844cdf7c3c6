"""The SDK's transport for requests with no session: modern ones, and legacy ones that come with no handshake."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import ASGIApp

# `guard` has checked Host and Origin. This is the SDK's default, which it would build anew for each request.
_ALREADY_GUARDED = TransportSecuritySettings(enable_dns_rebinding_protection=False)


@asynccontextmanager
async def stateless_app(server: Server[Any], *, in_json: bool) -> AsyncIterator[ASGIApp]:
    manager = StreamableHTTPSessionManager(
        server, json_response=in_json, stateless=True, security_settings=_ALREADY_GUARDED
    )
    async with manager.run():
        # What is inside the SDK's limit on a body: `uploads` has applied ours, and the SDK's would copy it twice.
        yield manager.asgi_app.app
