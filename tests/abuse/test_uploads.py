"""Requests that are too large, too many or never finished."""

import socket
from contextlib import ExitStack, suppress

from tests.support.client import Client, http
from tests.support.server import running_server, wait_for


def send(server, data):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    with suppress(ConnectionError):
        connection.sendall(data)
    return connection


def entries(client):
    journal = http.get(client.url.replace("/run/", "/api/runs/").replace("/mcp", "/journal")).json()
    return [entry for entry in journal.get("entries", []) if entry["state"] != "open"]


def test_a_caller_that_leaves_in_mid_upload_gets_nothing_and_changes_nothing(server):
    client = Client(f"{server.new_run()}/mcp")
    message = client.call_message(variant="view-wrong-mime", pin=True)
    send(server, client.request_bytes(message, **{"content-length": 5000})).close()
    [entry] = wait_for(lambda: entries(client))
    assert (entry["state"], entry["response"]["status"], entry["response"]["size"]) == ("left", None, 0)
    assert entry["request"]["truncated"] and entry["request"]["sha256"] is None
    assert "pinned" not in str(client.call())


def test_a_body_refused_unread_is_not_journalled_as_an_empty_one(server):
    client = Client(f"{server.new_run()}/mcp")
    with send(server, client.request_bytes(client.message("ping"), **{"content-length": 10**9})) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")
    [entry] = wait_for(lambda: entries(client))
    assert entry["request"]["truncated"] and entry["request"]["sha256"] is None


def test_a_length_with_thousands_of_leading_zeros(server):
    client = Client(f"{server.new_run()}/mcp")
    request = client.request_bytes(client.message("tools/list")).replace(b"length: ", b"length: " + b"0" * 5000)
    with send(server, request) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 200")


def test_endless_headers_are_refused(server):
    with send(server, b"POST /mcp HTTP/1.1\r\nhost: localhost\r\nx: " + b"a" * 270_000) as connection:
        assert b"headers are over 262,144 bytes" in connection.makefile("rb").read()


def test_large_requests_share_a_budget_and_a_stalled_one_gives_its_share_back():
    limits = {"DEBUG_SERVER_MAX_LARGE_REQUEST_BYTES": "250000", "DEBUG_SERVER_MAX_STALL_SECONDS": "1"}
    with running_server(env=limits) as server, ExitStack() as callers:
        client = Client(f"{server.new_run()}/mcp")
        large = client.call_message(largeInput="x" * 100_000)
        with send(server, client.request_bytes(large)[:-1]) as stalled:
            reply = stalled.makefile("rb").read()
        assert reply.startswith(b"HTTP/1.1 408") and b"MAX_STALL_SECONDS" in reply
        for _ in range(2):
            waiting = client.call_message(meta={"progressToken": 1}, largeInput="x" * 100_000, delayMs=600_000)
            callers.enter_context(client.send_on_socket(waiting)).recv(1)
        refused = client.post(large)
        assert refused.status_code == 503 and "MAX_LARGE_REQUEST_BYTES" in refused.text
        assert "isError" not in client.call()
        callers.close()
        wait_for(lambda: client.post(large).status_code == 200)
        # Still unfinished when the server stops, which must print no traceback.
        unfinished = send(server, client.request_bytes(large)[:-1])
        client.call()
    unfinished.close()


def test_bodies_of_many_small_values_are_not_hoarded():
    with running_server() as server:
        client, peaks = Client(f"{server.url}/mcp"), []
        for _ in range(8):
            assert "no argument" in client.refusal(junk=[[]] * 500_000)
            peaks.append(server.peak_megabytes)
        # Each takes about 40 MB once parsed.
        assert peaks[-1] - peaks[2] < 100
