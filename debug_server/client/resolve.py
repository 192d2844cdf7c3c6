"""Makes a target from what a person names: a URL, a command, or a host's settings file."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from debug_server.client.target import TIMEOUT_SECONDS, Target, TargetError

Where = str | Path | Sequence[str]

_SETTINGS_SUFFIXES = (".json", ".jsonc", ".toml", ".code-workspace")
_RUNNERS = {".js": "node", ".mjs": "node", ".cjs": "node", ".ts": "npx tsx", ".py": "python", ".jar": "java -jar"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def resolve_target(
    where: Where,
    *,
    server_name: str | None = None,
    headers: Mapping[str, str] | None = None,
    env: Mapping[str, str | None] | None = None,
    cwd: str | Path | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> Target:
    """In `env`, None stands for our own value of that variable."""
    given = {name: _value(name, value) for name, value in (env or {}).items()}
    folder = None if cwd is None else Path(os.path.expanduser(cwd)).absolute()  # noqa: PTH111 (Path's can raise)
    if folder and not os.path.isdir(folder):  # noqa: PTH112
        raise TargetError(f"--cwd: {cwd} is not a folder")
    if isinstance(where, Path) or (isinstance(where, str) and names_a_file(where)):
        from debug_server.client.host_settings.launch import entry_target
        from debug_server.report.file_kinds import is_recording

        if is_recording(path := Path(os.path.expanduser(where))):  # noqa: PTH111
            if headers or given or folder or server_name:
                raise TargetError("a recording takes no --header, --env, --cwd or --server, since no server is asked")
            return Target(recording=path)
        # Checks the headers and the timeout, so that the entry is not blamed for them.
        checked = Target.at("localhost", headers, timeout)
        target = entry_target(_settings_file(str(where)), server_name, checked.headers, given, folder)
        if target.command:
            Target.at(target.command, headers)
        return replace(target, timeout=timeout)
    if server_name is not None:
        raise TargetError("--server chooses an entry of a host's settings file, so name that file as the target")
    if isinstance(where, str):
        if given or folder:
            raise TargetError("--env and --cwd are for a server on stdio; give a server at a URL --header instead")
        return Target.at(where, headers, timeout)
    assignments = list(takewhile(_ASSIGNMENT.match, where))
    given |= {name: value for name, _, value in (word.partition("=") for word in assignments)}
    target = Target.at(where[len(assignments) :], headers, timeout)
    return replace(target, environment={**os.environ, **given} if given else None, given=given, cwd=folder)


def names_a_file(word: str) -> bool:
    """A file's name must never be looked up as a host, also when it is mistyped."""
    if "://" in word or re.match(r"[^/\\]+:\d+(/|$)", word):
        return False
    is_path = re.match(r"[/\\~]|\.\.?([/\\]|$)|[A-Za-z]:[/\\]", word) or "\\" in word
    return bool(is_path) or word.lower().endswith((*_SETTINGS_SUFFIXES, *_RUNNERS, ".jsonl")) or os.path.isfile(word)  # noqa: PTH113


def _settings_file(word: str) -> Path:
    path = Path(os.path.expanduser(word))  # noqa: PTH111
    runner = _RUNNERS.get(path.suffix.lower())
    is_program = path.suffix.lower() not in _SETTINGS_SUFFIXES and shutil.which(path.absolute())
    if " " in word and not os.path.exists(path) and shutil.which(word.split()[0]):  # noqa: PTH110
        raise TargetError("to start a server on stdio, put `--` before its command, and no quotes around it")
    if runner or is_program:
        raise TargetError(f"to start a server on stdio, put `--` before its command: -- {runner or ''} {word}")
    if os.path.isdir(path):  # noqa: PTH112
        raise TargetError(f"{word} is a folder: name a settings file in it, such as .mcp.json or .vscode/mcp.json")
    if not os.path.exists(path):  # noqa: PTH110
        raise TargetError(f"there is no file {word}. If it is a URL, start it with http:// or https://")
    return path


def _value(name: str, value: str | None) -> str:
    if not name or re.search(r"[=\s\0]", name):
        raise TargetError("write each --env as NAME=VALUE, or as NAME to pass on this shell's value")
    if value is None and name not in os.environ:
        # The name is not repeated if it may be a value that lost its name.
        shown = name if re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) else "NAME"
        raise TargetError(f"--env {shown}: that variable is not set here. Write --env {shown}=VALUE")
    return os.environ[name] if value is None else value
