"""Starts the two servers that are compared, each with its default settings."""

import os
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx2
import psutil

from tests.support.client import TOKEN, Client
from tests.support.paths import COMMAND, LOOPBACK, NODE, PEERS, ROOT
from tests.support.server import free_port, peak_megabytes

REFERENCE = [NODE, "-r", LOOPBACK, str(PEERS / "@modelcontextprotocol/server-debug/dist/index.js")]
OURS = COMMAND


@dataclass
class Started:
    url: str
    process: psutil.Popen
    seconds_to_first_answer: float

    @property
    def peak_megabytes(self):
        return peak_megabytes(self.process.pid)

    @property
    def cpu_seconds(self):
        times = self.process.cpu_times()
        return times.user + times.system


@contextmanager
def started(command, path=lambda port: ""):
    port, began = free_port(), time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(
        command, env=os.environ | {"PORT": str(port), "DEBUG_SERVER_TOKEN": TOKEN}, cwd=ROOT, **quiet
    )
    url = f"http://127.0.0.1:{port}{path(port)}/mcp"
    try:
        while not _answers(url):
            assert process.poll() is None and time.perf_counter() < began + 60, f"{command} did not start"
            time.sleep(0.005)
        yield Started(url, process, time.perf_counter() - began)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


def _answers(url):
    client = Client(url, "legacy", handshake=False)
    with suppress(httpx2.ConnectError):
        # mcp-proxy wants a session first.
        return client.post(client.call_message()).status_code in (200, 400)
    return False
