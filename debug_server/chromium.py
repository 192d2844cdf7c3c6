"""Finds the Chromium that Playwright drives, and says how to get either."""

import os
import shlex
import shutil
import sys

# The headless shell is first, since it starts fastest.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")

# Chromium otherwise contacts its maker's services at each start.
QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
NEEDS_PLAYWRIGHT = (
    "needs Playwright: install debug-server again with the extra `browser`. In its checkout, that is "
    "`pipx install --force '.[browser]'`, `uvx --from '.[browser]' debug-server` or `pip install '.[browser]'`"
)


def chromium_path() -> str | None:
    """`DEBUG_SERVER_CHROMIUM`, else the first one on PATH; None leaves the choice to Playwright's own download."""
    return os.environ.get("DEBUG_SERVER_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)


def did_not_start(launch_error: str) -> str:
    # By this Python, since pipx and uvx leave Playwright's own command off PATH.
    install = shlex.join([sys.executable, "-m", "playwright", "install", "chromium"])
    return (
        f"Chromium did not start ({launch_error.splitlines()[0]}): "
        f"run `{install}`, or set DEBUG_SERVER_CHROMIUM to its path"
    )
