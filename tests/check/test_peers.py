"""Servers that work, and that we did not write, draw no error."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from debug_server.check import check
from tests.support.paths import LOOPBACK, NODE, PEERS, TESTS
from tests.support.server import free_port, wait_for

PYTHON_APP = [sys.executable, str(TESTS / "check" / "python_sdk_app.py")]
TOOLS = {
    "server-basic-react": {"get-time": {}},
    "server-basic-vanillajs": {"get-time": {}},
    "server-budget-allocator": {"get-budget-data": {}},
    "server-debug": {"debug-tool": {"contentType": "mixed"}},
    "server-everything": {
        "get-tiny-image": {},
        "simulate-research-query": {"topic": "owls"},
        "get-resource-links": {},
        "get-resource-reference": {},
        "get-structured-content": {"location": "Chicago"},
        "get-annotated-message": {"messageType": "success", "includeImage": True},
    },
}


def node(package, *words):
    return [NODE, "-r", LOOPBACK, str(PEERS / "@modelcontextprotocol" / package / "dist" / "index.js"), *words]


def on_stdio(package):
    return node(package, "stdio" if package == "server-everything" else "--stdio")


@contextmanager
def listening(command, port):
    def accepts():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={**os.environ, "PORT": str(port)}, **quiet) as process:
        try:
            wait_for(accepts, 90)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def assert_clean(server, calls, *expected_warnings, **options):
    checkup = check(server, calls=calls, timeout=90, **options)
    assert checkup.errors == []
    assert {warning.id for warning in checkup.warnings} - {"view.slow"} == set(expected_warnings)
    ran = {stage.id for stage in checkup.stages if stage.outcome["ran"] == "yes"}
    assert "result" in ran
    assert ("browser" in ran) == ("browser" in options)


@pytest.mark.parametrize("package", TOOLS)
def test_an_npm_server_on_stdio(package):
    assert_clean(on_stdio(package), TOOLS[package])


@pytest.mark.parametrize("package", TOOLS)
def test_an_npm_server_over_http(package):
    with listening(node(package, *["streamableHttp"] * (package == "server-everything")), free_port()) as url:
        # Each of them does answer any web page, and one meets an ended session with 400.
        ended = ["connection.ended-session"] * (package == "server-everything")
        assert_clean(url, TOOLS[package], "connection.any-origin", *ended)


def test_the_python_sdks_apps_extension_on_stdio():
    assert_clean(PYTHON_APP, {"get_time": {}, "wind_up": {}})


def test_the_python_sdks_apps_extension_over_http_and_in_a_browser(tmp_path):
    with listening([*PYTHON_APP, str(port := free_port())], port) as url:
        assert_clean(url, {"get_time": {}}, browser=True, screenshots=tmp_path)


def test_a_view_built_on_the_official_sdk_in_a_browser(tmp_path):
    package = "server-budget-allocator"
    assert_clean(on_stdio(package), TOOLS[package], browser=True, screenshots=tmp_path)
