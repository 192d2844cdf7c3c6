"""An agent that a command runs, with the scripted model in place of its own. That model sees all that is graded."""

import json
import os
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from debug_server.hosts.child import child_process
from debug_server.hosts.driver import Case, Connection, Driver, Rejected, Reply
from debug_server.hosts.drivers.command import CommandDied, case_values, ending_of, filled, variables
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.redaction import redact
from debug_server.protocol.spec import Json

DUMMY_KEY = "debug-server-dummy-key"
# Evidence keeps the start of a reason, and a traceback has its cause at the end.
_LAST_WORDS = 250

# The user's keys, and what would send a request past the base URL to a vendor or a cloud.
_VENDOR_ACCESS = re.compile(
    r"(AZURE_)?(OPENAI|ANTHROPIC|CLAUDE|CODEX|GEMINI|GOOGLE)_(\w+_)?(KEY|TOKEN|HEADERS|USE_\w+)", re.IGNORECASE
)


class AgentCommand(Driver):
    uses_model = True

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    @asynccontextmanager
    async def connect(self, case: Case) -> AsyncIterator[Connection]:
        inherited = {name: value for name, value in os.environ.items() if not _VENDOR_ACCESS.fullmatch(name)}
        values = agent_values(case)
        env = inherited | variables(values) | model_environment(case, inherited)
        yield AgentRun(case, filled(self.words, values, case), env)


def agent_values(case: Case) -> dict[str, str]:
    prompt = f"Call the tool {case.tool} with the arguments {json.dumps(case.arguments)}. Then call {MODEL_ONLY_TOOL}."
    return case_values(case) | {"prompt": prompt, "model_url": case.model_url}


def model_environment(case: Case, inherited: Mapping[str, str]) -> dict[str, str]:
    """What points each vendor's library at the scripted model."""
    unproxied = [inherited.get("no_proxy") or inherited.get("NO_PROXY"), urlsplit(case.model_url).hostname]
    return {
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{case.model_url}/v1"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), case.model_url),
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"), DUMMY_KEY),
        **dict.fromkeys(("no_proxy", "NO_PROXY"), "*" if "*" in unproxied else ",".join(filter(None, unproxied))),
        # OpenAI's agents library sends its traces to OpenAI, whatever the base URL.
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
    }


class AgentRun(Connection):
    def __init__(self, case: Case, words: Sequence[str], env: Mapping[str, str], cwd: Path | None = None) -> None:
        self._case, self._words, self._env, self._cwd = case, words, env, cwd

    async def call(self, tool: str, arguments: Json) -> Reply:
        async with child_process(self._words, self._env, cwd=self._cwd) as child:
            await child.exited.wait()
            self.left_running = await child.left_running(self._case.command_to_end)
            status = await child.finish()
        if status:
            said = child.stderr or redact(child.stdout.decode(errors="replace").strip())
            raise (CommandDied if status < 0 else Rejected)(ending_of(status, said[-_LAST_WORDS:]))
        return Reply()

    async def call_again(self, tool: str) -> bool | None:
        """The scripted model has made that call."""
        return None
