"""An author's hour with the reference host: call again, edit, restart, open a second tab."""

import re
import shutil
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.reference_host.host_driver import Host
from tests.reference_host.scripted import PUPPET, previewing, view_contents
from tests.support.paths import NODE, PEERS
from tests.support.server import free_port, running_server

pytest_plugins = ["tests.reference_host.host_fixtures"]

TIME = re.compile(r"\d{4}-\d\d-\d\dT")
HANDLER = 'console.info("Received tool call result:"'


def published(name):
    return PEERS / "@modelcontextprotocol" / name


def on_stdio(package):
    return [NODE, str(package / "dist/index.js"), "--stdio"]


@pytest.fixture
def app(tmp_path):
    """A copy of a published app, for its author to edit."""
    (tmp_path / "node_modules").symlink_to(PEERS.resolve())
    return shutil.copytree(published("server-basic-vanillajs"), tmp_path / "app")


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


def call(host, number):
    host.click("call")
    return host.expect(calls=str(number), call="result", view="ready", delivered="result", error="")


def test_calling_a_correct_app_again_shows_no_problem(page):
    with previewing(on_stdio(published("server-budget-allocator"))) as site:
        host = call(call(Host(page, site).open(panel="log"), 1), 2)
        expect(page.locator("#log [data-label='ui/resource-teardown reply']")).to_contain_text("not supported")
        expect(page.locator("#log [data-failed]")).to_have_count(0)
        assert host.state["notices"] == []
        host.shows("view-source", "the same HTML as before")


def test_watch_shows_a_broken_view_then_a_broken_server_then_the_fix(page, app):
    view, server = app / "dist/mcp-app.html", app / "dist/index.js"
    line = view.read_text("utf-8").partition(HANDLER)[0].count("\n") + 1
    with previewing(on_stdio(app), watched=[app / "dist"]) as site:
        host = call(Host(page, site).open(), 1)
        host.shows("watch", "Watching")

        edit(view, HANDLER, f"missing.rows,{HANDLER}")
        host.shows("notices", f"missing is not defined (line {line}:")
        host.expect(calls="2", view="ready").click("view-errors")
        expect(page.locator("#console [data-level=error]").first).to_contain_text(f"view:{line}:")

        edit(server, "#!/usr/bin/env node", "throw 'half written';")
        host.expect(connection="failed").shows("connection-problem", "exited with 1")
        host.shows("output", "half written")

        edit(view, "missing.rows,", "")
        edit(server, "throw 'half written';", "")
        host.expect(connection="connected", call="result", delivered="result", error="", **{"view-errors": "0"})
        expect(host.view.locator("#server-time")).to_have_text(TIME)


@pytest.fixture
def changes(host):
    """The count of a watched folder's changes, as the page is told it."""
    watch = {"paths": ["dist"], "changes": 0, "latest": "cache.json", "failure": ""}
    host.page.route("**/status?*", lambda route: route.fulfill(json={"watch": watch}))
    return watch


def test_watch_repeats_the_last_call_after_a_reload_and_not_a_form_that_was_never_sent(host, scripted, changes):
    host.open(tool="plain", arguments='{"n": 1}').expect(connection="connected").click("call")
    host.expect(call="result").page.get_by_test_id("arguments").fill('{"n": 2}')
    host.page.reload()
    host.expect(connection="connected", calls="0").shows("watch", "Watching")
    changes["changes"] += 1
    host.expect(calls="1", call="result")
    assert [call.params["arguments"] for call in scripted.seen("tools/call")] == [{"n": 1}] * 2


def test_watch_stops_when_each_call_changes_a_file_however_long_the_call_takes(host, scripted, changes):
    host.page.clock.install()
    scripted.scripts["tools/call"] = lambda request: request.hold()
    host.call().shows("watch", "Watching")
    for calls in range(1, 7):
        host.expect(calls=str(calls), call="running", connection="connected")
        host.page.clock.fast_forward(5000)
        changes["changes"] += 1
    host.shows("watch", "cache.json changed. It keeps changing")
    host.expect(calls="6")
    changes["changes"] += 1
    host.expect(calls="7")


def test_without_watch_call_restarts_a_server_whose_code_has_changed(page, app):
    with previewing(on_stdio(app)) as site:
        host = call(Host(page, site).open(), 1)
        edit(app / "dist/server.js", "new Date().toISOString()", '"teatime"')
        assert call(host, 2).state["model"] == "teatime"
        call(host, 3)
        expect(page.locator("#output > *").filter(has_text="started")).to_have_count(2)


