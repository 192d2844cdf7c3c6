"""The wheel holds the views, and runs outside the checkout."""

import json
import os
import subprocess
import sys

from tests.support.client import VIEW_URI
from tests.support.paths import ROOT


def test_a_wheel_built_from_the_source_archive_runs_elsewhere(tmp_path):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def uv(*words):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], cwd=tmp_path, env=clean, check=True)

    uv("build", ROOT, "--out-dir", "dist", "--python", sys.executable)
    uv("venv", "venv", "--python", sys.executable)
    uv("pip", "install", "--python", "venv", *tmp_path.glob("dist/*.whl"))
    read = {"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": {"uri": VIEW_URI}}
    command = [tmp_path / "venv" / "bin" / "debug-server", "--stdio"]
    done = subprocess.run(command, input=json.dumps(read), cwd=tmp_path, env=clean, capture_output=True, text=True)
    assert "ui/initialize" in json.loads(done.stdout)["result"]["contents"][0]["text"], done.stderr
