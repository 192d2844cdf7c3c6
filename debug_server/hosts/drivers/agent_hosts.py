"""The agent hosts that need only be installed. Each is data: a command, its variables and its settings."""

import json
from functools import partial

from debug_server.hosts.driver import Case
from debug_server.hosts.drivers.installed_agent import InstalledAgent, Launch

# Short, since hosts put it before each tool's name.
_SERVER = "dbg"


def _server(case: Case, **over_http: str) -> dict[str, object]:
    return {"command": case.command[0], "args": case.command[1:]} if case.command else dict(over_http)


def _codex(case: Case, prompt: str) -> Launch:
    provider = {"name": "scripted", "base_url": f"{case.model_url}/v1", "env_key": "OPENAI_API_KEY"}
    server = _server(case, url=case.url) | {"required": True, "default_tools_approval_mode": "approve"}
    settings = {
        "model": "scripted",
        # As for the models that it knows, which get their tools only through a search or as code.
        "tool_output_token_limit": 10_000,
        "model_provider": "scripted",
        "cli_auth_credentials_store": "file",
        "mcp_oauth_credentials_store": "file",
        "check_for_update_on_startup": False,
        "web_search": "disabled",
        **dict.fromkeys(("analytics.enabled", "feedback.enabled", "features.plugins", "features.apps"), False),
        "features.shell_snapshot": False,
        **{f"model_providers.scripted.{key}": value for key, value in provider.items()},
        **{f"mcp_servers.{_SERVER}.{key}": value for key, value in server.items()},
    }
    toml = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
    return Launch(["exec", "--skip-git-repo-check", "--ephemeral", prompt], {".codex/config.toml": toml})


def _claude_code(case: Case, prompt: str) -> Launch:
    servers = json.dumps({"mcpServers": {_SERVER: _server(case, type="http", url=case.url)}})
    return Launch(
        ["-p", prompt, "--bare", "--strict-mcp-config", "--mcp-config", servers, "--allowedTools", f"mcp__{_SERVER}"],
        switches=("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"),
    )


def _gemini_cli(case: Case, prompt: str) -> Launch:
    settings = {
        "mcpServers": {_SERVER: _server(case, httpUrl=case.url) | {"trust": True}},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    return Launch(
        ["-m", "gemini-2.5-pro", "-p", prompt],
        {".gemini/settings.json": json.dumps(settings)},
        ("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_FORCE_FILE_STORAGE"),
    )


def _opencode(case: Case, prompt: str) -> Launch:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{case.model_url}/v1", "apiKey": "{env:OPENAI_API_KEY}"},
        "models": {"scripted": {"modalities": {"input": ["text", "image", "pdf"], "output": ["text"]}}},
    }
    server = {"type": "local", "command": case.command} if case.command else {"type": "remote", "url": case.url}
    settings = {"model": "scripted/scripted", "provider": {"scripted": provider}, "mcp": {_SERVER: server}}
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "PROJECT_CONFIG", "FFF")
    files = {
        ".config/opencode/opencode.json": settings | {"share": "disabled", "snapshot": False},
        # These say that its plugin library is installed and that no other model exists, which saves half its time.
        ".config/opencode/package-lock.json": {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}},
        ".config/opencode/node_modules/.package-lock.json": {},
        ".cache/opencode/models.json": {},
    }
    switches = ["npm_config_offline", "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER"]
    return Launch(
        ["run", "--pure", "--title", "test", prompt],
        {path: json.dumps(value) for path, value in files.items()},
        [*switches, *(f"OPENCODE_DISABLE_{name}" for name in off)],
    )


codex = partial(InstalledAgent, "codex", "@openai/codex", _codex)
claude_code = partial(InstalledAgent, "claude", "@anthropic-ai/claude-code", _claude_code)
gemini_cli = partial(InstalledAgent, "gemini", "@google/gemini-cli", _gemini_cli)
opencode = partial(InstalledAgent, "opencode", "opencode-ai", _opencode)
