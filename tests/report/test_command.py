"""`debug-server report` on saved files, and with it the options that `test` shares."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from debug_server.cli import app
from tests.report.making import SAMPLE_BASELINE, SAMPLE_REPORT
from tests.support.server import run_command

BASELINE = Path("baseline.json")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE_REPORT, "report.json")
    shutil.copy(SAMPLE_BASELINE, BASELINE)


def report(words, status):
    done = CliRunner().invoke(app, ["report", *words.split()], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def edit_report(name, **fields):
    saved = json.loads(Path("report.json").read_bytes())
    for result in saved["results"]:
        result |= fields if name in (result["id"], "*") else {}
    Path("report.json").write_text(json.dumps(saved))


def entries(path=BASELINE):
    return json.loads(Path(path).read_bytes())["entries"]


def test_with_no_baseline_a_fail_exits_1_and_says_how_to_reproduce_it():
    command = "debug-server test --driver sample:Host --only result-meta-only"
    assert command in report("report.json --json out/r.json --junit r.xml --html r.html --markdown r.md", 1)
    assert all(command in Path(name).read_text() for name in ("out/r.json", "r.xml", "r.html"))
    assert "**fail (changed)**" in Path("r.md").read_text()
    report("report.json --only sse", 0)


def test_a_baseline_accepts_a_known_fail_and_catches_a_new_outcome():
    assert "no differences" in report("report.json --baseline baseline.json", 0)
    edit_report("sse-cut", evidence="other words")
    report("report.json --baseline baseline.json", 0)
    edit_report("sse-cut", outcome={"call": "hung"})
    assert "call: rejected -> hung" in report("report.json --baseline baseline.json --json r.json", 1)
    assert [change["kind"] for change in json.loads(Path("r.json").read_text())["changes"]] == ["changed"]
    assert BASELINE.read_bytes() == SAMPLE_BASELINE.read_bytes()
    report("report.json --baseline baseline.json --update-baseline", 0)
    report("report.json --baseline baseline.json", 0)


def test_the_first_baseline_must_be_asked_for():
    assert "add --update-baseline" in report("report.json --baseline new/b.json", 2)
    report("report.json --baseline new/b.json --update-baseline", 0)
    assert Path("new/b.json").read_bytes() == SAMPLE_BASELINE.read_bytes()


def test_only_misses_a_stale_entry_inside_the_selection_and_keeps_the_rest():
    stale = entries() | {"result-gone": {"verdict": "pass"}, "http-gone": {"verdict": "pass"}}
    BASELINE.write_text(json.dumps({"format": 1, "entries": stale}))
    report("report.json --baseline baseline.json --only sse --json part.json", 0)
    report("part.json --baseline baseline.json", 0)
    assert "1 no longer observed" in report("report.json --baseline baseline.json --only result", 1)
    report("report.json --baseline baseline.json --only result --update-baseline --allow-drop", 0)
    assert entries().keys() == stale.keys() - {"result-gone"}


def test_a_run_that_observed_nothing_never_touches_a_baseline():
    edit_report("*", verdict="not-observed")
    assert "nothing was observed" in report("report.json --baseline baseline.json --update-baseline --junit r.xml", 2)
    assert BASELINE.read_bytes() == SAMPLE_BASELINE.read_bytes()
    assert "<error" in Path("r.xml").read_text()


def test_an_update_that_drops_what_was_observed_must_be_asked_for():
    edit_report("result-empty", verdict="not-observed")
    assert "--update-baseline --allow-drop" in report("report.json --baseline baseline.json", 1)
    for flag in ("", "--allow-other-client"):
        said = report(f"report.json --baseline baseline.json --update-baseline --junit r.xml {flag}", 2)
        assert "did not observe 1 of its entries (result-empty)" in said and "<error" in Path("r.xml").read_text()
    assert BASELINE.read_bytes() == SAMPLE_BASELINE.read_bytes()
    report("report.json --baseline baseline.json --update-baseline --only sse", 0)
    report("report.json --baseline baseline.json --update-baseline --allow-drop", 0)
    assert entries()["result-empty"]["verdict"] == "not-observed"


@pytest.mark.parametrize(
    ("first", "upgraded"),
    [
        ({"clientName": "Host", "client": "Host 1.0"}, {"clientName": "host", "client": "host nightly"}),
        ({"client": "Host 1.0"}, {"clientName": "Host"}),
        ({"run": "a", "host": "curl/8.5.0"}, {"run": "b", "host": "curl/8.11.1"}),
        ({"clientName": "app (via mcp-remote 0.1.29)"}, {"clientName": "app (via mcp-remote 0.2.0)"}),
    ],
)
def test_a_baseline_follows_its_client_through_versions_and_refuses_another(first, upgraded):
    def update(about, status, flags=""):
        Path("run.json").write_text(json.dumps(json.loads(SAMPLE_REPORT.read_bytes()) | about))
        return report(f"run.json --baseline baseline.json --update-baseline {flags}", status)

    update(first, 0)
    update(upgraded, 0)
    saved = BASELINE.read_bytes()
    assert "this run is for 'other'" in update({"clientName": "other"}, 2, "--allow-drop")
    assert "this run is for 'other'" in report("run.json --baseline baseline.json", 0)
    assert BASELINE.read_bytes() == saved
    update({"clientName": "other"}, 0, "--allow-other-client")
    assert json.loads(BASELINE.read_bytes())["client"] == "other"


def test_a_read_only_baseline_is_compared_but_not_updated():
    BASELINE.chmod(0o444)
    report("report.json --baseline baseline.json", 0)
    edit_report("sse-cut", outcome={"call": "hung"})
    assert "read-only" in report("report.json --baseline baseline.json --update-baseline", 2)
    assert BASELINE.read_bytes() == SAMPLE_BASELINE.read_bytes()


def test_an_older_report_of_a_run_that_lost_entries_does_not_count():
    Path("cut.json").write_text(json.dumps(json.loads(SAMPLE_REPORT.read_bytes()) | {"dropped": 3}))
    assert "dropped 3" in report("cut.json --only sse", 2)
    assert "dropped 3" in report("report.json --baseline cut.json", 2)


def test_a_saved_run_that_did_not_count_never_does():
    saved = json.loads(SAMPLE_REPORT.read_bytes()) | {"unusable": "the run was interrupted"}
    Path("cut.json").write_text(json.dumps(saved))
    assert "interrupted" in report("cut.json --baseline baseline.json --update-baseline", 2)
    assert "interrupted" in report("report.json --baseline cut.json", 2)
    assert "interrupted" in report("report.json cut.json", 2)


def test_our_own_failure_exits_2():
    edit_report("sse-cut", verdict="error")
    assert "--update-baseline" not in report("report.json --baseline baseline.json --html r.html", 2)
    assert "could not be graded" in Path("r.html").read_text()
    assert "1 new" in report("baseline.json --baseline report.json", 0)
    assert "sse-cut" in report("report.json --baseline baseline.json --update-baseline", 2).splitlines()[-1]
    assert entries() == entries(SAMPLE_BASELINE)


def test_a_report_and_a_baseline_can_stand_for_each_other():
    assert "no differences" in report("baseline.json --baseline report.json", 0)
    assert "The hosts do not differ." in report("baseline.json report.json --differences", 0)


def test_several_files_make_a_grid():
    edit_report("sse-cut", verdict="warn", outcome={"call": "hung"})
    assert "info (rejected)  warn (hung)" in report("baseline.json report.json --html g.html --markdown g.md", 0)
    assert "| sse-cut | info (rejected) | warn (hung) |" in Path("g.md").read_text()
    assert "<table" in Path("g.html").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("report.json --update-baseline", "needs --baseline"),
        ("report.json --json baseline.json --baseline ./baseline.json", "it is being read"),
        ("report.json --json baseline.json --baseline ./baseline.json --update-baseline", "both name"),
        ("report.json --json baseline.json", "it is a baseline"),
        ("baseline.json --markdown report.json", "not a Markdown report"),
        ("report.json --baseline baseline.json --allow-drop", "need --update-baseline"),
        ("report.json --html report.json", "it is being read"),
        ("report.json --junit .", "it is a folder"),
        ("report.json --junit baseline.json/r.xml", "is not a folder"),
        ("report.json --json --junit", "needs the name of a file"),
        ("baseline.json --baseline report.json --update-baseline", "is a report"),
        ("report.json baseline.json --junit r.xml", "take one report"),
        ("report.json --run claude", "not both"),
        ("report.json --only nothing-like-it", "selects nothing"),
        ("missing.json", "cannot read missing.json"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(words, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in report(words, 2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1, "findings": []}', "`debug-server check`"),
        ('{"format": 1, "eras": {}, "findings": []}', "`debug-server diff`"),
        ('{"format": 2, "entries": {}}', "format 2"),
        ('{"format": 1, "entries": {"a": {"verdict": "ok"}}}', "entries.a.verdict"),
        ('{"format": 1, "host": "h", "results": [{"id": "a"}, {"id": "a"}]}', "2 results for a"),
        ('{"format": 1}', "neither"),
        ("<<<<<<< HEAD", "not JSON"),
    ],
)
def test_another_kind_of_file_is_named_and_not_overwritten(text, cause):
    BASELINE.write_text(text)
    assert cause in report("baseline.json", 2)
    assert cause in report("report.json --baseline baseline.json --update-baseline", 2)
    assert BASELINE.read_text() == text


def test_a_file_on_standard_output_is_alone_there():
    done = run_command("report", SAMPLE_REPORT, "--json", "-", env={"PYTHONIOENCODING": "ascii"}, input="")
    assert json.loads(done.stdout)["host"] in done.stderr


def test_a_baseline_can_be_written_to_standard_output():
    done = run_command("report", SAMPLE_REPORT, "--baseline", "-", "--update-baseline")
    assert (done.returncode, done.stdout) == (0, SAMPLE_BASELINE.read_text())
