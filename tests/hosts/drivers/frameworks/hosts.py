"""Three agent frameworks with their default settings, as drivers. `make grid` installs them.

Importing one takes longer than a case, so the Python ones run in the test's process, and Vercel's is bundled first.
"""

import subprocess
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from debug_server.hosts.driver import Connection, Driver, Rejected, Reply, innermost
from debug_server.hosts.drivers.agent import DUMMY_KEY, AgentCommand, agent_values

FOLDER = Path(__file__).parent


class Chat(Connection):
    def __init__(self, run):
        self.run, self.has_ended_early = run, False

    async def call(self, tool, arguments):
        try:
            await self.run()
        except Exception as error:
            self.has_ended_early = True
            raise Rejected(f"{type(innermost(error)).__name__}: {innermost(error)}") from None
        return Reply()

    async def call_again(self, tool):
        return False if self.has_ended_early else None


class Framework(Driver):
    uses_model = True

    @asynccontextmanager
    async def connect(self, case):
        from openai import AsyncOpenAI

        async with AsyncOpenAI(base_url=f"{case.model_url}/v1", api_key=DUMMY_KEY) as client:
            yield Chat(lambda: self.run(case.url, client, agent_values(case)["prompt"]))


class OpenAiAgents(Framework):
    async def run(self, url, client, prompt):
        from agents import Agent, OpenAIResponsesModel, Runner, set_tracing_disabled
        from agents.mcp import MCPServerStreamableHttp

        set_tracing_disabled(True)
        async with MCPServerStreamableHttp({"url": url}) as server:
            agent = Agent("test", model=OpenAIResponsesModel("scripted", client), mcp_servers=[server])
            await Runner.run(agent, prompt)


class PydanticAi(Framework):
    async def run(self, url, client, prompt):
        from pydantic_ai import Agent
        from pydantic_ai.mcp import MCPToolset
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=client))
        await Agent(model, toolsets=[MCPToolset(url)]).run(prompt)


class VercelAi(AgentCommand):
    def __init__(self):
        super().__init__([])

    @asynccontextmanager
    async def running(self):
        with tempfile.TemporaryDirectory() as folder:
            self.words = ["node", f"{folder}/agent.mjs"]
            options = ["--bundle", "--minify", "--platform=node", "--format=esm", "--log-level=error"]
            # Some of its dependencies call `require`.
            options += ['--banner:js=const require=process.getBuiltinModule("module").createRequire(import.meta.url);']
            subprocess.run(["esbuild", FOLDER / "vercel-ai.js", *options, f"--outfile={self.words[1]}"], check=True)
            yield
