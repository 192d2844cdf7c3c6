import os
import re
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from tests.reference_host.host_driver import Host
from tests.support.paths import COMMAND, LOOPBACK, NODE, PEERS, ROOT
from tests.support.server import free_port, run_command, wait_for


@contextmanager
def preview_command(*words):
    """The link that the command prints. Stopping it must end it quietly, with all that it started."""
    with subprocess.Popen(
        [*COMMAND, "preview", *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=ROOT
    ) as process:
        try:
            yield next(line.strip() for line in process.stdout if "/host?" in line)
        finally:
            children = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, [child for child in children if child.is_running()]) == (0, [])


@contextmanager
def published_server(name, transport):
    """The words that name it on the command line."""
    words = [NODE, "-r", LOOPBACK, str(PEERS / "@modelcontextprotocol" / name / "dist/index.js")]
    if transport == "stdio":
        yield ["--", *words, "--stdio"]
        return
    port = free_port()
    with ExitStack() as stack:
        process = stack.enter_context(
            subprocess.Popen(words, env={**os.environ, "PORT": str(port)}, stdout=subprocess.DEVNULL)
        )
        stack.callback(process.terminate)
        wait_for(lambda: any(each.status == "LISTEN" for each in psutil.Process(process.pid).net_connections()))
        yield [f"127.0.0.1:{port}/mcp"]


@pytest.fixture(params=["url", "stdio"])
def published(request, page, tmp_path, monkeypatch):
    monkeypatch.setenv("DEBUG_LOG_FILE", str(tmp_path / "log"))
    with ExitStack() as stack:

        def show(name):
            page.goto(stack.enter_context(preview_command(*stack.enter_context(published_server(name, request.param)))))
            host = Host(page)
            host.click("call")
            return host.expect(view="ready", delivered="result", error="")

        yield show


def test_the_published_debug_view_works(published):
    host = published("server-debug")
    expect(host.view.locator("#event-log")).to_contain_text("ontoolresult")
    host.view.click("#call-debug-refresh-btn")
    expect(host.view.locator("#event-log")).to_contain_text("Server timestamp")
    assert host.state["scriptErrors"] == []


def test_the_published_react_view_works(published):
    host = published("server-basic-react")
    time = host.view.locator("code").first
    expect(time).to_have_text(first := host.state["model"])
    host.view.get_by_role("button", name="Get Server Time").click()
    expect(time).not_to_have_text(first)
    expect(time).to_have_text(re.compile(r"\d{4}-\d\d-\d\dT"))
    host.view.get_by_role("button", name="Send Message").click()
    host.shows("messages", "user message from the view")


def test_watch_repeats_the_call_and_ends_with_the_command(page, tmp_path):
    with (
        published_server("server-basic-vanillajs", "stdio") as words,
        preview_command("--watch", tmp_path, *words) as link,
    ):
        page.goto(f"{link}&call=1")
        host = Host(page).expect(delivered="result")
        host.shows("watch", "Watching")
        (tmp_path / "view.html").write_text("new")
        host.expect(calls="2", delivered="result", error="").shows("watch", "view.html changed")


def test_with_no_server_it_shows_our_own_view(page):
    with preview_command() as link:
        page.goto(link)
        Host(page).expect(era="modern", view="ready", delivered="result", error="")


def test_a_command_that_does_not_exist_is_named_on_the_page(page):
    with preview_command("--", "no-such-program") as link:
        page.goto(link)
        Host(page).expect(connection="failed").shows("connection-problem", "no-such-program did not start")


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_command("preview", "--port", port := taken.getsockname()[1])
    assert (done.returncode, f"port {port} is taken" in done.stderr) == (2, True)
