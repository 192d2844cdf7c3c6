"""HTTP/1.1 to the one target.

A general client takes longer for each call than the whole relay may, and some drop the bytes that came before a cut.
"""

import asyncio
import ssl
import time
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache

import httptools
import httpx2

from debug_server.client.http import origin_of
from debug_server.client.target import Target
from debug_server.relay.upstream import NoReply, ReplyWriter, header

_HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer", "transfer-encoding"}
    | {"upgrade", "http2-settings", "alt-svc"}
)
_NOT_SENT = _HOP_BY_HOP | {"host", "content-length", "expect"}
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5
_MOST_RENEWALS = 2
_MOST_HEAD_BYTES = 256 * 1024
_READ_BYTES = 256 * 1024
_CONNECT_SECONDS = 30
# Node and uvicorn close an idle connection after 5 s. A call must never be sent twice, so ours is dropped sooner.
_IDLE_SECONDS = 4

_tls_context = cache(httpx2.create_ssl_context)


class Unreachable(NoReply):
    """No connection could be made."""


@dataclass(slots=True)
class _Connection:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    idle_since: float = 0


@dataclass(slots=True)
class _Response:
    """Collects what the parser finds."""

    connection: _Connection
    idle: deque[_Connection]
    is_to_head: bool
    status: int = 0
    headers: list[tuple[str, str]] = field(default_factory=list)
    chunks: list[bytes] = field(default_factory=list)
    is_whole: bool = False
    is_reusable: bool = False
    parser: httptools.HttpResponseParser | None = None

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers.append((name.decode("latin-1").lower(), value.decode("latin-1")))

    def on_headers_complete(self) -> None:
        assert self.parser
        if (status := self.parser.get_status_code()) >= 200:
            self.status, self.is_whole = self.status or status, self.is_whole or self.is_to_head
        else:
            self.headers.clear()

    def on_body(self, chunk: bytes) -> None:
        if not self.is_whole:
            self.chunks.append(chunk)

    def on_message_complete(self) -> None:
        assert self.parser
        if self.status:
            self.is_whole, self.is_reusable = True, self.parser.should_keep_alive() and not self.is_to_head

    async def read_head(self) -> None:
        self.parser, size = httptools.HttpResponseParser(self), 0
        while not self.status:
            data = await self.connection.reader.read(_READ_BYTES)
            if not data:
                raise ConnectionError("it closed the connection without a reply")
            try:
                self.parser.feed_data(data)
            except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
                if not self.status:
                    raise ConnectionError(f"what it sent is not HTTP/1.1 ({error})") from None
                self.parser, self.is_reusable = None, False
                return
            if (size := size + len(data)) > _MOST_HEAD_BYTES and not self.status:
                raise ConnectionError(f"its headers are over {_MOST_HEAD_BYTES:,} bytes, the limit")

    async def pass_on(self, reply: ReplyWriter) -> None:
        await reply.start(self.status, [pair for pair in self.headers if pair[0] not in _HOP_BY_HOP])
        while True:
            if self.chunks:
                chunk, self.chunks = b"".join(self.chunks), []
                await reply.write(chunk)
            if self.is_whole:
                return await reply.end()
            if self.parser is None:
                return None
            await self._read_more(self.parser)

    async def _read_more(self, parser: httptools.HttpResponseParser) -> None:
        try:
            if data := await self.connection.reader.read(_READ_BYTES):
                return parser.feed_data(data)
            # A body of no stated length ends with its connection.
            self.is_whole = not (header(self.headers, "content-length") or header(self.headers, "transfer-encoding"))
        except (OSError, httptools.HttpParserError):
            self.is_reusable = False
        self.parser = None
        return None

    def close(self) -> None:
        self.parser, transport = None, self.connection.writer.transport
        if self.is_reusable and not transport.is_closing() and not transport.get_write_buffer_size():
            self.connection.idle_since = time.monotonic()
            self.idle.append(self.connection)
        else:
            transport.abort()


