"""No full, closed or non-blocking stream stops the server, or spoils what it writes."""

import fcntl
import json
import os
import resource
import subprocess
from contextlib import contextmanager, suppress

import httpx2
import pytest

from tests.support.client import Client, StdioClient, http
from tests.support.paths import COMMAND, ROOT
from tests.support.server import free_port, running_server, wait_for


@contextmanager
def served(*flags, **options):
    port = free_port()

    def is_up():
        assert process.poll() is None
        with suppress(httpx2.ConnectError):
            return http.get(f"http://127.0.0.1:{port}/healthz")

    with subprocess.Popen([*COMMAND, "--port", str(port), *flags], cwd=ROOT, **options) as process:
        try:
            wait_for(is_up)
            yield Client(f"http://127.0.0.1:{port}/mcp")
        finally:
            process.terminate()
        assert process.wait(20) == 0


def test_output_that_nobody_reads():
    unread, full = os.pipe()
    os.write(full, bytes(fcntl.fcntl(full, fcntl.F_GETPIPE_SZ)))
    with served("--log-file", "/dev/stdout", stdout=full, stderr=full) as client:
        assert all("isError" not in client.call() for _ in range(50))
    os.close(unread)
    os.close(full)


def test_closed_standard_streams():
    with served(preexec_fn=lambda: os.closerange(0, 3)) as client:
        assert "isError" not in client.call()


@pytest.mark.parametrize("words", [["variants"], ["show", "rpc-batch"], ["--stdio"]])
def test_another_command_with_closed_standard_streams(words):
    assert subprocess.run([*COMMAND, *words], cwd=ROOT, preexec_fn=lambda: os.closerange(0, 3)).returncode == 0


def test_stdio_on_non_blocking_pipes():
    def unblock():
        os.set_blocking(0, False)
        os.set_blocking(1, False)

    pipe = subprocess.PIPE
    with subprocess.Popen([*COMMAND, "--stdio"], stdin=pipe, stdout=pipe, cwd=ROOT, preexec_fn=unblock) as process:
        client = StdioClient(process, "legacy")
        assert len(json.dumps(client.call(resultSize=3_000_000))) >= 3_000_000 and client.result("ping") == {}


def test_a_write_that_fails_halfway_leaves_no_part_of_an_entry(tmp_path):
    log = tmp_path / "log"
    with running_server("--log-file", log) as server:
        client, unlimited = Client(f"{server.url}/mcp"), resource.RLIM_INFINITY
        client.call(seed=1)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (log.stat().st_size + 100, unlimited))
        client.call(seed=2)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        client.call(seed=3)
    requests = [json.loads(json.loads(line)["request"]["body"]) for line in log.read_text().splitlines()]
    assert [request["params"]["arguments"]["seed"] for request in requests] == [1, 3]
