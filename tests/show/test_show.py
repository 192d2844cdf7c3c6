"""What `show` says is sent is held against what curl reads from a real socket."""

import asyncio
import json
import os
import re
import signal
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.show import show
from debug_server.show.difference import difference
from debug_server.show.in_process import Trip
from debug_server.variants import CATALOGUE
from tests.support.kinds import PLAIN, SAMPLE, in_each_era
from tests.support.server import run_command, running_server

# Each of these does something else to the head or to the timing, which `show` must put into words.
ON_THE_WIRE = [each for each in PLAIN if each.needs_http and each not in SAMPLE]
CASES = in_each_era(SAMPLE) + [(each.id, list(each.legality)[-1]) for each in ON_THE_WIRE]
# What no two servers share: session ids, the signed state of a flow, and the time.
OF_ONE_SERVER = re.compile(
    rb'(?<=mcp-session-id: )\w+|(?<=date: )[^\r]+|(?<="requestState":")[^"]+|Read number \d+, at [^<]+'
)


@pytest.fixture(scope="module")
def own_server():
    """Some variants count a client's requests, and the pasted lines name no run."""
    with running_server() as server:
        yield server


def shown(name, era=None, address="http://localhost:3001", **options):
    return asyncio.run(show(CATALOGUE[name], era, address, **options))


def changes(step):
    return [line[0] + line[1:].strip() for line in step["difference"] if line[0] in "+-"]


def claimed_bytes(lines):
    """The response's head and body up to its first long wait or open end, and whether that is all of it."""
    text = "\n".join(lines).replace("«the time»", "Thu, 01 Jan 1970 00:00:00 GMT")
    pause = re.search(r"«(waits (\d\d+|[1-9])[.\d]* s|waits for .*|the stream stays open)»", text)
    text = re.sub(
        r"(?m)^«(waits|[\d,]+ bytes of gzip).*»\n|«waits .*? s»|\n«the server closes.*",
        "",
        text[: pause and pause.start()],
    )
    text = re.sub(r"«U\+(\w+)»", lambda name: chr(int(name[1], 16)), text.replace("«CR»", "\r"))
    return re.sub(rb"\xc2\xabbyte (..)\xc2\xbb", lambda name: bytes.fromhex(name[1].decode()), text.encode()), not pause


def paste(command, size):
    """What the command prints in a shell: all of it, or the first `size` bytes."""
    script = f"{{ {command}\n}} 2>/dev/null"
    with subprocess.Popen(
        ["timeout", "20", "sh", "-c", script], stdout=subprocess.PIPE, start_new_session=True
    ) as shell:
        try:
            return shell.stdout.read(size)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize(("name", "era"), CASES)
def test_the_curl_line_draws_the_response_that_is_shown(own_server, name, era):
    exchange = shown(name, era, own_server.url, full=True)
    claimed, is_whole = claimed_bytes(exchange["steps"][exchange["curlStep"]]["response"])
    head, _, body = claimed.partition(b"\n\n")
    expected = head.replace(b"\n", b"\r\n") + b"\r\n\r\n" + body
    if not head:
        # Nothing comes before a long wait, and a wrong request would be refused at once.
        waiting = subprocess.run(["sh", "-c", exchange["curl"] + " --max-time 0.5"], capture_output=True)
        assert (waiting.returncode, waiting.stdout) == (28, b"")
        return
    if "$session" not in exchange["curl"] and '"initialize"' not in exchange["curl"]:
        expected = re.sub(rb"mcp-session-id: \w+\r\n", b"", expected)
    printed = paste(exchange["curl"], -1 if is_whole else len(expected))
    # The line feed that ends a last line does not show.
    assert parts(expected) in (parts(printed), parts(printed.removesuffix(b"\n")))


def parts(response):
    head, _, body = OF_ONE_SERVER.sub(b"", response).partition(b"\r\n\r\n")
    return sorted(head.split(b"\r\n")), body


@pytest.mark.parametrize("name", [each.id for each in CATALOGUE.values() if re.search("size|huge|many|flood", each.id)])
def test_a_large_variant_is_shown_in_short(name):
    steps = shown(name)["steps"]
    assert all(len("".join([*step["response"], *step["difference"]])) < 40_000 for step in steps)


