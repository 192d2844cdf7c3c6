"""Runs the `debug-server` lines of docs/ci.md, with paths and the host swapped for ones that are here."""

import json
import os
import re
import shlex
import subprocess

import pytest
import yaml

from tests.support.client import Client
from tests.support.paths import COMMAND, ROOT
from tests.support.server import running_server

PAGE = (ROOT / "docs/ci.md").read_text()
WITH_COMMAND, WITH_CONTAINER = (
    "\n".join(step.get("run", "") for step in yaml.safe_load(recipe)["jobs"]["mcp-host"]["steps"]).replace("\\\n", "")
    for recipe in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
)
HOST = """
const { MCP_URL, MCP_TOOL } = process.env;
const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: MCP_TOOL } });
const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
fetch(MCP_URL, { method: "POST", headers, body }).then((reply) => reply.text()).then(console.log);
"""


@pytest.fixture
def shell(tmp_path):
    def run(line, **env):
        line = re.sub(r"^(docker exec debug-server |docker run .*? )?debug-server", shlex.join(map(str, COMMAND)), line)
        env = {**os.environ, "PYTHONPATH": str(ROOT), **env}
        done = subprocess.run(line.replace("/repo/", ""), shell=True, cwd=tmp_path, env=env, capture_output=True)
        return done.returncode

    return run


def line_of(text, start):
    return next(line for line in text.splitlines() if line.startswith(start))


def test_the_recipe_with_the_command(shell, tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/call-tool.js").write_text(HOST)
    line = line_of(WITH_COMMAND, "debug-server test").replace(" test ", " test --only result-empty ")
    assert [shell(each) for each in (line, line.replace(" test ", " test --update-baseline "), line)] == [2, 0, 0]
    assert json.loads((tmp_path / "mcp-baseline.json").read_text())["entries"]["result-empty"]["verdict"] == "pass"
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"mcp.xml", "mcp.html"}


def test_the_recipe_with_the_container(shell, tmp_path):
    with running_server() as server:
        Client(f"{server.url}/run/ci/gallery/result/mcp").call("result-empty")
        for line in (line_of(PAGE, "docker exec"), line_of(PAGE, "docker run"), line_of(WITH_CONTAINER, "docker exec")):
            assert shell(line, PORT=str(server.port)) == 0
    assert "no differences" in (tmp_path / "mcp.html").read_text()
