"""Many slow, large or abandoned requests at once, on loopback. `pytest -s` prints the figures."""

import json
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from tests.support.client import VIEW_URI, Client, http
from tests.support.server import running_server, wait_for


def sockets_of(server):
    return psutil.Process(server.process.pid).num_fds()


def states(server, run="default"):
    entries = http.get(f"{server.url}/api/runs/{run}/journal?summary=1").json()["entries"]
    return [entry["state"] for entry in entries if entry.get("method") == "tools/call"]


@pytest.fixture
def many_sockets():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))


def test_a_thousand_waiting_calls_hold_up_nobody_and_free_their_sockets(many_sockets, era):
    with running_server() as server:
        bystander = Client(f"{server.new_run()}/mcp", era)
        bystander.call()
        clients, at_rest = [Client(f"{server.url}/mcp", era) for _ in range(20)], sockets_of(server)
        with ExitStack() as callers:
            for number in range(1000):
                client, how = clients[number % 20], {"delayMs": 600_000} if number % 2 else {"variant": "http-hang"}
                callers.enter_context(client.send_on_socket(client.call_message(**how)))
            wait_for(lambda: states(server) == ["open"] * 1000, 120)
            began = time.perf_counter()
            assert "isError" not in bystander.call()
            print(
                f"\n{era}: a plain call took {(time.perf_counter() - began) * 1000:.0f} ms; {server.peak_megabytes} MB"
            )
        wait_for(lambda: sockets_of(server) <= at_rest + 2 and states(server) == ["left"] * 1000, 120)


def test_a_signal_ends_every_waiting_call_and_the_log_says_so(many_sockets, era, tmp_path):
    with running_server("--log-file", tmp_path / "log") as server, ExitStack() as callers:
        client = Client(f"{server.url}/mcp", era)
        for number in range(300):
            how = {"delayMs": 600_000} if number % 2 else {"variant": "http-hang"}
            callers.enter_context(client.send_on_socket(client.call_message(**how)))
        wait_for(lambda: states(server) == ["open"] * 300)
        server.process.terminate()
        assert server.process.wait(60) == 0
    entries = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert [entry["state"] for entry in entries if entry["method"] == "tools/call"] == ["stopped"] * 300


def test_a_legacy_call_outlives_its_socket_until_it_is_cancelled_or_its_session_ends(server):
    def leave_and(then):
        client = Client(f"{server.new_run()}/mcp", "legacy")
        message = client.call_message(meta={"progressToken": 1}, delayMs=600_000)
        with client.stream(message) as progress:
            next(progress)
        run = client.url.split("/")[-2]
        wait_for(lambda: states(server, run) == ["left"])
        then(client, message)
        wait_for(lambda: states(server, run) == ["cancelled"])

    leave_and(lambda client, message: client.notify("notifications/cancelled", {"requestId": message["id"]}))
    leave_and(lambda client, message: http.delete(client.url, headers=client.headers_for(message)))


def test_dozens_of_huge_results_are_each_served_or_refused():
    size = 60_000_000

    def fetch(number):
        client = Client(f"{server.url}/mcp", ("legacy", "modern")[number % 2])
        how = [{}, {"sizeIn": "image"}, {"variant": "sse-crlf"}][number % 3]
        with client.send_on_socket(client.call_message(resultSize=size, **how)) as connection:
            connection.settimeout(200)
            start = connection.makefile("rb").read(2000)
            received = sum(map(len, iter(lambda: connection.recv(2**20), b"")))
        return "served" if received > size - 20_000 else b"DEBUG_SERVER_MAX_LARGE_REPLY_BYTES" in start and "refused"

    with running_server() as server, ThreadPoolExecutor(36) as pool:
        outcomes = list(pool.map(fetch, range(36)))
        print(f"\n{outcomes.count('served')} of 36 served; {server.peak_megabytes} MB")
        assert set(outcomes) <= {"served", "refused"} and "served" in outcomes
        assert server.peak_megabytes < 1000 and fetch(0) == "served"


def test_readers_that_stall_are_cut_and_give_their_share_back():
    with running_server(env={"DEBUG_SERVER_MAX_STALL_SECONDS": "5"}) as server, ExitStack() as readers:
        client = Client(f"{server.url}/mcp")
        for _ in range(24):
            readers.enter_context(client.send_on_socket(client.call_message(resultSize=60_000_000)))
        wait_for(lambda: len(ends := states(server)) == 24 and set(ends) == {"done", "cut"}, 120)
        print(f"\n{states(server).count('cut')} stalled readers cut; {server.peak_megabytes} MB")
        assert server.peak_megabytes < 1000
        assert len(client.raw(client.call_message(resultSize=60_000_000)).body) > 60_000_000


