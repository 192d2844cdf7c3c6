"""When Python's collector of reference cycles runs."""

import asyncio
import gc
from functools import cached_property

from mcp.server.runner import ServerRunner

from debug_server.settings import MIB

_MOST_GARBAGE_BYTES = 32 * MIB
# A cancelled task takes a few turns of the loop to end.
_UNWINDING_SECONDS = 0.02


def tune_collector() -> None:
    """For a process that only serves, once its modules have loaded."""
    _free_runners_at_once()
    # What is loaded by now lives for good, so the collector need not keep looking at it.
    gc.freeze()
    # The first figure is above what hundreds of requests hold while in flight. The others keep full collections
    # frequent enough that ended sessions do not pile up.
    gc.set_threshold(20_000, 1, 1)
    gc.enable()


def _free_runners_at_once() -> None:
    """The SDK makes a runner for each request with no session, and caches its methods on it, which is a cycle.

    Collecting those would take 5% of the server's time.
    """
    for name in ("on_request", "on_notify"):
        if isinstance(cached := vars(ServerRunner).get(name), cached_property):
            setattr(ServerRunner, name, property(cached.func))


class Sweeper:
    """anyio leaves a cancelled task's frames in a cycle, and the collector counts objects, however large they are."""

    def __init__(self) -> None:
        self._garbage_bytes = 0

    def note_garbage(self, size: int) -> None:
        is_due_already = self._garbage_bytes >= _MOST_GARBAGE_BYTES
        self._garbage_bytes += size
        if not is_due_already and self._garbage_bytes >= _MOST_GARBAGE_BYTES:
            asyncio.get_running_loop().call_later(_UNWINDING_SECONDS, self._sweep)

    def _sweep(self) -> None:
        self._garbage_bytes = 0
        gc.collect()
