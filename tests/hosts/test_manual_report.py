"""`debug-server report` on a live run, in which a host on the official AppBridge works through a gallery."""

import json
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from debug_server.hosts.live import LiveServer
from debug_server.hosts.manual_report import run_report
from tests.report.making import SAMPLE_BASELINE
from tests.support.appbridge import AppBridgeHost, appbridge_site
from tests.support.client import Client
from tests.support.reference_view import expect_step
from tests.support.server import run_command, running_server

DROP_META = """() => {
  const call = host.client.callTool.bind(host.client);
  host.client.callTool = async (params) => ({ ...(await call(params)), _meta: undefined });
}"""


@pytest.fixture(scope="module")
def site():
    with appbridge_site() as url:
        yield url


@contextmanager
def host_at(browser, site, url):
    with browser.new_context() as context:
        yield AppBridgeHost(context.new_page(), site).connect(url)


def use(host, tool, arguments=None):
    view = host.open(arguments, tool)
    expect_step(view, "result")
    expect(view.locator("html")).to_have_attribute("data-report", "sent")


def results_of(base):
    with LiveServer(base) as live:
        return {result.id: result for result in run_report(live, live.named_run).results}


def test_a_host_that_starts_dropping_meta_is_caught(server, browser, site, tmp_path):
    def work_through_gallery(fault=None):
        base = server.new_run()
        with host_at(browser, site, f"{base}/gallery/result/mcp") as host:
            host.page.evaluate(fault or "0")
            use(host, "result-meta-only")
            use(host, "result-channels-differ")
        return ["report", "--server", base, "--baseline", tmp_path / "baseline.json"]

    assert run_command(*work_through_gallery(), "--update-baseline").returncode == 0
    entries = json.loads((tmp_path / "baseline.json").read_text())["entries"]
    assert entries["result-meta-only"]["verdict"] == "info"
    assert "result-empty" not in entries

    same = run_command(*work_through_gallery(), "--only", "result,output-meta")
    assert same.returncode == 0, same.stdout

    broken = run_command(*work_through_gallery(DROP_META), "--json", "-")
    assert broken.returncode == 1
    report = json.loads(broken.stdout)
    assert {"result-meta-only", "output-meta"} <= {
        each["id"] for each in report["changes"] if each["kind"] == "regressed"
    }
    assert all(result["reproduce"] for result in report["results"] if result["verdict"] == "fail")


def test_a_later_good_call_does_not_hide_a_bad_one(server, browser, site):
    base = server.new_run()
    for fault in (DROP_META, "0"):
        with host_at(browser, site, f"{base}/mcp") as host:
            host.page.evaluate(fault)
            use(host, "debug-tool", {"variant": "result-many-blocks"})
    assert results_of(base)["result-many-blocks"].verdict == "warn"


def test_a_view_that_was_only_shown_in_the_good_one_is_not_met(server, browser, site):
    base = server.new_run()
    with host_at(browser, site, f"{base}/mcp") as host:
        use(host, "debug-tool", {"variant": "view-wrong-mime"})
    result = results_of(base).get("view-wrong-mime")
    assert result is None or result.verdict == "not-observed"


def test_silence_is_never_a_pass(server, era):
    base = server.new_run()
    Client(f"{base}/gallery/result/mcp", era).call("result-empty")
    Client(f"{base}/variant/schema-ref/mcp", era).tools()
    results = results_of(base)
    assert [(results[name].verdict, results[name].outcome) for name in ("result-empty", "schema-ref")] == [
        ("not-observed", {"call": "not-observed", "request": "done", "reached": "called"}),
        ("not-observed", {"call": "not-made"}),
    ]


def test_a_call_past_a_limit_spoils_no_other_variant(server):
    base = server.new_run()
    client = Client(f"{base}/gallery/result/mcp")
    assert client.call("result-many-blocks", delayMs=10**9)["isError"]
    client.call("result-empty")
    assert results_of(base)["result-empty"].verdict == "not-observed"


def test_choosing_a_client_and_a_run(server):
    base = server.new_run()
    run = base.rpartition("/")[2]
    Client(f"{base}/gallery/result/mcp", name="Alpha Host").call("result-empty")
    Client(f"{base}/mcp", name="Beta Host").call()

    def report(*flags):
        return run_command("report", "--json", "-", *flags, env={"DEBUG_SERVER_PORT": str(server.port)})

    latest, chosen = report("--run", run), report(f"{base}/mcp", "--client", "alpha")
    assert json.loads(latest.stdout)["host"].startswith("Beta Host")
    assert "Alpha Host" in latest.stderr
    assert ['"result-empty"' in done.stdout for done in (latest, chosen)] == [False, True]
    for done, cause in [
        (report("--run", run, "--client", "host"), "several clients"),
        (report("--run", run[:-1]), run),
    ]:
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr


def test_a_host_that_only_connected_does_not_empty_a_baseline(server, tmp_path):
    base, baseline = server.new_run(), tmp_path / "baseline.json"
    shutil.copy(SAMPLE_BASELINE, baseline)
    Client(f"{base}/mcp").tools()
    done = run_command("report", base, "--baseline", baseline, "--update-baseline")
    assert (done.returncode, baseline.read_bytes()) == (2, SAMPLE_BASELINE.read_bytes())
    assert "never called the tool" in done.stderr


def test_a_run_that_the_journal_has_cut_is_no_baseline(tmp_path):
    with running_server(env={"DEBUG_SERVER_MAX_JOURNAL_ENTRIES": "2"}) as small:
        for _ in range(3):
            Client(f"{small.url}/mcp").call()
        done = run_command("report", small.url, "--baseline", tmp_path / "b.json", "--update-baseline")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "dropped" in done.stderr
