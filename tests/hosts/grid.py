"""Runs real hosts against the catalogue, and rewrites the host grid and the measurements that `check` quotes.

Each host's report is kept in .cache/host-grid, so a later run may be of some hosts and variants alone.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import reduce
from importlib.metadata import distributions
from pathlib import Path

from debug_server import __version__
from debug_server.check.analysis import measured_hosts
from debug_server.hosts.drivers import BUILT_IN
from debug_server.variants import matching
from tests.hosts.grid_page import PAGE, page, unexplained_fails
from tests.hosts.testing import DRIVERS, typescript
from tests.support.inspector import ENVIRONMENT
from tests.support.paths import PEERS, ROOT

REPORTS = ROOT / ".cache" / "host-grid"
FRAMEWORKS = DRIVERS / "frameworks"
NPM = FRAMEWORKS / "node_modules"
FRAMEWORK_PYTHON = str(FRAMEWORKS / ".venv" / "bin" / "python")


@dataclass
class Host:
    title: str
    # An npm package's folder, or a Python package's name.
    package: Path | str
    words: list
    is_agent: bool = False
    python: str = sys.executable
    has_stdio: bool = False

    @property
    def name(self):
        if isinstance(self.package, Path):
            return f"{self.title} {json.loads((self.package / 'package.json').read_text())['version']}"
        folders = map(str, Path(self.python).parents[1].glob("lib/*/site-packages"))
        return f"{self.title} {next(distributions(name=self.package, path=list(folders))).version}"


def agent(title, package, driver, python=sys.executable):
    return Host(title, package, ["--driver", driver], is_agent=True, python=python, has_stdio=driver in BUILT_IN)


def framework(name):
    return f"{FRAMEWORKS.relative_to(ROOT) / 'hosts.py'}:{name}"


def web(name):
    return ["--driver", f"{DRIVERS.relative_to(ROOT) / 'web_hosts.py'}:{name}"]


OFFICIAL = PEERS / "@modelcontextprotocol"
HOSTS = {
    "python": Host("Python SDK", "mcp", ["--driver", "python-sdk"], has_stdio=True),
    "typescript-1": Host("TypeScript SDK", OFFICIAL / "sdk", typescript(1), has_stdio=True),
    "typescript-2": Host("TypeScript SDK", OFFICIAL / "client", ["--era", "modern", *typescript(2)], has_stdio=True),
    "app-bridge": Host("AppBridge", OFFICIAL / "ext-apps", ["--era", "modern", *web("AppBridge")]),
    "mcp-ui": Host("@mcp-ui/client", PEERS / "@mcp-ui/client", web("McpUi")),
    "inspector": Host("MCP Inspector", OFFICIAL / "inspector", ["--driver", "inspector"]),
    "reference": Host("Reference host", "mcp-debug-server", ["--driver", "reference"]),
    "codex": agent("Codex", PEERS / "@openai/codex", "codex"),
    "claude-code": agent("Claude Code", NPM / "@anthropic-ai/claude-code", "claude-code"),
    "gemini-cli": agent("Gemini CLI", NPM / "@google/gemini-cli", "gemini-cli"),
    "opencode": agent("opencode", NPM / "opencode-ai", "opencode"),
    "openai-agents": agent("openai-agents", "openai-agents", framework("OpenAiAgents"), FRAMEWORK_PYTHON),
    "vercel-ai": agent("Vercel ai", NPM / "ai", framework("VercelAi")),
    "pydantic-ai": agent("pydantic-ai", "pydantic-ai-slim", framework("PydanticAi"), FRAMEWORK_PYTHON),
}


def run(host, module, *words):
    """With a scratch home and none of the user's variables. Returns the JSON that it printed, or None."""
    with tempfile.TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if name.startswith("DEBUG_SERVER_")}
        env |= {"HOME": home, "LANG": "C.UTF-8", "PATH": f"{NPM / '.bin'}{os.pathsep}{ENVIRONMENT['PATH']}"}
        done = subprocess.run([host.python, "-m", module, *map(str, words)], env=env, cwd=ROOT, capture_output=True)
    if done.returncode in (0, 1) and done.stdout:
        return json.loads(done.stdout)
    print(f"{host.name} ended with status {done.returncode}: {done.stderr.decode(errors='replace')[-1500:]}")
    return None