@pytest.mark.parametrize("ending", ["abandoned", "streamed"])
def test_large_calls_that_have_ended_do_not_pile_up(era, ending):
    def abandon(message):
        with client.stream(message) as progress:
            next(progress)
        if era == "legacy":
            client.notify("notifications/cancelled", {"requestId": message["id"]})

    with running_server(env={"DEBUG_SERVER_MAX_JOURNAL_BYTES": "4000000"}) as server:
        client = Client(f"{server.url}/mcp", era)
        send, delay_ms = (abandon, 600_000) if ending == "abandoned" else (client.raw, 1)
        peaks = []
        for _ in range(24):
            send(client.call_message(meta={"progressToken": 1}, delayMs=delay_ms, largeInput="x" * 2_000_000))
            peaks.append(server.peak_megabytes)
        print(f"\n{era}: 24 large calls {ending}; {server.peak_megabytes} MB")
        # If each of the last 16 were kept, that would be 32 MB or more.
        assert peaks[-1] - peaks[7] < 16


def test_each_limit_refuses_by_name_or_makes_room():
    limits = {"OPEN_STREAMS": 2, "CONNECTIONS": 2, "WAIT_SECONDS": 1, "RUNS": 3}
    with running_server(env={f"DEBUG_SERVER_MAX_{name}": str(most) for name, most in limits.items()}) as server:
        url = f"{server.url}/mcp"
        oldest, *busy = [Client(url, "legacy") for _ in range(3)]
        assert oldest.post(oldest.message("ping")).status_code == 404
        with busy[0].listening(), busy[1].listening():
            late = Client(url, "legacy", handshake=False)
            response = late.post(late.message("initialize", late.initialize_params))
            assert response.status_code == 503 and "MAX_CONNECTIONS" in response.text
            response = late.post(late.call_message(delayMs=1))
            assert response.status_code == 503 and "MAX_OPEN_STREAMS" in response.text
            assert "isError" not in late.call()
        wait_for(lambda: late.post(late.call_message(delayMs=1)).status_code == 200)
        assert "result" in json.loads(late.raw(late.call_message(variant="http-hang")).body)
        for _ in range(5):
            Client(f"{server.new_run()}/mcp").tools()
        assert len(http.get(f"{server.url}/api/runs").json()) == 3


def test_a_legacy_call_whose_caller_has_left_keeps_its_id_and_its_place_until_it_ends():
    with running_server(env={"DEBUG_SERVER_MAX_OPEN_STREAMS": "1"}) as server:
        client = Client(f"{server.url}/mcp", "legacy")
        message = client.call_message(meta={"progressToken": 1}, delayMs=600_000)
        with client.stream(message) as progress:
            next(progress)
        wait_for(lambda: states(server) == ["left"])
        same_id = client.call_message() | {"id": message["id"]}
        assert "still open" in client.post(same_id).text
        assert client.post(client.call_message(delayMs=1)).status_code == 503
        client.notify("notifications/cancelled", {"requestId": message["id"]})
        wait_for(lambda: client.post(client.call_message(delayMs=1)).status_code == 200)
        assert "content" in client.post(same_id).json()["result"]


def test_sessions_with_huge_handshakes_make_way():
    with running_server(env={"DEBUG_SERVER_MAX_REQUEST_BYTES": "100000"}) as server:
        huge = {"experimental": {"filler": {"text": "x" * 40_000}}}
        clients = [Client(f"{server.url}/mcp", "legacy", capabilities=huge) for _ in range(3)]
        assert [client.post(client.message("ping")).status_code for client in clients] == [404, 200, 200]


def test_a_large_view_counts_against_the_budget_and_is_not_sent_to_one_who_has_left(tmp_path):
    view = tmp_path / "view.html"
    view.write_text("x" * 30_000_000)
    with running_server("--view", view, env={"DEBUG_SERVER_MAX_LARGE_REPLY_BYTES": "40000000"}) as server:
        client = Client(f"{server.url}/mcp")
        read = client.message("resources/read", {"uri": VIEW_URI})
        with client.send_on_socket(read) as reader:
            reader.recv(1)
            assert "MAX_LARGE_REPLY_BYTES" in client.exchange(read)[0]["error"]["message"]
        wait_for(lambda: "(left)" in server.output)
        assert len(client.read()["contents"][0]["text"]) == 30_000_000
