"""`debug-server test -- COMMAND`, against a host with one fault at a time."""

import asyncio
import json
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from debug_server.hosts.drivers.command import Command
from debug_server.hosts.live import LiveServer
from debug_server.hosts.runner.suite import Plan, Runner
from debug_server.hosts.runner.trial import Patience
from debug_server.variants import CATALOGUE
from tests.hosts.testing import Run, faulty
from tests.support.client import TOKEN
from tests.support.paths import COMMAND, ROOT
from tests.support.server import run_command, running_server, wait_for

PLAIN = "result-many-blocks"


@pytest.fixture
def run(server):
    return lambda only, *words: Run("--server", server.url, "--only", only, *words)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("fault", "variant", "verdict", "outcome"),
    [
        ("", PLAIN, "pass", {"call": "intact", "next-call": "works"}),
        ("chatters", PLAIN, "pass", {"call": "intact"}),
        ("rejects", PLAIN, "warn", {"call": "rejected"}),
        ("rejects", "result-empty", "info", {"call": "rejected"}),
        ("rejects", "result-content-null", "info", {"call": "rejected"}),
        ("crashes", "result-content-null", "fail", {"call": "crashed"}),
        ("garbles-the-middle", "size-over-150k", "warn", {"call": "changed", "changes": "changed /content/*/text"}),
        ("garbles-the-middle", "size-5m", "warn", {"call": "changed", "changes": "changed /content/*/text"}),
        ("", "http-500", "pass", {"call": "rejected", "next-call": "works"}),
        ("invents", "error-internal", "warn", {"call": "delivered"}),
        ("calls-once", "error-internal", "not-observed", {"call": "rejected", "next-call": "not-observed"}),
        ("claims-recovery", "error-internal", "not-observed", {"next-call": "not-observed"}),
        ("stays-broken", "error-internal", "warn", {"next-call": "failed"}),
        ("tells-model", PLAIN, "pass", {"call": "delivered", "model": "text"}),
        ("tells-model-all", PLAIN, "warn", {"model": "_meta, text"}),
        ("silent", PLAIN, "not-observed", {"call": "not-observed"}),
        ("pretends", PLAIN, "not-observed", {"call": "not-observed"}),
        ("never-lists", "schema-ref", "not-observed", {"call": "intact"}),
        ("loops", "schema-ref", "warn", {"call": "hung-before-call"}),
        ("gives-up", PLAIN, "not-observed", {"call": "rejected-before-call"}),
        ("gives-up", "rpc-null-result", "not-observed", {"call": "rejected-before-call"}),
        ("gives-up", "schema-output-missing", "not-observed", {"call": "rejected-before-call"}),
        ("flags-an-error", PLAIN, "warn", {"call": "changed", "changes": "added /isError"}),
        ("raises-tool-errors", "error-several-blocks", "info", {"call": "rejected"}),
        ("rejects", "error-several-blocks", "warn", {"call": "rejected"}),
        ("", "schema-output-mismatch", "warn", {"call": "intact"}),
        ("warns", "schema-output-mismatch", "info", {"call": "intact", "warning": "given"}),
        ("warns", "result-unknown-result-type", "fail", {"call": "intact"}),
        ("says-no-error", PLAIN, "pass", {"call": "intact"}),
        # It sends no header for the parameter, so the error that it gets is its own doing.
        ("", "tool-header-param", "fail", {"call": "rejected"}),
    ],
)
def test_what_a_host_does_is_recorded_and_graded(server, fault, variant, verdict, outcome):
    host = Command(list(map(str, faulty(fault)[1:])))
    plan = Plan([CATALOGUE[variant]], Patience(quiet=12, total=120), reproduce=str)
    with LiveServer(server.url, TOKEN) as live:
        _control, result, *_checks = asyncio.run(Runner(live, host, plan, lambda _: None).report()).results
    assert (result.id, result.verdict) == (variant, verdict), result.evidence
    assert result.outcome.items() >= outcome.items()


def test_the_wait_for_a_command_that_lingers_is_not_its_silence(run):
    assert run(PLAIN, "--patience", 2, *faulty("lingers"))[PLAIN] == ("pass", "intact")


def test_a_command_that_says_nothing_is_told_what_to_print(run):
    assert '"result", "error" or "model"' in run(PLAIN, *faulty("silent")).results[PLAIN]["evidence"]


def test_a_refusal_at_a_limit_of_ours_is_not_held_against_the_host():
    done = Run("--only", "size-5m", *faulty(), env={"DEBUG_SERVER_MAX_LARGE_REPLY_BYTES": "1000"})
    assert (done.status, done["size-5m"]) == (2, ("error", "not-observed"))
    assert "DEBUG_SERVER_MAX_LARGE_REPLY_BYTES" in done.results["size-5m"]["evidence"]


def test_a_server_whose_control_is_not_known_good_is_refused():
    with running_server("--variant", "error-internal") as bent:
        done = Run("--server", bent.url, "--only", PLAIN, *faulty())
    assert (done.status, done.results) == (2, {})
    assert "error-internal is active" in done.output


def test_a_server_with_a_view_of_its_own_is_refused(tmp_path):
    (view := tmp_path / "view.html").write_text("<!doctype html>")
    with running_server("--view", str(view)) as custom:
        done = Run("--server", custom.url, "--only", PLAIN, *faulty())
    assert (done.status, done.results) == (2, {})
    assert "--view" in done.output


