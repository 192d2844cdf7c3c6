"""The examples in CONTRIBUTING.md work in the files that they name, and its table of packages is whole."""

import asyncio
import importlib.util
import re
import tomllib
from unittest.mock import patch

import httpx2
import pytest

from debug_server.check import check
from debug_server.check.rule import RULES
from debug_server.host_checks import CHECKS
from debug_server.hosts.driver import Case
from debug_server.server.app import App
from debug_server.server.service import Service
from debug_server.settings import Settings
from debug_server.variants import CATALOGUE
from debug_server.variants.points import RESULT
from tests.check.fake import Fake, serving_fakes
from tests.host_checks.test_reports import RECORD, judged
from tests.support.client import Client
from tests.support.paths import ROOT

PAGE = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
EXAMPLES = {
    module.split("/")[1]: (module.replace("/", "."), code)
    for module, code in re.findall(r"```python\n# (\S+)\.py\n(.*?)```", PAGE, re.DOTALL)
}


@pytest.fixture(autouse=True)
def registries():
    with patch.dict(CATALOGUE), patch.dict(RULES), patch.dict(CHECKS):
        yield


def added(package):
    """The names of the example's module, with the example at its end."""
    module, code = EXAMPLES[package]
    names = {**vars(importlib.import_module(module))} if importlib.util.find_spec(module) else {}
    exec(code, names)
    return names


def test_the_variant():
    added("variants")
    CATALOGUE["result-shouting"].edit(RESULT, result := {"content": [{"type": "text", "text": "hello"}]}, None)
    assert result["content"][0]["text"] == "HELLO"


def test_the_rule():
    added("check")
    tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("LOUD", "quiet")]
    with serving_fakes() as serve:
        findings = check(serve(Fake({"tools": tools})), era="modern").findings
    assert [each.subject for each in findings if each.id == "listing.shouting"] == ["LOUD"]


@pytest.mark.parametrize(("width", "verdict"), [(300, "pass"), (0, "warn")])
def test_the_check(width, verdict):
    added("host_checks")
    view = RECORD["view"] | {"size": RECORD["view"]["size"] | {"width": width}}
    assert judged(RECORD | {"view": view})["frame-has-width"].verdict == verdict


def test_the_backend():
    app = App(Service(Settings()), {"shouting": added("backends")["SHOUTING"]}, [])
    client = Client("http://localhost/shouting/mcp", handshake=False)
    message = client.call_message("shout", text="hello")
    http = httpx2.AsyncClient(transport=httpx2.ASGITransport(app))
    reply = asyncio.run(http.post(client.url, json=message, headers=client.headers_for(message)))
    assert reply.json()["result"]["content"][0]["text"] == "HELLO"


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "acme").write_text(f'#!/bin/sh\n(echo "$1"; /bin/cat ~/.acme/settings.json) > {tmp_path}/got')
    (tmp_path / "acme").chmod(0o700)
    host = added("hosts")["acme"]()
    case = Case("http://127.0.0.1/run/r/mcp", "debug-tool", model_url="http://127.0.0.1/run/r/model")
    async with host.running(), host.connect(case) as connection:
        await connection.call(case.tool, {})
    got = (tmp_path / "got").read_text()
    assert got.startswith("--prompt") and case.url in got


def test_the_table_has_each_package_in_the_order_of_the_import_rules():
    layers = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"][0][
        "layers"
    ]
    packages = [[name for name in layer.split(" | ") if (ROOT / "debug_server" / name).is_dir()] for layer in layers]
    table = PAGE.partition("| Package | Job |")[2].partition("\n\n")[0]
    assert [re.findall(r"\w+", cell) for cell in re.findall(r"(?m)^\| (.*?) \|", table)] == list(filter(None, packages))
