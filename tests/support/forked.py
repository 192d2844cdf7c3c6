"""Starts `debug-server` as a fork of a process that has already loaded its libraries.

Importing them is most of the cost of a start, and the tests make hundreds. A test of what an interpreter does as it
starts or exits, or of the command's own pipes, runs `COMMAND` instead.
"""

import atexit
import multiprocessing
import os
import subprocess
import sys

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("mcp.server.runner", "mcp.server.request_state", "mcp_types.methods", "faker", "PIL.ImageDraw", "typer"),
        *("debug_server.check", "debug_server.host_checks", "debug_server.variants", __name__),
    ]
)


def _run_command(words, env, cwd, paths):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for descriptor, path in enumerate(paths):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT if descriptor else os.O_RDONLY), descriptor)
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.argv[1:] = words
    # As `python -m` does.
    sys.path[:0] = [str(cwd), *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
    from debug_server.cli import main

    try:
        main()
    finally:
        atexit._run_exitfuncs()


class Forked:
    """The part of `subprocess.Popen` that the tests use. The three standard streams are files, given by path."""

    def __init__(self, words, env, cwd, paths):
        self.args = [*map(str, words)]
        self._process = _FORKS.Process(target=_run_command, args=(self.args, env, cwd, paths))
        self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            self.kill()
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()
