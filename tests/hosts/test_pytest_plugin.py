"""The plugin in a pytest run of its own, as a user's project meets it."""

import os
import re
import subprocess
import sys
import tomllib

import pytest

from debug_server.hosts.live import LiveServer
from debug_server.variants import matching
from tests.support.paths import ROOT

PLUGIN = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"]["debug_server"]
CALL = """
import asyncio, pytest
from mcp import Client

def call(url, tool="debug-tool"):
    async def once():
        async with Client(url) as client:
            return await client.call_tool(tool, {})
    return asyncio.run(once())
"""


@pytest.fixture
def run_pytest(tmp_path):
    def run(source, *flags):
        (tmp_path / "test_user.py").write_text(source)
        env = {**os.environ, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
        command = [sys.executable, "-m", "pytest", "-q", "--strict-markers", "-p", PLUGIN, *flags]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    return run


def test_a_run_that_does_not_use_it_imports_nothing_for_it(run_pytest):
    source = """
import sys
def test_modules():
    ours = {name for name in sys.modules if name.startswith("debug_server")}
    assert ours == {"debug_server", "debug_server.hosts", "debug_server.hosts.pytest_plugin"}
    assert not sys.modules.keys() & {"mcp", "pydantic", "httpx2", "rich", "anyio"}
"""
    assert "1 passed" in run_pytest(source)


def test_the_example_in_the_docs_passes_under_xdist(run_pytest):
    example = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference/pytest.md").read_text(), re.DOTALL))
    output = run_pytest(example, "-p", "xdist", "-n", "2")
    assert re.search(r"^\d\d passed in", output, re.MULTILINE), output


def test_each_test_has_its_own_run_on_a_running_server(run_pytest, server):
    source = """
@pytest.mark.parametrize("label", ["a/b ü", "a/b ü" * 100])
def test_alone(debug_server, label):
    assert debug_server.journal() == {"entries": [], "dropped": 0}
    assert {result.verdict for result in debug_server.report().results} == {"not-observed"}
    call(debug_server.gallery_url("result"), "result-empty")
    assert debug_server.result("result-empty").outcome
    assert debug_server.result("result-empty-text").verdict == "not-observed"
    with pytest.raises(LookupError, match="result-empty"):
        debug_server.result("result-emty")

def test_fails(debug_server):
    assert call(debug_server.variant_url("result-empty")).content
"""
    output = run_pytest(CALL + source, f"--debug-server-url={server.url}/mcp")
    assert "1 failed, 2 passed" in output, output
    assert "/variant/result-empty/mcp tools/call debug-tool done" in output
    assert len([run for run in LiveServer(server.url).runs() if run["name"].startswith("test_alone")]) == 2


def test_a_server_that_is_not_there_is_an_error_and_no_skip(run_pytest, server):
    output = run_pytest("def test_it(debug_server): pass", f"--debug-server-url={server.url}/elsewhere")
    assert "1 error" in output
    assert "There is nothing at /elsewhere/api/runs" in output


def test_the_mark_selects_variants(run_pytest):
    source = """
import pytest
@pytest.mark.debug_server_variants("result", "sse", era="legacy", legality="violation")
def test_it(debug_server_variant): pass
"""
    expected = [each.id for each in matching("result,sse") if each.legality.get("legacy") == "violation"]
    assert re.findall(r"test_it\[(.*)\]", run_pytest(source, "--collect-only")) == expected != []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('"result", "result-emty"', "The closest names are result-empty"),
        ('era="new"', "era must be legacy or modern"),
        ('legality="legal"', "legality must be"),
        ('"result-image-jpeg", legality="violation"', "no variant has"),
    ],
)
def test_a_mark_that_selects_nothing_is_an_error(run_pytest, arguments, cause):
    source = f"import pytest\n@pytest.mark.debug_server_variants({arguments})\ndef test_it(debug_server_variant): pass"
    output = run_pytest(source)
    assert cause in output
    assert "1 error" in output
