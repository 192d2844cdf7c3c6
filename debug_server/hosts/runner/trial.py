"""Takes a host through one case, and notes what happened without judging it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import TypeVar

from debug_server.host_checks.driver_report import DriverReport, HeldResult, UseReport
from debug_server.host_checks.outcome import texts_of
from debug_server.hosts.child import stays_running
from debug_server.hosts.driver import Case, Connection, Driver, DriverError, Rejected, Reply, innermost
from debug_server.hosts.live import LiveServer, ServerError
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import outline
from debug_server.protocol.redaction import redact
from debug_server.protocol.spec import Json

Value = TypeVar("Value")

_TICK_SECONDS = 0.5
_CATCH_UP_SECONDS = 3
_IDLE_SECONDS = 1
_SLACK_BEFORE_CALL = 4
# A host that loops would otherwise push the other runs out of the journal.
_MOST_REQUESTS = 500
_CLOSING_SECONDS = 20


@dataclass(frozen=True)
class Patience:
    # With no traffic for this long, a host that has made contact has hung.
    quiet: float
    # For each step, however busy.
    total: float


class _Stalled(Exception):
    """The host has kept the trial waiting for too long."""


class Trial:
    def __init__(
        self, server: LiveServer, run: str, case: Case, patience: Patience, on_idle: Callable[[], None]
    ) -> None:
        self._server, self._run, self._case, self._patience, self._on_idle = server, run, case, patience, on_idle
        self._seen = DriverReport()
        self._summary: list[Json] = []
        self._view_state: object = None
        self._connection: Connection | None = None

    async def observe(self, driver: Driver, *, cancels: bool = False) -> DriverReport:
        seen = self._seen
        try:
            await self._connected(driver, cancels)
        except Exception as raised:
            match error := innermost(raised):
                case ServerError():
                    raise error from None
                case Rejected():
                    seen.ending, seen.reason = "rejected", str(error)
                case _Stalled():
                    seen.ending, seen.reason = "hung", str(error)
                case DriverError():
                    seen.ending, seen.reason = "driver-error", str(error)
                case _:
                    seen.ending, seen.reason = "crashed", f"{type(error).__name__}: {error}"
        if command := self._case.command_to_end:
            known = "itself" if seen.ending == "hung" else self._connection and self._connection.left_running
            seen.left_running = known or ("server" if await stays_running(command) else None)
        # The server does not know the secrets that this command was given.
        seen.reason = redact(seen.reason)
        seen.is_agent, seen.sees_results = driver.uses_model, driver.sees_results
        return seen

    async def _connected(self, driver: Driver, cancels: bool) -> None:
        """One task enters and leaves the driver's block, as anyio's task groups demand; another keeps the time."""
        opened: asyncio.Future[Connection] = asyncio.get_running_loop().create_future()
        finished: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        async def hold() -> None:
            async with driver.connect(self._case) as connection:
                opened.set_result(connection)
                await finished

        async def use() -> None:
            await self._use(await self._patiently(asyncio.shield(opened)), cancels)

        holding, using = asyncio.create_task(hold()), asyncio.create_task(use())
        async with AsyncExitStack() as stack:
            stack.push_async_callback(_stop, holding)
            stack.push_async_callback(_stop, using)
            await asyncio.wait([holding, using], return_when=asyncio.FIRST_COMPLETED)
            if using.done():
                error = using.exception()
                # Through the driver's block, which may know better what the error means.
                finished.set_exception(error) if error and opened.done() else finished.set_result(None)
                await asyncio.wait([holding], timeout=_CLOSING_SECONDS if opened.done() else 0)
            if holding.done():
                holding.result()
            if using.done():
                using.result()

    async def _use(self, connection: Connection, cancels: bool) -> None:
        seen, self._connection = self._seen, connection
        await self._take_steps(connection)
        calling = asyncio.create_task(connection.call(self._case.tool, self._case.arguments))
        try:
            if cancels and await self._cancel_midway(connection, calling):
                seen.ending = "cancelled"
            else:
                # A call that waits to be cancelled is silent for long, through no fault of the host's.
                self._note_reply(await self._patiently(asyncio.shield(calling), quiet_ends_it=not cancels))
                seen.ending = "returned"
        except Rejected as rejection:
            seen.ending, seen.reason = "rejected", str(rejection)
        except _Stalled as stall:
            seen.ending, seen.reason = "hung", str(stall)
            await self._note_view(connection)
            if not await self._try_to_cancel(connection):
                return
        finally:
            await _stop(calling)
        if seen.ending == "cancelled":
            seen.kept_cancellation = not await self._hears_of_cancellation()
        if seen.ending != "hung":
            with suppress(_Stalled):
                await self._patiently(_settled(connection.view))
            await self._note_view(connection)
        try:
            seen.recovered = await self._patiently(connection.call_again(MODEL_ONLY_TOOL))
        except _Stalled:
            seen.recovered = False

    async def _take_steps(self, connection: Connection) -> None:
        for use in self._case.uses:
            try:
                result = await self._patiently(connection.use(use.method, use.params))
            except Rejected as rejection:
                self._seen.uses.append(UseReport(error=redact(str(rejection))))
                continue
            if result is None:
                return
            self._seen.uses.append(UseReport(outline(result.get(use.result_key))))

    async def _cancel_midway(self, connection: Connection, calling: asyncio.Task[Reply]) -> bool:
        def is_under_way() -> bool:
            view = connection.view
            return self._has_called and (view is None or view.stage == "running" or view.is_declined)

        async def under_way() -> None:
            while not (calling.done() or is_under_way()):
                await asyncio.wait([calling], timeout=_TICK_SECONDS)

        with suppress(_Stalled):
            await self._patiently(under_way())
        return not calling.done() and await self._try_to_cancel(connection)

    async def _hears_of_cancellation(self) -> bool:
        """While the connection is still open, since closing it would end the call as well."""

        so_far = DriverReport(is_final=False)

        async def was_cancelled() -> bool:
            verdicts = await asyncio.to_thread(self._server.judge, self._run, self._case.variant, so_far)
            return verdicts.call is not None and verdicts.call.was_cancelled

        async def heard() -> bool:
            while True:
                await self._read_summary()
                is_settled = await was_cancelled() or not self._awaits_server
                # Also once it has heard, so that a late result has time to reach the view.
                await asyncio.sleep(_TICK_SECONDS)
                if is_settled:
                    return await was_cancelled()

        with suppress(_Stalled):
            return await self._patiently(heard())
        return False

    async def _try_to_cancel(self, connection: Connection) -> bool:
        with suppress(_Stalled):
            return await self._patiently(connection.cancel())
        return False

    async def _note_view(self, connection: Connection) -> None:
        with suppress(_Stalled):
            await self._patiently(connection.look())
        self._seen.view = connection.view and connection.view.so_far()

    def _note_reply(self, reply: Reply) -> None:
        seen = self._seen
        seen.result = None if reply.result is None else HeldResult(outline(reply.result), texts_of(reply.result))
        seen.model_text, seen.warning = reply.model, reply.warning and redact(reply.warning)

    async def _patiently(self, work: Awaitable[Value], *, quiet_ends_it: bool = True) -> Value:
        """Quiet is counted in turns of this loop, which a loaded machine slows down along with the host."""
        task = asyncio.ensure_future(work)
        deadline, quiet = time.monotonic() + self._patience.total, 0.0
        try:
            while not (await asyncio.wait([task], timeout=_TICK_SECONDS))[0]:
                quiet = 0 if await self._has_news() else quiet + _TICK_SECONDS
                if task.done():
                    break
                # Before the call, no variant keeps a host waiting, so silence is more likely a starved machine.
                slack = 1 if self._has_called or self._seen.ending == "rejected" else _SLACK_BEFORE_CALL
                if quiet >= _IDLE_SECONDS * slack or self._awaits_server:
                    self._on_idle()
                if quiet_ends_it and quiet >= self._patience.quiet * slack:
                    raise _Stalled(f"still waiting after {quiet:g} s with no traffic")
                if len(self._summary) > _MOST_REQUESTS:
                    raise _Stalled(f"still running after {_MOST_REQUESTS} requests")
                if time.monotonic() > deadline:
                    raise _Stalled(f"not done after {self._patience.total:g} s")
            return task.result()
        finally:
            await _stop(task)

    @property
    def _has_called(self) -> bool:
        return any(entry.get("method") == "tools/call" for entry in self._summary)

    @property
    def _awaits_server(self) -> bool:
        return any((entry.get("method"), entry.get("state")) == ("tools/call", "open") for entry in self._summary)

    async def _has_news(self) -> bool:
        """Whether the wire or the view has moved since the last look. A host that has made no contact is starting."""
        before = self._summary, self._view_state
        if self._connection is not None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._connection.catch_up(), _CATCH_UP_SECONDS)
            self._view_state = (view.stage, view.got, len(view.loads)) if (view := self._connection.view) else None
        await self._read_summary()
        return not self._summary or before != (self._summary, self._view_state)

    async def _read_summary(self) -> None:
        self._summary = (await asyncio.to_thread(self._server.journal_so_far, self._run, summary=True))["entries"]


async def _settled(view: ViewSighting | None) -> None:
    while view is not None and not view.is_settled:
        view.news.clear()
        await view.news.wait()


async def _stop(task: asyncio.Future[Value]) -> None:
    if task.cancel():
        await asyncio.wait([task], timeout=_CLOSING_SECONDS)
    if task.done() and not task.cancelled():
        task.exception()
