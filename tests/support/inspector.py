"""Runs the real MCP Inspector's web client, and opens a tool in its Apps tab."""

import base64
import json
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from tests.support.paths import NODE, PEERS
from tests.support.server import free_port, wait_for

LAUNCHER = PEERS / "@modelcontextprotocol" / "inspector" / "clients" / "launcher" / "build" / "index.js"
TOKEN = "debug-server-tests"


@dataclass
class Inspector:
    url: str
    catalog: Path

    def open_app(self, page, server_url, arguments=None, *, era="legacy", tool="debug-tool"):
        """Connects, fills in the tool's form and clicks Open; returns the view's frame locator."""
        _write_catalog(self.catalog, {"deep-link": {"type": "streamable-http", "url": server_url, "protocolEra": era}})
        link = {
            "serverUrl": server_url,
            "transport": "http",
            "autoConnect": TOKEN,
            "openApp": tool,
            "appArgs": base64.urlsafe_b64encode(json.dumps(arguments or {}).encode()).decode().rstrip("="),
        }
        page.goto(f"{self.url}/?{urlencode(link)}")
        # The link's own `autoOpen` loses the tool input.
        page.get_by_test_id("open-app").click(timeout=60_000)
        return page.frame_locator("[data-testid=apps-form] iframe").frame_locator("iframe")


def _write_catalog(path, servers):
    path.write_text(json.dumps({"mcpServers": servers}))


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_inspector():
    with tempfile.TemporaryDirectory() as home:
        # Without a catalog of ours it would list a remote server.
        catalog, log, port = Path(home, "catalog.json"), Path(home, "output"), free_port()
        _write_catalog(catalog, {})
        env = {
            "PATH": f"{Path(NODE).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": home,
            "HOST": "127.0.0.1",
            "CLIENT_PORT": str(port),
            "MCP_SANDBOX_PORT": str(free_port()),
            "MCP_APP_ORIGIN_PORT": str(free_port()),
            "MCP_AUTO_OPEN_ENABLED": "false",
            "MCP_INSPECTOR_SECRET_STORE": "memory",
            "MCP_INSPECTOR_API_TOKEN": TOKEN,
        }
        with log.open("wb") as sink:
            command = [NODE, LAUNCHER, "--web", "--catalog", catalog]
            process = subprocess.Popen(command, env=env, cwd=home, stdout=sink, stderr=sink, start_new_session=True)
        try:
            wait_for(lambda: _is_listening(port) or process.poll() is not None, 90)
            assert process.poll() is None, log.read_text()
            yield Inspector(f"http://127.0.0.1:{port}", catalog)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
