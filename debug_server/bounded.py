"""Runs work that a server's input could make endless in a process of its own, which can be stopped."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from debug_server.processes import ProcessTree

Outcome = TypeVar("Outcome")

SECONDS = 15

_CHILD = "import pickle, sys; work, given = pickle.load(sys.stdin.buffer); pickle.dump(work(*given), sys.stdout.buffer)"


def own_environment() -> dict[str, str]:
    """For a child that runs this package: it imports what we do, and has none of the user's settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("DEBUG_", "PORT"))}
    return {**kept, "PYTHONPATH": os.pathsep.join(sys.path)}


def within_time(work: Callable[..., Outcome], *arguments: Any, seconds: float | None = None) -> Outcome | None:
    """What `work` returns, or None if it ran out of time or memory."""
    command, job = [sys.executable, "-P", "-c", _CHILD], pickle.dumps((work, arguments))
    env = ProcessTree().environment(own_environment())
    try:
        child = subprocess.run(command, input=job, env=env, capture_output=True, timeout=seconds or SECONDS, check=True)
    except subprocess.SubprocessError:
        return None
    outcome: Outcome = pickle.loads(child.stdout)
    return outcome
