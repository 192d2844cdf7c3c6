"""Reads the keys of an entry, and notes those that its host would refuse or ignore."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from debug_server.client.host_settings.formats import CLAUDE_DESKTOP, CODEX, Format
from debug_server.client.host_settings.problems import CannotStart, Problem
from debug_server.protocol.spec import Json
from debug_server.protocol.values import some

# What other hosts, or people, call a key.
_OTHER_NAMES = {
    "command": ("cmd", "executable"),
    "args": ("arguments", "argv"),
    "env": ("environment", "envVars"),
    "cwd": ("workingDirectory", "workdir"),
    "url": ("serverUrl", "httpUrl", "uri", "endpoint"),
    "headers": ("http_headers",),
    "http_headers": ("headers",),
    "bearer_token_env_var": ("bearer_token",),
}
_KEYS_OF_SOME_HOSTS = {
    "cwd": "Give each path in full.",
    "envFile": "Put the variables in `env`.",
    "env_vars": "Put the variables in `env`.",
}
_CODEX_STDIO_ONLY = ("args", "env", "env_vars", "cwd")
_CODEX_HTTP_ONLY = ("url", "http_headers", "env_http_headers", "bearer_token_env_var")


@dataclass
class Fields:
    values: Json
    format: Format
    problems: list[Problem]

    def check_keys(self) -> None:
        known, host = self.format.keys, self.format.host
        for key in self.values.keys() - {*known, "url", "headers" if self.format is CLAUDE_DESKTOP else ""}:
            meant = [name for name in known if key in _OTHER_NAMES.get(name, ())]
            meant = meant or get_close_matches(key.lower(), known, 1, cutoff=0.85)
            if meant and meant[0] not in self.values:
                said, fix = f"{host} does not read `{key}`", f"Use `{meant[0]}` instead."
                if meant[0] in ("command", "url") and not {"command", "url"} & self.values.keys():
                    raise CannotStart("entry", said, fix)
                self.problems.append(Problem("ignored-key", said, fix))
            elif key in _KEYS_OF_SOME_HOSTS:
                said = f"the manual of {host} has no `{key}`, so it may ignore it"
                self.problems.append(Problem("ignored-key", said, _KEYS_OF_SOME_HOSTS[key], has_effect=False))

    def is_stdio(self) -> bool:
        has_command, has_url = (self.values.get(key) not in (None, "") for key in ("command", "url"))
        kind, host = self.values.get("type") if "type" in self.format.keys else None, self.format.host
        if not has_command and not has_url:
            said = (
                f"`command` and `url` are both missing or empty; the entry's keys are {some(self.values, 8) or 'none'}"
            )
            raise CannotStart("entry", said, "Add `command` and `args` for a stdio server, or `url` for one on HTTP.")
        is_stdio = has_command and not (has_url and kind not in (None, "stdio"))
        if is_stdio and kind not in (None, "stdio") and self.format.url_types:
            self._refused("it has a `command`, and `type` is not stdio", 'Set "type": "stdio".')
        elif not is_stdio and self.format is CLAUDE_DESKTOP:
            fix = "Add the URL under Settings > Connectors, or use the command npx with the arguments mcp-remote URL."
            self._refused("Claude Desktop starts only commands from this file, and the entry has a `url`", fix)
        elif not is_stdio and (kind == "stdio" or kind not in (self.format.url_types or [kind])):
            said = "no `type`" if kind is None else f"a `type` that {host} does not accept with one"
            self._refused(f"it has a `url` and {said}", 'Set "type": "http".')
        if self.format is CODEX:
            for key in (*(_CODEX_HTTP_ONLY if is_stdio else _CODEX_STDIO_ONLY), "bearer_token"):
                if key in self.values:
                    beside = "command" if is_stdio else "url"
                    self._refused(f"Codex refuses `{key}` beside `{beside}`", f"Remove `{key}`.")
        return is_stdio

    def text(self, key: str) -> str:
        value = self.values.get(key)
        if value is None or isinstance(value, str):
            return value or ""
        fix = "Put the program in `command`, and the rest in `args`." if key == "command" else "Write it in quotes."
        raise CannotStart("entry", f"`{key}` is not a string", fix)

    def words(self, key: str) -> list[str]:
        value = self.values.get(key) or []
        if not isinstance(value, list):
            raise CannotStart("entry", f"`{key}` is not a list", f'Write `{key}` as ["first", "second"].')
        if key == "env_vars":
            value = [item.get("name") if isinstance(item, dict) else item for item in value]
        return [self._as_text(item, f"{key}[{index}]", is_allowed=False) for index, item in enumerate(value)]

    def pairs(self, key: str) -> dict[str, str]:
        value = self.values.get(key) or {}
        if not isinstance(value, dict):
            raise CannotStart("entry", f"`{key}` does not map names to values", f"Give `{key}` one key for each name.")
        is_lenient = key == "env" and self.format.allows_numbers_in_env
        kept = {name: item for name, item in value.items() if item is not None or not is_lenient}
        return {name: self._as_text(item, f"{key}.{name}", is_lenient) for name, item in kept.items()}

    def _as_text(self, value: Any, where: str, is_allowed: bool) -> str:
        if isinstance(value, str):
            return value
        if not isinstance(value, int | float):
            raise CannotStart("entry", f"`{where}` is not a string", "Write it as one quoted string.")
        if not is_allowed:
            self._refused(f"`{where}` is not a string", "Put the value in quotes.")
        return str(value).lower()

    def _refused(self, message: str, fix: str) -> None:
        self.problems.append(Problem("entry", message, fix))
