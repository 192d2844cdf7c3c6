import asyncio
import os
import signal
import subprocess
import sys
import urllib.request
from contextlib import contextmanager, suppress
from urllib.parse import parse_qs, urljoin, urlsplit

import psutil
import pytest

from debug_server.client.stdio import StdioTransport
from debug_server.client.target import Target
from tests.processes import stuck
from tests.support.paths import COMMAND, ROOT
from tests.support.server import wait_for

STUCK = [sys.executable, "-S", stuck.__file__]


def running(pids):
    found = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            found += [pid] if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE else []
    return found


def all_started(folder):
    wait_for(lambda: len(list(folder.iterdir())) >= stuck.COUNT, 120)
    return [int(file.name) for file in folder.iterdir()]


@contextmanager
def started(*words):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=ROOT, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def script(body):
    return started(sys.executable, "-c", f"from debug_server.processes import *\nwith supervised():\n {body}")


def stop(process, number, pids=()):
    """The exit status. Nothing that the command started may be left at the moment when it exits."""
    pids = [*pids, *(child.pid for child in psutil.Process(process.pid).children(recursive=True))]
    process.send_signal(number)
    process.wait(60)
    assert running(pids) == []
    assert "Traceback" not in process.stderr.read()
    return process.returncode


@pytest.mark.parametrize(
    ("command", "number", "status"),
    [
        ("check", signal.SIGTERM, 143),
        ("check", signal.SIGINT, 130),
        ("diff", signal.SIGHUP, 129),
        ("diff", signal.SIGUSR1, 128 + signal.SIGUSR1),
        ("test", signal.SIGQUIT, 2),
    ],
)
def test_a_signal_ends_a_stuck_child_and_all_that_it_started(tmp_path, command, number, status):
    with started(*COMMAND, command, "--timeout", "200", "--", *STUCK, tmp_path) as process:
        assert stop(process, number, all_started(tmp_path)) == status


def test_a_signal_ends_the_server_of_a_preview(tmp_path):
    with started(*COMMAND, "preview", "--", *STUCK, tmp_path) as process:
        link = next(line.strip() for line in process.stdout if "/host?" in line)
        relay = urljoin(link, parse_qs(urlsplit(link).query)["endpoint"][0])
        notification = b'{"jsonrpc": "2.0", "method": "notifications/initialized"}'
        urllib.request.urlopen(urllib.request.Request(relay, notification, {"sec-fetch-site": "same-origin"})).close()
        assert stop(process, signal.SIGQUIT, all_started(tmp_path)) == 0


def test_a_signal_ends_a_browser_whose_page_is_frozen():
    body = """
  from playwright.sync_api import sync_playwright
  from debug_server.chromium import QUIET_FLAGS, chromium_path
  page = sync_playwright().start().chromium.launch(executable_path=chromium_path(), args=QUIET_FLAGS).new_page()
  print(flush=True)
  page.evaluate("while (true);")"""
    with script(body) as process:
        assert process.stdout.readline()
        assert len(psutil.Process(process.pid).children(recursive=True)) > 2
        assert stop(process, signal.SIGHUP) == 129


def test_a_command_that_ends_by_itself_leaves_only_what_it_spared(tmp_path):
    body = f"""
  import subprocess
  subprocess.Popen({[*STUCK, str(tmp_path)]}, start_new_session=True)
  with spared():
    print(subprocess.Popen(["sleep", "60"]).pid, flush=True)
  input()"""
    with script(body) as process:
        browser, pids = int(process.stdout.readline()), all_started(tmp_path)
        print(file=process.stdin, flush=True)
        assert process.wait(60) == 0
        left = running([browser, *pids])
        for pid in left:
            os.kill(pid, signal.SIGKILL)
        assert left == [browser]


def test_nohup_is_respected():
    ignoring = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)\n"
    body = "from debug_server.processes import *\nwith supervised(): print(flush=True); input()"
    with started(sys.executable, "-c", ignoring + body) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGHUP)
        assert stop(process, signal.SIGTERM) == 143


def test_a_clean_stop_that_hangs_is_cut_short_by_another_signal():
    with script("with on_stop(lambda: print(flush=True)): print(flush=True); time.sleep(200)") as process:
        process.stdout.readline()
        process.terminate()
        assert process.stdout.readline()
        wait_for(lambda: process.terminate() or process.poll())
        assert process.returncode == 143


@pytest.mark.parametrize("how", ["stays", "exits"])
def test_closing_a_stdio_server_ends_its_tree_and_no_other(tmp_path, how):
    async def open_and_close():
        transport = StdioTransport(Target.at([*STUCK, str(tmp_path), how]))
        with subprocess.Popen(["sleep", "60"]) as bystander:
            await transport.send({"jsonrpc": "2.0", "method": "notifications/initialized"}, {}, 60)
            pids = all_started(tmp_path)
            await transport.close()
            left = running([*pids, bystander.pid])
            bystander.kill()
        assert left == [bystander.pid]

    asyncio.run(open_and_close())
