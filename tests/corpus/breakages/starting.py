"""Mistakes in how a stdio server starts, and in the host's entry for it."""

import json
from dataclasses import replace

from tests.corpus.apps import APPS, OFFICIAL
from tests.corpus.breakages.model import Breakage, edited
from tests.corpus.running import PYTHON
from tests.support.paths import NODE

_MEMORY = str(OFFICIAL / "server-memory" / "dist" / "index.js")
_DESKTOP = "claude_desktop_config.json"


def _entry(name, file, key="mcpServers", **fields):
    return replace(APPS[name], settings=(file, json.dumps({key: {name: fields}})))


BREAKAGES = {
    "banner-on-stdout": Breakage(
        "fails",
        "connection.stdout-noise",
        "running on stdio",
        edited("memory", "dist/index.js", 'console.error("Knowledge', 'console.log("Knowledge'),
    ),
    "print-before-run": Breakage(
        "fails",
        "connection.stdout-noise",
        "Starting",
        edited("fastmcp", "server.py", "    server.run()", '    print("Starting", flush=True)\n    server.run()'),
    ),
    "run-never-called": Breakage(
        "fails", "connection.cut", "exited with 0", edited("fastmcp", "server.py", "    server.run()", "    pass")
    ),
    "module-not-installed": Breakage(
        "fails", "connection.cut", "pandas", edited("fastmcp", "server.py", "import os\n", "import os, pandas\n")
    ),
    "stdio-flag-forgotten": Breakage(
        "fails",
        "connection.not-on-stdio",
        "HTTP|http",
        replace(APPS["basic-react"], start=(NODE, "dist/index.js"), env={"PORT": "0"}, timeout=10),
    ),
    "key-only-in-the-shell": Breakage(
        "flawed",
        "settings.shell-variable",
        "SHOP_KEY",
        edited(
            "fastmcp", "server.py", "import os\n", 'import os\nKEY = os.environ["SHOP_KEY"]\n', shell={"SHOP_KEY": "k"}
        ),
    ),
    "entry-with-a-relative-path": Breakage(
        "fails", "settings.missing-file", "full path", _entry("memory", _DESKTOP, command=NODE, args=["dist/index.js"])
    ),
    "entry-with-arguments-in-command": Breakage(
        "fails", "settings.command", "args", _entry("memory", ".mcp.json", command=f"node {_MEMORY}")
    ),
    "entry-copied-into-vs-code": Breakage(
        "fails", "settings.key", '"servers"', _entry("memory", ".vscode/mcp.json", command="node", args=[_MEMORY])
    ),
    "entry-with-a-tilde": Breakage(
        "fails",
        "settings.command",
        "~",
        _entry("time", ".cursor/mcp.json", command="~/.venv/bin/python", args=["-m", "mcp_server_time"]),
    ),
    "entry-with-another-hosts-variable": Breakage(
        "fails",
        "settings.variable",
        "workspaceFolder",
        _entry("git", _DESKTOP, command=PYTHON, args=["-m", "mcp_server_git", "--repository", "${workspaceFolder}"]),
    ),
}
