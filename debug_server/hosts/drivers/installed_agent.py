"""Runs an installed agent host apart from the user's own: in a scratch home, with almost none of the environment."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from debug_server.hosts.child import find_npm_program
from debug_server.hosts.driver import Case, Connection, Driver, DriverError
from debug_server.hosts.drivers.agent import AgentRun, agent_values, model_environment

# Windows starts no program without the last two.
_INHERITED = ("PATH", "LANG", "SYSTEMROOT", "PATHEXT")
_PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY")


@dataclass(frozen=True)
class Launch:
    arguments: Sequence[str]
    # By their paths in the scratch home.
    files: Mapping[str, str] = field(default_factory=dict)
    # Environment variables to set to `true`.
    switches: Sequence[str] = ()


class InstalledAgent(Driver):
    uses_model = True
    may_sign_in = False
    # Each takes hundreds of megabytes.
    at_once = 6

    def __init__(self, program: str, package: str, launch: Callable[[Case, str], Launch]) -> None:
        found = find_npm_program(program, os.environ.get("PATH", os.defpath))
        if found is None:
            raise DriverError(f"{program} is not in a node_modules nearby or on PATH. Run: npm install {package}")
        self._program, self._launch, self._proxy = str(Path(found).absolute()), launch, ""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The host's proxy refuses everything, in case it calls home in a way that no setting stops."""
        async with await asyncio.start_server(lambda reader, writer: writer.close(), "127.0.0.1", 0) as proxy:
            self._proxy = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            yield

    @asynccontextmanager
    async def connect(self, case: Case) -> AsyncIterator[Connection]:
        launch = self._launch(case, agent_values(case)["prompt"])
        with tempfile.TemporaryDirectory(prefix="debug-server-agent-", ignore_cleanup_errors=True) as scratch:
            home, work, temporary = folders = [Path(scratch, name) for name in ("home", "work", "tmp")]
            for folder in folders:
                folder.mkdir()
            for name, text in launch.files.items():
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).write_text(text, "utf-8")
            # A host looks for a project's settings in each folder above its own, until it meets these.
            (work / ".git").mkdir()
            (work / ".env").touch()
            env = {
                **{name: os.environ[name] for name in _INHERITED if name in os.environ},
                **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home)),
                **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
                **dict.fromkeys(_PROXY_VARIABLES, self._proxy),
                **dict.fromkeys(("NO_COLOR", *launch.switches), "true"),
                **model_environment(case, {}),
            }
            yield AgentRun(case, [self._program, *launch.arguments], env, work)
