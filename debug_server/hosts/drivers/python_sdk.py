"""The official Python SDK's `Client`, with its default settings and a user who declines every question."""

import asyncio
import logging
import os
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, stdio_client, types

from debug_server.hosts.driver import Case, Connection, Driver, Rejected, Reply, innermost
from debug_server.hosts.drivers.python_sdk_login import sdk_auth
from debug_server.hosts.drivers.python_sdk_uses import SdkUses
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.spec import Json


class PythonSdk(Driver):
    name = f"Python SDK {version('mcp')}"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        # It logs a traceback for most broken replies, which would bury the report.
        for name in ("mcp", "client"):
            logging.getLogger(name).addHandler(logging.NullHandler())
        with warnings.catch_warnings(action="ignore"):
            yield

    @asynccontextmanager
    async def connect(self, case: Case) -> AsyncIterator[Connection]:
        uses = SdkUses()
        client = Client(
            _stdio_server(*case.command) if case.command else case.url,
            mode="legacy" if case.era == "legacy" else "auto",
            client_info=types.Implementation(name="python-sdk", version=version("mcp")),
            elicitation_callback=_decline,
            sampling_callback=_sample,
            list_roots_callback=_no_roots,
            message_handler=uses.on_message,
            log_level="debug",
            auth=sdk_auth(case.url, case.login) if case.login else None,
        )
        connection = _OpenClient(client, uses, calls_in_parallel=bool(case.login and case.login.calls_in_parallel))
        try:
            await connection.opened.wait()
            if connection.holder.done():
                raise Rejected(connection.holder.result())
            yield connection
        finally:
            uses.close()
            connection.closing.set()
            if not connection.opened.is_set():
                connection.holder.cancel()
            await asyncio.wait([connection.holder])


@asynccontextmanager
async def _stdio_server(program: str, *arguments: str) -> AsyncIterator[Any]:
    """By default the server's stderr is ours, where a variant's lines would bury the report."""
    with Path(os.devnull).open("w") as nowhere:
        async with stdio_client(StdioServerParameters(command=program, args=list(arguments)), nowhere) as streams:
            yield streams


class _OpenClient(Connection):
    def __init__(self, client: Client, uses: SdkUses, *, calls_in_parallel: bool) -> None:
        self._other_tools = [MODEL_ONLY_TOOL] if calls_in_parallel else []
        self._client, self._uses = client, uses
        self.opened, self.closing = asyncio.Event(), asyncio.Event()
        # After a network error the client closes, and cancels the task that entered it. So it gets a task of its own.
        self.holder = asyncio.create_task(self._hold())

    async def _hold(self) -> str:
        try:
            async with self._client:
                self.opened.set()
                await self.closing.wait()
        except Exception as error:
            return _describe(error)
        finally:
            self.opened.set()
        return ""

    async def call(self, tool: str, arguments: Json) -> Reply:
        try:
            await self._require_listed(tool)
            result, *_ = await asyncio.gather(
                self._client.call_tool(tool, arguments, progress_callback=_ignore),
                *(self._client.call_tool(other, {}) for other in self._other_tools if other != tool),
            )
        except Rejected:
            raise
        except Exception as error:
            raise Rejected(_describe(error)) from None
        return Reply(result.model_dump(by_alias=True, exclude_unset=True))

    async def use(self, method: str, params: Json) -> Json:
        try:
            return await self._uses.make(self._client, method, params)
        except Exception as error:
            raise Rejected(_describe(error)) from None

    async def cancel(self) -> bool:
        """Cancelling the task is how this SDK cancels a call."""
        return True

    async def _require_listed(self, tool: str) -> None:
        cursor = None
        seen: set[str | None] = set()
        names: set[str] = set()
        while cursor not in seen:
            seen.add(cursor)
            page = await self._client.list_tools(cursor=cursor)
            names.update(listed.name for listed in page.tools)
            cursor = page.next_cursor
        if tool not in names:
            raise Rejected(f"The client's listing has no {tool}.")


def _describe(error: BaseException) -> str:
    error = innermost(error)
    return f"{type(error).__name__}: {error}"


async def _decline(context: Any, params: Any) -> types.ElicitResult:
    return types.ElicitResult(action="decline")


async def _sample(context: Any, params: Any) -> types.CreateMessageResult:
    return types.CreateMessageResult(role="assistant", content=types.TextContent(text="Blue"), model="none")


async def _no_roots(context: Any) -> types.ListRootsResult:
    return types.ListRootsResult(roots=[])


async def _ignore(progress: float, total: float | None, message: str | None) -> None:
    pass
