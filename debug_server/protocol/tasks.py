"""The two generations of tasks: the core tasks of 2025-11-25, and the extension of the modern era."""

from typing import Any

from debug_server.protocol.spec import LEGACY_VERSION, Era, Json, core_clause
from debug_server.protocol.values import dig, object_at

TASKS_EXTENSION = "io.modelcontextprotocol/tasks"
RELATED_TASK_KEY = "io.modelcontextprotocol/related-task"

FINAL_STATUSES = ("completed", "failed", "cancelled")
STATUSES = ("working", "input_required", *FINAL_STATUSES)

TASK_METHODS: dict[Era, tuple[str, ...]] = {
    "legacy": ("tasks/get", "tasks/result", "tasks/list", "tasks/cancel"),
    "modern": ("tasks/get", "tasks/update", "tasks/cancel"),
}
STATUS_METHOD: dict[Era, str] = {"legacy": "notifications/tasks/status", "modern": "notifications/tasks"}
TTL_FIELD: dict[Era, str] = {"legacy": "ttl", "modern": "ttlMs"}
POLL_FIELD: dict[Era, str] = {"legacy": "pollInterval", "modern": "pollIntervalMs"}


def extension_clause(anchor: str) -> str:
    return f"https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md#{anchor}"


def core_task_clause(anchor: str) -> str:
    return core_clause(f"basic/utilities/tasks#{anchor}", LEGACY_VERSION)


def declare_tasks(capabilities: Json, era: Era) -> None:
    """Adds to a server's capabilities."""
    if era == "modern":
        capabilities.setdefault("extensions", {})[TASKS_EXTENSION] = {}
    else:
        capabilities["tasks"] = {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}


def declares_tasks(capabilities: Any, era: Era) -> bool:
    """Whether a server's capabilities, or a modern client's, allow a tool call to become a task."""
    path = ("extensions", TASKS_EXTENSION) if era == "modern" else ("tasks", "requests", "tools", "call")
    return isinstance(dig(capabilities, *path), dict)


def created_task(result: Any, era: Era) -> Json | None:
    """The task, if a call's result is one."""
    if era == "modern":
        return object_at(result) if dig(result, "resultType") == "task" else None
    return object_at(result, "task") if object_at(result, "task") and "content" not in result else None
