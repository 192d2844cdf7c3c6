"""Streamable HTTP."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache

import httpx2

from debug_server import __version__
from debug_server.client.exchange import Exchange, Listener, parse, route
from debug_server.client.target import Target
from debug_server.protocol.spec import MODERN_VERSION, Json

JSON_TYPE = "application/json"
SSE_TYPE = "text/event-stream"
SESSION_HEADER = "mcp-session-id"
VERSION_HEADER = "mcp-protocol-version"

_MAX_REDIRECTS = 5
_LINGER_SECONDS = 1.0
_BASE_HEADERS = {"user-agent": f"debug-server/{__version__}", "accept-encoding": "gzip, deflate"}
_POST_HEADERS = {"content-type": JSON_TYPE, "accept": f"{JSON_TYPE}, {SSE_TYPE}"}

_tls_context = cache(httpx2.create_ssl_context)


class _Stop(Exception):
    """The exchange has its failure, and nothing more is to be read."""


@dataclass
class _Resumption:
    """What a stream said about coming back. It holds until a later event says otherwise."""

    event_id: str = ""
    wait_ms: int = 100


class HttpTransport:
    def __init__(self, target: Target, listener: Listener | None = None) -> None:
        self._target = target
        self._listener = listener
        # The bare transport uses no proxy, keeps no cookie and follows no redirect.
        self._pool = httpx2.AsyncHTTPTransport(verify=_tls_context(), limits=httpx2.Limits(max_connections=None))
        self._linger_seconds = _LINGER_SECONDS

    async def send(self, message: Json, headers: Mapping[str, str], timeout: float) -> Exchange:
        exchange = Exchange(message)
        body = json.dumps(message).encode()
        async with self._bounded(exchange, timeout) as deadline:
            async with aclosing(await self._open(exchange, "POST", {**_POST_HEADERS, **headers}, body)) as reply:
                if exchange.content_type != SSE_TYPE or not reply.is_success or not _is_request(message):
                    await self._read_whole(exchange, reply)
                    return exchange
                resumption = _Resumption()
                await self._read_events(exchange, reply, headers, deadline, resumption)
            # A legacy server may end the stream early, and have the client come back for the rest.
            while exchange.response is None and resumption.event_id and headers.get(VERSION_HEADER) != MODERN_VERSION:
                await asyncio.sleep(min(resumption.wait_ms, timeout * 1000) / 1000)
                resume = {**headers, "accept": SSE_TYPE, "last-event-id": resumption.event_id}
                async with aclosing(await self._open(Exchange(message), "GET", resume)) as reply:
                    if not reply.is_success:
                        break
                    await self._read_events(exchange, reply, headers, deadline, resumption)
            exchange.fail("no-response", "the event stream ended with no response to the request")
        return exchange

    async def probe(
        self, method: str, headers: Mapping[str, str], timeout: float, wait_for_body: float = 0
    ) -> Exchange:
        """A request with no message, such as a GET or a preflight. At most the first chunk of its body is read."""
        exchange = Exchange({})
        async with (
            self._bounded(exchange, timeout),
            aclosing(await self._open(exchange, method, headers)) as reply,
        ):
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_for_body), aclosing(reply.aiter_bytes()) as chunks:
                    exchange.count(await anext(chunks, b""))
        return exchange

    async def close(self) -> None:
        await self._pool.aclose()

    @asynccontextmanager
    async def _bounded(self, exchange: Exchange, timeout: float) -> AsyncIterator[asyncio.Timeout]:
        try:
            async with asyncio.timeout(timeout) as deadline:
                yield deadline
        except TimeoutError:
            if exchange.response is not None:
                exchange.lingered, self._linger_seconds = True, 0.02
            exchange.fail("timeout", f"no response in {timeout:g} s")
        except httpx2.ConnectError as error:
            cause = _root_cause(error)
            exchange.fail("tls" if isinstance(cause, ssl.SSLError) else "unreachable", str(cause) or str(error))
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, OSError) as error:
            exchange.fail("cut", str(error) or "the connection was closed")
        except _Stop:
            pass

    async def _open(
        self, exchange: Exchange, method: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> httpx2.Response:
        url = httpx2.URL(self._target.url)
        # A browser's preflight never carries credentials.
        own = {} if method == "OPTIONS" else self._target.headers
        while True:
            request = httpx2.Request(method, url, headers={**_BASE_HEADERS, **headers, **own}, content=body)
            reply = await self._pool.handle_async_request(request)
            reply.request = request
            exchange.status, exchange.headers = reply.status_code, dict(reply.headers)
            exchange.status_line = f"{reply.http_version} {reply.status_code} {reply.reason_phrase}".strip()
            if not reply.has_redirect_location:
                return reply
            await reply.aclose()
            onward = url.join(reply.headers["location"])
            exchange.redirects.append(str(onward))
            if (onward.scheme, onward.host, onward.port) != (url.scheme, url.host, url.port):
                exchange.fail("redirect", f"a redirect to another origin, {onward}, which was not followed")
            elif reply.status_code not in (307, 308):
                exchange.fail("redirect", f"a redirect to {onward} that turns the POST into a GET")
            elif len(exchange.redirects) > _MAX_REDIRECTS:
                exchange.fail("redirect", f"more than {_MAX_REDIRECTS} redirects, the last to {onward}")
            if exchange.failure:
                raise _Stop
            url = onward

    async def _chunks(self, exchange: Exchange, reply: httpx2.Response) -> AsyncIterator[bytes]:
        async for chunk in reply.aiter_bytes():
            exchange.count(chunk)
            if exchange.size > self._target.max_bytes:
                exchange.fail("too-large", f"the reply passed {self._target.max_bytes / 2**20:g} MiB, and was dropped")
                raise _Stop
            yield chunk
            # Data that is always ready would otherwise keep the deadline from being noticed.
            await asyncio.sleep(0)

    async def _read_whole(self, exchange: Exchange, reply: httpx2.Response) -> None:
        body = b"".join([chunk async for chunk in self._chunks(exchange, reply)])
        if exchange.content_type == JSON_TYPE and body:
            try:
                exchange.take(parse(body))
            except ValueError as reason:
                exchange.refuse(body, reason)
                if reply.is_success:
                    exchange.fail("not-json", str(reason))
        if not reply.is_success:
            exchange.fail("status")
        elif _is_request(exchange.request):
            exchange.fail("content-type" if body and exchange.content_type != JSON_TYPE else "no-response")

    async def _read_events(
        self,
        exchange: Exchange,
        reply: httpx2.Response,
        headers: Mapping[str, str],
        deadline: asyncio.Timeout,
        resumption: _Resumption,
    ) -> None:
        counted = httpx2.Response(
            200, headers={"content-type": SSE_TYPE}, content=self._chunks(exchange, reply), request=reply.request
        )
        counted.encoding = "utf-8-sig"
        async for event in httpx2.EventSource(counted, max_event_size=None):
            resumption.event_id = event.id or resumption.event_id
            resumption.wait_ms = max(event.retry or resumption.wait_ms, 0)
            if event.event != "message" or not event.data:
                continue
            data = event.data.encode()
            exchange.largest_event = max(exchange.largest_event, len(data))
            try:
                message = parse(data)
            except ValueError as reason:
                exchange.refuse(data, reason)
                continue
            exchange.take(message)
            if exchange.response is message:
                deadline.reschedule(asyncio.get_running_loop().time() + self._linger_seconds)
            elif (answer := route(message, self._listener)) and headers.get(VERSION_HEADER) != MODERN_VERSION:
                await self.send(answer, headers, self._target.timeout)


def _is_request(message: Json) -> bool:
    return "id" in message and "method" in message


def _root_cause(error: BaseException) -> BaseException:
    while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
        error = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause
    return error
