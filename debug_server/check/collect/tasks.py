"""A call that became a task, and what the server said of it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from debug_server.client.exchange import ClientExchange, Listener
from debug_server.client.tasks import follow_task
from debug_server.protocol.spec import Era, Json
from debug_server.protocol.tasks import declares_tasks
from debug_server.protocol.values import dig, object_at, text_at


@dataclass
class SeenTask:
    era: Era
    # The task as the call's reply described it.
    created: Json
    # Each `tasks/*` request, in order.
    requests: list[ClientExchange] = field(default_factory=list)
    # From before the call to the last of those replies.
    seconds: float = 0

    def sent(self, method: str) -> list[ClientExchange]:
        return [exchange for exchange in self.requests if exchange.method == method]

    @property
    def polled(self) -> list[Json]:
        return [poll.result for poll in self.sent("tasks/get") if poll.result is not None]

    @property
    def last(self) -> Json:
        return [self.created, *self.polled][-1]

    @cached_property
    def outcome(self) -> ClientExchange:
        """What the call would have got without a task. It has no response if the task gave neither result nor error."""
        status = self.last.get("status")
        if self.era == "legacy" and status != "cancelled" and (fetched := self.sent("tasks/result")):
            return fetched[-1]
        key = "error" if status == "failed" else "result"
        if self.era == "modern" and status in ("completed", "failed") and isinstance(self.last.get(key), dict):
            return replace(self.requests[-1], response={key: self.last[key]})
        return ClientExchange({"method": "tasks/get"}, detail="the task gave no result")

    @property
    def questions(self) -> list[Json]:
        """What the server asked the client, among whatever else it sent beside a reply."""
        asked = {key: each for state in self.polled for key, each in object_at(state, "inputRequests").items()}
        return [*asked.values(), *(other for exchange in self.requests for other in exchange.others)]


def allows_task(era: Era, capabilities: Json, tool: Json, *, is_eager: bool) -> bool:
    """Whether a call should allow a task. A host that is not eager asks only where a legacy tool requires one."""
    support = dig(tool, "execution", "taskSupport")
    is_wanted = is_eager if era == "modern" else support == "required" or (is_eager and support == "optional")
    return is_wanted and declares_tasks(capabilities, era)


async def watch(
    task: SeenTask,
    request: Callable[[str, Json], Awaitable[ClientExchange]],
    answer: Listener,
    started: float,
    seconds: float,
) -> None:
    """Follows the task, and cancels it if it would not be over `seconds` after `started`."""

    async def noting(method: str, params: Json) -> ClientExchange:
        task.requests.append(await request(method, params))
        task.seconds = time.monotonic() - started
        return task.requests[-1]

    async def pause(wait: float) -> bool:
        return time.monotonic() + wait < started + seconds and await asyncio.sleep(wait, True)

    if text_at(task.created, "taskId"):
        await follow_task(task.created, task.era, noting, pause, answer)
