"""The HTTP requests, besides MCP messages, that hosts make of an endpoint."""

from debug_server.check.observed import Visit
from debug_server.client.connection import Connection
from debug_server.client.http import SSE_TYPE, HttpTransport

# Where basic-host runs. It is only ever a header's value: nothing is sent there.
LOCAL_ORIGIN = "http://localhost:8080"
FOREIGN_ORIGIN = "https://origin-check.invalid"

_PROBE_SECONDS = 1.0


async def probe_endpoint(visit: Visit, connection: Connection, first: bool) -> None:
    transport = connection.transport
    if not isinstance(transport, HttpTransport):
        return
    # A server may hold back the headers of an idle stream, so the wait is short, and scaled to its pace.
    patience = min(_PROBE_SECONDS + 10 * visit.hello.seconds, connection.target.timeout)
    if visit.era == "legacy":
        visit.probes["get"] = await transport.probe("GET", {**connection.headers, "accept": SSE_TYPE}, patience)
    names = ["content-type", *connection.headers, *(["mcp-method", "mcp-name"] if visit.era == "modern" else [])]
    asking = {"access-control-request-method": "POST", "access-control-request-headers": ",".join(names)}
    visit.probes["preflight"] = await transport.probe("OPTIONS", {"origin": LOCAL_ORIGIN, **asking}, patience)
    visit.probes["preflight"].request = {"headers": names}
    if not first:
        return
    method = "ping" if visit.era == "legacy" else "server/discover"
    usual = connection.headers
    connection.headers = {**usual, "origin": LOCAL_ORIGIN}
    visit.probes["local-origin"] = await connection.request(method, timeout=patience)
    if connection.target.is_local:
        connection.headers = {**usual, "origin": FOREIGN_ORIGIN}
        visit.probes["foreign-origin"] = await connection.request(method, timeout=patience)
    connection.headers = usual


async def probe_old_transport(visit: Visit, connection: Connection) -> None:
    if isinstance(connection.transport, HttpTransport):
        timeout = connection.target.timeout
        visit.probes["get"] = await connection.transport.probe("GET", {"accept": SSE_TYPE}, timeout, _PROBE_SECONDS)
