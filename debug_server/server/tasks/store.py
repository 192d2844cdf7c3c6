"""A task's state, and the bounded table of tasks that have not expired."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from debug_server.protocol.spec import INTERNAL_ERROR, Era
from debug_server.protocol.tasks import FINAL_STATUSES
from debug_server.server.exchange import Exchange
from debug_server.settings import Limits, limit_variable
from debug_server.text import timestamp
from debug_server.variants.steps import Answer, Question, RpcError
from debug_server.variants.task_plan import TaskPlan


class Owner(NamedTuple):
    """Where a task can be found. Without a session, only its secret id tells one client's task from another's."""

    run: str
    path: str
    era: Era
    connection: str | None

    @classmethod
    def of(cls, exchange: Exchange) -> "Owner":
        entry = exchange.entry
        return cls(entry.run, entry.endpoint, entry.era, entry.connection if entry.era == "legacy" else None)


@dataclass(eq=False)
class Task:
    owner: Owner
    plan: TaskPlan
    ttl_ms: int
    poll_ms: int | None
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    status: str = "working"
    message: str = ""
    created_at: str = field(default_factory=timestamp)
    updated_at: str = field(default_factory=timestamp)
    # The encoded result of the call, or its error. A cancelled task has neither.
    result: bytes | None = None
    error: RpcError | None = None
    # The questions that await an answer, and the answers that the task has not taken yet.
    questions: dict[str, Question] = field(default_factory=dict)
    answers: dict[str, Answer] = field(default_factory=dict)
    is_being_asked: bool = False
    is_forgotten: bool = False
    charged_bytes: int = 0
    worker: asyncio.Task[None] | None = None
    expiry: asyncio.TimerHandle | None = None
    on_change: Callable[["Task"], object] = lambda task: None
    on_first_read: Callable[[bytes], object] | None = None
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_over(self) -> bool:
        return self.status in FINAL_STATUSES or self.is_forgotten

    def read_result(self) -> bytes | None:
        """To send it. A result that no client has fetched is not one that a host could have lost."""
        if self.result is not None and self.on_first_read:
            self.on_first_read(self.result)
            self.on_first_read = None
        return self.result

    def update(self, status: str, message: str = "") -> None:
        if self.is_over:
            return
        self.status, self.message, self.updated_at = status, message, timestamp()
        if self.is_over:
            self.stop()
        self.on_change(self)
        self.wake()

    def answer(self, key: str, answer: Answer) -> None:
        if self.questions.pop(key, None):
            self.answers[key] = answer
            if not self.questions:
                self.update("working")

    def stop(self) -> None:
        self.questions.clear()
        if self.worker is not None and self.worker is not asyncio.current_task():
            self.worker.cancel()
        self.worker = None

    def wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._changed.wait()


class TaskStore:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._by_id: dict[str, Task] = {}
        self._bytes = 0

    def add(self, task: Task, size: int) -> None:
        """No task makes way for a new one, since each was promised its `ttl`."""
        if len(self._by_id) >= self._limits.tasks:
            message = f"{self._limits.tasks:,} tasks have not expired yet, the limit ({limit_variable('tasks')})."
            raise RpcError(INTERNAL_ERROR, message, limit="tasks")
        self.charge(task, size)
        self._by_id[task.id] = task
        task.expiry = asyncio.get_running_loop().call_later(task.ttl_ms / 1000, self.forget, task.id)

    def charge(self, task: Task, size: int) -> None:
        if self._bytes + size > (most := self._limits.task_bytes):
            message = (
                f"This task and the others would exceed {most:,} bytes, the limit ({limit_variable('task_bytes')})."
            )
            raise RpcError(INTERNAL_ERROR, message, limit="task_bytes")
        self._bytes += size
        task.charged_bytes += size

    def forget(self, task_id: str) -> None:
        if task := self._by_id.pop(task_id, None):
            self._bytes -= task.charged_bytes
            task.is_forgotten = True
            if task.expiry is not None:
                task.expiry.cancel()
            task.stop()
            task.wake()

    def __iter__(self) -> Iterator[Task]:
        return iter(list(self._by_id.values()))

    def get(self, task_id: str, owner: Owner) -> Task | None:
        task = self._by_id.get(task_id)
        return task if task and task.owner == owner else None
