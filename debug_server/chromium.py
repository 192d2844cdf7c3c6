"""Finds the Chromium that Playwright drives."""

import os
import shutil

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")

# Chromium otherwise contacts its maker's services at each start.
QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def chromium_path() -> str | None:
    """`DEBUG_SERVER_CHROMIUM`, else the first one on PATH; None leaves the choice to Playwright's own download."""
    return os.environ.get("DEBUG_SERVER_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
