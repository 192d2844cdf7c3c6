"""Runs `debug-server proxy`, and the servers that stand behind it in tests."""

import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx2

from tests.support.forked import Forked
from tests.support.paths import LOOPBACK, NODE, PEERS
from tests.support.server import Server, wait_for

EVERYTHING = [NODE, "-r", LOOPBACK, str(PEERS / "@modelcontextprotocol/server-everything/dist/index.js")]
REACT_APP = [NODE, "-r", LOOPBACK, str(PEERS / "@modelcontextprotocol/server-basic-react/dist/index.js")]

_http = httpx2.Client(timeout=120, trust_env=False)


@dataclass
class Proxy(Server):
    last_output: str | None = None

    @property
    def output(self):
        return self.log.read_text() if self.last_output is None else self.last_output

    @property
    def origin(self):
        return super().url

    @cached_property
    def url(self):
        """With the key, if the printed endpoint has it."""
        return re.search(r"MCP endpoint +(\S+)/mcp", self.output)[1]

    @property
    def key(self):
        return re.search(r"/key/\w+", self.output)[0]

    def api(self, path):
        token = self.dashboard.partition("token=")[2]
        return _http.get(f"{self.origin}/api/{path}", headers={"authorization": f"Bearer {token}"}).raise_for_status()

    def of_run(self, base, part):
        """`base` is from `new_run`."""
        return self.api(f"runs/{base.rpartition('/')[2]}/{part}").json()


@contextmanager
def running_proxy(*words, env=None, command="proxy", **options):
    """With `--stdio`, the process's own streams are the host's."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "output")).open("wb") as sink:
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} if words[0] == "--stdio" else {"stdout": sink}
        arguments = [command, "--port", "0", *words]
        environment = {**os.environ, **(env or {})}
        with Forked(arguments, stderr=sink, env=environment, **streams, **options) as process:
            proxy = Proxy(process, log)
            try:
                started = wait_for(lambda: re.search(r":(\d+)/\?token", proxy.output) or process.poll() is not None)
                assert started is not True, proxy.output
                proxy.port = int(started[1])
                yield proxy
            finally:
                process.terminate()
                process.wait(20)
                proxy.last_output = proxy.output
    assert "Traceback" not in proxy.output, proxy.output[proxy.output.index("Traceback") :][:5000]
