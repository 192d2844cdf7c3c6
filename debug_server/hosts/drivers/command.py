"""Any host that a command can run: once for each variant, told by its environment, heard by its last line."""

import asyncio
import json
import os
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from debug_server.hosts.child import Child, child_process
from debug_server.hosts.driver import Case, Connection, Driver, Rejected, Reply
from debug_server.hosts.unattended_browser import BROWSER
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.spec import Json
from debug_server.protocol.values import object_at
from debug_server.settings import MIB

# Room for the largest variant, however a program escapes it.
_LAST_LINE_BYTES = 64 * MIB
_LINGER_SECONDS = 2
_PLACEHOLDER = re.compile(r"\{(url|tool|arguments|prompt|model_url)\}")


class CommandDied(Exception):
    """The command failed without saying what became of the call."""


class Command(Driver):
    why_silent = 'The last line that the command printed is not a JSON object with "result", "error" or "model".'

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    @asynccontextmanager
    async def connect(self, case: Case) -> AsyncIterator[Connection]:
        yield _Invocation(self.words, case)


class _Invocation(Connection):
    def __init__(self, words: Sequence[str], case: Case) -> None:
        self._words = words
        self._case = case
        self._said: Json = {}
        self._child: Child | None = None
        self._steps_taken = 0
        self._run_for_steps: tuple[Child, int] | None = None

    async def _run(self, case: Case) -> tuple[Child, int]:
        values = case_values(case)
        words, env = filled(self._words, values, self._case), os.environ | variables(values)
        async with child_process(words, env, stdout_bytes=_LAST_LINE_BYTES) as child:
            self._child = child
            await _until_done(child)
            self.left_running = await child.left_running(case.command_to_end)
            status = 0 if self.left_running == "itself" else await child.finish()
        self._said = last_line(child.stdout)
        return child, status

    async def use(self, method: str, params: Json) -> Json | None:
        """One run takes every step and makes the call."""
        self._run_for_steps = self._run_for_steps or await self._run(self._case)
        said = object_at(self._said, "uses", self._steps_taken)
        self._steps_taken += 1
        if said.get("error"):
            raise Rejected(_text(said["error"]))
        return object_at(said, "result") if "result" in said else None

    async def call(self, tool: str, arguments: Json) -> Reply:
        child, status = self._run_for_steps or await self._run(replace(self._case, tool=tool, arguments=arguments))
        said = self._said
        reply = Reply(said.get("result"), _text(said.get("model")), _text(said.get("warning") or None))
        # Many languages write an error that did not happen as "" or false.
        if said.get("error") or (said.get("error") is not None and reply == Reply()):
            raise Rejected(_text(said["error"]))
        if status and reply == Reply():
            raise CommandDied(ending_of(status, child.stderr[-400:]))
        return reply

    async def call_again(self, tool: str) -> bool | None:
        recovered = self._said.get("recovered")
        return recovered if isinstance(recovered, bool) else None

    async def catch_up(self) -> None:
        if self._child is not None and _has_spoken(self._child):
            await self._child.exited.wait()


def case_values(case: Case) -> dict[str, str]:
    return {
        "url": case.url,
        "tool": case.tool,
        "arguments": json.dumps(case.arguments),
        "variant": case.variant,
        "uses": json.dumps([use.describe() for use in case.uses]),
        "login": json.dumps(case.login.describe()) if case.login else "",
        "next_tool": MODEL_ONLY_TOOL,
        "era": case.era or "",
        "command": json.dumps(case.command) if case.command else "",
    }


def variables(values: Mapping[str, str]) -> dict[str, str]:
    # A host must not open the user's own browser once for each login.
    browser = {"BROWSER": BROWSER} if values["login"] else {}
    return {f"MCP_{name.upper()}": value for name, value in values.items()} | browser


def filled(words: Sequence[str], values: Mapping[str, str], case: Case) -> list[str]:
    def fill(word: str) -> Sequence[str]:
        if word == "{command}" and case.command:
            return case.command
        return [_PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word)]

    return [each for word in words for each in fill(word)]


def ending_of(status: int, last_words: str) -> str:
    ending = f"was ended by signal {-status}" if status < 0 else f"exited with {status}"
    return f"the command {ending}" + (f": {last_words}" if last_words else "")


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _has_spoken(child: Child) -> bool:
    return not last_line(child.stdout).keys().isdisjoint({"result", "error", "model"})


async def _until_done(child: Child) -> None:
    """A command that has had its say is done, though an open stream may keep it from exiting."""
    printed = 0
    while not child.exited.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(child.exited.wait(), _LINGER_SECONDS)
        if child.printed == printed and _has_spoken(child):
            return
        printed = child.printed


def last_line(output: bytes) -> Json:
    """The JSON object on the last line that is not blank; empty if that line holds anything else."""
    line = output.rstrip().rpartition(b"\n")[2]
    try:
        said = json.loads(line.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    return said if isinstance(said, dict) else {}
