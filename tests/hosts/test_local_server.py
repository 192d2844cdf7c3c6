import subprocess
import sys

import psutil
import pytest

from debug_server.hosts.live import ServerError
from debug_server.hosts.runner.local_server import local_server
from tests.support.client import Client
from tests.support.paths import ROOT
from tests.support.server import wait_for

PARENT = """
import time
from debug_server.hosts.runner.local_server import local_server
with local_server() as server:
    print(server.process.pid, flush=True)
    time.sleep(300)
"""


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_users_settings_and_folders_do_not_reach_it(monkeypatch, tmp_path, server):
    (tmp_path / "mcp.py").write_text("raise SystemExit('the wrong mcp')")
    monkeypatch.chdir(tmp_path)
    for name, value in {
        "PORT": str(server.port),
        "DEBUG_SERVER_STDIO": "1",
        "DEBUG_SERVER_VARIANT": "no-such-variant",
        "DEBUG_LOG_FILE": str(tmp_path / "log"),
        "HTTP_PROXY": server.url,
        "DEBUG_SERVER_MAX_JOURNAL_ENTRIES": "7",
    }.items():
        monkeypatch.setenv(name, value)
    with local_server() as local:
        client = Client(local.endpoint("one"), "modern")
        # Enough lines to fill a pipe that nobody read.
        for _ in range(250):
            client.reply("x" * 400)
        assert len(local.journal("one")["entries"]) == 7
        wait_for(lambda: "xxxx" in local.output)
    assert local.process.poll() is not None
    assert not (tmp_path / "log").exists()


def test_a_server_that_cannot_start_says_why():
    with pytest.raises(ServerError, match="No variant is named 'nope'"), local_server("--variant", "nope"):
        pass


def test_it_ends_when_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE, cwd=ROOT) as parent:
        try:
            child = psutil.Process(int(parent.stdout.readline()))
            assert not is_gone(child)
        finally:
            parent.kill()
    wait_for(lambda: is_gone(child))
