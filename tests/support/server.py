"""Runs the real command, on a real socket."""

import os
import re
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.client import TOKEN
from tests.support.forked import Forked
from tests.support.paths import COMMAND, ROOT


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=30):
    """Polls until `condition()` is truthy, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)
    return value


def peak_megabytes(pid):
    """The most memory that the process has held, as Linux records it."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 // 10**6


def run_command(*words, env=None, cwd=ROOT, **options):
    """`debug-server WORDS`, run to its end. With options of `subprocess.run`, it has a new interpreter."""
    env = {**os.environ, **(env or {})}
    if options:
        options = {"capture_output": True, "text": True, "timeout": 240, **options}
        return subprocess.run([*COMMAND, *map(str, words)], env=env, cwd=cwd, **options)
    with Forked(words, env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        printed = [each.decode() for each in process.communicate(240)]
    return subprocess.CompletedProcess(words, process.returncode, *printed)


@dataclass
class Server:
    process: Forked
    log: Path
    port: int = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def dashboard(self):
        """The printed link, which signs a browser in."""
        return re.search(r"Dashboard +(\S+)", self.output)[1]

    @property
    def output(self):
        return self.log.read_text()

    @property
    def peak_megabytes(self):
        return peak_megabytes(self.process.pid)

    def new_run(self):
        """The base URL of a run that no other test uses."""
        return f"{self.url}/run/test-{uuid.uuid4().hex[:12]}"


@contextmanager
def running_server(*flags, env=None):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "output")
        environment = {**os.environ, "DEBUG_SERVER_PORT": "0", "DEBUG_SERVER_TOKEN": TOKEN, **(env or {})}
        with log.open("wb") as sink:
            process = Forked(flags, env=environment, stdout=sink, stderr=sink)
        server = Server(process, log)
        try:
            started = wait_for(lambda: re.search(r":(\d+)/mcp", server.output) or process.poll() is not None)
            assert started is not True, server.output
            server.port = int(started[1])
            yield server
        finally:
            process.terminate()
            process.wait(20)
        assert "Traceback" not in server.output, server.output[server.output.index("Traceback") :][:5000]
