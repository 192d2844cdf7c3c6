"""Real clients on a few task and stdio variants. `python -m tests.hosts.grid` runs them all."""

import sys

import pytest

from tests.hosts.testing import DRIVERS, Run, typescript

BOTH_SDKS = pytest.mark.parametrize("host", [typescript(1), ["--era", "modern", *typescript(2)]], ids=["1.x", "2.x"])


@BOTH_SDKS
def test_a_typescript_sdk_follows_tasks(host):
    run = Run("--only", "task-poll-slows,task-input,task-failed,task-unknown-status", *host)
    assert not run.having("error", "fail", "warn")
    assert run["task-poll-slows"] == run["task-input"] == ("pass", "intact")
    assert (run["task-failed"], run["task-unknown-status"]) == (("pass", "rejected"), ("info", "rejected"))


def test_a_host_without_tasks_is_not_blamed_and_stdio_variants_are_left_out_over_http():
    run = Run("--only", "task-optional,task-required,task-failed,stdio-crlf", "--driver", "python-sdk")
    assert run["task-optional"] == ("pass", "intact")
    assert run.having("not-applicable") >= {"task-required", "task-failed", "stdio-crlf"}
    assert "--transport stdio" in run.results["stdio-crlf"]["evidence"] and not run.having("error", "fail", "warn")


@pytest.mark.parametrize(
    ("host", "after_an_exit"),
    [(["--era", "modern", "--driver", "python-sdk"], "warn"), (typescript(1), "info")],
    ids=["python", "typescript"],
)
def test_an_sdk_on_stdio(host, after_an_exit):
    only = "stdio-banner,stdio-stderr-flood,stdio-exit-in-call,stdio-stays-alive"
    run = Run("--transport", "stdio", "--only", only, *host)
    assert {run[name][0] for name in ("stdin-framing", "stdin-shutdown", "stdio-stays-alive")} == {"pass"}
    assert (run["stdio-banner"], run["stdio-stderr-flood"]) == (("info", "intact"), ("pass", "intact"))
    # Neither starts the server again, which only the modern spec asks for.
    assert run["stdio-exit-in-call"] == (after_an_exit, "rejected")
    assert "Still working" not in run.output


@pytest.mark.parametrize(
    ("fault", "framing", "shutdown"),
    [
        ("blank-line", "fail", "pass"),
        ("header", "fail", "pass"),
        ("kills", "pass", "warn"),
        ("leaves", "pass", "warn"),
        ("lingers", "pass", "not-observed"),
    ],
)
def test_what_a_host_writes_and_how_it_ends_the_server(fault, framing, shutdown):
    host = [sys.executable, "-S", DRIVERS / "stdio_host.py", fault]
    run = Run("--transport", "stdio", "--only", "stdio-stays-alive", "--", *host)
    assert [run[name][0] for name in ("stdin-framing", "stdin-shutdown")] == [framing, shutdown], run.output
    assert run["stdio-stays-alive"] == (shutdown, "intact")
    assert run.having("fail", "warn") <= {"stdin-framing", "stdin-shutdown", "stdio-stays-alive"}
