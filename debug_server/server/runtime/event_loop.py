"""The event loop of a process that only serves."""

import asyncio
import gc
import sys
from collections.abc import Coroutine
from typing import Any


def run_server(work: Coroutine[Any, Any, None]) -> None:
    # What is loaded by now lives for good, so the collector need not keep looking at it.
    gc.freeze()
    gc.enable()
    if sys.platform == "win32":
        asyncio.run(work)
    else:
        import uvloop

        uvloop.run(work)
