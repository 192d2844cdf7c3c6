"""Follows a task to its end, in either generation."""

from collections.abc import Awaitable, Callable
from typing import Any

from debug_server.client.exchange import ClientExchange, Listener
from debug_server.protocol.spec import Era, Json
from debug_server.protocol.tasks import FINAL_STATUSES, POLL_FIELD
from debug_server.protocol.values import object_at

_USUAL_POLL_SECONDS = 0.5
_SHORTEST_POLL_SECONDS = 0.1
_LONGEST_POLL_MS = 10**12


async def follow_task(
    task: Json,
    era: Era,
    request: Callable[[str, Json], Awaitable[ClientExchange]],
    pause: Callable[[float], Awaitable[bool]],
    answer: Listener,
) -> None:
    """Cancels the task if `pause` says False in place of waiting, or if `answer` has none for one of its questions."""
    named, answered = {"taskId": task["taskId"]}, set[str]()
    while (state := (await request("tasks/get", named)).result) is not None:
        status = state.get("status")
        if era == "legacy" and status in (*FINAL_STATUSES, "input_required"):
            # The server asks its questions while this request is open.
            await request("tasks/result", named)
            return
        if status in FINAL_STATUSES:
            return
        asked = {key: each for key, each in object_at(state, "inputRequests").items() if key not in answered}
        answers = {key: answer({"method": None} | object_at(each)) for key, each in asked.items()}
        can_answer = None not in answers.values()
        if answers and can_answer:
            answered |= answers.keys()
            await request("tasks/update", named | {"inputResponses": answers})
        if not can_answer or not await pause(_poll_seconds(state.get(POLL_FIELD[era]))):
            await request("tasks/cancel", named)
            return


def _poll_seconds(interval: Any) -> float:
    if type(interval) not in (int, float):
        return _USUAL_POLL_SECONDS
    return float(max(min(max(interval, 0), _LONGEST_POLL_MS) / 1000, _SHORTEST_POLL_SECONDS))