def test_a_second_tab_leaves_the_first_tabs_server_running(page):
    with previewing(on_stdio(published("server-basic-react"))) as site:
        first = call(Host(page, site).open(), 1)
        second = call(Host(page.context.new_page(), site).open(), 1)
        second.page.reload()
        second.expect(connection="connected").page.close()
        before = first.state["model"]
        first.view.get_by_role("button", name="Get Server Time").click()
        expect(first.view.locator("code").first).not_to_have_text(before)
        expect(first.view.locator("code").first).to_have_text(TIME)
        first.expect(connection="connected")
        expect(page.locator("#output > *").filter(has_text="started")).to_have_count(1)
    first.expect(connection="failed", view="ready").shows("connection-problem", "The preview has stopped")


def test_a_link_without_its_secret_is_not_called_a_stopped_preview(host):
    with host.page.expect_response("**/status?*"):
        host.open(endpoint="/mcp").expect(connection="failed")
    with host.page.expect_response("**/status?*"), host.page.expect_request("**/status?*"):
        host.shows("connection-problem", "Open the whole link")
    assert "stopped" not in host.state["errors"]["connection"]


def test_a_result_too_large_to_validate_is_delivered_with_a_notice(host, scripted):
    scripted.tools[1]["outputSchema"] = {"required": ["missing"]}
    scripted.scripts["tools/call"] = {"content": [], "structuredContent": {"text": "é" * 2**22}}
    host.call().expect(call="result").shows("notices", "not applied: the data is over this host's limit of 8 MiB")


def test_call_reads_the_view_again_whatever_its_ttl(host, scripted):
    scripted.scripts["resources/read"] = view_contents() | {"ttlMs": 600_000}
    host.call("show").shake_hands().expect(call="result")
    scripted.scripts["resources/read"] = view_contents(f"{PUPPET}<h1>Fixed</h1>")
    host.click("call")
    host.shows("view-source", "with new HTML")
    expect(host.view.locator("h1")).to_have_text("Fixed")


def test_a_view_that_declares_only_fullscreen_can_be_left(host):
    host.call("show").shake_hands(availableDisplayModes=["fullscreen"])
    for leave in (lambda: host.click("mode-inline"), lambda: host.page.keyboard.press("Escape")):
        host.click("mode-fullscreen")
        expect(host.page.locator("#stage")).to_have_attribute("data-mode", "fullscreen")
        leave()
        expect(host.page.locator("#stage")).to_have_attribute("data-mode", "inline")


def test_a_servers_failure_is_not_put_down_to_the_view(host, scripted):
    host.call("show").shake_hands().expect(call="result")
    scripted.scripts["tools/call"] = lambda request: request.raw("{")
    host.ask("tools/call", {"name": "plain"})
    host.shows("notices", 'The view\'s "tools/call" failed. The server sent')
    expect(host.page.locator("#notices [data-kind=bad-message]")).to_have_count(0)


def test_a_command_that_never_answers_fails_soon_with_its_output_and_no_credential(page):
    code = "import sys; print('Listening, key', sys.argv[2], file=sys.stderr); sys.stdin.read()"
    with previewing([sys.executable, "-c", code, "--api-key", "k-0123456789"]) as site:
        page.clock.install()
        host = Host(page, site).open()
        host.shows("output", "Listening, key [hidden]")
        page.clock.run_for(15_000)
        host.shows("log", "falls back to initialize")
        page.clock.run_for(5_000)
        host.expect(connection="failed").shows("connection-problem", "It last printed:\nListening, key [hidden]")
        assert "k-0123456789" not in page.content()


def test_call_uses_the_endpoint_and_era_on_show(page, server):
    run = server.new_run().removeprefix(server.url)
    page.goto(f"{server.url}/host?endpoint={run}/mcp")
    host = Host(page).expect(connection="connected")
    page.get_by_test_id("endpoint").fill(f"{run}/variant/error-internal/mcp")
    page.get_by_test_id("era").select_option("legacy")
    host.click("call")
    host.expect(era="legacy", call="failed").shows("caption", "legacy era, /run/")
    page.wait_for_url(re.compile("error-internal/mcp&era=legacy"))


@pytest.mark.parametrize("through", ["its own page", "preview"])
def test_a_stopped_server_shows_as_such_and_the_page_goes_on_when_it_is_back(page, through):
    ports = ("--port", free_port(), "--sandbox-port", free_port())
    with ExitStack() as stack:
        with running_server(*ports) as server:
            site = through == "preview" and stack.enter_context(previewing(f"{server.url}/mcp"))
            page.goto(site.url() if site else f"{server.url}/host")
            host = call(Host(page), 1)
        host.expect(connection="failed", view="ready").shows("connection-problem", "The server has stopped")
        with running_server(*ports):
            host.expect(connection="connected", view="ready", calls="1", call="result")
            call(host, 2)
            assert host.errors == []
