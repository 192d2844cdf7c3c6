"""Runs the whole catalogue against real hosts, and rewrites the tables of docs/host-grid.md.

    python -m tests.hosts.grid [HOST...]

With names it runs those hosts, and any that has no report yet. It takes the others' reports from the last time.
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
    "reference": ["--driver", "reference"],
}
PACKAGES = {"typescript-1": "@modelcontextprotocol/sdk", "typescript-2": "@modelcontextprotocol/client"}


def run(host):
    """Keeps the host's report, with its time, if the run counts."""
    file, started = REPORTS / f"{host}.json", time.monotonic()
    file.unlink(missing_ok=True)
    words = [*COMMAND, "test", "--json", file, *HOSTS[host]]
    status = subprocess.run(list(map(str, words)), env=os.environ | ENVIRONMENT, stdout=subprocess.DEVNULL).returncode
    seconds = round(time.monotonic() - started)
    print(f"{host}: status {status} after {seconds} s, load {os.getloadavg()[0]:.1f}", flush=True)
    if status in (0, 1):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"seconds": seconds}))
    elif file.exists():
        file.replace(file.with_suffix(".failed.json"))


def saved(host):
    report = Report.model_validate(json.loads((REPORTS / f"{host}.json").read_text()))
    if host in PACKAGES:
        report.host = f"TypeScript SDK {json.loads((PEERS / PACKAGES[host] / 'package.json').read_text())['version']}"

    return report


def without_report():
    return [host for host in HOSTS if not (REPORTS / f"{host}.json").exists()]


def write_page(reports):
    prose = PAGE.read_text().partition(MARK)[0]
    times = "".join(f"| {report.host} | {report.seconds} |\n" for report in reports.values())
    times = f"## Time\n\nThe whole catalogue, on {os.cpu_count()} cores.\n\n| Host | Seconds |\n| --- | --- |\n{times}"
    PAGE.write_text(f"{prose}{MARK}\n\n{times}\n## Totals\n\n{render_markdown(make_grid(reports))}")
    for host, report in reports.items():
        for result in report.results:
            if result.verdict == "fail" and f"`{result.id}`" not in prose:
                print(f"The page does not explain that {host} fails {result.id}: {result.evidence}")


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - HOSTS.keys():
        sys.exit(f"{', '.join(unknown)} is not among {', '.join(HOSTS)}")
    for name in dict.fromkeys([*(sys.argv[1:] or HOSTS), *without_report()]):
        run(name)
    if failed := without_report():
        sys.exit(f"The page was left alone. To try again: python -m tests.hosts.grid {' '.join(failed)}")
    write_page({name: saved(name) for name in HOSTS})