def test_a_variant_that_the_host_never_met_does_not_pass(run):
    unmet = {
        "view-blob",
        "bridge-noise",
        "tool-model-only",
        "http-notification-200",
        "flow-progress",
        "flow-list-changed",
    }
    unfit = {"http-get-405", "flow-elicitation", "flow-ignores-cancel"}
    done = run(",".join(unmet | unfit), *faulty())
    assert done.having("not-observed") >= unmet
    assert done.having("not-applicable") >= unfit
    # A host without views is spared the variants that change the view alone.
    assert {name for name in unmet if not done.outcome(name)} == {"view-blob", "bridge-noise"}
    assert done.status == 2
    assert "reached none of the selected variants" in done.output


def test_a_host_that_leaves_a_cursor_unused_is_warned(run):
    assert run("tool-paginated", *faulty())["tool-paginated"] == ("warn", "intact")


def test_a_host_that_starts_dropping_meta_is_caught(tmp_path):
    baseline = tmp_path / "baseline.json"
    words = ["--only", f"{PLAIN},result-meta-only,error-internal", "--baseline", baseline]
    assert Run(*words, "--update-baseline", *faulty()).status == 0
    saved = baseline.read_bytes()
    assert Run(*words, *faulty()).status == 0

    broken = Run(*words, *faulty("drops-meta"))
    assert broken.status == 1
    assert (broken["known-good"], broken["result-meta-only"]) == (("warn", "changed"),) * 2
    assert (broken[PLAIN], broken.results[PLAIN]["causedBy"]) == (("info", "changed"), ["known-good"])
    assert broken.outcome(PLAIN)["changes"] == "dropped /_meta"
    assert {change["id"] for change in broken.report["changes"]} == {"known-good", PLAIN, "result-meta-only"}
    assert baseline.read_bytes() == saved

    again = run_command(*shlex.split(broken.results["result-meta-only"]["reproduce"])[1:])
    assert again.returncode == 0
    assert "/result/_meta dropped" in again.stdout


def test_a_change_from_rejected_to_hung_counts_and_leaves_no_process(run, tmp_path):
    baseline, pids = tmp_path / "baseline.json", tmp_path / "pids"
    pids.mkdir()
    assert run(PLAIN, "--baseline", baseline, "--update-baseline", *faulty("rejects")).status == 0
    hung = run(PLAIN, "--baseline", baseline, "--patience", 4, *faulty("hangs", pids))
    assert (hung.status, hung[PLAIN]) == (1, ("warn", "hung"))
    assert len(list(pids.iterdir())) == 2
    wait_for(lambda: all(is_gone(int(file.name)) for file in pids.iterdir()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_process_and_no_baseline(tmp_path, number):
    pids, baseline = tmp_path / "pids", tmp_path / "baseline.json"
    pids.mkdir()
    words = ["test", "--only", "error", "--patience", "200", "--baseline", baseline, "--update-baseline"]
    with subprocess.Popen([*COMMAND, *words, *faulty("hangs", pids)], cwd=ROOT, stderr=subprocess.PIPE) as process:
        wait_for(lambda: len(list(pids.iterdir())) >= 4, 120)
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert b"interrupted" in process.communicate(timeout=120)[1]
    assert process.returncode == 2
    assert not baseline.exists()
    wait_for(
        lambda: all(
            is_gone(pid) for pid in [*(int(file.name) for file in pids.iterdir()), *(each.pid for each in descendants)]
        )
    )


def test_a_host_that_never_connects_has_nothing_observed(run):
    done = run(PLAIN, *faulty("never-connects"))
    assert (done.status, done.results) == (2, {})
    assert "never connected" in done.output


def test_the_words_are_filled_in_once_and_no_shell_reads_them(run, tmp_path):
    record = "import json, os, sys; open(sys.argv[1], 'w').write(json.dumps([sys.argv[2:], dict(os.environ)]))"
    run(
        PLAIN,
        "--",
        sys.executable,
        "-c",
        record,
        tmp_path / "seen",
        "--url={url}",
        "{tool}",
        "{arguments}",
        "{x} $HOME",
    )
    words, env = json.loads((tmp_path / "seen").read_text())
    assert words == [f"--url={env['MCP_URL']}", "debug-tool", "{}", "{x} $HOME"]
    assert (env["MCP_TOOL"], env["MCP_ARGUMENTS"], env["MCP_VARIANT"]) == ("debug-tool", "{}", "none")


def test_a_hosts_words_cannot_work_the_terminal(run):
    output = run(PLAIN, *faulty("rejects")).output
    assert "thanks" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name one host"),
        (["--driver", "reference", "--", "true"], "name one host"),
        (["node", "host.js"], "name one host"),
        (["--driver", "inspecter"], "Try inspector"),
        (["--driver", "no_such_module:Host"], "No module named 'no_such_module'"),
        (["--driver", "json:nothing"], "has nothing named"),
        (["--driver", "collections:Counter"], "is not a debug_server.hosts.driver.Driver"),
        (["--only", "sse,result-emty", "--", "true"], "result-empty"),
        (["--only", "", "--", "true"], "selects nothing"),
        (["--era", "2025", "--", "true"], "legacy or modern"),
        (["--era", "legacy", *faulty()], "spoke the modern era"),
        (["--", "no-such-program"], "no-such-program did not start"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(server, words, cause):
    done = Run("--server", server.url, *words)
    assert done.status == 2
    assert cause in done.output
