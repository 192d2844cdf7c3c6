import asyncio
import json
import sys

import pytest

from debug_server.client.target import Target
from debug_server.reference_host.headless import BrowserMissing, mount_view
from tests.reference_host.scripted import HELLO, PUPPET, URI, scripted_server, view_contents

HANDSHAKE = f"await ask('ui/initialize', {json.dumps(HELLO)}); post({{method: 'ui/notifications/initialized'}});"


@pytest.fixture
def target():
    with scripted_server() as server:
        yield server


def mount(target, script, csp=None, **options):
    html = f'{PUPPET}<script type="module">{script}</script>'
    target.scripts["resources/read"] = view_contents(html, _meta={"ui": {"csp": csp or {}}})
    return asyncio.run(mount_view(Target.at(target.url), URI, **options))


def test_a_view_is_observed_and_touches_nothing(target):
    with scripted_server() as outside:
        socket = outside.origin.replace("http", "ws")
        script = f"""{HANDSHAKE}
          post({{method: "ui/notifications/size-changed", params: {{height: 123}}}});
          ask("tools/call", {{name: "plain"}});
          fetch("{outside.origin}/data").catch(() => {{}});
          new WebSocket("{socket}/live");
          new Image().src = "{outside.origin}/picture";
          throw new Error("boom");"""
        seen = mount(target, script, {"connectDomains": [outside.origin, socket]})
        assert outside.requests == []
    assert (seen.handshake, seen.error, seen.height, seen.frozen) == ("initialized", "", 123, False)
    assert seen.script_errors == ["Uncaught Error: boom"]
    assert seen.csp_violations == [("img-src", f"{outside.origin}/picture")]
    assert sorted(seen.outside_requests) == [f"{outside.origin}/data", f"{socket}/live"]
    assert (seen.withheld_calls, target.seen("tools/call")) == (["plain"], [])
    assert seen.screenshot.startswith(b"\x89PNG")


def test_the_call_gets_its_recorded_result_and_no_call_reaches_the_server(target):
    script = f"""{HANDSHAKE}
      ask("tools/call", {{name: "show", arguments: {{a: 2}}}});
      addEventListener("message", ({{data}}) => document.body.append(JSON.stringify(data)));"""
    seen = mount(target, script, call=("show", {"a": 1}), result={"content": [{"type": "text", "text": "recorded"}]})
    assert "recorded" in seen.text
    assert (seen.withheld_calls, target.seen("tools/call")) == (["show"], [])


def test_the_hosts_own_worker_runs_and_is_not_laid_to_the_view(target):
    target.tools[0]["outputSchema"] = {"required": ["absent"]}
    script = f"{HANDSHAKE} addEventListener('message', ({{data}}) => document.body.append(JSON.stringify(data)));"
    seen = mount(target, script, call=("show", {}), result={"content": [], "structuredContent": {}})
    assert "does not keep the tool's outputSchema" in seen.text
    assert (seen.outside_requests, seen.starved) == ([], False)


@pytest.mark.parametrize(("script", "waits"), [("setTimeout(() => window.openai, 700)", True), ("", False)])
def test_a_view_with_no_handshake_may_be_waiting_for_openai(target, script, waits):
    seen = mount(target, script)
    assert (seen.handshake, seen.waits_for_openai) == ("loaded", waits)
    assert "ui/initialize" in seen.error


def test_a_view_that_spins_is_given_up_on(target):
    seen = mount(target, HANDSHAKE + "addEventListener('message', () => { for (;;); }); ask('ping')")
    assert (seen.handshake, seen.frozen, seen.screenshot) == ("initialized", True, None)


def test_a_missing_browser_or_playwright_is_named(target, monkeypatch, tmp_path):
    monkeypatch.setenv("DEBUG_SERVER_CHROMIUM", str(tmp_path / "none"))
    with pytest.raises(BrowserMissing, match="playwright install chromium"):
        mount(target, "")
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    with pytest.raises(BrowserMissing, match=r"needs Playwright.*pipx install"):
        mount(target, "")
