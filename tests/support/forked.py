"""Starts `debug-server` as a fork of a process that has already loaded its libraries.

Importing them is most of the cost of a start, and the tests make hundreds. A test of what an interpreter does as it
starts or exits runs `COMMAND` instead.
"""

import atexit
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection, wait

from tests.support.paths import ROOT

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("mcp.server.runner", "mcp.server.request_state", "mcp_types.methods", "faker", "PIL.ImageDraw", "typer"),
        *("debug_server.check", "debug_server.host_checks", "debug_server.variants", __name__),
    ]
)
# Starting one polls all the others, and an exit status can be read only once.
_POLLING = threading.Lock()


def _run_command(words, env, cwd, streams):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for descriptor, stream in enumerate(streams):
        os.dup2(stream.fileno(), descriptor)
        stream.close()
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.argv[1:] = words
    # As `python -m` does.
    sys.path[:0] = [str(cwd), *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
    from debug_server.cli import main

    try:
        main()
    finally:
        atexit._run_exitfuncs()


def _ends(stream, mode):
    """The child's end, which can be sent to it, and ours if it is a pipe."""
    if stream != subprocess.PIPE:
        return Connection(os.dup(stream.fileno()) if stream else os.open(os.devnull, os.O_RDWR)), None
    theirs, ours = os.pipe() if mode == "wb" else reversed(os.pipe())
    return Connection(theirs), os.fdopen(ours, mode)


class Forked:
    """The part of `subprocess.Popen` that the tests use. A stream is a file, `PIPE`, or None for the null device."""

    def __init__(self, words, *, env=None, cwd=ROOT, stdin=None, stdout=None, stderr=None):
        self.args = [*map(str, words)]
        theirs, ours = zip(_ends(stdin, "wb"), _ends(stdout, "rb"), _ends(stderr, "rb"), strict=True)
        self.stdin, self.stdout, self.stderr = ours
        self._process = _FORKS.Process(target=_run_command, args=(self.args, {**(env or os.environ)}, cwd, theirs))
        with _POLLING:
            self._process.start()
        for end in theirs:
            end.close()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pipe in filter(None, (self.stdout, self.stderr, self.stdin)):
            pipe.close()
        self.wait()

    def poll(self):
        with _POLLING:
            return self._process.exitcode

    returncode = property(poll)

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=None):
        if self.poll() is None and not wait([self._process.sentinel], timeout):
            self.kill()
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def communicate(self, timeout=None):
        if self.stdin:
            self.stdin.close()
        with ThreadPoolExecutor() as pool:
            printed = pool.map(lambda pipe: pipe and pipe.read(), (self.stdout, self.stderr))
            self.wait(timeout)
            return tuple(printed)
