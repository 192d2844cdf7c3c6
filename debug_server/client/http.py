"""Streamable HTTP."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import cache

import httpx2

from debug_server import __version__
from debug_server.client.exchange import MAX_KEPT_MESSAGES, ClientExchange, Listener, route
from debug_server.client.target import Target
from debug_server.protocol.spec import JSON_TYPE, MODERN_VERSION, Json
from debug_server.protocol.sse import SSE_TYPE as SSE_TYPE
from debug_server.protocol.sse import Decoder, SseEvent

SESSION_HEADER = "mcp-session-id"
VERSION_HEADER = "mcp-protocol-version"
USER_AGENT = f"debug-server/{__version__}"

_MAX_REDIRECTS = 5
# A refresh, and then a sign-in for more scopes.
_MAX_RENEWALS = 2
_LINGER_SECONDS = 1.0
_RETRY_MS = 100
_LEAST_RETRY_MS = 10
_BASE_HEADERS = {"user-agent": USER_AGENT, "accept-encoding": "gzip, deflate"}
_POST_HEADERS = {"content-type": JSON_TYPE, "accept": f"{JSON_TYPE}, {SSE_TYPE}"}

tls_context = cache(httpx2.create_ssl_context)


class _Stop(Exception):
    """The exchange has its failure, and nothing more is to be read."""


@dataclass
class _Resumption:
    """What a stream said about coming back. It holds until a later event says otherwise."""

    event_id: str = ""
    wait_ms: int = _RETRY_MS
    # Set if the last stream broke off, and did not end.
    broken_by: Exception | None = None


class HttpTransport:
    """`pool` replaces the network, as for a server in this process. Its owner closes it."""

    def __init__(
        self, target: Target, listener: Listener | None = None, pool: httpx2.AsyncBaseTransport | None = None
    ) -> None:
        self._target = target
        self._listener = listener
        self._owns_pool = pool is None
        # The bare transport uses no proxy, keeps no cookie and follows no redirect.
        self._pool = pool or httpx2.AsyncHTTPTransport(verify=tls_context(), limits=httpx2.Limits(max_connections=None))
        self._linger_seconds = _LINGER_SECONDS
        # How it waits before it resumes a stream.
        self.pause: Callable[[float], Awaitable[None]] = asyncio.sleep

    async def send(self, message: Json, headers: Mapping[str, str], timeout: float) -> ClientExchange:
        exchange = ClientExchange(message)
        body = json.dumps(message).encode()
        async with self._bounded(exchange, timeout) as deadline:
            async with aclosing(await self._open(exchange, "POST", {**_POST_HEADERS, **headers}, body)) as reply:
                if exchange.content_type != SSE_TYPE or not reply.is_success or not _is_request(message):
                    await self._read_whole(exchange, reply, headers)
                    if _is_request(message):
                        is_mistyped = exchange.size and exchange.content_type != JSON_TYPE
                        exchange.fail("content-type" if is_mistyped else "no-response")
                    return exchange
                resumption = _Resumption()
                await self._read_events(exchange, reply, headers, deadline, resumption)
            await self._resume(exchange, headers, deadline, resumption)
            exchange.fail("no-response", "the event stream ended with no response to the request")
        return exchange

    async def post(
        self, url: str, message: Json, headers: Mapping[str, str], timeout: float | None = None
    ) -> ClientExchange:
        """Delivers a message whose response, if it has one, is due on another stream."""
        exchange = ClientExchange(message)
        body, sent = json.dumps(message).encode(), {"content-type": JSON_TYPE, **headers}
        async with (
            self._bounded(exchange, timeout),
            aclosing(await self._open(exchange, "POST", sent, body, url)) as reply,
        ):
            # Some servers label the word "Accepted" as JSON, and no client reads it.
            await self._read_whole(exchange, reply, headers, is_body_needed=False)
        return exchange

    @asynccontextmanager
    async def listening(self, exchange: ClientExchange) -> AsyncIterator[AsyncIterator[bytes]]:
        """The chunks of a GET's event stream, for as long as it lasts. A failure ends them, and is in `exchange`."""

        async def chunks() -> AsyncGenerator[bytes]:
            async with (
                self._bounded(exchange, None),
                aclosing(await self._open(exchange, "GET", {"accept": SSE_TYPE})) as reply,
            ):
                if reply.is_success and exchange.content_type == SSE_TYPE:
                    async for chunk in reply.aiter_bytes():
                        yield chunk

        async with aclosing(chunks()) as stream:
            yield stream

    async def probe(
        self, method: str, headers: Mapping[str, str], timeout: float, url: str = "", has_body: bool = False
    ) -> ClientExchange:
        """A request with no message, such as a preflight. With `has_body`, a JSON reply is read into `others`."""
        exchange = ClientExchange({})
        async with (
            self._bounded(exchange, timeout),
            aclosing(await self._open(exchange, method, headers, url=url)) as reply,
        ):
            if has_body:
                await self._read_whole(exchange, reply, headers)
        return exchange

    async def close(self) -> None:
        if self._owns_pool:
            await self._pool.aclose()

    @asynccontextmanager
    async def _bounded(self, exchange: ClientExchange, timeout: float | None) -> AsyncIterator[asyncio.Timeout]:
        try:
            async with asyncio.timeout(timeout) as deadline:
                with self._target.login.pausing(deadline) if self._target.login else nullcontext():
                    yield deadline
        except TimeoutError:
            if exchange.response is not None:
                exchange.lingered, self._linger_seconds = True, 0.02
            exchange.fail("timeout", f"no response in {timeout or 0:g} s")
        except httpx2.ConnectError as error:
            cause = _root_cause(error)
            exchange.fail("tls" if isinstance(cause, ssl.SSLError) else "unreachable", str(cause) or str(error))
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, OSError) as error:
            exchange.fail("cut", str(error) or "the connection was closed")
        except _Stop:
            exchange.fail("cut", "the stream could not be resumed")

    async def _open(
        self,
        exchange: ClientExchange,
        method: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        url: str = "",
    ) -> httpx2.Response:
        address = httpx2.URL(url or self._target.url)
        # A browser's preflight never carries credentials.
        own = {} if method == "OPTIONS" else self._target.headers
        login, renewals = None if method == "OPTIONS" else self._target.login, 0
        while True:
            if token := login and await login.authorization():
                own = {**own, "authorization": token}
            request = httpx2.Request(method, address, headers={**_BASE_HEADERS, **headers, **own}, content=body)
            reply = await self._pool.handle_async_request(request)
            reply.request = request
            exchange.status, exchange.headers = reply.status_code, dict(reply.headers)
            exchange.status_line = f"{reply.http_version} {reply.status_code} {reply.reason_phrase}".strip()
            if login and renewals < _MAX_RENEWALS and await login.renew(token or "", reply):
                await reply.aclose()
                renewals += 1
                continue
            if not reply.has_redirect_location:
                return reply
            await reply.aclose()
            onward = address.join(reply.headers["location"])
            exchange.redirects.append(str(onward))
            if origin_of(onward) != origin_of(address):
                exchange.fail("redirect", f"a redirect to another origin, {onward}, which was not followed")
            elif reply.status_code not in (307, 308) and method != "GET":
                exchange.fail("redirect", f"a redirect to {onward} that turns the POST into a GET")
            elif len(exchange.redirects) > _MAX_REDIRECTS:
                exchange.fail("redirect", f"more than {_MAX_REDIRECTS} redirects, the last to {onward}")
            if exchange.failure:
                raise _Stop
            address = onward

    async def _chunks(self, exchange: ClientExchange, reply: httpx2.Response) -> AsyncIterator[bytes]:
        async for chunk in reply.aiter_bytes():
            exchange.count(chunk)
            if exchange.size > self._target.max_bytes:
                exchange.fail(
                    "too-large", f"the reply was over {self._target.max_bytes / 2**20:g} MiB, and was dropped"
                )
                raise _Stop
            yield chunk
            # Data that is always ready would otherwise keep the deadline from being noticed.
            await asyncio.sleep(0)

    async def _read_whole(
        self, exchange: ClientExchange, reply: httpx2.Response, headers: Mapping[str, str], is_body_needed: bool = True
    ) -> None:
        body = b"".join([chunk async for chunk in self._chunks(exchange, reply)])
        if exchange.content_type == JSON_TYPE and body:
            for message in exchange.read(body, headers.get(VERSION_HEADER, "")):
                exchange.take(message)
        if not reply.is_success:
            exchange.fail("status")
        elif exchange.not_json and is_body_needed and _is_request(exchange.request):
            exchange.fail("not-json", "the body is not JSON")

    async def _read_events(
        self,
        exchange: ClientExchange,
        reply: httpx2.Response,
        headers: Mapping[str, str],
        deadline: asyncio.Timeout,
        resumption: _Resumption,
    ) -> None:
        decoder = Decoder()
        decoder.last_event_id = resumption.event_id
        is_legacy = headers.get(VERSION_HEADER) != MODERN_VERSION
        try:
            async for chunk in self._chunks(exchange, reply):
                for event in decoder.feed(chunk):
                    await self._take_event(exchange, event, headers, deadline)
        except httpx2.TransportError as error:
            if exchange.response is None and not (is_legacy and decoder.last_event_id):
                raise
            resumption.broken_by = resumption.broken_by or error
        else:
            resumption.broken_by = None
        finally:
            if exchange.response is None:
                exchange.note_framing(decoder)
        resumption.event_id = decoder.last_event_id if is_legacy else ""
        resumption.wait_ms = resumption.wait_ms if decoder.retry_ms is None else decoder.retry_ms

    async def _take_event(
        self, exchange: ClientExchange, event: SseEvent, headers: Mapping[str, str], deadline: asyncio.Timeout
    ) -> None:
        if event.id and len(exchange.event_ids) < MAX_KEPT_MESSAGES:
            exchange.event_ids.append(event.id)
        if event.name != "message":
            return exchange.note_ignored(event)
        version = headers.get(VERSION_HEADER, "")
        exchange.largest_event = max(exchange.largest_event, len(event.data))
        for message in exchange.read(event.data, version) if event.data else []:
            exchange.take(message)
            if message is not None and exchange.response is message:
                deadline.reschedule(asyncio.get_running_loop().time() + self._linger_seconds)
            elif (answer := route(message, self._listener)) and version != MODERN_VERSION:
                await self.send(answer, headers, self._target.timeout)
        return None

    async def _resume(
        self, exchange: ClientExchange, headers: Mapping[str, str], deadline: asyncio.Timeout, resumption: _Resumption
    ) -> None:
        """A legacy stream may end or break early, and the client then comes back for the rest."""
        now = asyncio.get_running_loop().time
        last_heard = now()
        # The stream of `initialize` belongs to the session that it began.
        session = {name: exchange.headers[name] for name in [SESSION_HEADER] if name in exchange.headers}
        while exchange.response is None and resumption.event_id and now() - last_heard < self._target.timeout:
            await self.pause(max(resumption.wait_ms, _LEAST_RETRY_MS) / 1000)
            size, asking = exchange.size, {**session, **headers, "last-event-id": resumption.event_id}
            exchange.resumption = get = ClientExchange({})
            exchange.resumptions += 1
            async with aclosing(await self._open(get, "GET", {**asking, "accept": SSE_TYPE})) as reply:
                if not reply.is_success or get.content_type != SSE_TYPE:
                    get.fail("status")
                    break
                await self._read_events(exchange, reply, headers, deadline, resumption)
            get.size = exchange.size - size
            last_heard = now() if get.size else last_heard
        if resumption.broken_by:
            raise resumption.broken_by


def origin_of(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _is_request(message: Json) -> bool:
    return "id" in message and "method" in message


def _root_cause(error: BaseException) -> BaseException:
    while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
        error = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause
    return error
