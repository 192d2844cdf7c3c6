"""Ends every process that a command started, however the command ends.

`cli.main` runs each command inside `supervised`, the one place that handles signals. Code that starts a child gives it
a `ProcessTree`, so that the child and all that it started can also be ended earlier, or by a caller of the Python API.
"""

import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TypeVar

import psutil

Outcome = TypeVar("Outcome")

# A daemon leaves its parent, group and session, but keeps its environment. The value has one word for each tree.
MARK_VARIABLE = "STARTED_BY_DEBUG_SERVER"

_TERMINATE_SECONDS = 2.0
_KILL_SECONDS = 2.0
_CLEAN_STOP_SECONDS = 20.0
# `timeout`, npm and a closing terminal each send one signal twice.
_REPEAT_SECONDS = 1.0
_STOP_NAMES = "INT TERM HUP QUIT ABRT ALRM USR1 USR2 XCPU VTALRM PROF POLL PWR STKFLT BREAK"
_STOP_SIGNALS = [
    *(getattr(signal, f"SIG{name}") for name in _STOP_NAMES.split() if hasattr(signal, f"SIG{name}")),
    *range(getattr(signal, "SIGRTMIN", 1), getattr(signal, "SIGRTMAX", 0) + 1),
]

# Held for good once the command is exiting, so that no other thread starts one more child.
_may_start = threading.RLock()
_stop_callbacks: list[Callable[[], object]] = []
_spared: set[psutil.Process] = set()


class ProcessTree:
    """One child and all that it starts. Start it with `environment()` and `start_new_session=True`, then `adopt` it.

    Without `ends_daemons`, a process that has left both its parent and the session lives until the command ends.
    """

    def __init__(self, *, ends_daemons: bool = True) -> None:
        self._mark = secrets.token_hex(8)
        self._ends_daemons = ends_daemons
        self._older = set(psutil.pids())
        self._members: set[psutil.Process] = set()
        self._gone_at_once: set[int] = set()

    def environment(self, base: Mapping[str, str] | None = None) -> dict[str, str]:
        """`base`, or else our own environment, with the mark that descendants inherit."""
        with _may_start:
            marks = f"{os.environ.get(MARK_VARIABLE, '')} {self._mark}".strip()
        return {**(os.environ if base is None else base), MARK_VARIABLE: marks}

    def adopt(self, pid: int) -> None:
        try:
            self._members.add(psutil.Process(pid))
        except psutil.NoSuchProcess:
            self._gone_at_once.add(pid)

    def members(self) -> set[psutil.Process]:
        """Those that run now. Each is remembered, so call it before you do anything that makes a parent exit."""
        # A session outlasts its leader, but once the leader's pid is in use again, it is someone else's.
        sessions = {each.pid for each in self._members if each.is_running() or not psutil.pid_exists(each.pid)}
        sessions |= {pid for pid in self._gone_at_once if not psutil.pid_exists(pid)}
        found, children = _running(self._members), dict[int, list[psutil.Process]]()
        for pid in set(psutil.pids()) - self._older:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                children.setdefault(process.ppid(), []).append(process)
                if self._is_member(process, sessions):
                    found.add(process)
        unvisited = list(found)
        while unvisited:
            more = set(children.pop(unvisited.pop().pid, ())) - found
            unvisited += more
            found |= more
        self._members |= found
        return _running(found)

    def kill(self) -> None:
        """Kills all of them, also those that are started meanwhile, and returns when they are gone."""
        deadline = time.monotonic() + _KILL_SECONDS
        while _send(self.members(), psutil.Process.kill) and time.monotonic() < deadline:
            time.sleep(0.002)

    async def end(self, exited: Callable[[], Awaitable[object]], seconds: float = _TERMINATE_SECONDS) -> None:
        """Asks them to stop, gives the child `seconds` to exit, and kills what is left, even if this is cancelled."""
        import asyncio

        if not _send(self.members(), psutil.Process.terminate):
            return
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(exited(), seconds)
        finally:
            self.kill()

    def _is_member(self, process: psutil.Process, sessions: set[int]) -> bool:
        if sys.platform != "win32" and os.getsid(process.pid) in sessions:
            return True
        return self._ends_daemons and self._mark in process.environ().get(MARK_VARIABLE, "")


