"""A caller that stalls, leaves or repeats itself costs nothing for good, and the journal says what it really got."""

import json
import socket

import psutil
import pytest

from tests.server.test_http_sse import connected
from tests.support.client import Client, http, messages_of
from tests.support.server import running_server, wait_for
from tests.support.verdicts import journal_of

LARGE = 30_000_000


@pytest.fixture(scope="module")
def impatient():
    with running_server(env={"DEBUG_SERVER_MAX_STALL_SECONDS": "1"}) as server:
        yield server


def batching(server):
    return Client(f"{server.new_run()}/mcp", "legacy", version="2025-03-26")


def ended_call(url):
    def find():
        return next((each for each in journal_of(url) if each["method"] == "tools/call" and each["durationMs"]), None)

    return wait_for(find)


def test_a_body_that_never_starts_is_refused(impatient):
    with socket.create_connection(("127.0.0.1", impatient.port), timeout=30) as stalled:
        stalled.sendall(b"POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: 10\r\n\r\n")
        assert stalled.makefile("rb").read().startswith(b"HTTP/1.1 408")


def test_the_socket_of_a_reply_that_is_never_read_is_let_go(impatient):
    client, process = Client(f"{impatient.new_run()}/mcp"), psutil.Process(impatient.process.pid)
    client.tools()
    with client.send_on_socket(client.call_message(resultSize=LARGE)) as unread:
        assert ended_call(client.url)["state"] == "cut"
        wait_for(lambda: unread.getsockname() not in [tuple(each.raddr) for each in process.net_connections()])


def test_cancelling_twice_spoils_no_other_reply(server):
    client = batching(server)
    call, ping = client.call_message(delayMs=600_000), client.message("ping")
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": call["id"]}}
    assert messages_of(client.post([call, cancel, cancel, ping])) == [[{"jsonrpc": "2.0", "id": 3, "result": {}}]]


def test_a_batch_whose_caller_left_has_no_answered_call(server):
    client = batching(server)
    with client.send_on_socket([client.call_message(resultSize=LARGE, delayMs=1)]) as leaving:
        leaving.recv(1)
    call = ended_call(client.url)
    assert (call["state"], call["response"]["size"]) == ("left", 0)


def test_on_http_sse_unread_replies_are_bounded_and_not_journalled_as_sent():
    with running_server(env={"DEBUG_SERVER_MAX_OPEN_STREAMS": "3"}) as server:
        with connected(f"{server.url}/run/a/sse") as client:
            client.send(client.call_message(resultSize=LARGE))
            wait_for(lambda: http.post(client.messages_url, json=client.message("ping")).status_code == 503)
            client.notify("notifications/cancelled", {"requestId": 0})
        call = ended_call(f"{server.url}/run/a/mcp")
        assert (call["state"], call["response"]["size"], call["response"]["sha256"]) == ("left", 0, None)


def test_a_call_that_is_resumed_beside_its_first_connection_is_cut_and_not_stopped(server):
    client = Client(f"{server.new_run()}/mcp", "legacy")
    with client.send_on_socket(call := client.call_message(delayMs=600_000)) as first:
        first.recv(1)
        with http.stream("GET", client.url, headers=client.headers_for(None) | {"last-event-id": "1-0"}):
            assert ended_call(client.url)["state"] == "cut"
        client.notify("notifications/cancelled", {"requestId": call["id"]})


def test_no_field_of_an_entry_keeps_a_credential(server, era):
    client, key = Client(f"{server.new_run()}/mcp", era), "a1b2c3d4e5"
    client.post(client.call_message() | {"id": f"Bearer {key}"})
    client.post(client.call_message(), {"mcp-protocol-version": f"Bearer {key}"})
    client.post(client.message("ping", meta={"io.modelcontextprotocol/protocolVersion": f"Bearer {key}"}))
    client.post(client.message("resources/read", {"uri": f"db://ada:{key * 30}@host"}))
    assert key not in json.dumps(journal_of(client.url))
