"""Starting, stopping and configuring the server."""

import json
import signal
import socket

import psutil
import pytest

from tests.support.client import Client, http, stdio_client
from tests.support.server import free_port, run_command, running_server, wait_for


def test_it_listens_on_loopback_and_says_how_to_connect(server):
    listening = [each for each in psutil.Process(server.process.pid).net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} - {"::1"} == {"127.0.0.1"}
    assert f"claude mcp add --transport http debug-server {server.url}/mcp" in server.output
    assert http.get(f"{server.url}/healthz").status_code == 200


def test_each_request_gets_one_line_in_which_text_stays_text(server):
    run = server.new_run()
    Client(f"{run}/mcp", name="evil\x1b[2J\nhost").call(variant="sse-crlf")
    (line,) = wait_for(lambda: [line for line in server.output.split("\n") if run.rpartition("/")[2] in line])
    assert " 200 modern tools/call debug-tool [sse-crlf] " in line and r"from evil\x1b[2J\nhost" in line


def test_a_terminal_that_nobody_reads_does_not_stop_it():
    with stdio_client("modern", name="a long name " * 16) as client:
        for _ in range(1500):
            assert "isError" not in client.call("debug-model-only")
        client.process.stdin.close()
        assert client.process.wait(20) == 0
        client.process.stdin = None


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_with_streams_open(stop):
    with running_server() as server:
        old, new = Client(f"{server.url}/mcp", "legacy"), Client(f"{server.url}/mcp")
        slow = {"meta": {"progressToken": 1}, "delayMs": 600_000}
        with (
            old.listening(),
            new.listening(),
            old.stream(old.call_message(**slow)),
            new.stream(new.call_message(**slow)),
            new.send_on_socket(new.call_message(variant="http-hang")),
        ):
            server.process.send_signal(stop)
            assert server.process.wait(10) == 0
        assert "ERROR" not in server.output


def test_a_taken_port_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run_command("--port", port)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"debug-server: port {port} is taken. Stop what uses it, or choose another with --port.\n"


def test_the_reference_servers_settings_work(tmp_path):
    port, log = free_port(), tmp_path / "log.jsonl"
    with running_server(env={"DEBUG_SERVER_PORT": "", "PORT": str(port), "DEBUG_LOG_FILE": str(log)}) as server:
        assert server.port == port
        result = Client(f"{server.url}/mcp").call("debug-log", type="click", payload={"x": 1})
    assert result["structuredContent"] == {"logged": True, "logFile": str(log)}
    event, exchange = map(json.loads, log.read_text().splitlines())
    assert (event["type"], event["payload"], exchange["name"]) == ("click", {"x": 1}, "debug-log")
    assert event["timestamp"] and log.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--variant", "view-wrong-mine"], "view-wrong-mime"),
        (["--variant", "sse-cut", "--stdio"], "needs HTTP"),
        (["--view", "missing.html"], "No such file"),
        (["--view-meta", "[1]"], "JSON object"),
        (["--view-meta", "{a:1}"], "not JSON"),
        (["--view-meta", '{"a": NaN}'], "not JSON"),
        (["--view-meta", '{"a": "\\ud800"}'], "not JSON"),
        (["--public-url", "https://a.example/日本"], "ASCII"),
        (["--public-url", "https://a b"], "--public-url"),
        (["--log-file=/no/such/folder/log"], "cannot be written"),
    ],
)
def test_a_bad_setting_gets_one_line(flags, cause):
    done = run_command("--port", 0, *flags)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_the_users_own_view_is_read_anew_each_time(tmp_path):
    view = tmp_path / "my view.html"
    view.write_bytes("\ufeff<!doctype html>\r\n<p>één".encode())
    with running_server("--view", view, "--view-meta", '{"prefersBorder": true}') as server:
        client = Client(f"{server.url}/mcp")
        (item,) = client.read()["contents"]
        assert (item["text"], item["_meta"]) == ("<!doctype html>\r\n<p>één", {"ui": {"prefersBorder": True}})
        view.write_text("<p>two")
        (item,) = Client(f"{server.url}/variant/view-bad-domain/mcp").read_linked_view()["contents"]
        assert item["text"] == "<p>two" and item["_meta"]["ui"].keys() == {"prefersBorder", "domain"}
        assert client.read()["contents"][0]["_meta"] == {"ui": {"prefersBorder": True}}
        view.write_text("<p>three", "utf-16")
        assert "not UTF-8" in client.reply("resources/read", {"uri": item["uri"]})["error"]["message"]


def test_files_whose_names_are_not_utf_8(tmp_path):
    view = tmp_path / "caf\udce9.html"
    view.write_text("<p>Mine")
    with running_server("--view", view, "--log-file", view.with_suffix(".log")) as server:
        assert Client(f"{server.url}/mcp").call("debug-log", type="note")["structuredContent"]["logged"] is True
