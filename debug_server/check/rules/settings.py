"""The host's settings file, and how a host starts the server."""

import os
from collections.abc import Callable

from debug_server.check.collect.observed import Survey
from debug_server.check.rule import Findings, Severity, Sighting, rule
from debug_server.client.host_settings.formats import CLAUDE_DESKTOP
from debug_server.client.host_settings.problems import Kind
from debug_server.client.target import Target
from debug_server.protocol.values import some

_DEBUGGING = CLAUDE_DESKTOP.manual
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".py", ".jar", ".dll", ".rb", ".php", ".sh")
_LISTED_VARIABLES = 3


def _reporting(kind: Kind) -> Callable[[Target], Findings]:
    def apply(target: Target) -> Findings:
        if not target.origin:
            return []
        found = (problem for problem in target.origin.problems if problem.kind == kind)
        return [
            Sighting(each.message, each.fix, clause=target.origin.manual, aside=not each.has_effect) for each in found
        ]

    return apply


def _of_file(kind: Kind, severity: Severity, expected: str, fix: str, caused_by: tuple[str, ...] = ()) -> None:
    """These are found while the file is read, in `client/host_settings/`."""
    register = rule(Target, f"settings.{kind}", severity, _DEBUGGING, expected=expected, fix=fix, caused_by=caused_by)
    register(_reporting(kind))


_of_file("syntax", "error", "The file is JSON, or TOML for Codex.", "Fix the file at that line.")
_of_file(
    "strict-json",
    "warning",
    "The file is UTF-8, and has comments or a byte order mark only if its host reads them.",
    "Save it as plain JSON in UTF-8.",
)
_of_file(
    "key",
    "error",
    "The entry is under `mcpServers`, or `servers` for VS Code, or `mcp_servers` for Codex.",
    "Move the entry to the key that its host reads.",
)
_of_file("duplicate", "warning", "No key is written twice in one object.", "Merge the two.")
_of_file(
    "entry",
    "error",
    "The entry has a `command` or a `url`, in a form that its host accepts.",
    "Fix that key.",
    ("settings.variable",),
)
_of_file("ignored-key", "warning", "The host reads each key of the entry.", "Use the host's own name for the key.")
_of_file("disabled", "error", "The entry is enabled.", "Remove `disabled`, or `enabled = false`.")
_of_file(
    "variable",
    "warning",
    "Each variable in the entry is set, and is written in its host's syntax.",
    "Set the variable, or write its value.",
)
_of_file(
    "command",
    "error",
    "`command` is one program, on PATH or with its full path.",
    "Give the program's full path, and put its arguments in `args`.",
    ("settings.variable",),
)
_of_file(
    "shell-path",
    "note",
    "Claude Desktop can find the command without your shell's PATH.",
    "Give the program's full path.",
)


@rule(
    Survey,
    "settings.missing-file",
    "error",
    _DEBUGGING,
    expected="The script in `args` exists, as seen from the folder in which the host starts the server.",
    fix="Give the script's full path, and build it if it is missing.",
    caused_by=("settings.variable", "settings.ignored-key"),
)
def missing_file(survey: Survey) -> Findings:
    target = survey.target
    if not target.origin or not target.cwd or survey.open_visits:
        return
    said = " ".join(visit.hello.detail for visit in survey.visits)
    for word in target.command[1:]:
        path = target.cwd / word
        # The program must have named the same path: one such as docker or uv looks elsewhere.
        is_named = os.path.normpath(path) in said or f" {word}" in said.replace("'", " ").replace('"', " ")
        if word.endswith(_SCRIPTS) and is_named and not os.path.exists(path):  # noqa: PTH110 (Path's can raise)
            is_full = os.path.isabs(word)  # noqa: PTH117
            where = "" if is_full else f": the server starts in {target.cwd}, and no shell reads `args`"
            fix = "Build the server, or fix the path in `args`." if is_full else "Give its full path in `args`."
            yield Sighting(f"there is no file {path}{where}", fix, clause=target.origin.manual)


@rule(
    Survey,
    "settings.shell-variable",
    "warning",
    _DEBUGGING,
    expected="The server needs no variable of your shell beyond the few that every host passes on, such as PATH.",
    fix="Put the variable in `env` of the host's entry.",
    caused_by=("settings.ignored-key",),
)
def shell_variable(survey: Survey) -> Findings:
    needed, origin = survey.needed_variables, survey.target.origin
    if not needed:
        if origin and survey.target.command and not survey.open_visits:
            said = f"it was started in {survey.target.cwd}, with the entry's `env` and few of this shell's variables"
            yield Sighting(
                said, "If it works by hand, run `check -- COMMAND`, which finds the variable it needs.", "note"
            )
        return
    names = some(needed, _LISTED_VARIABLES)
    is_narrowed = len(needed) <= _LISTED_VARIABLES
    fix = f"Put {names if is_narrowed else 'the variables that it reads'} in `env` of the host's entry."
    if origin is None:
        said = f"it needs {names}" if is_narrowed else f"it needs two or more of {some(needed, 12)}"
        said += f" from this shell, which a host will not pass on. Without: {survey.failure_without_them[:400]}"
        yield Sighting(
            said, f"{fix} Then add --env {needed[0] if is_narrowed else 'NAME'} here, to say that it is there."
        )
    else:
        said = f"the server names {names}, which this shell has and the entry's `env` lacks; "
        whole = f"{origin.host} passes it on only when it is started with it (--env {needed[0]} tries that)"
        yield Sighting(said + (whole if origin.passes_whole_environment else f"{origin.host} will not pass it on"), fix)
