"""Finds one server's entry in a settings file, also where its host would not look."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from debug_server.client.host_settings.files import read_settings
from debug_server.client.host_settings.formats import CLAUDE_CODE, Format, Place, written
from debug_server.client.host_settings.problems import CannotStart, Problem
from debug_server.client.target import TargetError
from debug_server.protocol.spec import Json
from debug_server.protocol.values import list_at, object_at, some

_SEARCH_DEPTH = 3
_URL_KEYS = ("url", "serverUrl", "httpUrl")


class ServerEntry(NamedTuple):
    name: str
    place: Place
    fields: Any
    # The folder that ~/.claude.json keeps this entry for.
    project: Path | None = None


def find_entry(
    path: Path, document: Json, format: Format, name: str | None, workspace: Path, problems: list[Problem]
) -> ServerEntry:
    listed = _listed(document, format, workspace)
    misplaced = {entry.name: entry for entry in _search(document, ()) if entry.name not in listed}
    # The host's other settings can look like entries, so with a proper list those count only when they are named.
    candidates = listed | misplaced if name else listed or misplaced
    right = written(format.places[0], format)
    if not candidates:
        keys = f"its keys are {some(document, 8)}" if document else "it has no keys"
        raise CannotStart("key", f"it lists no server under {right}; {keys}", f"Add the server under {right}.")
    entry = candidates[_chosen(path, list(candidates), name, problems)]
    if entry.name in misplaced:
        found = f"the server is under {written(entry.place, format)}" if entry.name else "the server has no name"
        fix = f"Put the entry, with its name as the key, directly under {right}."
        problems.append(Problem("key", f"{found}, and {format.host} looks under {right}", fix))
    elif format.host == CLAUDE_CODE.host and path.parent.name == ".claude":
        fix = "Move the entry to .mcp.json in the project's root, or add it with `claude mcp add`."
        problems.append(Problem("key", f"Claude Code reads no servers from .claude/{path.name}", fix))
    _refuse_disabled(path, document, entry, entry.project or workspace)
    return entry


def _listed(document: Json, format: Format, workspace: Path) -> dict[str, ServerEntry]:
    """Later entries win: other projects', then the user's, then those of the open project."""
    projects = object_at(document, "projects")
    here = next((str(folder) for folder in (workspace, *workspace.parents) if str(folder) in projects), None)
    places: list[Place] = [("projects", folder, "mcpServers") for folder in projects if folder != here]
    places += [*reversed(format.places), *([("projects", here, "mcpServers")] if here else [])]
    return {
        name: ServerEntry(name, place, fields, Path(place[1]) if place[:1] == ("projects",) else None)
        for place in places
        for name, fields in object_at(document, *place).items()
        if _is_entry(fields) or (place and not _holds_entries(fields) and not _is_entry(object_at(document, *place)))
    }


def _search(value: Any, place: Place) -> Iterator[ServerEntry]:
    if _is_entry(value):
        is_named = bool(place) and "server" not in place[-1].lower() if len(place) < 2 else True
        yield ServerEntry(place[-1], place[:-1], value) if is_named else ServerEntry("", place, value)
    elif isinstance(value, dict) and len(place) < _SEARCH_DEPTH:
        for key, inner in value.items():
            yield from _search(inner, (*place, key))


def _is_entry(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), str | list) for key in ("command", *_URL_KEYS))


def _holds_entries(value: Any) -> bool:
    """A whole example that was pasted into the list, or an entry with one pair of braces too many."""
    return any(_search(value, ("",)))


def _chosen(path: Path, names: list[str], name: str | None, problems: list[Problem]) -> str:
    if name in names or (name is None and len(names) == 1):
        return names[0] if name is None else name
    if name is None:
        raise TargetError(f"{path} lists {len(names)} servers: choose one with --server. They are {some(names, 20)}")
    if hidden := next((problem for problem in problems if problem.kind == "duplicate"), None):
        raise TargetError(f"{path} has no server named {name} that a host would see: {hidden.message}. {hidden.fix}")
    raise TargetError(f"{path} has no server named {name}. It lists {some(names, 20)}")


def _refuse_disabled(path: Path, document: Json, entry: ServerEntry, workspace: Path) -> None:
    for key, off in (("disabled", True), ("enabled", False)):
        if object_at(entry.fields).get(key) is off:
            said = f"`{key}` is {str(off).lower()}, so the server was not started"
            raise CannotStart("disabled", said, f"Remove `{key}` from the entry.")
    if entry.name in list_at(document, "projects", str(workspace), "disabledMcpServers"):
        said = f"`disabledMcpServers` names it for {workspace}, so the server was not started"
        raise CannotStart("disabled", said, "Enable it with /mcp in Claude Code.")
    for file in ("settings.json", "settings.local.json") if path.name == ".mcp.json" else ():
        choices: Json = {}
        with suppress(TargetError, CannotStart):
            choices = read_settings(path.parent / ".claude" / file, CLAUDE_CODE, [])
        if entry.name in list_at(choices, "disabledMcpjsonServers"):
            said = f"`disabledMcpjsonServers` in .claude/{file} names it, so the server was not started"
            raise CannotStart("disabled", said, "Remove its name from that list.")
