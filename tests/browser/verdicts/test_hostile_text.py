"""Text from a host goes in as its name, as arguments and in a view's report, and comes out as text everywhere."""

import json
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.support.server import run_command, running_server, wait_for
from tests.support.verdicts import ReferenceHost, sending

MARKUP = "<img id=planted src=x>"
# A terminal's escapes, in 7 and 8 bits; a change of direction; NUL.
CONTROLS = "\x1b\x07\x9b\u202e\x00"
HOSTILE = f"</script>{MARKUP}]]>\x1b[2J\x1b]0;t\x07\x9b1m\u202e\x00"
HALF_A_PAIR = "\ud83d"


def expect_as_text(page, part):
    expect(part).to_contain_text(MARKUP)
    assert [frame.url for frame in page.frames if frame.locator("#planted").count()] == []


def is_plain(text):
    return MARKUP in text and not set(text) & {*CONTROLS, HALF_A_PAIR}


@pytest.fixture
def server():
    """One of its own, for its terminal."""
    with running_server() as running:
        yield running


def test_hostile_text_stays_text_on_every_surface(page, server, era, tmp_path):
    script_errors = []
    page.on("pageerror", lambda error: script_errors.append(error))
    # The server refuses a request with half a surrogate pair, but a message to a view can have one.
    odd = json.dumps(HOSTILE + HALF_A_PAIR).replace("<", "\\u003c")
    naming = ('name: "debug-server-reference-host"', f"name: {odd}.slice(0, -1)")
    greeting = sending(
        "ui/initialize reply",
        f"m.result.hostInfo.name = m.result.hostContext.theme = m.result.hostContext.toolInfo.tool.name = {odd};"
        f"m.result.hostCapabilities[{odd}] = {{}};",
    )
    result = ('tool-result", result);', f'tool-result", {{...result, [{odd}.slice(0, -1)]: {odd}}});')
    host = ReferenceHost(page, server, [naming, greeting, result]).open({"largeInput": HOSTILE}, era=era)
    verdicts = host.settled()
    assert list(verdicts.problems) == ["context-theme"]
    assert verdicts.journeys[0]["differences"][0]["change"] == "added"

    host.view.get_by_role("tab", name="Checks").click()
    for part in ("#host-name", "#input", "#result", "#comparison", ".timeline", "[data-check=context-theme]"):
        expect_as_text(page, host.view.locator(part))
    # The name's change of direction ends with the name.
    expect(host.view.locator("#host-name b")).to_have_css("unicode-bidi", "isolate")

    run = host.run.rpartition("/")[2]
    page.goto(f"{server.dashboard}#run={run}&tab=traffic&entry={verdicts.by_id['context-theme']['seq']}")
    for tab, part in (("traffic", "#entry"), ("calls", "#journeys"), ("verdicts", "#verdicts")):
        if tab != "traffic":
            page.locator(f"[data-tab={tab}]").click()
        expect_as_text(page, page.locator(part))

    junit, html = tmp_path / "junit.xml", tmp_path / "report.html"
    printed = run_command("report", "--server", server.url, "--run", run, "--junit", junit, "--html", html)
    assert printed.returncode == 1 and is_plain(printed.stdout + printed.stderr), printed
    assert wait_for(lambda: MARKUP in server.output) and is_plain(server.output)
    assert is_plain(ElementTree.parse(junit).find(".//failure").get("message"))
    page.goto(html.as_uri())
    expect_as_text(page, page.locator("body"))
    assert is_plain(page.locator("body").text_content())
    assert script_errors == []
