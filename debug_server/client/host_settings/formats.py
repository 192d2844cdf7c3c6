"""How each host reads its settings file. Each `manual` is the source of that host's facts."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

Place = tuple[str, ...]

_STDIO_KEYS = ("type", "command", "args", "env")
_HTTP_KEYS = ("url", "headers")
_EDITOR_KEYS = (*_STDIO_KEYS, *_HTTP_KEYS, "cwd", "envFile")
_CODEX_KEYS = ("command", "args", "env", "env_vars", "cwd", "url")
_CODEX_HEADER_KEYS = ("http_headers", "env_http_headers", "bearer_token_env_var")


@dataclass(frozen=True)
class Format:
    host: str
    manual: str
    # Where the host looks for servers, the usual place first.
    places: tuple[Place, ...]
    # The keys of an entry that say how to start or reach the server.
    keys: tuple[str, ...]
    # `shell` is ${NAME} and ${NAME:-default}. `editor` is ${env:NAME}, ${input:id}, ${workspaceFolder} and the like.
    variables: tuple[Literal["shell", "editor"], ...] = ()
    # The values of `type` that it accepts for a URL; None if it does not look.
    url_types: tuple[str | None, ...] | None = None
    allows_comments: bool = True
    allows_bom: bool = True
    allows_numbers_in_env: bool = False
    passes_whole_environment: bool = False
    also_passes: tuple[str, ...] = ()


CLAUDE_DESKTOP = Format(
    "Claude Desktop",
    "https://modelcontextprotocol.io/docs/tools/debugging",
    places=(("mcpServers",),),
    keys=_STDIO_KEYS,
    allows_comments=False,
    allows_bom=False,
)
CLAUDE_CODE = Format(
    "Claude Code",
    "https://code.claude.com/docs/en/mcp",
    places=(("mcpServers",),),
    keys=(*_STDIO_KEYS, *_HTTP_KEYS),
    variables=("shell",),
    url_types=("http", "streamable-http", "sse", "ws"),
    allows_comments=False,
    passes_whole_environment=True,
)
VS_CODE = Format(
    "VS Code",
    "https://code.visualstudio.com/docs/agents/reference/mcp-configuration",
    places=(("servers",),),
    keys=_EDITOR_KEYS,
    variables=("editor",),
    allows_numbers_in_env=True,
    passes_whole_environment=True,
)
CURSOR = Format(
    "Cursor",
    "https://cursor.com/docs/mcp",
    places=(("mcpServers",),),
    keys=_EDITOR_KEYS,
    variables=("editor",),
    allows_numbers_in_env=True,
)
CODEX = Format(
    "Codex",
    "https://developers.openai.com/codex/mcp",
    places=(("mcp_servers",),),
    keys=(*_CODEX_KEYS, *_CODEX_HEADER_KEYS),
    also_passes=("LANG", "LC_ALL", "TMP", "TMPDIR", "TZ"),
)
_VS_CODE_SETTINGS: tuple[Place, ...] = (("mcp", "servers"), ("mcp.servers",), ("settings", "mcp", "servers"))
# A file whose name and folder do not tell the host is held only to what all of them agree on.
ANY_HOST = Format(
    "a host",
    CLAUDE_DESKTOP.manual,
    places=(("mcpServers",), ("servers",), *_VS_CODE_SETTINGS),
    keys=_EDITOR_KEYS,
    variables=("shell", "editor"),
    allows_numbers_in_env=True,
)

_PROJECT_FOLDERS = {".vscode": VS_CODE, ".cursor": CURSOR, ".codex": CODEX, ".claude": CLAUDE_CODE}


def format_of(path: Path) -> Format:
    name, folder = path.name.lower(), path.parent.name.lower()
    if name.endswith(".toml"):
        return CODEX
    if name.startswith("claude_desktop_config"):
        return CLAUDE_DESKTOP
    if name == ".mcp.json" and is_plugin(path):
        return replace(CLAUDE_CODE, places=(*CLAUDE_CODE.places, ()))
    if name in (".mcp.json", ".claude.json"):
        return CLAUDE_CODE
    is_profile = folder == "user" and path.parent.parent.name.startswith("Code")
    found = VS_CODE if is_profile or name.endswith(".code-workspace") else _PROJECT_FOLDERS.get(folder, ANY_HOST)
    return replace(found, places=_VS_CODE_SETTINGS) if found is VS_CODE and name != "mcp.json" else found


def is_plugin(path: Path) -> bool:
    return (path.parent / ".claude-plugin").is_dir()


def project_of(path: Path) -> Path | None:
    """The project that the file belongs to; None if it is the user's own, and serves whichever project is open."""
    folder = path.parent
    if folder.name.lower() in _PROJECT_FOLDERS:
        return None if folder.parent == Path.home() else folder.parent
    is_profile = folder.name == "User" and format_of(path).host == VS_CODE.host
    return None if is_profile or path.name == ".claude.json" or format_of(path) is CLAUDE_DESKTOP else folder


def written(place: Place, format: Format) -> str:
    """The place of the servers, as a person would write it in that file."""
    if format is CODEX:
        return f"[{'.'.join((*place, 'NAME'))}]"
    return " > ".join(f'"{key}"' for key in place) or "the top level"