def load(key):
    file = REPORTS / f"{key}.json"
    return json.loads(file.read_text()) if file.exists() else None


def save(key, report):
    REPORTS.mkdir(parents=True, exist_ok=True)
    (REPORTS / f"{key}.json").write_text(json.dumps(report))


def merged(old, new):
    """A column is of one release and one version of its host, so rows of any other are dropped."""
    if old is None or (old["host"], old["release"]) != (new["host"], new["release"]):
        return new
    rows, ran = {row["id"]: row for row in old["results"]}, {row["id"] for row in new["results"]}
    for row in new["results"]:
        before = rows.get(row["id"], {})
        # A check keeps what a variant that was not run again has shown, unless it is worse now.
        is_kept = before.get("seenIn", row["id"]) not in ran and severity(before) >= severity(row)
        rows[row["id"]] = before if is_kept else row
    return old | new | {"results": list(rows.values())}


def severity(row):
    return ["not-observed", "not-applicable", "info", "pass", "warn", "fail", "error"].index(row["verdict"])


def update(key, only, options):
    """Says whether the run counts."""
    host, parts = HOSTS[key], []
    on_stdio = [each.id for each in matching(only or "*") if each.needs_stdio and host.has_stdio]
    on_http = [each.id for each in matching(only or "*") if each.id not in on_stdio]
    for transport, variants in (("stdio", on_stdio), ("http", on_http)):
        if variants:
            selection = ["--transport", transport, "--only", ",".join(variants)]
            new = run(
                host, "debug_server", "test", "--json", "-", "--name", host.name, *selection, *options, *host.words
            )
            if new is None:
                return False
            if transport == "stdio":
                new["results"] = [row for row in new["results"] if row.get("seenIn", row["id"]) in variants]
            new.pop("only")
            parts.append(new | {"release": __version__})
    # Read only now, since a run of other variants may have ended meanwhile.
    save(key, report := reduce(merged, parts, load(key) if only else None))
    if host.is_agent and "measured" not in report:
        if not (measured := run(host, "tests.hosts.model_probes", host.words[1], host.name)):
            return False
        save(key, report | {"measured": measured})
    print(f"{host.name}: done", flush=True)
    return True


def publish():
    reports = {key: load(key) for key in HOSTS}
    needs = {key: "measured" if host.is_agent else "results" for key, host in HOSTS.items()}
    if missing := [key for key, report in reports.items() if needs[key] not in (report or {})]:
        sys.exit(f"The page was left alone. It still needs: make grid ARGS='{' '.join(missing)}'")
    measured = [report["measured"] for report in reports.values() if "measured" in report]
    measured_hosts.FILE.write_text(json.dumps(measured, indent=2) + "\n")
    PAGE.write_text(text := page(PAGE.read_text(), list(reports.values())))
    for line in unexplained_fails(text, reports.values()):
        print(line)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("make grid ARGS=…", description=__doc__, epilog="Other options go to `test`.")
    parser.add_argument("hosts", nargs="*", help=f"any of {', '.join(HOSTS)}; by default all")
    parser.add_argument("--only", metavar="PATTERN", help="run these variants, and keep the other rows")
    parser.add_argument("--page", action="store_true", help="run nothing, and write the page")
    chosen, test_options = parser.parse_known_args()
    if not matching(chosen.only or "*"):
        parser.error(f"--only {chosen.only} selects no variant")
    if unknown := set(chosen.hosts) - HOSTS.keys():
        parser.error(f"{', '.join(unknown)} is no host. Write an option of `test` as --name=value")
    keys = [] if chosen.page else chosen.hosts or HOSTS
    if failed := [key for key in keys if not update(key, chosen.only, test_options)]:
        sys.exit(f"The page was left alone, since these did not count: {' '.join(failed)}")
    publish()
