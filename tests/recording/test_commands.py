"""`proxy --record` and `replay`, between real servers and hosts."""

import json
import re
import signal

import pytest
from playwright.sync_api import expect

from tests.check.test_peers import listening
from tests.support.client import Client, StdioClient, text_of
from tests.support.inspector import running_inspector
from tests.support.proxy import EVERYTHING, REACT_APP, running_proxy
from tests.support.server import free_port, run_command

FAULTS = ("http-gzip", "http-502-html", "sse-cut", "sse-cr")


def test_the_inspector_runs_a_published_app_through_the_proxy_and_again_from_the_recording(page, tmp_path):
    def time_shown(inspector, relay):
        view = inspector.open_app(page, f"{relay.url}/mcp", tool="get-time")
        time = view.get_by_text(re.compile(r"^\d{4}-\d\d-\d\dT"))
        first = time.inner_text()
        view.get_by_role("button", name="Get Server Time").click()
        expect(time).not_to_have_text(first)
        shown = first, time.inner_text()
        page.goto("about:blank")
        return shown

    recording = tmp_path / "app.jsonl"
    with running_inspector() as inspector:
        with listening(REACT_APP, free_port()) as url, running_proxy(url, "--record", recording) as proxy:
            live = time_shown(inspector, proxy)
        with running_proxy(recording, command="replay") as replay:
            assert time_shown(inspector, replay) == live
    assert "The recording has no" not in replay.output
    assert "[hidden]" not in recording.read_text()


def test_a_stdio_server_with_a_question_is_replayed_over_http_after_a_kill(tmp_path):
    recording, able = tmp_path / "bug.jsonl", {"sampling": {}}
    sampled = {"role": "assistant", "model": "m", "content": {"type": "text", "text": "Bern"}}
    with running_proxy("--stdio", "--record", recording, "--", *EVERYTHING, "stdio") as proxy:
        host = StdioClient(proxy.process, "legacy", capabilities=able)
        while "trigger-sampling-request" not in (tools := host.tools()):
            pass
        host.send(host.call_message("trigger-sampling-request", prompt="Where?"))
        while (question := json.loads(host.line())).get("method") != "sampling/createMessage":
            pass
        host.send({"jsonrpc": "2.0", "id": question["id"], "result": sampled})
        while "result" not in (answered := json.loads(host.line())):
            pass
        proxy.process.send_signal(signal.SIGKILL)
    assert "Starting default (STDIO) server" in recording.read_text()

    with running_proxy(recording, command="replay") as replay:
        host = Client(f"{replay.url}/mcp", "legacy", name="another", capabilities=able)
        with host.stream(host.call_message("trigger-sampling-request", prompt="Where?")) as messages:
            assert next(each for each in messages if "id" in each) == question
            host.post({"jsonrpc": "2.0", "id": question["id"], "result": sampled})
            assert next(messages) == answered | {"id": 2}
        with host.stream(host.call_message("trigger-sampling-request", prompt="Where?")) as messages:
            next(each for each in messages if "id" in each)
            host.post({"jsonrpc": "2.0", "id": question["id"], "error": {"code": -1, "message": "Declined"}})
            assert "no answer (an error). The recorded host answered {" in next(messages)["error"]["message"]
        assert "Bern" in text_of(answered["result"])
        assert tools in [host.tools() for _ in range(5)]
        assert Client(f"{replay.url}/variant/rpc-id-type/mcp", "legacy").tools()
        assert "closest is tools/call" in host.reply("tools/call", {"name": "echo"})["error"]["message"]
        # The replay's own refusal is not the server's fault.
        assert "recording" not in replay.api("runs/default/findings").text


def test_replies_are_the_same_bytes_faults_and_all(server, tmp_path):
    def replies(relay):
        client = Client(f"{relay.url}/mcp", "legacy")
        raws = [client.raw(client.call_message(variant=fault)) for fault in FAULTS]
        return [(each.status, each.headers.get("content-type"), each.body, each.is_complete) for each in raws]

    with running_proxy(f"{server.new_run()}/mcp", "--record", tmp_path / "bug.jsonl") as proxy:
        live = replies(proxy)
    with running_proxy(tmp_path / "bug.jsonl", command="replay") as replay:
        assert replies(replay) == live
    assert [each[3] for each in live] == [True, True, False, True]


@pytest.mark.parametrize("name", ["notes.txt", "-"])
def test_no_other_file_is_replaced(tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine")
    done = run_command("proxy", "localhost:1", "--port", "0", "--record", name if name == "-" else tmp_path / name)
    assert done.returncode == 2 and "--record" in done.stderr
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("notes.txt", "mine")]
