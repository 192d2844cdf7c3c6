"""Runs the server as a child process on a free port, for as long as its parent lives."""

import os
import secrets
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import debug_server
from debug_server.hosts.live import LiveServer, ServerError
from debug_server.own_variants import loaded_files
from debug_server.processes import ProcessTree
from debug_server.settings import limit_variable

_START_SECONDS = 120
_KEPT_LINES = 500

# The child loads the same copy of the package as its parent. Its standard input is a pipe that only the parent
# holds, so the system closes it however the parent ends.
_CHILD = """
import os, runpy, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
sys.path.insert(0, sys.argv.pop(1))
import debug_server
del sys.path[0]
runpy.run_module("debug_server", run_name="__main__")
"""


class LocalServer(LiveServer):
    def __init__(self, url: str, token: str, process: "subprocess.Popen[str]", lines: deque[str]) -> None:
        super().__init__(url, token)
        self.process = process
        self._lines = lines

    @property
    def output(self) -> str:
        """The last lines that the server printed."""
        return "".join(self._lines.copy())


@contextmanager
def local_server(*flags: str, env: Mapping[str, str] | None = None) -> Iterator[LocalServer]:
    """A server on loopback. Only `flags`, `env` and the user's limits and variants set it up. Raises `ServerError`."""
    token = secrets.token_urlsafe(18)
    inherited = {name: value for name, value in os.environ.items() if not _is_serve_setting(name)}
    package_folder = str(Path(debug_server.__file__).parent.parent)
    tree, folder = ProcessTree(), tempfile.TemporaryDirectory(prefix="debug-server-")
    url_file = Path(folder.name, "url")
    url_file.touch()
    words = ["serve", "--port", "0", "--sandbox-port", "0", "--url-file", str(url_file), *flags]
    words += [f"--load={file}" for file in loaded_files()]
    process = subprocess.Popen(
        # -P: a folder named `mcp` in the user's project must not stand in for the SDK.
        [sys.executable, "-P", "-c", _CHILD, package_folder, *words],
        env=tree.environment({**inherited, "DEBUG_SERVER_TOKEN": token, "PYTHONIOENCODING": "utf-8", **(env or {})}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        # Ctrl-C reaches the parent alone, which may still want to read the journal.
        start_new_session=True,
    )
    tree.adopt(process.pid)
    output = _Output(process.stdout or (), url_file)
    with process:
        try:
            output.start()
            with folder:
                output.settled.wait(_START_SECONDS)
            if not output.url:
                said = "".join(output.lines.copy()).strip()[-1000:].removeprefix("debug-server: ")
                raise ServerError(f"the server did not start: {said or 'it printed nothing'}")
            with LocalServer(output.url, token, process, output.lines) as server:
                yield server
        finally:
            tree.kill()
            output.join(5)


def _is_serve_setting(name: str) -> bool:
    is_ours = name.startswith("DEBUG_SERVER_") and not name.startswith(limit_variable(""))
    return is_ours or name in ("PORT", "DEBUG_LOG_FILE")


class _Output(threading.Thread):
    """Reads all that the server prints, since a full pipe would stop it."""

    def __init__(self, stream: Iterable[str], url_file: Path) -> None:
        super().__init__(daemon=True)
        self.lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self.url = ""
        self.settled = threading.Event()
        self._stream, self._url_file = stream, url_file

    def run(self) -> None:
        for line in self._stream:
            self.lines.append(line)
            if not self.url and (url := self._url_file.read_text()):
                self.url = url
                self.settled.set()
        self.settled.set()
