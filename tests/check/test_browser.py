import asyncio
import shutil
import sys

import pytest
from PIL import Image

from debug_server.check import check, check_async
from debug_server.chromium import chromium_path
from tests.check import views
from tests.check.cases.mounts import BLOCKED, BROKEN, HEALTHY, OWN, Run, view

pytestmark = pytest.mark.slow

RUNS = HEALTHY + BROKEN


def checking(serve, runs, assets=None, **options):
    fake = views.serving(runs, serve(assets or views.assets()))
    calls = {run.name: {} for run in runs if run.called} | {"change": {}}
    return fake, check_async(serve(fake), calls=calls, browser=True, era="modern", **options)


def about(run, checkup):
    return [finding for finding in checkup.as_json()["findings"] if finding["subject"] == views.uri(run)]


def listed(findings):
    return [f"{'< ' * bool(each.get('causedBy'))}{each['severity']} {each['rule']}" for each in findings]


@pytest.fixture(scope="module")
def outcomes(serve, tmp_path_factory):
    """For each view, its server and the checkup. Most of the time goes in waiting, so three run at once."""
    batches = [RUNS[start::3] for start in range(3)]
    started = [checking(serve, batch, screenshots=tmp_path_factory.mktemp("pictures")) for batch in batches]

    async def run_all():
        return await asyncio.gather(*(checkup for _, checkup in started))

    done = zip(batches, started, asyncio.run(run_all()), strict=True)
    return {run.name: (fake, checkup) for batch, (fake, _), checkup in done for run in batch}


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_view_draws_these_findings_and_the_cause_comes_first(run, outcomes):
    findings = about(run, outcomes[run.name][1])
    assert listed(findings) == run.findings, [each["message"] for each in findings]
    assert not run.says or run.says in f"{findings[0]['message']} {findings[0]['fix']}"


def test_only_tools_that_are_read_only_or_named_are_called_and_none_that_changes_things_twice(outcomes):
    def arguments(run, tool):
        calls = outcomes[run][0].called("tools/call")
        return [call.params["arguments"] for call in calls if call.params["name"] == tool]

    assert arguments("withheld", "erase") == []
    assert [each for each in arguments("named-call", "change") if "to" in each] == [{"to": 2}]
    assert {} in arguments("own-call", "peek")
    assert {"units": "metric"} in arguments("plain", "change")


def test_a_tool_that_is_named_without_its_required_arguments_is_left_to_the_view(serve, tmp_path):
    fake = views.serving([run := Run("pages", view(draw="call('page', { at: 2 })"))], "")
    checkup = check(serve(fake), calls={run.name: {}, "page": {}}, browser=True, screenshots=tmp_path)
    assert [each.params["arguments"] for each in fake.called("tools/call") if each.params["name"] == "page"] == [
        {"at": 2}
    ]
    assert not checkup.errors and not checkup.warnings
    stages = {stage.id: stage for stage in checkup.stages}
    assert (stages["browser"].verdict, stages["result"].verdict) == ("pass", "not-observed")
    assert "views may call page; to check its result, give it at in --call" in stages["result"].evidence


def test_our_own_view_draws_no_warning_and_is_pictured_in_both_themes(server, tmp_path, monkeypatch):
    # In the whole browser where there is one, since the other tests take the headless shell.
    monkeypatch.setenv("DEBUG_SERVER_CHROMIUM", shutil.which("chromium") or chromium_path() or "")
    checkup = check(f"{server.new_run()}/mcp", calls={"debug-tool": {}}, browser=True, screenshots=tmp_path)
    assert {stage.verdict for stage in checkup.stages} <= {"pass", "not-applicable"}
    notes = {"browser.withheld-calls", "browser.storage", "result.lost-in-host"}
    assert {finding.id for finding in checkup.findings} <= notes and not checkup.warnings
    dark, light = sorted(tmp_path.iterdir())
    assert f"{light} and {dark}" in next(stage.evidence for stage in checkup.stages if stage.id == "browser")
    lightness = [Image.open(path).convert("L").resize((1, 1)).getpixel((0, 0)) for path in (dark, light)]
    assert lightness[0] < 60 and lightness[1] > 200


def test_what_offline_blocks_is_not_the_authors_fault_and_no_pass_either(serve, tmp_path):
    starved = Run("starved", view(src="ASSETS/app.js"), csp=OWN)
    throws = Run("throws", view('<img src="ASSETS/a.png">', out="", start="null.x"), csp=OWN)
    _, running = checking(serve, [starved, throws], assets := views.assets(), screenshots=tmp_path, offline=True)
    checkup = asyncio.run(running)
    assert assets.requests == []
    assert listed(about(starved, checkup)) == [f"note {BLOCKED}", "< note browser.no-handshake"]
    assert "starved could not be fully checked" in next(
        stage.evidence for stage in checkup.stages if stage.id == "browser"
    )
    assert listed(about(throws, checkup))[0] == "error browser.script-error"


def test_a_view_that_shows_a_secret_is_not_pictured(serve, tmp_path):
    echo = Run("echo", view(draw="show({ ...data, sky: 'open-' + 'sesame' })"))
    _, running = checking(serve, [echo], screenshots=tmp_path, headers={"x-api-key": "open-sesame"})
    assert (about(echo, asyncio.run(running)), list(tmp_path.iterdir())) == ([], [])


def test_a_missing_browser_or_playwright_is_named(serve, monkeypatch, tmp_path):
    def evidence():
        checkup = asyncio.run(checking(serve, HEALTHY[:1])[1])
        assert checkup.lacks_browser and not checkup.ok
        return next(stage.evidence for stage in checkup.stages if stage.id == "browser")

    monkeypatch.setenv("DEBUG_SERVER_CHROMIUM", str(tmp_path / "none"))
    assert "playwright install chromium" in evidence()
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    assert "pipx install" in evidence()
