"""A conversation with a server, in one era."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any

import httpx2

from debug_server import __version__
from debug_server.client.channel import Channel
from debug_server.client.exchange import ClientExchange, Listener
from debug_server.client.http import SESSION_HEADER, VERSION_HEADER, HttpTransport
from debug_server.client.http_sse import HttpSseTransport
from debug_server.client.stdio import StdioTransport
from debug_server.client.target import Target
from debug_server.protocol import spec
from debug_server.protocol.headers import mirrored_headers
from debug_server.protocol.spec import Era, Json

_CLIENT_INFO = {"name": "debug-server", "version": __version__}
_APPS_EXTENSION = {spec.APPS_EXTENSION: {"mimeTypes": [spec.APP_MIME_TYPE]}}
_FAREWELL_SECONDS = 1.0
# After one of these in reply to `initialize`, the spec has a client try HTTP+SSE.
_FALLBACK_STATUSES = (400, 404, 405)
_ENDPOINT_SECONDS = 3.0


class ConnectError(Exception):
    """The server completed no handshake. The message says what it sent, and is redacted."""


class ClientConnection:
    """Call `open`, then `request` (from several tasks at once, if you like), then `aclose`.

    `http` replaces the network, as for a server in this process.
    """

    def __init__(
        self,
        target: Target,
        era: Era,
        *,
        apps: bool = True,
        listener: Listener | None = None,
        http: httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        self.target = target
        self.era = era
        # Whether to advertise the Apps extension.
        self.apps = apps
        self.further_capabilities: Json = {}
        self.client_info: Json = _CLIENT_INFO
        self.http = HttpTransport(target, listener, http) if target.url else None
        self.transport: HttpTransport | Channel = self.http or StdioTransport(target, listener)
        # The attempt at HTTP+SSE, if `initialize` was refused. It is also `transport` if the server took it up.
        self.fallback: HttpSseTransport | None = None
        self._listener = listener
        # The result of `initialize` or `server/discover`.
        self.greeting: Json = {}
        # What HTTP sends with each message: the protocol version and a legacy session's id.
        self.headers = {VERSION_HEADER: spec.MODERN_VERSION} if era == "modern" else {}
        self._ids = itertools.count(1)
        self._input_schemas: dict[str, Any] = {}

    async def open(self) -> list[ClientExchange]:
        """The handshake's exchanges. It worked if `is_open` is then true."""
        if self.era == "modern":
            hello = await self.request("server/discover")
            self.greeting = hello.result or {}
            return [hello]
        self.headers = {}
        params = {
            "protocolVersion": spec.LEGACY_VERSION,
            "capabilities": self._capabilities,
            "clientInfo": self.client_info,
        }
        hello = await self.request("initialize", params)
        if hello.status in _FALLBACK_STATUSES and await self._fall_back(hello):
            hello = await self.request("initialize", params)
        elif self.fallback and self.fallback.opening.status == 401:
            # The stream of HTTP+SSE is behind a login, which says more than the POST's refusal.
            hello = replace(self.fallback.opening, request=hello.request, failure="status")
        self.greeting = hello.result or {}
        if session := hello.headers.get(SESSION_HEADER):
            self.headers[SESSION_HEADER] = session
        if not self.is_open:
            return [hello]
        self.headers[VERSION_HEADER] = self.greeting["protocolVersion"]
        return [hello, await self.notify("notifications/initialized")]

    @property
    def is_open(self) -> bool:
        if self.era == "legacy":
            return self.greeting.get("protocolVersion") in spec.LEGACY_VERSIONS
        versions = self.greeting.get("supportedVersions")
        return isinstance(versions, list) and spec.MODERN_VERSION in versions

    async def request(self, method: str, params: Json | None = None, *, timeout: float | None = None) -> ClientExchange:
        """Sends one request, with what its era adds. Cancelling the task cancels the request on the server."""
        return await self.send(*self.prepare(method, params), timeout=timeout)

    def prepare(self, method: str, params: Json | None = None) -> tuple[Json, dict[str, str]]:
        """A request and its headers, for a caller that alters them before it calls `send`."""
        params, headers = dict(params or {}), dict(self.headers)
        if self.era == "modern":
            params["_meta"] = {
                **params.get("_meta", {}),
                spec.VERSION_KEY: spec.MODERN_VERSION,
                spec.CLIENT_INFO_KEY: self.client_info,
                spec.CLIENT_CAPABILITIES_KEY: self._capabilities,
            }
            headers |= mirrored_headers(method, params, self._input_schemas.get(str(params.get("name"))))
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}, headers

    async def send(self, message: Json, headers: Mapping[str, str], *, timeout: float | None = None) -> ClientExchange:
        started = time.monotonic()
        try:
            exchange = await self.transport.send(message, headers, timeout or self.target.timeout)
        except asyncio.CancelledError:
            await self._cancel(message)
            raise
        exchange.seconds = time.monotonic() - started
        if exchange.failure == "timeout":
            await self._cancel(message)
        if exchange.method == "tools/list" and isinstance(tools := (exchange.result or {}).get("tools"), list):
            listed = (tool for tool in tools if isinstance(tool, dict))
            self._input_schemas |= {str(tool.get("name")): tool.get("inputSchema") for tool in listed}
        return exchange

    async def notify(self, method: str, params: Json | None = None, *, timeout: float | None = None) -> ClientExchange:
        message = {"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})}
        return await self.transport.send(message, self.headers, timeout or self.target.timeout)

    async def end_session(self) -> bool:
        """Whether there was a legacy session, and the server agreed to end it."""
        if not isinstance(self.transport, HttpTransport) or SESSION_HEADER not in self.headers:
            return False
        farewell = await self.transport.probe("DELETE", self.headers, timeout=_FAREWELL_SECONDS)
        del self.headers[SESSION_HEADER]
        return farewell.status in (200, 204)

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            for transport in dict.fromkeys(filter(None, [self.http, self.fallback, self.transport])):
                stack.push_async_callback(transport.close)
            await self.end_session()

    async def _fall_back(self, refusal: ClientExchange) -> bool:
        if not self.http or self.fallback:
            return False
        self.fallback = HttpSseTransport(self.target, self.http, self._listener)
        # A server of Streamable HTTP may open a stream too, and say nothing on it.
        if await self.fallback.open(min(_ENDPOINT_SECONDS + 10 * refusal.seconds, self.target.timeout)):
            self.transport = self.fallback
        else:
            await self.fallback.close()
        return self.transport is self.fallback

    @property
    def _capabilities(self) -> Json:
        extensions = (_APPS_EXTENSION if self.apps else {}) | self.further_capabilities.get("extensions", {})
        return {**self.further_capabilities, "extensions": extensions} if extensions else self.further_capabilities

    async def _cancel(self, request: Json) -> None:
        # Over modern HTTP, leaving is the cancellation.
        if self.is_open and (self.era == "legacy" or self.target.command):
            await self.notify("notifications/cancelled", {"requestId": request["id"]}, timeout=_FAREWELL_SECONDS)


@asynccontextmanager
async def connect(
    target: Target,
    era: Era | None = None,
    *,
    apps: bool = True,
    listener: Listener | None = None,
    http: httpx2.AsyncBaseTransport | None = None,
) -> AsyncIterator[ClientConnection]:
    """An open connection in `era`, or in whichever the server speaks. `listener` gets what it sends unasked."""
    # On stdio a legacy server may meet `server/discover` with silence, while a modern one refuses `initialize` at once.
    eras: tuple[Era, ...] = (era,) if era else ("modern", "legacy") if target.url else ("legacy", "modern")
    refusals = []
    for attempt in eras:
        async with aclosing(ClientConnection(target, attempt, apps=apps, listener=listener, http=http)) as connection:
            hello, *_ = await connection.open()
            if connection.is_open:
                yield connection
                return
        refusals.append(f"{hello.method}: {hello.summary}")
        if hello.failure in ("unreachable", "tls"):
            break
    raise ConnectError(target.redact(f"could not connect to {target.label}. {'. '.join(refusals)}"))


async def first_refusal(target: Target) -> ClientExchange | None:
    """What keeps a client that has not signed in from the list of tools, or None if it gets there."""
    failures = []
    for era in spec.ERAS:
        async with aclosing(ClientConnection(replace(target, login=None), era)) as connection:
            hello, *_ = await connection.open()
            if connection.is_open:
                listing = await connection.request("tools/list")
                return listing if listing.status == 401 else None
        if hello.status == 401:
            return hello
        failures.append(hello)
    return failures[0]
