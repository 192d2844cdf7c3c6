"""The stdio family on the streams of a real process, and through the relay that `test` uses."""

import asyncio
import json
import re
import subprocess

import pytest

from debug_server.hosts.live import LiveServer
from debug_server.hosts.runner.stdio_command import stdio_command
from debug_server.show import show
from debug_server.variants import CATALOGUE
from tests.support.client import TOKEN, Client, http
from tests.support.paths import COMMAND, ROOT
from tests.support.server import run_command
from tests.support.verdicts import journal_of

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "pipe", "version": "1"}}
REQUESTS = [("initialize", HELLO), ("tools/call", {"name": "debug-tool"})]
INPUT = b"".join(
    json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode() + b"\n"
    for number, (method, params) in enumerate(REQUESTS, 1)
)
FIRST, SECOND = (rb'\{"jsonrpc":"2.0","id":%d,"result":[^\r\n]+\}' % number for number in (1, 2))
# What stdout holds, and the exit status.
WRITTEN = {
    "stdio-banner": (rb"Server running on stdio\n%b\n%b\n" % (FIRST, SECOND), 0),
    "stdio-bom": (rb"\xef\xbb\xbf%b\n%b\n" % (FIRST, SECOND), 0),
    "stdio-crlf": (rb"%b\r\n%b\r\n" % (FIRST, SECOND), 0),
    "stdio-stderr-flood": (rb"%b\n%b\n" % (FIRST, SECOND), 0),
    "stdio-exit-in-call": (FIRST + rb"\n", 1),
}


def relayed(server, name):
    return stdio_command(server.new_run() + CATALOGUE[name].path, TOKEN)


def assert_written(done, name):
    pattern, status = WRITTEN[name]
    assert re.fullmatch(pattern, done.stdout) and done.returncode == status, done.stdout
    assert (len(done.stderr) >= 2**20) == (name == "stdio-stderr-flood")
    assert (b"makes this server exit" in done.stderr) == bool(status)


@pytest.mark.parametrize("name", ["stdio-banner", "stdio-stderr-flood", "stdio-exit-in-call"])
def test_the_flag_serves_it_on_the_real_streams(name):
    command = [*COMMAND, "--stdio", "--variant", name]
    assert_written(subprocess.run(command, input=INPUT, capture_output=True, cwd=ROOT), name)


@pytest.mark.parametrize("name", WRITTEN)
def test_the_relay_does_the_same_and_the_journal_has_those_bytes(server, name):
    url = server.new_run() + CATALOGUE[name].path
    with stdio_command(url, TOKEN) as command:
        done = subprocess.run(command, input=INPUT, capture_output=True)
    assert_written(done, name)
    assert "".join(entry["response"]["body"] for entry in journal_of(url)).encode() == done.stdout


def test_a_host_that_starts_its_server_again_may_use_the_same_ids(server):
    url = server.new_run()
    for _ in range(2):
        http.post(f"{url}/stdio", content=INPUT, headers={"authorization": f"Bearer {TOKEN}"})
    with LiveServer(url, TOKEN) as live:
        verdicts = {result.id: result.verdict for result in live.report(live.named_run).results}
    assert verdicts["jsonrpc-request-ids"] == "pass"


def test_a_host_that_never_reads_stderr_gets_no_reply_until_it_does(server):
    pipe = subprocess.PIPE
    with (
        relayed(server, "stdio-stderr-flood") as command,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as process,
    ):
        process.stdin.write(INPUT)
        process.stdout.readline()
        process.stdin.close()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        assert len(process.stderr.read()) == 2**20 and b'"id":2' in process.stdout.read()


def test_a_server_that_stays_alive_needs_a_signal(server):
    pipe = subprocess.PIPE
    with relayed(server, "stdio-stays-alive") as command, subprocess.Popen(command, stdin=pipe, stdout=pipe) as process:
        process.stdin.write(INPUT)
        process.stdin.close()
        assert b'"id":1' in process.stdout.readline() and b'"id":2' in process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.terminate()


def test_the_command_that_show_prints_writes_what_it_shows():
    shown = asyncio.run(show(CATALOGUE["stdio-content-length"], "legacy", "", full=True))
    command = shown["curl"].replace("| debug-server", "| " + " ".join(map(str, COMMAND)))
    printed = subprocess.run(command, shell=True, capture_output=True, cwd=ROOT).stdout
    claimed = "".join("\n".join(step["response"]) for step in shown["steps"])
    assert claimed.replace("«CR»", "\r").replace("«no newline follows»", "").encode() == printed


def test_over_http_each_way_to_one_is_refused_with_the_reason(server, era):
    for path in ("/variant/stdio-crlf/mcp", "/variant/stdio-crlf/sse", "/gallery/stdio/mcp"):
        response = http.post(server.url + path, json={})
        assert response.status_code == 404 and "--stdio" in response.text
    client = Client(f"{server.new_run()}/mcp", era)
    for name in ("stdio-exit-in-call", "stdio-banner"):
        assert f"--stdio --variant {name}" in client.refusal(variant=name)


def test_the_flag_needs_stdio():
    refused = run_command("serve", "--port", "0", "--variant", "stdio-banner")
    assert refused.returncode == 2 and "needs --stdio" in refused.stderr