@pytest.mark.parametrize(
    ("name", "title", "expected"),
    [
        ("view-wrong-mime", "resources/read", ['-"mimeType":"text/html;profile=mcp-app",', '+"mimeType":"text/html",']),
        ("tool-model-only", "tools/list", ['+"visibility":[', '+"model"', "+]"]),
        ("rpc-no-version", "tools/call", ['-"jsonrpc":"2.0",']),
        ("rpc-invalid-json", "tools/call", ["+,"]),
        ("rpc-batch", "tools/call", ["+[", "+]"]),
    ],
)
def test_the_difference_holds_the_defect_and_no_noise(name, title, expected, era):
    (step,) = shown(name, era)["steps"]
    assert (step["title"], changes(step)) == (title, expected)


def test_an_answer_that_changes_is_shown_twice(era):
    first, again = shown("http-fails-once", era)["steps"]
    assert not first["response"][0].endswith("200 OK") and again["response"][0].endswith("200 OK")


def test_unasked_logs_are_shown_for_a_request_that_did_not_ask():
    exchange = shown("flow-logging-unasked")
    call = exchange["steps"][exchange["curlStep"]]
    assert exchange["era"] == "modern" and "logLevel" not in "".join(call["request"])
    assert "notifications/message" in "".join(call["response"])


def test_both_list_changes_are_heard(era):
    assert "Sent 2 of 2 list changes" in str(shown("flow-list-changed", era)["steps"])


def test_only_a_result_that_asks_for_something_is_retried():
    empty, endless = shown("flow-input-empty"), shown("flow-input-loop")
    assert (len(empty["steps"]), empty["notes"]) == (1, [])
    assert len(endless["steps"]) == 3 and "keeps asking" in endless["notes"][0]


def test_a_long_legacy_call_is_shown_cancelled_too():
    *_, cancelled, cancellation = shown("flow-ignores-cancel")["steps"]
    assert cancellation["title"] == "notifications/cancelled"
    assert "sent after the call was cancelled" in "".join(cancelled["response"])


def test_a_stream_is_shown_resumed_with_the_result_on_the_get():
    call, again = shown("sse-resume")["steps"]
    assert again["request"][0].startswith("GET ") and "last-event-id: 1-1" in again["request"]
    assert "id: 1-1" in call["response"] and '"result"' not in "".join(call["response"])
    assert "second connection" in "".join(again["response"])


def test_the_old_transport_is_shown_after_the_refusal_that_leads_to_it():
    refused, stream, *_ = shown("era-http-sse")["steps"]
    assert refused["response"][0].endswith("405 Method Not Allowed") and "event: endpoint" in stream["response"]


def test_a_loop_of_redirects_is_shown_for_two_hops():
    steps = shown("http-redirect-loop")["steps"]
    assert [step["response"][0] for step in steps] == ["HTTP/1.1 307 Temporary Redirect"] * 2


JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(JSON, JSON)
def test_bodies_differ_exactly_when_their_json_does(one, other):
    bodies = [json.dumps({"result": value}, separators=(",", ":"), ensure_ascii=False) for value in (one, other)]
    trips = [Trip("POST", "", {}, status=200, parts=[body.encode()], ending="done") for body in bodies]
    lines = difference(*trips, CATALOGUE["view-wrong-mime"])
    assert bool(lines) == (bodies[0] != bodies[1])
    assert all(line.isprintable() for line in lines)


def test_the_command_elides_a_long_body_unless_told_not_to():
    short, full = (run_command("show", "View-Wrong-Mime", *flags).stdout for flags in ([], ["--full"]))
    assert "characters left out»" in short and len(short) < 6_000
    assert "left out»" not in full and len(full) > 50_000
    assert short.splitlines()[-1].startswith("curl -sSiN http://localhost:3001/variant/view-wrong-mime/mcp ")


def test_the_command_takes_an_era_and_an_address():
    printed = run_command("show", "rpc-wrong-id", "--era", "Legacy", "--url", "localhost:9000/mcp", "--json").stdout
    exchange = json.loads(printed)
    assert (exchange["era"], exchange["url"]) == ("legacy", "http://localhost:9000/variant/rpc-wrong-id/mcp")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["view-wrong-mim"], "The closest names are view-wrong-mime"),
        (["http-get-404", "--era", "modern"], "only in the legacy era"),
        (["rpc-batch", "--url", "ftp://files"], "http or https"),
        (["http-get-404", "--era", "old"], "legacy or modern, not 'old'"),
    ],
)
def test_bad_input_is_named(words, message):
    refused = run_command("show", *words)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert message in refused.stderr
