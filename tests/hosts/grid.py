"""Runs the whole catalogue against real hosts, and rewrites the tables of docs/host-grid.md.

    python -m tests.hosts.grid [HOST...]

With names it runs only those hosts, and takes the others' reports from the last time.
"""

import json
import os
import subprocess
import sys
import time

from debug_server.report.grid import make_grid, render_markdown
from debug_server.report.model import Report
from tests.hosts.testing import DRIVERS, typescript
from tests.support.inspector import ENVIRONMENT
from tests.support.paths import COMMAND, PEERS, ROOT

PAGE = ROOT / "docs" / "host-grid.md"
REPORTS = ROOT / ".cache" / "host-grid"
MARK = "<!-- `python -m tests.hosts.grid` writes all that follows. -->"

HOSTS = {
    "python": ["--driver", "python-sdk"],
    "typescript-1": typescript(1),
    "typescript-2": ["--era", "modern", *typescript(2)],
    "app-bridge": ["--era", "modern", "--driver", f"{DRIVERS / 'web_hosts.py'}:AppBridge"],
    "mcp-ui": ["--driver", f"{DRIVERS / 'web_hosts.py'}:McpUi"],
    "inspector": ["--driver", "inspector"],
}
PACKAGES = {"typescript-1": "@modelcontextprotocol/sdk", "typescript-2": "@modelcontextprotocol/client"}


def run(host):
    started = time.monotonic()
    words = [*COMMAND, "test", "--json", REPORTS / f"{host}.json", *HOSTS[host]]
    status = subprocess.run(list(map(str, words)), env=os.environ | ENVIRONMENT, stdout=subprocess.DEVNULL).returncode
    if status not in (0, 1):
        sys.exit(f"{host} exited with {status}, so the page was left alone")
    print(f"{host}: {time.monotonic() - started:.0f} s, load {os.getloadavg()[0]:.1f}", flush=True)


def saved(host):
    report = Report.model_validate(json.loads((REPORTS / f"{host}.json").read_text()))
    if host in PACKAGES:
        report.host = f"TypeScript SDK {json.loads((PEERS / PACKAGES[host] / 'package.json').read_text())['version']}"
    report.host += f", {report.era}"
    return report


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - HOSTS.keys():
        sys.exit(f"{', '.join(unknown)} is not among {', '.join(HOSTS)}")
    for name in HOSTS:
        if name in (sys.argv[1:] or HOSTS) or not (REPORTS / f"{name}.json").exists():
            run(name)
    tables = render_markdown(make_grid({name: saved(name) for name in HOSTS}))
    PAGE.write_text(f"{PAGE.read_text().partition(MARK)[0]}{MARK}\n\n{tables}")
