"""Runs `debug-server test`, and reads its report."""

import json
import sys

from tests.support.inspector import ENVIRONMENT
from tests.support.paths import NODE, TESTS
from tests.support.server import run_command

DRIVERS = TESTS / "hosts" / "drivers"


def faulty(*fault):
    return ["--", sys.executable, "-S", DRIVERS / "faulty.py", *fault]


def typescript(generation):
    return ["--", NODE, DRIVERS / "typescript.js", generation]


class Run:
    def __init__(self, *words, env=None, **options):
        done = run_command("test", "--json", "-", *words, env=ENVIRONMENT | (env or {}), **options)
        assert "Traceback (most" not in done.stderr.replace("exited with 1: Traceback (most", ""), done.stderr
        self.status, self.output = done.returncode, done.stderr
        self.report = json.loads(done.stdout or '{"results": []}')
        self.results = {result["id"]: result for result in self.report["results"]}

    def __getitem__(self, name):
        """The verdict, and the word for the call."""
        result = self.results[name]
        return result["verdict"], result["outcome"].get("call")

    def outcome(self, name):
        return self.results[name]["outcome"]

    def having(self, *verdicts):
        return {name for name, result in self.results.items() if result["verdict"] in verdicts}
