"""The HTTP server under the transports, as other people's clients meet it."""

import asyncio
import json
import socket
import subprocess
from email.utils import parsedate_to_datetime

import pytest
from starlette.responses import PlainTextResponse

from debug_server.server.runtime import uvicorn_server
from debug_server.server.runtime.sockets import bind, port_of
from debug_server.settings import Limits
from tests.support.client import Client, RawResponse, http, sse_messages
from tests.support.schemas import schema_errors
from tests.support.server import running_server
from tests.support.verdicts import Verdicts, journal_of

PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}'
PONG = '{"jsonrpc":"2.0","id":1,"result":{}}'
# What Java 17's default HttpClient adds to a request.
OFFER = {
    "connection": "Upgrade, HTTP2-Settings",
    "upgrade": "h2c",
    "http2-settings": "AAEAAEAAAAIAAAABAAMAAABkAAQBAAAA",
}


def curl(url, *words):
    headers = ["-H", "content-type: application/json", "-H", "accept: application/json, text/event-stream"]
    return subprocess.run(["curl", "-sSg", url, *headers, *words], capture_output=True, check=True, text=True).stdout


@pytest.mark.parametrize("framing", [[], ["-H", "transfer-encoding: chunked"]])
def test_an_offer_of_h2c_is_declined_and_the_body_is_kept(server, framing):
    url = f"{server.new_run()}/mcp"
    assert curl(url, url, "--http2", "-d", PING, *framing) == PONG * 2
    assert [each["request"]["headers"]["upgrade"] for each in journal_of(url)] == ["h2c"] * 2
    assert Verdicts(url.removesuffix("/mcp")).having("fail") == {}


@pytest.mark.parametrize("size", [0, 300_000])
def test_the_body_after_such_an_offer_may_come_late_and_be_large(server, size):
    client = Client(f"{server.url}/mcp")
    head, _, body = client.request_bytes(client.call_message(largeInput="x" * size), **OFFER).partition(b"\r\n\r\n")
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(head + b"\r\n\r\n")
        client.call()
        connection.sendall(body)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")


def test_a_request_with_no_accept_header_is_answered(server):
    command = ["curl", "-sS", f"{server.url}/mcp", "-H", "accept:", "-H", "content-type: application/json", "-d", PING]
    assert subprocess.run(command, capture_output=True, text=True).stdout == PONG


def test_every_address_of_localhost_answers(server):
    for family, *_, address in socket.getaddrinfo("localhost", server.port, type=socket.SOCK_STREAM):
        name = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
        assert curl(f"http://{name}:{server.port}/mcp", "-d", PING) == PONG


def test_an_http_1_0_stream_is_not_chunked(server):
    client = Client(f"{server.url}/mcp")
    request = client.request_bytes(client.call_message(meta={"progressToken": 1}, delayMs=1))
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(request.replace(b"HTTP/1.1", b"HTTP/1.0"))
        response = RawResponse.parse(connection.makefile("rb").read())
    assert "transfer-encoding" not in response.headers and response.body.startswith(b"event: message\n")
    assert "result" in sse_messages(response.body.decode())[-1]


@pytest.mark.parametrize("arguments", [{}, {"delayMs": 1}, {"variant": "sse-cut"}])
def test_the_journal_has_every_header_that_was_sent(client, arguments):
    sent = client.raw(client.call_message(**arguments)).headers
    assert journal_of(client.url)[-1]["response"]["headers"] == sent and parsedate_to_datetime(sent["date"])


@pytest.mark.parametrize("body", ["{", "5", '{"jsonrpc":"2.0","id":null,"method":"ping"}'])
def test_an_error_with_no_id_fits_the_schema(client, body):
    response = http.post(client.url, content=body, headers=client.headers_for({"method": "ping"}))
    assert response.status_code == 400 and schema_errors(client.version, "JSONRPCMessage", response.json()) == []


def test_the_number_1_and_the_string_1_are_two_ids(server):
    client = Client(f"{server.url}/mcp", "legacy")
    with client.stream(client.call_message(meta={"progressToken": 1}, delayMs=600_000) | {"id": 9}) as progress:
        next(progress)
        assert "result" in client.post(client.message("ping") | {"id": "9"}).json()
        client.notify("notifications/cancelled", {"requestId": 9})


@pytest.mark.slow
def test_a_connection_is_closed_once_it_has_been_idle_for_long_but_not_while_it_is_answered(monkeypatch):
    monkeypatch.setattr(uvicorn_server, "_KEEP_ALIVE_SECONDS", 0)

    async def app(scope, receive, send):
        # Longer than the time between two looks at the connections.
        await asyncio.sleep(1.5 * (scope["path"] == "/slow"))
        await PlainTextResponse("answered")(scope, receive, send)

    async def talk():
        listeners = bind("127.0.0.1", 0)
        async with uvicorn_server.serving({app: listeners}, Limits()):
            reader, writer = await asyncio.open_connection("127.0.0.1", port_of(listeners))
            writer.write(b"GET / HTTP/1.1\r\nhost: localhost\r\n\r\n")
            await reader.readuntil(b"answered")
            writer.write(b"GET /slow HTTP/1.1\r\nhost: localhost\r\n\r\n")
            return await asyncio.wait_for(reader.read(), 30)

    assert asyncio.run(talk()).endswith(b"answered")


def test_a_socket_that_stalls_before_its_request_is_whole_is_closed():
    with running_server(env={"DEBUG_SERVER_MAX_STALL_SECONDS": "1"}) as server:
        client = Client(f"{server.url}/mcp")
        silent, stalled = (socket.create_connection(("127.0.0.1", server.port), timeout=30) for _ in range(2))
        stalled.sendall(b"POST /mcp HTTP/1.1\r\nhost: loc")
        with silent, stalled, client.send_on_socket(client.call_message(variant="sse-trickle")) as patient:
            assert silent.recv(100) == b""
            assert b"MAX_STALL_SECONDS" in stalled.makefile("rb").read()
            assert "result" in json.dumps(sse_messages(RawResponse.parse(patient.makefile("rb").read()).body.decode()))
