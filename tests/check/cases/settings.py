"""Settings files with one mistake each. In their text, PYTHON and SCRIPT make a server that works."""

import json
import sys
from typing import NamedTuple

from tests.support.paths import TESTS

SCRIPT = str(TESTS / "check" / "launched_server.py")
DESKTOP, CODE, CURSOR = "claude_desktop_config.json", ".mcp.json", ".cursor/mcp.json"
VS_CODE, CODEX = ".vscode/mcp.json", ".codex/config.toml"
WORKS = {"command": "PYTHON", "args": ["SCRIPT"]}
URL = "http://127.0.0.1:PORT/mcp"


class File(NamedTuple):
    rule: str
    says: str
    name: str
    text: str | bytes
    status: int = 1


def entry(key="mcpServers", base=WORKS, **fields):
    return json.dumps({key: {"tide": {**base, **fields}}})


def table(*lines, head="mcp_servers.tide"):
    return "\n".join([f"[{head}]", 'command = "PYTHON"', *lines])


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(text, str):
        text = text.replace("PYTHON", sys.executable).replace("SCRIPT", SCRIPT).encode()
    path.write_bytes(text)
    return path


_ARGS = 'args = ["SCRIPT"]'

FILES = [
    File("settings.syntax", "line 2, column 17", DESKTOP, '{"mcpServers": {\n"a": {"x": "C:\\\\\\Users"}}}'),
    File("settings.syntax", "Double each backslash", CODEX, table(r'args = ["C:\Users"]')),
    File("settings.syntax", "straight double quotes", CURSOR, "{\u201cmcpServers\u201d: {}}"),
    File("settings.syntax", "one pair of braces", DESKTOP, f"{{}}\n{entry()}"),
    File("settings.syntax", "missing } or ]", CODE, entry()[:-1]),
    File("settings.syntax", "contains JSON", CODEX, entry()),
    File("settings.syntax", "empty", VS_CODE, " \n"),
    File("settings.syntax", "line 1 is not UTF-8", CODE, b'{"caf\xe9": 1}'),
    File("settings.strict-json", "comments", DESKTOP, f"// mine\n{entry()}", 0),
    File("settings.strict-json", "comma after", CODE, entry()[:-1] + ",}", 0),
    File("settings.strict-json", "byte order mark", DESKTOP, f"\ufeff{entry()}", 0),
    File("settings.key", 'under "servers", and Claude Desktop looks under "mcpServers"', DESKTOP, entry("servers")),
    File("settings.key", 'VS Code looks under "servers"', VS_CODE, entry()),
    File("settings.key", "Codex looks under [mcp_servers.NAME]", CODEX, table(_ARGS, head="mcpServers.tide")),
    File("settings.key", '"mcpservers"', "mcp.json", entry("mcpservers")),
    File("settings.key", '"mcpServers" > "mcpServers"', DESKTOP, f'{{"mcpServers": {entry()}}}'),
    File("settings.key", "the top level", CURSOR, json.dumps({"tide": WORKS})),
    File("settings.key", "has no name", CURSOR, json.dumps({"mcpServers": WORKS})),
    File("settings.key", "reads no servers from .claude/settings.json", ".claude/settings.json", entry()),
    File("settings.key", "its keys are theme", DESKTOP, '{"theme": "dark"}'),
    File("settings.duplicate", '"mcpServers" is written twice', CODE, '{"mcpServers": {},' + entry()[1:], 0),
    File("settings.entry", "no `type`", CODE, entry(base={"url": URL})),
    File("settings.entry", "Settings > Connectors", DESKTOP, entry(base={"url": URL})),
    File("settings.entry", "Use `url`", CURSOR, entry(base={"serverUrl": URL})),
    File("settings.entry", "Use `command`", CURSOR, entry(base={"cmd": "node"})),
    File("settings.entry", "`args` is not a list", CURSOR, entry(args="SCRIPT")),
    File("settings.entry", "`command` is not a string", CURSOR, entry(command=["PYTHON", "SCRIPT"])),
    File("settings.entry", "`env.RETRIES` is not a string", DESKTOP, entry(env={"RETRIES": 3})),
    File("settings.entry", "`envFile` cannot be read", VS_CODE, entry("servers", envFile=".env")),
    File("settings.entry", "working folder", CODEX, table('cwd = "gone"')),
    File("settings.entry", '"inputs" has no such id', VS_CODE, entry("servers", env={"A": "${input:a}"})),
    File("settings.entry", "refuses `bearer_token`", CODEX, f'[mcp_servers.a]\nurl = "{URL}"\nbearer_token = "x"'),
    File("settings.ignored-key", "Use `env`", CURSOR, entry(environment={"A": "b"}), 0),
    File("settings.ignored-key", "has no `cwd`", DESKTOP, entry(cwd="."), 0),
    File("settings.ignored-key", "Use `http_headers`", CODEX, f'[mcp_servers.a]\nurl = "{URL}"\nheaders = {{}}', 0),
    File("settings.disabled", "`disabled` is true", CURSOR, entry(disabled=True)),
    File("settings.disabled", "`enabled` is false", CODEX, table("enabled = false")),
    File("settings.variable", "UNSET_HERE, which is not set", CODE, entry(env={"A": "${UNSET_HERE}"}), 0),
    File("settings.variable", "Write ${env:TIDE_KEY}", CURSOR, entry(env={"A": "${TIDE_KEY}"}), 0),
    File("settings.variable", "Write ${TIDE_KEY}", CODE, entry(env={"A": "$TIDE_KEY"}), 0),
    File("settings.variable", 'env_vars = ["TIDE_KEY"]', CODEX, table(_ARGS, 'env = {A = "${TIDE_KEY}"}'), 0),
    File("settings.variable", "does not replace ${HOME}", DESKTOP, entry(args=["${HOME}/server.py"])),
    File("settings.variable", "UNSET_HERE", CODE, entry(base={"type": "http", "url": "${UNSET_HERE}/mcp"})),
    File("settings.command", "not found on PATH", DESKTOP, entry(command="no-such-program")),
    File("settings.command", "the PATH that `env` sets", CODE, entry(command="sh", env={"PATH": "/nowhere"})),
    File("settings.command", "does not split it", CODE, entry(command="PYTHON SCRIPT")),
    File("settings.command", "ends with a space", CODE, entry(command="sh ")),
    File("settings.command", "only a shell replaces", DESKTOP, entry(command="~/bin/tide")),
    File("settings.command", "such as node or python", CODE, entry(command="SCRIPT")),
    File("settings.shell-path", "may not have on its PATH", DESKTOP, entry(command="python-of-my-shell"), 0),
    File("settings.missing-file", "there is no file /build/tide.py", DESKTOP, entry(args=["build/tide.py"])),
    File("settings.missing-file", "Build the server", CURSOR, entry(args=["${workspaceFolder}/tide.py"])),
    File("settings.shell-variable", "will not pass it on", DESKTOP, entry(args=["SCRIPT", "start:TIDE_KEY"])),
    File("settings.shell-variable", "--env TIDE_KEY tries that", CODE, entry(args=["SCRIPT", "start:TIDE_KEY"])),
]
