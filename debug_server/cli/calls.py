"""`--call`, as people type it and as their shells deliver it."""

import re
import sys
from itertools import pairwise
from pathlib import Path

from debug_server.cli.exits import could_not_run
from debug_server.client.arguments import read_arguments
from debug_server.client.exchange import parse
from debug_server.client.target import TargetError
from debug_server.protocol.spec import Json

# The name ends at `=`, or at the JSON or the `@FILE` that follows it without one.
_CALL = re.compile(r"(.*?)\s*(?:=|:?\s*(?=\{)|\s(?=@)|$)\s*(.*)", re.DOTALL)


def join_calls(words: list[str], calls: list[str]) -> tuple[list[str], list[str]]:
    """Takes the JSON of `--call TOOL '{…}'`, which the parser gives as a word of its own, back to its call."""
    words, calls = list(words), list(calls)
    own = sys.argv[: sys.argv.index("--")] if "--" in sys.argv else sys.argv
    for before, word in pairwise(own):
        call = before.removeprefix("--call=")
        if call in calls and not _split(call)[1] and word in words and word.lstrip("'").startswith(("{", "@")):
            words.remove(word)
            calls[calls.index(call)] = f"{call.removesuffix('=')}={word}"
    return words, calls


def read_calls(calls: list[str]) -> list[tuple[str, Json]]:
    return [(name.strip(), _arguments(name.strip(), text.strip())) for name, text in map(_split, calls)]


def call_files(calls: list[str]) -> list[str]:
    return [text[1:] for _, text in map(_split, calls) if text.startswith("@")]


def _split(call: str) -> tuple[str, str]:
    match = _CALL.fullmatch(call)
    assert match
    return match[1], match[2]


def _arguments(name: str, text: str) -> Json:
    tool = name.strip("'") or "TOOL"
    from_file = f"put the JSON in a file and write --call {tool}=@arguments.json"
    escaped = rf'--call "{tool}={{\"key\": \"value\"}}"'
    if name.startswith("'") or text.startswith("'"):
        could_not_run(f"--call: single quotes do not quote in cmd.exe. Write {escaped}, or {from_file}")
    if not name:
        could_not_run("""write --call as TOOL, as 'TOOL={"key": "value"}' with a JSON object, or as TOOL=@FILE""")
    try:
        arguments = (
            read_arguments(Path(text[1:])) if text.startswith("@") else parse(text.encode(errors="replace") or b"{}")
        )
    except TargetError as error:
        could_not_run(f"--call {name}: {error}")
    except ValueError as error:
        if ":" in text and not re.search("[\"']", text):
            could_not_run(
                f"--call {name}: the arguments are not JSON: they have no double quotes, which a shell may remove. "
                f"""In any shell, {from_file}. In bash or PowerShell 7, write --call '{name}={{"key": "value"}}'. """
                f"In cmd.exe, write {escaped}"
            )
        could_not_run(
            f"""--call {name}: the arguments are not JSON ({error}). Write --call '{name}={{"key": "value"}}', """
            f"or {from_file}"
        )
    if not isinstance(arguments, dict):
        could_not_run(f"""--call {name}: the arguments must be a JSON object, as in '{name}={{"key": "value"}}'""")
    return arguments