class HttpClient:
    def __init__(self, target: Target) -> None:
        self.url = httpx2.URL(target.url)
        self._target = target
        self._path, self._authority = self.url.raw_path.decode(), self.url.netloc.decode()
        # The one that was used last comes last.
        self._idle: deque[_Connection] = deque()

    async def send(
        self, verb: str, headers: Mapping[str, str], body: bytes, reply: ReplyWriter, query: str = "", path: str = ""
    ) -> None:
        """A redirect is followed within the target's origin, since the host would go around the relay."""
        path = path or self._path
        if query:
            path += ("&" if "?" in path else "?") + query
        for _ in range(_MOST_REDIRECTS + 1):
            with closing(await self._authorized(verb, path, headers, body)) as response:
                if response.status not in _REDIRECTS or not (location := header(response.headers, "location")):
                    return await response.pass_on(reply)
            if response.status < 307 and verb != "GET":
                raise self._no_reply(f"it sent a redirect that turns the {verb} into a GET")
            path = self.own_path(location, path)
        raise self._no_reply(f"it sent more than {_MOST_REDIRECTS} redirects")

    def own_path(self, address: str, base: str = "") -> str:
        """The path and query of an address that the server gave, which must be on its own origin."""
        try:
            onward = self.url.copy_with(raw_path=(base or self._path).encode("latin-1")).join(address)
        except (httpx2.InvalidURL, ValueError):
            raise self._no_reply("it named an address that is not a URL") from None
        if origin_of(onward) != origin_of(self.url):
            raise self._no_reply(f"it leads to another origin, {onward.scheme}://{onward.netloc.decode()}")
        return onward.raw_path.decode()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().writer.transport.abort()

    async def _authorized(self, verb: str, path: str, headers: Mapping[str, str], body: bytes) -> _Response:
        """The one place where the user's credentials are added. A browser's preflight never carries any."""
        own, login = ({}, None) if verb == "OPTIONS" else (self._target.headers, self._target.login)
        for renewals_left in reversed(range(_MOST_RENEWALS + 1)):
            if token := login and await login.authorization():
                own = {**own, "authorization": token}
            response = await self._open(verb, path, {**headers, **own}, body)
            if login and token and response.status < 300:
                login.was_accepted = True
            if not (login and renewals_left and response.status in (401, 403)):
                break
            refusal = httpx2.Response(response.status, headers=response.headers, request=httpx2.Request(verb, self.url))
            with ExitStack() as unused:
                unused.callback(response.close)
                if not await login.renew(token or "", refusal):
                    unused.pop_all()
                    break
        return response

    async def _open(self, verb: str, path: str, headers: Mapping[str, str], body: bytes) -> _Response:
        lines = [f"{name}: {value}\r\n" for name, value in headers.items() if name not in _NOT_SENT]
        if body or verb == "POST":
            lines.append(f"content-length: {len(body)}\r\n")
        head = f"{verb} {path} HTTP/1.1\r\nhost: {self._authority}\r\n{''.join(lines)}\r\n"
        response = _Response(self._reuse() or await self._connect(), self._idle, verb == "HEAD")
        try:
            response.connection.writer.write(head.encode("latin-1") + body)
            await response.read_head()
        except BaseException as error:
            response.close()
            if isinstance(error, OSError):
                raise self._no_reply(error.strerror or str(error)) from None
            raise
        return response

    def _reuse(self) -> _Connection | None:
        oldest = time.monotonic() - _IDLE_SECONDS
        while self._idle and self._idle[0].idle_since < oldest:
            self._idle.popleft().writer.transport.abort()
        while self._idle:
            connection = self._idle.pop()
            if not (connection.reader.at_eof() or connection.writer.is_closing()):
                return connection
            connection.writer.transport.abort()
        return None

    async def _connect(self) -> _Connection:
        is_secure = self.url.scheme == "https"
        host, port = self.url.raw_host.decode(), self.url.port or (443 if is_secure else 80)
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                streams = await asyncio.open_connection(
                    host, port, ssl=_tls_context() if is_secure else None, limit=_READ_BYTES
                )
        except ssl.SSLError as error:
            raise self._no_reply(f"TLS failed: {error}") from None
        except (OSError, UnicodeError):
            raise Unreachable(self._reason(f"nothing answers on port {port} of {host}")) from None
        return _Connection(*streams)

    def _no_reply(self, reason: str) -> NoReply:
        return NoReply(self._reason(reason))

    def _reason(self, reason: str) -> str:
        return f"No reply from {self._target.label}: {reason}"
