"""Finds the MCP Inspector, and runs its web client on loopback, apart from the user's own settings."""

import asyncio
import base64
import json
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from debug_server.documents import VIEWS
from debug_server.hosts.child import Child, child_process, find_npm_program
from debug_server.hosts.driver import Case, DriverError
from debug_server.protocol.spec import Json

_PROGRAM = "mcp-inspector"
_PACKAGE = "@modelcontextprotocol/inspector"
_ADDRESS = "127.0.0.1"
_PORT_VARIABLES = ("CLIENT_PORT", "MCP_SANDBOX_PORT", "MCP_APP_ORIGIN_PORT")
_START_SECONDS = 120


@dataclass(frozen=True)
class RunningInspector:
    url: str
    token: str
    version: str

    def link(self, case: Case) -> str:
        """Connects and fills in the tool's form. The link's own `autoOpen` would lose the tool input."""
        arguments = base64.urlsafe_b64encode(json.dumps(case.arguments).encode()).decode().rstrip("=")
        query = {"serverUrl": case.url, "transport": "http", "autoConnect": self.token}
        return f"{self.url}/?{urlencode(query | {'openApp': case.tool, 'appArgs': arguments})}"

    def setup(self, case: Case) -> str:
        """For `views/driver/inspector.js`: a catalog of this one server, and the details of its login."""
        server: Json = {"type": "streamable-http", "url": case.url, "protocolEra": case.era or "legacy"}
        if case.login and case.login.client_id:
            server["oauth"] = {"clientId": case.login.client_id, "clientSecret": case.login.client_secret}
        login = case.login and case.login.describe()
        return json.dumps({"origin": self.url, "mcpServers": {"deep-link": server}, "login": login})

    def page_script(self, case: Case) -> str:
        """To run in the page before the link is opened."""
        script = (VIEWS / "driver" / "inspector.js").read_text("utf-8")
        return f"globalThis.debugServerSetup = {self.setup(case)};{script}"


def find_inspector(environment: Mapping[str, str]) -> Path:
    """`DEBUG_SERVER_INSPECTOR`, else the nearest `node_modules`, else PATH."""
    if chosen := environment.get("DEBUG_SERVER_INSPECTOR"):
        if found := shutil.which(Path(chosen).expanduser(), path=environment.get("PATH")):
            return Path(found).absolute()
        raise DriverError(f"DEBUG_SERVER_INSPECTOR must be the {_PROGRAM} program, and {chosen} is not a program")
    if found := find_npm_program(_PROGRAM, environment.get("PATH", "")):
        return Path(found).absolute()
    raise DriverError(
        f"the MCP Inspector was not found: run `npm install {_PACKAGE}` here, "
        f"or set DEBUG_SERVER_INSPECTOR to its {_PROGRAM} program"
    )


@asynccontextmanager
async def running_inspector(environment: Mapping[str, str] = os.environ) -> AsyncIterator[RunningInspector]:
    program, token, ports = find_inspector(environment), secrets.token_hex(16), _free_ports()
    version = _version(program)
    if version.startswith(("0.", "1.")):
        raise DriverError(f"{program} is the Inspector {version}, and this driver needs 2: `npm install {_PACKAGE}@2`")
    with tempfile.TemporaryDirectory() as home:
        # Its default catalog lists a remote server.
        catalog = Path(home, "catalog.json")
        catalog.write_text('{"mcpServers": {}}')
        env = {name: environment[name] for name in ("PATH", "SYSTEMROOT") if name in environment}
        env |= {name: str(port) for name, port in zip(_PORT_VARIABLES, ports, strict=True)}
        env |= {"HOME": home, "USERPROFILE": home, "HOST": _ADDRESS, "MCP_INSPECTOR_API_TOKEN": token}
        env |= {"MCP_AUTO_OPEN_ENABLED": "false", "MCP_INSPECTOR_SECRET_STORE": "memory"}
        async with child_process([str(program), "--web", "--catalog", str(catalog)], env, cwd=Path(home)) as child:
            await _until_listening(child, ports[0])
            yield RunningInspector(f"http://{_ADDRESS}:{ports[0]}", token, version)


def _version(program: Path) -> str:
    for folder in program.resolve().parents:
        with suppress(OSError, ValueError):
            manifest = json.loads((folder / "package.json").read_bytes())
            if manifest.get("name") == _PACKAGE:
                return str(manifest["version"])
    return ""


def _free_ports() -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((_ADDRESS, 0))).getsockname()[1] for _ in _PORT_VARIABLES]


async def _until_listening(child: Child, port: int) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            while not child.exited.is_set():
                with suppress(OSError):
                    (await asyncio.open_connection(_ADDRESS, port))[1].close()
                    return
                await asyncio.sleep(0.1)
            await child.finish()
    raise DriverError(f"the Inspector did not start: {child.stderr[-500:] or 'it printed no error'}")
