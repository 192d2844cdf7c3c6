"""The journal's token: kept for the user, found by their commands, and sent to nobody else."""

import os
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from debug_server import token_file
from debug_server.hosts.live import LiveServer, ServerError
from debug_server.token_file import announced, find_own_server, lasting_token
from tests.support.client import Client, http
from tests.support.server import free_port, run_command, running_server

NO_TOKEN = {"DEBUG_SERVER_TOKEN": ""}


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(token_file, "_SHARED_FOLDERS", (str(tmp_path / "tmp"), str(tmp_path / "shm")))
    return tmp_path / "state" / "debug-server"


@contextmanager
def other_listener(address, port):
    """Yields the Authorization header of each request that it gets."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["authorization"])
            self.send_error(404)

    with HTTPServer((address, port), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield seen
        listener.shutdown()


def test_the_link_signs_a_browser_in_for_good_and_commands_need_nothing(state, browser):
    port = free_port()
    with browser.new_context() as context:
        with running_server("--port", port, env=NO_TOKEN) as server:
            link = server.dashboard
            assert http.get(f"{server.url}/api/runs", auth=None).status_code == 401
            page = context.new_page()
            page.goto(link)
            expect(page.locator("#status")).to_have_text("live")
            page.goto(f"{server.url}/?token=wrong")
            expect(page.locator("#unlock")).to_contain_text("not this server's token")
            page.close()
            assert {path.stat().st_mode & 0o077 for path in (state, *state.iterdir())} == {0}
        assert [path.name for path in state.iterdir()] == ["secret"]
        with running_server("--port", port, env=NO_TOKEN) as server:
            Client(f"{server.url}/mcp").call()
            page = context.new_page()
            page.goto(server.url)
            expect(page.locator("#traffic-count")).to_have_text("1")
            assert server.dashboard == link and context.cookies() == []
            assert run_command("report", "--server", f"localhost:{port}").returncode == 0
            stranger = run_command("report", "--server", server.url, env={"XDG_STATE_HOME": str(state / "other")})
            assert stranger.returncode == 2 and "needs the token" in stranger.stderr


def test_no_other_listener_gets_a_token(state):
    with running_server("--token", "chosen-by-the-user") as server, LiveServer(server.url) as live:
        assert live.runs()
        assert not any(b"chosen-by-the-user" in path.read_bytes() for path in state.iterdir())
        with other_listener("127.0.0.2", server.port) as seen, pytest.raises(ServerError):
            LiveServer(f"127.0.0.2:{server.port}").runs()
        assert seen == [None]
        assert find_own_server("tunnel.example", server.port) is None
        assert find_own_server("localhost", server.port).url == server.url

        # Killed, it leaves its note behind.
        server.process.kill()
        server.process.wait()
        with other_listener("127.0.0.1", server.port) as seen:
            for reader in (live, LiveServer(server.url)):
                with pytest.raises(ServerError):
                    reader.runs()
        assert seen == [None, None]
    with announced(1):
        assert [path.name for path in state.iterdir()] == [f"server-1-{os.getpid()}"]


def test_a_note_counts_only_while_its_process_listens(state):
    with socket.create_server(("127.0.0.1", 0)) as listener, announced(port := listener.getsockname()[1]) as token:
        assert find_own_server("127.0.0.1", port).token == token
        listener.close()
        assert find_own_server("127.0.0.1", port) is None


def test_each_port_has_its_own_token_until_the_secret_is_deleted(state):
    first = lasting_token(3001)
    assert first == lasting_token(3001) != lasting_token(3002)
    (state / "secret").write_text("")
    assert first != lasting_token(3001) == lasting_token(3001)


@pytest.mark.parametrize("obstacle", ["no home", "not writable", "open to others"])
def test_without_a_state_folder_it_uses_a_private_one_in_shared_memory(state, tmp_path, monkeypatch, obstacle):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tmp").touch()
    if obstacle == "no home":
        monkeypatch.delenv("XDG_STATE_HOME")
        monkeypatch.delenv("HOME", raising=False)
        monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    elif obstacle == "not writable":
        state.parent.touch()
    else:
        state.mkdir(parents=True)
        state.chmod(0o777)
    assert lasting_token(3001) == lasting_token(3001)
    assert list(tmp_path.rglob("secret")) == [Path(tmp_path, "shm", f"debug-server-{os.getuid()}", "secret")]


def test_with_no_folder_at_all_there_is_still_a_token(state, tmp_path):
    for name in ("state", "tmp", "shm"):
        (tmp_path / name).touch()
    with announced(3001) as token:
        assert len({token, lasting_token(3001), lasting_token(3001)}) == 3
