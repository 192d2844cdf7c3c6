"""The built-in drivers, and the loading of a user's own."""

import importlib
import runpy
import sys
from pathlib import Path

from debug_server.chromium import NEEDS_PLAYWRIGHT
from debug_server.hosts.driver import Driver, DriverError
from debug_server.text import nearest

BUILT_IN = {
    "python-sdk": f"{__name__}.python_sdk:PythonSdk",
    "reference": f"{__name__}.reference:ReferenceHost",
    "inspector": f"{__name__}.inspector:Inspector",
    "codex": f"{__name__}.agent_hosts:codex",
    "claude-code": f"{__name__}.agent_hosts:claude_code",
    "gemini-cli": f"{__name__}.agent_hosts:gemini_cli",
    "opencode": f"{__name__}.agent_hosts:opencode",
}


def load_driver(name: str) -> Driver:
    """`name` is built in, or is `module:name` or `file.py:name`, and names a `Driver` or what makes one."""
    source, _, attribute = BUILT_IN.get(name.strip().lower(), name.strip()).rpartition(":")
    if not source:
        hint = ", ".join(nearest(name, BUILT_IN) or BUILT_IN)
        raise DriverError(f"no driver is named {name!r}. Try {hint}, or module:name for your own")
    try:
        found = _names_in(source)
        if attribute not in found:
            raise DriverError(f"{source} has nothing named {attribute!r}")
        maker = found[attribute]
        driver = maker() if callable(maker) else maker
    except DriverError:
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and (error.name or "").startswith("playwright"):
            raise DriverError(f"this driver {NEEDS_PLAYWRIGHT}") from None
        raise DriverError(f"the driver {name} did not load: {type(error).__name__}: {error}") from None
    if not isinstance(driver, Driver):
        raise DriverError(f"{name} is not a debug_server.hosts.driver.Driver")
    return driver


def _names_in(source: str) -> dict[str, object]:
    # Appended, so that a folder of the user's named `mcp` does not stand in for the SDK.
    if source.endswith(".py"):
        sys.path.append(str(Path(source).resolve().parent))
        return runpy.run_path(source)
    sys.path.append(str(Path.cwd()))
    return vars(importlib.import_module(source))
