"""Requests that show how a server behaves off the path to a view. None of them calls a tool."""

from collections.abc import Iterator
from contextlib import aclosing

from debug_server.check.collect.observed import Probe, Visit
from debug_server.client.connection import ClientConnection
from debug_server.client.exchange import ClientExchange
from debug_server.client.http import SESSION_HEADER, SSE_TYPE, VERSION_HEADER, HttpTransport
from debug_server.protocol.spec import CLIENT_CAPABILITIES_KEY, VERSION_KEY, Json

# Where basic-host runs. It is only ever a header's value: nothing is sent there.
LOCAL_ORIGIN = "http://localhost:8080"
FOREIGN_ORIGIN = "https://origin-check.invalid"
UNKNOWN_METHOD = "debug-server/no-such-method"
UNKNOWN_URI = "debug-server://no-such-resource"
UNKNOWN_VERSION = "2099-01-01"

_PROBE_SECONDS = 1.0


async def probe_endpoint(visit: Visit, connection: ClientConnection) -> None:
    """The HTTP requests, besides MCP messages, that hosts make of an endpoint."""
    if not (transport := connection.http):
        return
    # A server may hold back the headers of an idle stream, so the wait is short, and scaled to its pace.
    patience = min(_PROBE_SECONDS + 10 * visit.hello.seconds, connection.target.timeout)
    if visit.old_transport:
        if connection.target.is_local:
            visit.probes["foreign-origin"] = await transport.probe(
                "GET", {"accept": SSE_TYPE, "origin": FOREIGN_ORIGIN}, patience
            )
        return
    if visit.era == "legacy":
        visit.probes["get"] = await transport.probe("GET", {**connection.headers, "accept": SSE_TYPE}, patience)
    names = ["content-type", *connection.headers, *(["mcp-method", "mcp-name"] if visit.era == "modern" else [])]
    visit.probes["preflight"] = await preflight(transport, names, patience)
    origins: dict[Probe, str] = {"local-origin": LOCAL_ORIGIN}
    if connection.target.is_local:
        origins["foreign-origin"] = FOREIGN_ORIGIN
    for name, origin in origins.items():
        message, headers = connection.prepare("ping" if visit.era == "legacy" else "server/discover")
        visit.probes[name] = await connection.send(message, {**headers, "origin": origin}, timeout=patience)


async def preflight(transport: HttpTransport, names: list[str], timeout: float) -> ClientExchange:
    """What a browser asks before a page may POST with these headers."""
    asking = {"access-control-request-method": "POST", "access-control-request-headers": ",".join(names)}
    exchange = await transport.probe("OPTIONS", {"origin": LOCAL_ORIGIN, **asking}, timeout)
    exchange.request = {"headers": names}
    return exchange


async def _probe_overlap(visit: Visit, connection: ClientConnection) -> None:
    """Whether a second client can connect while the first is, and leaves the first one working."""
    if not connection.http or (SESSION_HEADER not in connection.headers and not visit.old_transport):
        return
    if visit.lost_sessions or visit.probes["ping"].result is None:
        return
    async with aclosing(ClientConnection(connection.target, visit.era)) as other:
        visit.probes["second-session"] = (await other.open())[0]
        if other.is_open:
            visit.probes["first-session"] = await connection.request("ping")


async def probe_required_answers(visit: Visit, connection: ClientConnection) -> bool:
    """Sends the requests whose answer the spec fixes. False if one got none, so that the rest were left out."""
    for name, message, headers in (_legacy_probes if visit.era == "legacy" else _modern_probes)(visit, connection):
        visit.probes[name] = await connection.send(message, headers)
        if visit.probes[name].failure in ("timeout", "cut", "unreachable", "too-large"):
            return False
    if visit.era == "legacy":
        await _probe_overlap(visit, connection)
    message, headers = connection.prepare("ping")
    if await connection.end_session():
        visit.probes["ended-session"] = await connection.send(message, headers)
    return True


def _legacy_probes(visit: Visit, connection: ClientConnection) -> Iterator[tuple[Probe, Json, dict[str, str]]]:
    yield "ping", *connection.prepare("ping")
    message, headers = connection.prepare("ping")
    if visit.probes["ping"].response:
        yield "zero-id", {**message, "id": 0}, headers
        yield "string-id", {**message, "id": "check"}, headers
    # The header was new in 2025-06-18.
    if connection.transport is connection.http and visit.version >= "2025-06-18":
        message, headers = connection.prepare("ping")
        yield "unknown-version", message, {**headers, VERSION_HEADER: UNKNOWN_VERSION}
    yield "unknown-method", *connection.prepare(UNKNOWN_METHOD)


def _modern_probes(visit: Visit, connection: ClientConnection) -> Iterator[tuple[Probe, Json, dict[str, str]]]:
    if "resources" in visit.capabilities:
        yield "unknown-resource", *connection.prepare("resources/read", {"uri": UNKNOWN_URI})
    message, headers = connection.prepare("server/discover")
    del message["params"]["_meta"][CLIENT_CAPABILITIES_KEY]
    yield "no-capabilities", message, headers
    if connection.target.url:
        # On stdio only a first request would tell: the TypeScript SDK keeps to the version of that one.
        message, headers = connection.prepare("server/discover")
        message["params"]["_meta"][VERSION_KEY] = headers[VERSION_HEADER] = UNKNOWN_VERSION
        yield "unknown-version", message, headers
        message, headers = connection.prepare("server/discover")
        yield "header-mismatch", message, {**headers, "mcp-method": "tools/list"}
    yield "unknown-method", *connection.prepare(UNKNOWN_METHOD)
