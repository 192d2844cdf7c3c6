"""The variables that a stdio server gets from a host."""

import os
import sys
from collections.abc import Iterable

# What the official SDKs pass on, and so the least that a server can count on.
_PASSED_ON = (
    "APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT "
    "TEMP USERNAME USERPROFILE"
    if sys.platform == "win32"
    else "HOME LOGNAME PATH SHELL TERM USER"
).split()


def host_environment(also: Iterable[str] = ()) -> dict[str, str]:
    return {name: os.environ[name] for name in (*_PASSED_ON, *also) if name in os.environ}
