"""What `check` offers a CI job, and arguments as shells deliver them."""

import json

import pytest
from junitparser import JUnitXml

from debug_server.check import check
from tests.check.fake import Fake
from tests.support.server import free_port, run_command

WARNED = {"tool._meta": {"ui/resourceUri": "ui://weather/view.html"}}
BROKEN = {"item.mimeType": "<b>text/html</b>"}


def junit_cases(path):
    return {
        case.name: [type(each).__name__ for each in case.result] for suite in JUnitXml.fromfile(path) for case in suite
    }


def test_an_ignored_rule_fails_nothing_and_is_still_named(serve):
    checkup = check(serve(Fake(BROKEN)), ignore=["view.mime-*,schema"])
    assert checkup.ok and checkup.as_json()["ignored"] == ["view.mime-type"]
    assert "Ignored: view.mime-type." in checkup.summary
    assert "1 ignored" in next(stage.evidence for stage in checkup.stages if stage.id == "view")


def test_ignoring_why_nothing_answered_is_no_pass():
    checkup = check(f"127.0.0.1:{free_port()}", ignore=["*"])
    assert not checkup.ok and checkup.could_not_look


@pytest.mark.parametrize(("fail_on", "status", "ending"), [("error", 0, []), ("warning", 1, ["Failure"])])
def test_junit_fails_where_the_exit_status_does(serve, tmp_path, fail_on, status, ending):
    done = run_command("check", serve(Fake(WARNED)), "--fail-on", fail_on, "--junit", path := tmp_path / "r.xml")
    cases = junit_cases(path)
    assert (done.returncode, cases.pop("link.flat-key: forecast")) == (status, ending)
    assert (cases["html"], cases["browser"]) == ([], ["Skipped"]) and ["Failure"] not in cases.values()


def test_a_check_that_saw_nothing_is_an_error_in_junit_and_replaces_no_report(serve, tmp_path):
    nobody, path = f"127.0.0.1:{free_port()}", tmp_path / "r.xml"
    check(nobody, junit=path)
    assert junit_cases(path)["run"] == ["Error"]
    check(serve(Fake()), junit=path)
    before = path.read_text()
    done = run_command("check", nobody, "--junit", path)
    assert (done.returncode, path.read_text()) == (2, before) and "was kept" in done.stderr


def test_notes_are_folded_until_asked_for(serve):
    url = serve(Fake({"tool._meta": {}, "resources": []}))
    assert "add --notes" in (folded := run_command("check", url).stdout)
    assert "fix " not in folded and "fix " in run_command("check", url, "--notes").stdout


@pytest.mark.parametrize(
    "words",
    [
        ["--call", "forecast", '{"city": "Tromsø"}'],
        ["--call=forecast", "@arguments.json"],
        ["--call", 'forecast {"city": "Tromsø"}'],
        ["--call", "forecast=@arguments.json"],
    ],
)
def test_arguments_reach_the_tool_however_they_are_given(serve, tmp_path, words):
    (tmp_path / "arguments.json").write_text('{\r\n"city": "Tromsø"}\r\n', "utf-16")
    assert run_command("check", *words, serve(fake := Fake()), "--era", "modern", cwd=tmp_path).returncode == 0
    assert fake.called("tools/call")[0].params["arguments"] == {"city": "Tromsø"}


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        # As cmd.exe and Windows PowerShell deliver --call 't={"a": "b"}' and --header 'A: b'.
        (["localhost:1", "--call", "'t={a:", "b}'"], r'--call "t={\"key\": \"value\"}"'),
        (["localhost:1", "--call", "t={a: b}"], "--call t=@arguments.json"),
        (["localhost:1", "--header", "'A:", "b'"], "use double quotes"),
        (["localhost:1", "--call", "t=@gone.json"], "cannot read gone.json"),
        (["mcp.json"], "there is no file mcp.json"),
        (["server.py"], "-- python server.py"),
        (["sh", "server"], "put `--` before"),
        (["localhost:1", "--server", "a"], "settings file"),
        (["localhost:1", "--env", "A=b"], "--header instead"),
        (["--env", "UNSET_HERE", "--", "sh"], "--env UNSET_HERE=VALUE"),
        (["--cwd", "gone", "--", "sh"], "not a folder"),
        (["localhost:1", "--ignore", "view.mime"], "did you mean view.mime-type"),
        (["localhost:1", "--call", "t=@kept.json", "--save", "kept.json"], "it is being read"),
        (["localhost:1", "--save", "baseline.json"], "it is a baseline"),
        (["localhost:1", "--html", "kept.json"], "did not write"),
    ],
)
def test_a_mistake_in_the_arguments_gets_the_right_advice(tmp_path, words, advice):
    (kept := tmp_path / "kept.json").write_text("{}")
    (tmp_path / "baseline.json").write_text('{"format": 1, "entries": {}}')
    done = run_command("check", *words, cwd=tmp_path)
    assert (done.returncode, done.stdout, json.loads(kept.read_text())) == (2, "", {})
    assert advice in done.stderr
