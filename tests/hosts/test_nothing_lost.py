"""Live runs that lose entries or meet a stranger, and outputs that would destroy a file."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

from debug_server.cli import app
from debug_server.hosts.live import LiveServer, ServerError
from debug_server.hosts.own_run import OwnRun
from debug_server.report.baseline_file import Update, update_baseline
from debug_server.report.model import Report, Result
from tests.hosts.testing import Run, faulty
from tests.report.making import SAMPLE_BASELINE, SAMPLE_REPORT
from tests.support.client import HEADERS, Client, http, text_of
from tests.support.paths import ROOT
from tests.support.server import run_command, running_server
from tests.support.verdicts import Verdicts

FILES = {"--json": "r.json", "--junit": "r.xml", "--html": "r.html", "--markdown": "r.md"}
EVERY_FORMAT = [word for pair in FILES.items() for word in pair]
UPDATE = ["--baseline", "b.json", "--update-baseline"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def small():
    with running_server(env={"DEBUG_SERVER_MAX_JOURNAL_ENTRIES": "40", "DEBUG_SERVER_MAX_RUNS": "4"}) as server:
        yield server


def command(*words, status):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def careless_host(run):
    client = Client(f"{run}/mcp")
    client.post(client.call_message() | {"jsonrpc": "1.0"}, {"accept": "application/json"})
    return client


def flood(client):
    for _ in range(45):
        client.call("debug-refresh")


def assert_does_not_count(run, reason, *words):
    assert reason in command("report", run, *EVERY_FORMAT, *words, status=2)
    for name in FILES.values():
        assert reason in Path(name).read_text(), name
        Path(name).unlink()
    verdicts = Verdicts(run)
    assert reason in verdicts.report["unusable"] and verdicts.report["dropped"] and not verdicts.having("pass")
    assert reason in http.get(f"{run.replace('/run/', '/api/runs/')}/report?format=html").text


def test_another_runs_flood_leaves_a_hosts_failures_in_its_report(small):
    careless_host(run := small.new_run())
    flood(Client(f"{small.new_run()}/mcp"))
    assert "2 fail" in command("report", run, status=1)


def test_another_runs_large_results_leave_a_hosts_result_to_compare():
    with running_server(env={"DEBUG_SERVER_MAX_JOURNAL_BYTES": "500000"}) as server, LiveServer(server.url) as live:
        result = Client(live.endpoint("quiet")).call()
        for size in (300_000, 300_000, 900_000):
            Client(live.endpoint("busy")).call(resultSize=size)
        seq = live.journal("quiet")["entries"][0]["seq"]
        assert http.get(f"{server.url}/api/runs/quiet/journal/{seq}/result").json()["result"] == result


def test_a_run_that_pushed_out_its_own_failures_does_not_pass(small):
    flood(client := careless_host(run := small.new_run()))
    assert_does_not_count(run, "the journal was full")
    assert "does not count: the journal was full" in text_of(client.call("debug-report"))


def test_a_forgotten_run_does_not_count_before_or_after_its_next_call(small):
    client = Client(f"{(run := small.new_run())}/gallery/result/mcp")
    client.call("result-empty")
    command("report", run, *UPDATE, status=0)
    before = files()
    for _ in range(4):
        Client(f"{small.new_run()}/mcp").call()
    assert_does_not_count(run, "too many runs", "--client", "test", "--only", "result")
    client.call("result-meta-only")
    assert_does_not_count(run, "too many runs", *UPDATE, "--allow-drop")
    assert files() == before


def test_the_pytest_fixture_gives_no_verdict_on_a_run_that_lost_entries(small):
    with LiveServer(small.url) as live:
        run = OwnRun(live, "test")
        (client := Client(run.url)).call()
        assert run.result("header-accept").verdict == "pass"
        flood(client)
        for read in (run.report, lambda: run.result("header-accept")):
            with pytest.raises(ServerError, match="does not count: the journal was full"):
                read()


def test_a_test_that_lost_entries_writes_no_baseline(tmp_path):
    words = ["--only", "result-empty,tool-paginated", "--baseline", tmp_path / "b.json", "--update-baseline"]
    done = Run(*words, *faulty(), env={"DEBUG_SERVER_MAX_JOURNAL_ENTRIES": "2"})
    assert (done.status, files()) == (2, {})
    assert "the journal was full" in done.report["unusable"]


def test_a_strangers_call_does_not_replace_a_baseline(server):
    Client(f"{(run := server.new_run())}/gallery/result/mcp").call("result-empty")
    command("report", run, *UPDATE, status=0)
    before = files()
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "debug-tool"}}
    http.post(f"{run}/mcp", json=call, headers=HEADERS | {"user-agent": "curl/8.5.0"})
    assert "for the client 'test-client', and this run is for 'curl'" in command("report", run, *UPDATE, status=2)
    command("report", run, *UPDATE, "--client", "test-client", status=0)
    assert files() == before

    # As an earlier release wrote it.
    Path("b.json").write_text(json.dumps({"format": 1, "entries": json.loads(before["b.json"])["entries"]}))
    assert "did not observe" in command("report", run, *UPDATE, status=2)


def test_updates_at_the_same_time_are_all_kept():
    def update(name):
        report = Report(host="host", results=[Result(id=name, verdict="pass")])
        update_baseline(Path("b.json"), report, name.__eq__, Update())

    names = [f"variant-{number}" for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(update, names))
    assert list(files()) == ["b.json"]
    assert json.loads(files()["b.json"])["entries"].keys() == set(names)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["test", "--json", "host.py", "--", sys.executable, "host.py"], "it is being read"),
        (["test", "--json", "host.py", "--", sys.executable, "-m", "host"], "did not write"),
        (["test", "--html", "v.html", "--driver", "python-sdk"], "did not write"),
        (["serve", "--stdio", "--view", "v.html", "--log-file", "./v.html"], "it is being read"),
        (["serve", "--stdio", "--log-file", "b.json"], "it is a baseline"),
    ],
)
def test_an_output_that_would_destroy_a_file_is_refused(tmp_path, words, cause):
    Path("host.py").write_text("print('host')")
    Path("v.html").write_text("<!doctype html><p>view")
    shutil.copy(SAMPLE_BASELINE, "b.json")
    before = files()
    done = run_command(*words, cwd=tmp_path, input="", env={"PYTHONPATH": str(ROOT)})
    assert (done.returncode, cause in done.stderr, files()) == (2, True, before), done.stderr


def test_a_command_that_does_not_exist_leaves_the_earlier_reports(tmp_path):
    command("report", SAMPLE_REPORT, *EVERY_FORMAT, status=1)
    before = files()
    done = run_command("test", *EVERY_FORMAT[:6], "--", "no-such-program", cwd=tmp_path, env={"PYTHONPATH": str(ROOT)})
    assert "no-such-program did not start" in done.stderr and done.stderr.count("still contains an earlier run's") == 3
    assert (done.returncode, files()) == (2, before)
