"""Any host transport reaches any server transport."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.logins.tls import serving_https
from tests.server.test_http_sse import connected
from tests.support.client import Client, StdioClient, http, text_of
from tests.support.paths import COMMAND, ROOT
from tests.support.proxy import running_proxy
from tests.support.server import wait_for

ELICITS = {"elicitation": {"form": {}}}
# Answers with its process id and the line that it got, in a form that parsing would change.
PARROT = r"""
import json, os, sys
sys.stdout.buffer.write(b"a banner\r\n\n"); sys.stdout.flush()
for line in sys.stdin.buffer:
    message = json.loads(line)
    if message["method"] == "exit":
        sys.exit(3)
    if "id" in message and message["method"] != "hang":
        text = b"x" * message.get("params", {}).get("size", 0)
        result = b'{"pid":%d,  "text":"%b","got":%b}' % (os.getpid(), text, line.strip())
        own_id = json.dumps(message["id"]).encode()
        sys.stdout.buffer.write(b'{"result":%b,"jsonrpc":"2.0","id":%b}\r\n' % (result, own_id))
        sys.stdout.flush()
"""


@contextmanager
def host_of(transport, *target, era="legacy"):
    with ExitStack() as stack:
        proxy = stack.enter_context(running_proxy(*(["--stdio"] if transport == "stdio" else []), *target))
        if transport == "stdio":
            yield StdioClient(proxy.process, era, capabilities=ELICITS), proxy
        elif transport == "sse":
            yield stack.enter_context(connected(f"{proxy.url}/sse", capabilities=ELICITS)), proxy
        else:
            yield Client(f"{proxy.url}/mcp", era, capabilities=ELICITS), proxy


def target_of(transport, server):
    return ["--", *COMMAND, "--stdio"] if transport == "stdio" else [f"{server.new_run()}/{transport}"]


def answer_a_form(client):
    call = client.call_message(variant="flow-elicitation", meta={"progressToken": "p"}, delayMs=1)
    with ExitStack() as stack:
        if isinstance(client, Client):
            messages, send = stack.enter_context(client.stream(call)), client.post
        else:
            lines = iter(client.line, b"") if isinstance(client, StdioClient) else client.data
            messages, send = map(json.loads, lines), client.send
            send(call)
        methods = []
        for message in messages:
            if "method" not in message:
                return methods, message["result"]
            methods.append(message["method"])
            if "id" in message:
                send({"jsonrpc": "2.0", "id": message["id"], "result": {"action": "decline"}})
    raise AssertionError(methods)


@pytest.mark.parametrize(
    ("host", "upstream"),
    [
        ("mcp", "stdio"),
        ("mcp", "sse"),
        ("sse", "mcp"),
        ("sse", "sse"),
        ("sse", "stdio"),
        ("stdio", "mcp"),
        ("stdio", "sse"),
    ],
)
def test_progress_a_question_and_its_answer_pass(server, host, upstream):
    with host_of(host, *target_of(upstream, server)) as (client, proxy):
        methods, result = answer_a_form(client)
        verdicts = {each["id"]: each["verdict"] for each in proxy.api("runs/default/report").json()["results"]}
        if upstream == "mcp":
            assert "second connection" in text_of(client.call(variant="sse-resume"))
            assert "HTTP 502" in client.exchange(client.call_message(variant="http-502-html"))[-1]["error"]["message"]
    assert (methods[0], methods[-1]) == ("notifications/progress", "elicitation/create")
    assert "decline" in text_of(result)
    assert verdicts["initialized-sent"] == "pass" and not {"fail", "warn", "error"} & set(verdicts.values())


def test_an_https_server_is_reached_only_if_its_certificate_is_trusted(tmp_path):
    def answer(request):
        return 200, {"content-type": "application/json"}, request.rfile.read(int(request.headers["content-length"]))

    with serving_https(answer, tmp_path) as mock:
        replies = []
        for env in ({"SSL_CERT_FILE": str(mock.certificate)}, {}):
            with running_proxy(f"{mock.url}/mcp", env=env) as proxy:
                replies.append(http.post(f"{proxy.url}/mcp", content=b'{ "id":1, "method":"ping"}'))
    assert (replies[0].content, mock.paths) == (b'{ "id":1, "method":"ping"}', ["/mcp"])
    assert replies[1].status_code == 502 and "certificate" in replies[1].json()["error"]["message"]


def test_a_modern_host_on_stdio_gets_its_headers_and_cancels_by_closing(server):
    base = server.new_run()
    with host_of("stdio", f"{base}/variant/tool-header-param/mcp", era="modern") as (client, _):
        client.tools()
        assert "isError" not in client.call(locale="de_DE")
        client.send(slow := client.call_message(delayMs=300_000, meta={"progressToken": 1}))
        assert "progress" in client.line().decode()
        client.notify("notifications/cancelled", {"requestId": slow["id"]})
        journal = f"{server.url}/api/runs/{base.rpartition('/')[2]}/journal"
        wait_for(lambda: http.get(journal).json()["entries"][-1]["state"] == "left")


def test_the_printed_entry_passes_stdio_byte_for_byte_and_ends_with_the_server():
    lines = b'{"jsonrpc":"2.0", "id":1,"method":"a"}\r\n{"id":"\xc3\xa9","method":"b"}\n{"id":3,"method":"exit"}\n'
    command = [sys.executable, "-c", PARROT]
    with running_proxy("--", *command) as proxy:
        entry = json.loads(re.search(r'\{"mcpServers.*', proxy.output)[0])["mcpServers"]["my-server"]
    direct, relayed = (
        subprocess.run(words, input=lines, capture_output=True, timeout=120, cwd=ROOT)
        for words in (command, [entry["command"], *entry["args"]])
    )
    assert re.sub(rb'"pid":\d+', b"", relayed.stdout) == re.sub(rb'"pid":\d+', b"", direct.stdout)
    assert direct.stdout.startswith(b"a banner\r\n\n") and b"Traceback" not in relayed.stderr


@pytest.fixture(scope="module")
def parrot():
    with running_proxy("--", sys.executable, "-c", PARROT) as proxy:
        yield proxy


def test_each_session_has_a_process_that_ends_with_it(parrot):
    first, second = (Client(f"{parrot.url}/mcp", "legacy") for _ in range(2))
    pids = [client.discovery["pid"] for client in (first, second)]
    assert pids[0] != pids[1] and first.result("ping")["pid"] == pids[0]
    http.delete(first.url, headers={"mcp-session-id": first.session})
    assert list(map(psutil.pid_exists, pids)) == [False, True]
    assert "exited with 3" in second.reply("exit")["error"]["message"]
    assert [client.post(client.message("ping")).status_code for client in (first, second)] == [404, 404]


def test_modern_hosts_that_use_one_id_get_their_own_replies_however_large(parrot):
    base = parrot.new_run()
    first, second = (Client(f"{base}/mcp") for _ in range(2))
    before = parrot.peak_megabytes
    with first.send_on_socket(first.message("hang")):
        wait_for(lambda: f"{base.rpartition('/')[2]}" in parrot.api("runs").text)
        reply = second.reply("ping", {"size": 60 * 10**6})
    assert (reply["id"], len(reply["result"]["text"])) == (1, 60 * 10**6)
    assert parrot.peak_megabytes - before < 50


def test_noise_on_stdout_is_a_finding_and_does_not_reach_a_host_on_http(parrot):
    base = parrot.new_run()
    Client(f"{base}/mcp", "legacy")
    findings = parrot.of_run(base, "findings")["hosts"][0]["findings"]
    assert any("a banner" in each["evidence"] for each in findings)
