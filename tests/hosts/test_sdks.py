"""The official SDK clients over the catalogue. docs/reference/host-grid.md explains each that is listed here."""

import json

import pytest

from debug_server.variants import CATALOGUE
from tests.hosts.testing import Run, typescript
from tests.support.kinds import SAMPLE

# A client with no views reads none.
WITHOUT_VIEWS = {variant.id for variant in SAMPLE if not variant.has_own_view}
BATCHES = {"era-batch-requests", "era-batch-response"}


def choked_on(run):
    """The legal variants that ended in a fail or a warning."""
    era = run.report["era"]
    return {
        name for name in run.having("fail", "warn") & CATALOGUE.keys() if CATALOGUE[name].legality[era] != "violation"
    }


def test_the_python_sdk_over_the_whole_catalogue():
    run = Run("--driver", "python-sdk")
    assert run.results.keys() >= CATALOGUE.keys()
    assert not run.having("error")
    assert choked_on(run) == {"sse-bom", "era-batch-requests"}
    assert run.having("fail") == {"result-unknown-result-type", "sse-bom", "era-batch-requests", "batch-receive"}
    assert run.status == 1
    assert run["size-5m"] == ("pass", "intact")
    assert run.outcome("http-hang") == {"call": "hung", "next-call": "works"}
    assert run.outcome("http-truncated") == {"call": "rejected", "next-call": "failed"}
    assert [name for name in run.having("not-observed") if name in CATALOGUE and CATALOGUE[name].uses] == []
    assert run.outcome("resource-updated")["uses"] == "intact, told, intact"
    assert run.outcome("flow-cancel")["cancellation"] == "sent"
    assert run.having("not-observed") >= {name for name, each in CATALOGUE.items() if each.has_own_view}


@pytest.mark.parametrize(
    ("host", "choked"),
    [
        (
            typescript(1),
            {
                "sse-cr",
                "sse-no-reply",
                "sse-cut",
                "sse-unterminated",
                "http-session-expired",
                "sse-resume-refused",
                "resource-local-time",
                *BATCHES,
            },
        ),
        (["--era", "modern", *typescript(2)], {"sse-cr", "resource-local-time", *BATCHES}),
    ],
    ids=["1.x", "2.x"],
)
def test_a_typescript_sdk_over_a_variant_of_each_kind(host, choked):
    """Each variant starts Node. `make grid` runs them all."""
    run = Run("--only", ",".join({*WITHOUT_VIEWS, *choked, "size-5m", "result-big-integers"}), *host)
    assert not run.having("error")
    assert choked_on(run) == choked
    assert run["size-5m"] == ("pass", "intact")
    assert run.outcome("result-big-integers")["changes"] == "changed /structuredContent/integers/*"
    assert run.outcome("resource-updated")["uses"] == "intact, told, intact"


def test_two_runs_give_the_same_baseline_with_no_port_or_sample_data(tmp_path):
    only = "error,era,tool-list-changed,http-get-405,http-redirect-loop,http-session-expired,flow-cancel,sse-plain"
    files = [tmp_path / "first.json", tmp_path / "second.json"]
    for file, jobs in zip(files, (1, 16), strict=True):
        words = ["--era", "legacy", "--only", only, "--jobs", jobs, "--baseline", file, "--update-baseline"]
        assert Run("--driver", "python-sdk", *words).status == 0
    first, second = (file.read_text() for file in files)
    assert first == second
    assert json.loads(first)["entries"]["http-get-405"]["verdict"] == "pass"
    assert not any(text in first for text in ("127.0.0.1", "TEXT-", "test-"))
