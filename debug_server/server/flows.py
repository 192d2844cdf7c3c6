"""Plays what happens during a request: waits and notifications."""

import math

from mcp.shared.subscriptions import ToolsListChanged

from debug_server.server.call import Call
from debug_server.variants.steps import AnnounceTools, Flow, Progress, Wait

_PROGRESS_SECONDS = 0.25
_MOST_PROGRESS_STEPS = 100


def delay(milliseconds: float) -> Flow:
    steps = min(math.ceil(milliseconds / 1000 / _PROGRESS_SECONDS), _MOST_PROGRESS_STEPS)
    for step in range(steps):
        yield Progress(round(milliseconds * step / steps), milliseconds, "Waiting, as delayMs asked")
        yield Wait(milliseconds / 1000 / steps)
    if steps:
        yield Progress(milliseconds, milliseconds, "Done waiting")


async def play(flow: Flow, call: Call) -> None:
    for step in flow:
        match step:
            case Wait():
                await call.service.pause(step.seconds)
            case Progress() if call.exchange.can_stream:
                await call.sdk.session.report_progress(step.done, step.total, step.message)
            case AnnounceTools():
                call.service.announcer.announce(call.audience, ToolsListChanged())
