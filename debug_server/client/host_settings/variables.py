"""Replaces the `${…}` references in an entry, as its host would."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from debug_server.client.host_settings.formats import CODEX, Format
from debug_server.client.host_settings.problems import CannotStart, Problem
from debug_server.client.target import TargetError
from debug_server.protocol.spec import Json

_REFERENCE = re.compile(r"\$\{([^{}]+)\}")
_SHELL_REFERENCE = re.compile(r"(\w+)(?::-(.*))?", re.DOTALL)
_BARE_REFERENCE = re.compile(r"(?:Bearer )?(?:\$([A-Z][A-Z0-9_]+)(?:/.*)?|%([A-Z][A-Z0-9_]+)%(?:[\\/].*)?)")


@dataclass
class Variables:
    format: Format
    workspace: Path
    # Ours, and those of `--env`.
    environment: Mapping[str, str]
    # VS Code's `inputs`, by id.
    inputs: Mapping[str, Json]
    problems: list[Problem]
    # The values that were put in, so that the credentials among them can be hidden.
    used: dict[str, str] = field(default_factory=dict)

    def expand(self, text: str, key: str, left_to_server: Collection[str] = ()) -> str:
        """Programs such as mcp-remote replace references themselves, from the variables in `left_to_server`."""

        def replaced(match: re.Match[str]) -> str:
            value = self._value(match[1], key, is_left=match[1] in left_to_server)
            return match[0] if value is None else value

        bare = _BARE_REFERENCE.fullmatch(text)
        # Only if there is such a variable, since a password can start with a dollar too.
        if bare and (name := bare[1] or bare[2]) in self.environment and name not in left_to_server:
            self._not_replaced(f"${name}" if bare[1] else f"%{name}%", name, key)
        return _REFERENCE.sub(replaced, text)

    def required(self, name: str, key: str) -> str | None:
        if name not in self.environment:
            said = f"`{key}` needs the variable {name}, which is not set"
            self._note(said, f"Set {name} where {self.format.host} is started. To try it here, add --env {name}=VALUE.")
            return None
        self.used[name] = self.environment[name]
        return self.used[name]

    def _value(self, reference: str, key: str, is_left: bool) -> str | None:
        kind, _, name = reference.partition(":")
        if "editor" in self.format.variables:
            if reference in self._predefined:
                return self._predefined[reference]
            if kind == "env" and name:
                return self.required(name, key) or ""
            if kind in ("input", "config", "command") and name:
                return self._asked(kind, name)
        shell = _SHELL_REFERENCE.fullmatch(reference)
        if shell and "shell" in self.format.variables and reference not in self._predefined:
            if not self.environment.get(shell[1]) and (shell[2] is not None or is_left):
                return shell[2]
            return self.required(shell[1], key)
        if not is_left:
            plain = shell[1] if shell else name or kind
            self._not_replaced(f"${{{plain if shell else reference}}}", plain, key)
        return None

    def _asked(self, kind: str, name: str) -> str:
        """A value that the editor would ask the user for, or take from its own state."""
        if kind == "input" and name not in self.inputs:
            fix = f'Add {{"id": "{name}", "type": "promptString", "description": "…"}} to "inputs" in the file.'
            if name not in self.environment:
                raise CannotStart("entry", f'it uses ${{input:{name}}}, and "inputs" has no such id', fix)
            self.problems.append(Problem("entry", f'it uses ${{input:{name}}}, and "inputs" has no such id', fix))
        declared = self.inputs.get(name, {})
        value = self.environment.get(name, declared.get("default"))
        if not isinstance(value, str):
            raise TargetError(f"the entry needs ${{{kind}:{name}}} from the editor: give it as --env {name}=VALUE")
        self.used[f"password {name}" if declared.get("password") else name] = value
        return value

    @property
    def _predefined(self) -> dict[str, str]:
        return {
            **dict.fromkeys(("workspaceFolder", "workspaceRoot", "cwd"), str(self.workspace)),
            **dict.fromkeys(("pathSeparator", "/"), os.sep),
            "workspaceFolderBasename": self.workspace.name,
            "userHome": str(Path.home()),
        }

    def _not_replaced(self, reference: str, name: str, key: str) -> None:
        if name in self._predefined or not self.format.variables:
            fix = "Write the value itself."
            fix += f' To pass a variable on, add env_vars = ["{name}"].' if self.format is CODEX else ""
        else:
            fix = f"Write ${{{'' if 'shell' in self.format.variables else 'env:'}{name}}}."
        self._note(f"{self.format.host} does not replace {reference} in `{key}`, so the server gets that text", fix)

    def _note(self, message: str, fix: str) -> None:
        if (problem := Problem("variable", message, fix)) not in self.problems:
            self.problems.append(problem)