class _Command(ProcessTree):
    """All that this process starts, also through a library such as Playwright, or through a user's driver."""

    def __init__(self) -> None:
        super().__init__()
        self._stopped_at: float | None = None
        self._is_exiting = False

    def members(self) -> set[psutil.Process]:
        self._members |= set(psutil.Process().children()) - _spared
        return super().members()

    def end_all(self) -> None:
        self._is_exiting = True
        _may_start.acquire()
        if asked := _send(self.members(), psutil.Process.terminate):
            deadline = time.monotonic() + _TERMINATE_SECONDS
            while _running(asked) and time.monotonic() < deadline:
                time.sleep(0.02)
            self.kill()

    def on_signal(self, number: int, frame: object) -> None:
        if self._is_exiting:
            return
        if self._stopped_at is None and _stop_callbacks:
            self._stopped_at = time.monotonic()
            self.members()
            deadline = threading.Timer(_CLEAN_STOP_SECONDS, self._exit, [number])
            deadline.daemon = True
            deadline.start()
            _stop_callbacks[-1]()
        elif self._stopped_at is None or time.monotonic() - self._stopped_at > _REPEAT_SECONDS:
            self._exit(number)

    def _exit(self, number: int) -> NoReturn:
        """Does not unwind: a command that went on would report its killed children as faults."""
        try:
            self.end_all()
        finally:
            os._exit(128 + number)


@contextmanager
def supervised() -> Iterator[None]:
    """Wraps a whole command. A signal ends its processes, and then the command with 128 plus the signal's number."""
    command = _Command()
    os.environ[MARK_VARIABLE] = command.environment()[MARK_VARIABLE]
    for number in _STOP_SIGNALS:
        # `nohup` ignores SIGHUP on purpose. A shell ignores the other two in any job that a script puts behind `&`.
        if signal.getsignal(number) != signal.SIG_IGN or number in (signal.SIGINT, getattr(signal, "SIGQUIT", None)):
            signal.signal(number, command.on_signal)
    try:
        yield
    finally:
        command.end_all()


@contextmanager
def on_stop(callback: Callable[[], object]) -> Iterator[None]:
    """In this block the first signal calls `callback` instead, and the command has 20 seconds to stop by itself."""
    _stop_callbacks.append(callback)
    try:
        yield
    finally:
        _stop_callbacks.remove(callback)


def interrupt() -> NoReturn:
    """A callback for `on_stop`, for code outside an event loop."""
    raise KeyboardInterrupt


def run_until_stopped(work: Coroutine[Any, Any, Outcome]) -> Outcome:
    """As `asyncio.run`, but any signal cancels `work`, and raises KeyboardInterrupt when it has cleaned up."""
    import asyncio

    async def cancellable() -> Outcome:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task
        with on_stop(lambda: loop.call_soon_threadsafe(task.cancel)):
            return await work

    try:
        return asyncio.run(cancellable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


@contextmanager
def spared() -> Iterator[None]:
    """What this block starts is the user's to keep, such as their own web browser."""
    marks, before = os.environ.pop(MARK_VARIABLE, ""), set(psutil.Process().children())
    try:
        yield
    finally:
        os.environ[MARK_VARIABLE] = marks
        _spared.update(set(psutil.Process().children()) - before)


def _running(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    """`psutil.wait_procs` would take a child's exit status away from the code that waits for it."""
    running = set()
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.add(process)
    return running


def _send(processes: Iterable[psutil.Process], send: Callable[[psutil.Process], None]) -> list[psutil.Process]:
    """Returns those that got the signal."""
    reached = []
    for process in processes:
        with suppress(psutil.Error):
            send(process)
            reached.append(process)
    return reached
