"""As `wire_faults.py`, for the checks of tasks."""

import time

from tests.support.tasks import TaskClient


def asks_for_task(run, faulty):
    client = TaskClient(f"{run}/variant/task-undeclared/mcp", "legacy")
    client.result("tools/call", {"name": "debug-tool", **({"task": {}} if faulty else {})})


def poll_interval(run, faulty):
    client = TaskClient(f"{run}/variant/{'task-cancel' if faulty else 'task-input'}/mcp", "modern")
    interval = client.start(delayMs=60_000)["pollIntervalMs"] / 1000
    for _ in range(6 if faulty else 2):
        client.poll()
        time.sleep(0 if faulty else interval)


def poll_ends(run, faulty):
    client = TaskClient(f"{run}/variant/task-instant/mcp", "modern")
    client.start()
    for _ in range(4 if faulty else 2):
        client.poll()


def answers_input(run, faulty):
    client = TaskClient(f"{run}/conformance/mcp", "legacy")
    client.start("confirm_delete")
    for _ in range(5 if faulty else 1):
        client.poll()
    if not faulty:
        with client.stream(client.message("tasks/result", client.named)) as messages:
            client.post({"jsonrpc": "2.0", "id": next(messages)["id"], "result": {"action": "decline"}})
            next(messages)


def cancel_task(run, faulty):
    client = TaskClient(f"{run}/variant/task-cancel/mcp", "legacy")
    client.start()
    client.poll()
    if faulty:
        client.notify("notifications/cancelled", {"requestId": 2})
    else:
        client.result("tasks/cancel", client.named)


TASK_FAULTS = {
    "call-asks-for-task": asks_for_task,
    "poll-interval": poll_interval,
    "poll-ends": poll_ends,
    "poll-answers-input": answers_input,
    "cancel-task": cancel_task,
}
