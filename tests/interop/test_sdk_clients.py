"""Clients that we did not write list, call and read the view on the known-good endpoint."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support.client import MODERN, VIEW_URI
from tests.support.paths import COMMAND, NODE, PEERS, ROOT

LAUNCHER = PEERS / "@modelcontextprotocol" / "inspector" / "clients" / "launcher" / "build" / "index.js"
APP_MIME_TYPE = "text/html;profile=mcp-app"
VERSIONS = {"legacy": "2025-11-25", "modern": MODERN}
ARGUMENTS = {"contentType": "mixed"}


@pytest.fixture(params=["http", "stdio"])
def target(request, server):
    """A URL, or the words of a command."""
    return [f"{server.new_run()}/mcp"] if request.param == "http" else [*COMMAND, "--stdio"]


def run_node(*words, **options):
    done = subprocess.run([NODE, *words], capture_output=True, text=True, cwd=ROOT, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def assert_known_good(client, tools, result, view):
    """What the peer understood is what our own client reads off the wire."""
    sent = client.call(**ARGUMENTS)
    assert {tool["name"]: tool["inputSchema"] for tool in tools} == {
        name: tool["inputSchema"] for name, tool in client.tools().items()
    }
    assert (result["content"], result["structuredContent"]) == (sent["content"], sent["structuredContent"])
    assert result["_meta"]["debugInfo"] == sent["_meta"]["debugInfo"] and not result.get("isError")
    [item] = view["contents"]
    assert (item["uri"], item["mimeType"]) == (VIEW_URI, APP_MIME_TYPE) and "ui/initialize" in item["text"]


def test_python_sdk(client, era, target):
    async def meet():
        command, *words = target
        server = StdioServerParameters(command=command, args=words, cwd=ROOT) if words else command
        async with Client(server, mode="auto" if era == "modern" else "legacy") as peer:
            assert peer.protocol_version == VERSIONS[era]
            listing = await peer.list_tools()
            result = await peer.call_tool("debug-tool", ARGUMENTS)
            view = await peer.read_resource(listing.tools[0].meta["ui"]["resourceUri"])
        return [part.model_dump(mode="json", by_alias=True, exclude_none=True) for part in (listing, result, view)]

    listing, result, view = asyncio.run(meet())
    assert_known_good(client, listing["tools"], result, view)


@pytest.mark.parametrize(("generation", "era"), [("1", "legacy"), ("2", "legacy"), ("2", "modern")])
def test_typescript_sdk(client, generation, era, target):
    seen = run_node(Path(__file__).with_name("sdk_client.js"), generation, era, *target)
    assert seen["errors"] == []
    # The first generation speaks the legacy era alone, and does not say which version.
    assert seen.get("version") == (VERSIONS[era] if generation == "2" else None)
    assert_known_good(client, seen["tools"], seen["result"], seen["view"])


@pytest.fixture
def inspect(tmp_path, era, target):
    command, *words = target
    server = {"command": command, "args": words} if words else {"type": "streamable-http", "url": command}
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"mcpServers": {"debug": server | {"protocolEra": era}}}))
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "MCP_INSPECTOR_SECRET_STORE": "memory"}
    opening = (LAUNCHER, "--cli", "--config", config, "--server", "debug", "--advertise-apps", "--method")
    return lambda *words: run_node(*opening, *words, env=env)


def test_inspector_cli(client, inspect):
    call = ("tools/call", "--tool-name", "debug-tool")
    # With --strict it fails on a schema that it knows some host to reject.
    tools = inspect("tools/list", "--strict")["tools"]
    result = inspect(*call, "--tool-args-json", json.dumps(ARGUMENTS))
    assert_known_good(client, tools, result, inspect("resources/read", "--uri", VIEW_URI))
    app = inspect(*call, "--app-info")
    assert (app["hasApp"], app["resourceUri"], app["resourceMimeType"]) == (True, VIEW_URI, APP_MIME_TYPE)
