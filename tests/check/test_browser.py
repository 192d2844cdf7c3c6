import pytest
from PIL import Image

from debug_server.check import check
from tests.check.fake import Fake, page

BRIDGE = """
const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
addEventListener("message", ({ data }) => {
  if (data.id === "hello") {
    post({ method: "ui/notifications/initialized" });
    post({ method: "ui/notifications/size-changed", params: { height: 60 } });
    post({ id: "own", method: "tools/call", params: { name: "forecast", arguments: { city: "Oslo" } } });
  } else if (data.method && data.id !== undefined) post({ id: data.id, result: {} });
});
const appInfo = { name: "weather", version: "1" };
post({ id: "hello", method: "ui/initialize", params: { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" } });
"""
DRAW = """addEventListener("message", ({ data }) => {
  if (data.method === "ui/notifications/tool-result") out.textContent = data.params.content[0].text;
});"""


def mounted(serve, script, changes, **options):
    fake = Fake({"item.text": page('<p id="out">Loading</p>', BRIDGE + script), "tool.annotations": {}, **changes})
    checkup = check(serve(fake), calls={"forecast": {}}, browser=True, **options)
    return fake, {finding.id for finding in checkup.findings if finding.source == "view"}


def test_our_own_view_draws_no_warning_and_is_pictured(server, tmp_path):
    checkup = check(f"{server.new_run()}/mcp", calls={"debug-tool": {}}, browser=True, screenshots=tmp_path)
    assert {stage.verdict for stage in checkup.stages} == {"pass"}
    assert {finding.id for finding in checkup.findings} <= {"browser.withheld-calls"}
    (picture,) = tmp_path.iterdir()
    assert str(picture) in checkup.stages[-2].evidence
    assert len(Image.open(picture).getcolors(2**24)) > 10


def test_a_view_gets_the_one_calls_result_and_reaches_nothing_itself(serve, tmp_path):
    outside = serve(other := Fake())
    # Its address is put together at run time, where reading the code cannot find it.
    blocked = 'fetch("https://api" + ".example.com").catch(() => {});'
    script = f'{DRAW} {blocked} fetch("{outside}").catch(() => {{}});'
    fake, rules = mounted(serve, script, {"ui.csp.connectDomains": [outside]}, screenshots=tmp_path)
    assert rules == {"browser.withheld-calls", "browser.outside-requests", "browser.csp-violation"}
    assert (len(fake.called("tools/call")), other.requests) == (1, [])


@pytest.mark.parametrize(("tag", "verdict"), [("script", "not-observed"), ("img", "fail")])
def test_a_view_that_never_starts_does_not_pass_and_only_blocked_code_excuses_it(tag, verdict, serve, tmp_path):
    outside = serve(Fake())
    fake = Fake({"item.text": page(f'<{tag} src="{outside}"></{tag}>', ""), "ui.csp.resourceDomains": [outside]})
    checkup = check(serve(fake), browser=True, screenshots=tmp_path, era="modern")
    assert [stage.verdict for stage in checkup.stages if stage.id == "browser"] == [verdict]


def test_a_handler_that_is_set_too_late_shows(serve, tmp_path):
    _, rules = mounted(serve, f"setTimeout(() => {{ {DRAW} }}, 60000);", {}, screenshots=tmp_path)
    assert "browser.result-not-shown" in rules


def test_a_view_that_shows_a_secret_is_not_pictured(serve, tmp_path):
    echo = {"result.content.0.text": "Signed in with open-sesame"}
    _, rules = mounted(serve, DRAW, echo, screenshots=tmp_path, headers={"x-key": "open-sesame"})
    assert (rules, list(tmp_path.iterdir())) == ({"browser.withheld-calls"}, [])
