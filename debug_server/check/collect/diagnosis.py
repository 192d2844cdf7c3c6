"""One more request after a failure, to tell apart the mistakes that look the same."""

import asyncio
import json
from contextlib import aclosing
from dataclasses import replace
from urllib.parse import urlsplit

from debug_server.check.collect.observed import Probe, Visit
from debug_server.client.connection import ClientConnection
from debug_server.client.exchange import ClientExchange
from debug_server.client.http import SESSION_HEADER
from debug_server.client.stdio import StdioTransport
from debug_server.client.target import Target

_REPEATED_PINGS = 4
_HARMLESS = {"jsonrpc": "2.0", "method": "notifications/initialized"}
_MAX_PREFIXES = 3
_PATIENCE_SECONDS = 3.0


async def diagnose_handshake(target: Target, visit: Visit) -> None:
    """Each probe changes one thing about the handshake that failed."""
    hello = visit.hello
    if not visit.apps and hello.failure != "unreachable":
        # The first handshake worked. Either this one lacks Apps, or no second one can work.
        visit.probes["second-session"] = await _greet(target, visit)
    elif target.command:
        await _diagnose_stdio(target, visit)
    elif hello.failure == "timeout":
        await _try_uncompressed(target, visit)
    elif not visit.old_transport and (hello.status in (404, 405) or hello.failure in ("redirect", "content-type")):
        await _find_endpoint(target, visit)


async def diagnose_lost_session(visit: Visit, connection: ClientConnection) -> None:
    """Pings with the session's id several times, as each may reach another instance, and then once without it."""
    message, headers = connection.prepare("ping")
    for _ in range(_REPEATED_PINGS if SESSION_HEADER in headers else 0):
        visit.session_pings.append(await connection.send(message, headers))
        message = message if visit.session_pings[-1].result is None else connection.prepare("ping")[0]
    headers.pop(SESSION_HEADER, None)
    visit.probes["no-session"] = await connection.send(message, headers)


async def diagnose_failed_request(visit: Visit, connection: ClientConnection) -> None:
    """Whether the server is gone, or only one request fails."""
    if connection.http and "still-up" not in visit.probes:
        method = "ping" if visit.era == "legacy" else "server/discover"
        visit.probes["still-up"] = await connection.request(method, timeout=_patience(connection.target, visit))


async def diagnose_old_endpoint(visit: Visit, connection: ClientConnection) -> None:
    """An HTTP+SSE server that is mounted under a path may leave that path out of its `endpoint` event."""
    if not (connection.http and connection.fallback and connection.fallback.endpoint) or visit.hello.status != 404:
        return
    stream, endpoint = urlsplit(connection.target.url), urlsplit(connection.fallback.endpoint)
    steps = stream.path.rstrip("/").split("/")
    for length in range(len(steps), 1, -1)[:_MAX_PREFIXES]:
        url = endpoint._replace(path="/".join(steps[:length]) + endpoint.path).geturl()
        post = await connection.http.post(url, _HARMLESS, {}, _patience(connection.target, visit))
        if not post.failure:
            visit.working_url = url
            return


def _patience(target: Target, visit: Visit) -> float:
    return min(_PATIENCE_SECONDS + 3 * visit.hello.seconds, target.timeout)


async def _greet(target: Target, visit: Visit) -> ClientExchange:
    async with aclosing(ClientConnection(target, visit.era)) as connection:
        return (await connection.open())[0]


async def _diagnose_stdio(target: Target, visit: Visit) -> None:
    hello = visit.hello
    names_a_header = "content-length" in hello.stderr.lower()
    if hello.unfinished or hello.size or not (hello.failure == "timeout" or names_a_header):
        return
    body = json.dumps(hello.request).encode()
    inputs: dict[Probe, bytes] = {
        "closed-input": body + b"\n",
        "length-framed": b"Content-Length: %d\r\n\r\n%b" % (len(body), body),
    }
    loop = asyncio.get_running_loop()
    for name, data in inputs.items():
        started = loop.time()
        process = StdioTransport(target)
        try:
            visit.probes[name] = probe = await process.send_last(hello.request, data, target.timeout)
            probe.seconds = loop.time() - started
        finally:
            await process.close()
        if probe.failure == "timeout":
            # It does not even stop at the end of its input, so it is not reading it.
            return
        if probe.response:
            break
    if (closed := visit.probes["closed-input"]).response:
        # Unless the input is all that differs, the first start was only slow, as when npx downloads.
        visit.probes["open-input"] = await _greet(replace(target, timeout=1 + 2 * closed.seconds), visit)


async def _try_uncompressed(target: Target, visit: Visit) -> None:
    headers = {**target.headers, "accept-encoding": "identity"}
    quick = replace(target, headers=headers, timeout=min(_PATIENCE_SECONDS, target.timeout))
    if visit.hello.headers.get("content-encoding"):
        visit.probes["uncompressed"] = await _greet(quick, visit)


async def _find_endpoint(target: Target, visit: Visit) -> None:
    """Tries the usual paths, and that of a redirect. Only the target's own origin is contacted."""
    url = urlsplit(target.url)
    bare = url.path.rstrip("/")
    parent = bare.rpartition("/")[0]
    usual = [f"{bare}/mcp", f"{parent}/mcp", bare if url.path.endswith("/") else f"{bare}/", "/mcp", f"{parent}/sse"]
    paths = [urlsplit(visit.hello.redirects[-1]).path] if visit.hello.redirects else usual
    for path in dict.fromkeys(path for path in paths if path != url.path):
        other = replace(target, url=url._replace(path=path).geturl(), timeout=_patience(target, visit))
        hello = await _greet(other, visit)
        if hello.result is not None and not hello.redirects:
            visit.working_url = other.url
            return
