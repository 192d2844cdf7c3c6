"""Loaded variants work wherever built-in ones do."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.client import Client, http, stdio_client, text_of
from tests.support.paths import ROOT
from tests.support.proxy import EVERYTHING, running_proxy
from tests.support.server import run_command, running_server, wait_for

JSON_FILE, PYTHON_FILE = (Path(__file__).with_name(name) for name in ("variants.json", "variants.py"))
LOAD = ["--load", str(JSON_FILE), "--load", str(PYTHON_FILE)]


@pytest.fixture(scope="module")
def own_server():
    # As in a container.
    with running_server(env={"DEBUG_SERVER_LOAD": f"{JSON_FILE}:{PYTHON_FILE}"}) as server:
        yield server


@pytest.fixture
def connect(own_server):
    return lambda variant, era="legacy", **options: Client(f"{own_server.url}/variant/{variant}/mcp", era, **options)


def test_a_status_headers_and_a_body(connect, era):
    client = connect("my-busy", era)
    response = client.post(client.call_message())
    assert (response.status_code, response.headers["content-type"], response.content) == (503, "text/plain", b"busy")
    assert "debug-tool" in client.tools()


def test_a_patch_changes_its_place_alone(own_server, connect, era):
    good = Client(f"{own_server.url}/mcp", era).result("tools/list")
    good["tools"][0]["title"] = 7
    assert connect("my-title", era).result("tools/list") == good


def test_the_result_that_is_kept_is_the_patched_one(own_server, era):
    run = own_server.new_run()
    result = Client(f"{run}/mcp", era).call(variant="my-text")
    assert result["content"][0]["text"] == "Grüezi"
    journal = f"{own_server.url}/api/runs/{run.rpartition('/')[2]}/journal"
    seq = http.get(journal).json()["entries"][-1]["seq"]
    assert http.get(f"{journal}/{seq}/result").json()["result"] == result


def test_a_notification_a_handshake_and_a_get(own_server, connect):
    accepted = connect("my-accepted").notify("notifications/initialized")
    assert (accepted.status_code, accepted.content) == (200, b'{"ok":true}')
    old = connect("my-old")
    assert (old.discovery["protocolVersion"], old.session) == ("2025-06-18", None)
    refused = http.get(f"{own_server.url}/variant/my-no-stream/mcp")
    assert (refused.status_code, refused.text) == (404, "Cannot GET /mcp")


@pytest.mark.parametrize(
    ("variant", "method", "said"),
    [
        (
            "my-miss",
            "tools/list",
            "variants.json: variants[7].patch[0] does not apply: the reply has no /result/tools/99",
        ),
        ("my-call-miss", "tools/call", 'variants[8].patch[0] does not apply: /jsonrpc is "2.0"'),
        ("mine-broken", "tools/call", "variants.py: line 14: KeyError"),
        ("mine-early", "ping", "variants.py: line 19: ZeroDivisionError"),
    ],
)
def test_a_variant_that_cannot_act_tells_the_host_and_the_terminal(own_server, connect, variant, method, said):
    assert said in connect(variant, handshake=False).reply(method, {"name": "debug-tool"})["error"]["message"]
    wait_for(lambda: said in own_server.output)


def test_the_catalogue_shows_the_exchange_of_any_method(own_server):
    listed = {each["id"]: each for each in http.get(f"{own_server.url}/api/variants").json()}
    assert listed["my-busy"]["legality"] == {"legacy": "unstated", "modern": "unstated"}
    for variant, change in [
        ("my-prompts", "null"),
        ("my-no-stream", "404"),
        ("my-accepted", "200"),
        ("my-busy", "503"),
    ]:
        shown = http.get(f"{own_server.url}/api/variants/{variant}/exchange").json()
        assert any(line[0] == "+" and change in line for line in shown["steps"][shown["curlStep"]]["difference"])


def test_stdio_is_not_spoilt_by_what_the_file_prints():
    with stdio_client("legacy", *LOAD, "--variant", "mine-shouting") as client:
        assert text_of(client.call()).isupper()


def test_show_fails_if_the_patch_does_not_apply():
    done = run_command("show", "my-miss", *LOAD)
    assert done.returncode == 2 and "does not apply" in done.stderr


def test_a_host_is_graded_and_is_not_blamed_for_the_file(tmp_path):
    report = tmp_path / "report.json"
    only = "my-busy,my-title,my-text,my-accepted,my-miss,my-call-miss,mine-shouting,mine-broken"
    done = run_command("test", "--driver", "python-sdk", "--only", only, "--json", report, *LOAD)
    results = {each["id"]: each for each in json.loads(report.read_text())["results"]}
    verdicts = [results[name]["verdict"] for name in only.split(",")]
    assert verdicts == ["info", "warn", "pass", "not-applicable", "error", "error", "pass", "error"]
    assert done.returncode != 0 and "does not apply" in results["my-miss"]["evidence"]
    assert f"--load {JSON_FILE}" in results["my-busy"]["reproduce"]


def test_a_host_on_stdio_is_held_to_a_baseline_that_has_them(tmp_path):
    baseline, report = tmp_path / "baseline.json", tmp_path / "report.json"
    words = ["test", "--driver", "python-sdk", "--transport", "stdio", "--baseline", baseline, "--json", report]
    words += ["--only", "my-title,mine-shouting,my-busy", *LOAD]
    assert run_command(*words, "--update-baseline").returncode == 0
    assert "my-title" in baseline.read_text() and run_command(*words).returncode == 0
    verdicts = {each["id"]: each["verdict"] for each in json.loads(report.read_text())["results"]}
    assert [verdicts[name] for name in ("my-title", "mine-shouting", "my-busy")] == ["warn", "pass", "not-applicable"]


def test_a_server_that_lacks_them_is_refused(server):
    done = run_command("test", "--driver", "python-sdk", "--only", "my-busy", "--server", server.url, *LOAD)
    assert done.returncode == 2 and "has no variant my-busy" in done.stdout + done.stderr


def test_the_pytest_plugin(tmp_path):
    (tmp_path / "test_host.py").write_text(
        "import httpx2, pytest\n"
        "@pytest.mark.debug_server_variants('my-no-stream')\n"
        "def test_it(debug_server, debug_server_variant):\n"
        "    assert httpx2.get(debug_server.variant_url(debug_server_variant), trust_env=False).status_code == 404\n"
    )
    words = [sys.executable, "-m", "pytest", "-q", f"--debug-server-load={JSON_FILE}", "--rootdir", tmp_path, tmp_path]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout + done.stderr


def test_they_act_on_another_server_through_the_proxy_and_on_its_recording(tmp_path):
    with running_proxy(*LOAD, "--record", tmp_path / "bug.jsonl", "--", *EVERYTHING, "stdio") as proxy:

        def connect(variant):
            return Client(f"{proxy.url}/variant/{variant}/mcp", "legacy")

        assert connect("my-title").tools()["echo"]["title"] == 7
        client = connect("my-busy")
        assert client.post(client.call_message("echo", message="hi")).status_code == 503
        assert connect("my-accepted").notify("notifications/initialized").content == b'{"ok":true}'
        assert text_of(connect("mine-shouting").call("echo", message="hi")) == "ECHO: HI"
        assert "does not apply" in connect("my-miss").reply("tools/list")["error"]["message"]
        wait_for(lambda: "does not apply" in proxy.output)
    with running_proxy(tmp_path / "bug.jsonl", *LOAD, "--variant", "mine-shouting", command="replay") as replay:
        assert text_of(Client(f"{replay.url}/mcp", "legacy").call("echo", message="hi")) == "ECHO: HI"
        assert Client(f"{replay.url}/variant/my-title/mcp", "legacy").tools()["echo"]["title"] == 7
