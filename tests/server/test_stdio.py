import json
import re
from itertools import islice

from tests.support.client import stdio_client, text_of
from tests.support.server import run_command


def test_a_call_with_progress_and_a_large_result(era):
    with stdio_client(era) as client:
        message = client.call_message(meta={"progressToken": 1}, delayMs=10, resultSize=2_000_000, locale="ja_JP")
        *notifications, reply = client.exchange(message)
        assert [each["method"] for each in notifications] == ["notifications/progress"] * 2
        assert len(json.dumps(reply["result"], separators=(",", ":"), ensure_ascii=False)) == 2_000_000
        assert client.read_linked_view()["contents"][0]["text"].lower().startswith("<!doctype html>")


def test_a_cancelled_call_gets_no_reply_and_frees_its_id(era):
    with stdio_client(era) as client:
        message = client.call_message(meta={"progressToken": 1}, delayMs=600_000)
        client.send(message)
        assert json.loads(client.line())["method"] == "notifications/progress"
        client.notify("notifications/cancelled", {"requestId": message["id"]})
        assert any(b"(cancelled)" in line for line in client.process.stderr)
        (reply,) = client.exchange(client.call_message() | {"id": message["id"]})
        assert reply["result"]["structuredContent"]["config"]["delayMs"] == 0


def test_a_pin_is_announced():
    with stdio_client("legacy") as client:
        messages = client.exchange(client.call_message(variant="view-wrong-mime", pin=True))
        messages += client.exchange(client.message("tools/list"))
        assert "notifications/tools/list_changed" in [each.get("method") for each in messages]
        assert "--variant view-bad-domain" in text_of(client.call(variant="view-bad-domain"))


def test_a_raw_result(era):
    with stdio_client(era) as client:
        client.send(client.call_message(rawResult='[1,  "\u2028"]'))
        assert client.line().endswith('"result":[1,  "\u2028"]}\n'.encode())
        assert "line break" in client.refusal(rawResult="[\n]")


def test_piped_lines_are_all_answered_and_bad_ones_told_why():
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "debug-tool"}}
    lines = ["not json", "", "x" * 2000, '{"jsonrpc":"2.0","id":2,"method":7}', json.dumps(call)]
    done = run_command("--stdio", input="\r\n".join(lines), env={"DEBUG_SERVER_MAX_REQUEST_BYTES": "1000"})
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0 and "Traceback" not in done.stderr
    assert [reply.get("error", {}).get("code") for reply in replies] == [-32700, -32600, -32600, None]
    assert len(replies[-1]["result"]["content"]) == 3


def test_input_from_a_file(tmp_path):
    (tmp_path / "in").write_text('{"jsonrpc":"2.0","id":1,"method":"ping"}\n' + " " * 100_000 + '{"id":2,"method":7}')
    with (tmp_path / "in").open() as lines:
        assert [json.loads(line)["id"] for line in run_command("--stdio", stdin=lines).stdout.splitlines()] == [1, 2]


def test_each_line_is_journalled_with_its_own_request(era, tmp_path):
    with stdio_client(era, "--log-file", tmp_path / "log") as client:
        for token in ("first", "second"):
            client.send(client.call_message(meta={"progressToken": token}, delayMs=600))
        client.send(client.call_message(meta={"progressToken": "raw"}, delayMs=1, rawResult="{}"))
        client.send(client.call_message() | {"id": 1.5})
        replies = (line for line in iter(client.line, b"") if b'"method"' not in line)
        assert len(list(islice(replies, 4))) == 4
    entries = sorted(map(json.loads, (tmp_path / "log").read_text().splitlines()), key=lambda entry: entry["seq"])
    *calls, bad_id = [entry["response"]["body"] for entry in entries if entry["method"] == "tools/call"]
    assert [re.findall(r'"progressToken":"(\w+)"', body) for body in calls] == [["first"] * 4, ["second"] * 4, []]
    assert "id must be" in bad_id


def test_a_cancellation_is_journalled_with_the_client_and_era_of_its_call(era, tmp_path):
    with stdio_client(era, "--log-file", tmp_path / "log") as client:
        message = client.call_message(meta={"progressToken": 1}, delayMs=600_000)
        client.send(message)
        client.line()
        # The SDK takes an id in quotes for the number.
        client.notify("notifications/cancelled", {"requestId": str(message["id"])})
        client.call()
    entries = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert {(entry["era"], entry["client"]) for entry in entries} == {(era, "test-client 1.0")}
    assert [entry["state"] for entry in entries if entry["id"] == message["id"]] == ["cancelled"]


def test_json_that_is_no_message_is_not_called_a_parse_error():
    lines = ["{}", "5", '{"id":1,"method":"ping"}', '{"jsonrpc":"2.0","id":2,"result":5}', "\ufeff{}"]
    replies = map(json.loads, run_command("--stdio", input="\n".join(lines)).stdout.splitlines())
    assert [(reply.get("id"), reply["error"]["code"]) for reply in replies] == [
        *[(None, -32600)] * 2,
        (1, -32600),
        (None, -32600),
        (None, -32700),
    ]


def test_a_malformed_request_does_not_take_the_reply_of_an_open_one():
    with stdio_client("legacy") as client:
        message = client.call_message(delayMs=300)
        client.send(message)
        client.send(message | {"method": 7})
        replies = [json.loads(client.line()) for _ in range(2)]
    assert [len(reply["result"]["content"]) for reply in replies if "result" in reply] == [3]
