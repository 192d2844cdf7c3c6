"""Turns the entry of a settings file into a target."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values

from debug_server.client.environment import host_environment
from debug_server.client.host_settings.entries import find_entry
from debug_server.client.host_settings.fields import Fields
from debug_server.client.host_settings.files import read_settings
from debug_server.client.host_settings.formats import (
    CLAUDE_CODE,
    CLAUDE_DESKTOP,
    CODEX,
    format_of,
    is_plugin,
    project_of,
)
from debug_server.client.host_settings.problems import CannotStart, Origin, Problem
from debug_server.client.host_settings.variables import Variables
from debug_server.client.target import Target, TargetError
from debug_server.protocol.values import list_at, object_at, text_at, without_none
from debug_server.text import decoded

_SHELLS = ("sh", "bash", "zsh", "cmd", "powershell", "pwsh", "wsl")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin")


def entry_target(
    file: Path, name: str | None, headers: Mapping[str, str], env: Mapping[str, str], cwd: Path | None
) -> Target:
    """`headers`, `env` and `cwd` are the user's, and win over the entry's. With nothing to start, it has no address."""
    path = Path(os.path.abspath(file))  # noqa: PTH100 (a link's own name and folder tell the host)
    format, problems = format_of(path), list[Problem]()
    workspace = project_of(path) or cwd or Path.cwd()
    try:
        document = read_settings(path, format, problems)
        entry = find_entry(file, document, format, name, workspace, problems)
        name, workspace = entry.name, entry.project or workspace
        if not isinstance(entry.fields, dict):
            raise CannotStart("entry", "the entry is not an object", "Give it `command` and `args`, or `url`.")
        declared = [*list_at(document, "inputs"), *list_at(document, *entry.place[:-1], "inputs")]
        inputs = {text_at(each, "id"): object_at(each) for each in declared}
        of_plugin = {"CLAUDE_PLUGIN_ROOT": str(path.parent)} if is_plugin(path) else {}
        variables = Variables(format, workspace, {**os.environ, **of_plugin, **env}, inputs, problems)
        fields = Fields(entry.fields, format, problems)
        fields.check_keys()
        target = _stdio(fields, variables, env, cwd) if fields.is_stdio() else _http(fields, variables, headers)
        target = replace(target, given={**variables.used, **env})
    except CannotStart as error:
        target = Target()
        problems.append(error.problem)
    label = f"{name} in {file}" if name else str(file)
    origin = Origin(label, format.host, format.manual, format.passes_whole_environment, tuple(problems))
    return replace(target, origin=origin)


def _http(fields: Fields, variables: Variables, given: Mapping[str, str]) -> Target:
    key = "http_headers" if fields.format is CODEX else "headers"
    replaced = {name.lower() for name in given}
    headers = {
        name: variables.expand(value, key) for name, value in fields.pairs(key).items() if name.lower() not in replaced
    }
    for name, variable in fields.pairs("env_http_headers").items():
        if value := variables.environment.get(variable, "").strip():
            headers[name] = variables.used[variable] = value
    variable = fields.text("bearer_token_env_var")
    if variable and "authorization" not in replaced and (token := variables.required(variable, "bearer_token_env_var")):
        headers["authorization"] = f"Bearer {token}"
    if "headersHelper" in fields.values and not given:
        raise TargetError("the entry gets its headers from `headersHelper`, which is not run: give them with --header")
    url = variables.expand(fields.text("url"), "url")
    if fields.values.get("type") == "ws" or url.startswith(("unix:", "pipe:")):
        raise TargetError("the entry's transport is not one of the spec's: only HTTP and stdio can be checked")
    if "://" not in url and not url.startswith(("$", "/")):
        fields.problems.append(Problem("entry", "`url` has no scheme", "Start it with http:// or https://."))
    try:
        if "${" in url:
            raise TargetError("a variable in it was not replaced")
        return Target.at(url, {**headers, **given})
    except TargetError as error:
        unset = [problem for problem in fields.problems if problem.kind == "variable"]
        fix = (
            unset[-1].fix
            if unset
            else "Give `url` in full, as in https://example.com/mcp, and each header on one line."
        )
        raise CannotStart("entry", f"`url` or `{key}` cannot be used: {str(error).partition(';')[0]}", fix) from None


def _stdio(fields: Fields, variables: Variables, given: Mapping[str, str], cwd: Path | None) -> Target:
    format, workspace = fields.format, variables.workspace
    own = {name: variables.expand(value, "env") for name, value in fields.pairs("env").items() if name not in given}
    environment = host_environment((*format.also_passes, *fields.words("env_vars")))
    environment |= {"CLAUDE_PROJECT_DIR": str(workspace)} if format.host == CLAUDE_CODE.host else {}
    environment |= {**_env_file(fields, variables), **own, **given}
    program = variables.expand(fields.text("command"), "command")
    left = {*os.environ, *environment} if Path(program).stem.lower() in _SHELLS else {*own, *given}
    command = (program, *(variables.expand(word, "args", left) for word in fields.words("args")))
    if folder := variables.expand(fields.text("cwd"), "cwd"):
        cwd = cwd or workspace / os.path.expanduser(folder)  # noqa: PTH111 (Path's raises for an unknown user)
    # Claude Desktop promises no working folder; on macOS it is the root.
    cwd = cwd or (Path(workspace.anchor) if format is CLAUDE_DESKTOP else workspace)
    if not os.path.isdir(cwd):  # noqa: PTH112 (Path's raises for a long name)
        raise CannotStart("entry", f"its working folder {cwd} does not exist", "Give `cwd` an existing folder.")
    if "\0" in "".join((*command, *environment, *environment.values())) or any("=" in name for name in environment):
        raise CannotStart("entry", "a value has a NUL character, or a name in `env` has =", "Remove that character.")
    target = Target(command=command, environment=environment, cwd=cwd)
    _check_program(target, fields)
    return target


def _env_file(fields: Fields, variables: Variables) -> dict[str, str]:
    if not (name := variables.expand(fields.text("envFile"), "envFile")):
        return {}
    path = variables.workspace / os.path.expanduser(name)  # noqa: PTH111
    try:
        values = dotenv_values(stream=StringIO(decoded(path.read_bytes())), interpolate=False)
    except (OSError, ValueError) as error:
        said = f"`envFile` cannot be read: {path}: {getattr(error, 'strerror', None) or 'it is not text'}"
        raise CannotStart("entry", said, "Create that file as UTF-8, or fix `envFile`.") from None
    return without_none(values)


def _check_program(target: Target, fields: Fields) -> None:
    program, host = target.command[0], fields.format.host
    if found := target.find_program():
        is_from_shell = sys.platform != "win32" and found != program and str(Path(found).parent) not in _SYSTEM_FOLDERS
        if is_from_shell and fields.format is CLAUDE_DESKTOP and "PATH" not in fields.pairs("env"):
            said = f"{program} is {found}, which {host} may not have on its PATH, since no shell starts it"
            fields.problems.append(Problem("shell-path", said, f"Set `command` to {found}."))
        return
    if program != program.strip():
        raise CannotStart("command", "`command` starts or ends with a space", "Remove that space.")
    first, *rest = program.split() or [""]
    if rest and replace(target, command=(first,)).find_program():
        fix = f'Set `command` to "{first}", and put each other word in `args`.'
        raise CannotStart("command", f"`command` contains {first} and its arguments, and {host} does not split it", fix)
    assert target.cwd
    full_path = "Give the program's full path in `command`"
    if program.startswith("~"):
        raise CannotStart("command", "`command` starts with ~, which only a shell replaces", f"{full_path}.")
    if os.path.isfile(target.cwd / program):  # noqa: PTH113
        fix = "Set `command` to the program that runs it, such as node or python, and put its full path in `args`."
        raise CannotStart("command", f"{program} is a file, but not a program on PATH or an executable path", fix)
    if os.path.dirname(program):  # noqa: PTH120
        raise CannotStart("command", f"the command was not found: there is no {target.cwd / program}", f"{full_path}.")
    where = "the PATH that `env` sets" if "PATH" in fields.pairs("env") else "PATH"
    fix = f"{full_path} (`which {first}` or `where {first}` prints it), or install it."
    raise CannotStart("command", f"the command {first} was not found on {where}", fix)
