"""Plays what happens during a request: waits, notifications and questions to the client."""

import asyncio
import math
from contextlib import suppress
from dataclasses import replace

from debug_server.protocol.spec import PRIMING_VERSION
from debug_server.server.call import Call
from debug_server.server.exchange import ResumableChannel
from debug_server.server.messaging import questions
from debug_server.server.messaging.notifications import notify
from debug_server.server.messaging.rounds import Rounds
from debug_server.variants.revisions import require_revision
from debug_server.variants.steps import (
    Ask,
    CannotHonour,
    Disconnect,
    Flow,
    FlowStep,
    OutlastCancellation,
    Progress,
    Wait,
)

_PROGRESS_SECONDS = 0.25
_MOST_PROGRESS_STEPS = 100


def delay(milliseconds: float) -> Flow:
    steps = min(math.ceil(milliseconds / 1000 / _PROGRESS_SECONDS), _MOST_PROGRESS_STEPS)
    for step in range(steps):
        yield Progress(round(milliseconds * step / steps), milliseconds, "Waiting, as delayMs asked")
        yield Wait(milliseconds / 1000 / steps)
    if steps:
        yield Progress(milliseconds, milliseconds, "Done waiting")


async def play(flow: Flow, call: Call, *, delay_ms: float = 0) -> None:
    """Plays the flow, after the delay if there is one. Raises `InputRequired` where a modern client must retry."""
    call.service.admit_wait(call.exchange)
    rounds = Rounds(call) if call.is_modern else None
    step = next(flow, None)
    if delay_ms:
        if isinstance(step, Ask):
            # A missing capability is an HTTP 400, which is too late once progress has opened a stream.
            questions.require_support(step, call)
        await play(delay(delay_ms), call)
    while step is not None:
        if isinstance(step, Progress) and delay_ms:
            # Progress must keep rising from where the delay left it.
            step = replace(step, done=step.done + delay_ms, total=step.total and step.total + delay_ms)
        outcome = await _take(step, call, rounds)
        try:
            step = flow.send(outcome)
        except StopIteration:
            return


async def _take(step: FlowStep, call: Call, rounds: Rounds | None) -> object:
    if isinstance(step, Ask):
        questions.require_support(step, call)
        call.exchange.may_echo_secrets = True
        return rounds.answers(step) if rounds else await questions.put(step, call)
    if rounds and rounds.is_replaying:
        return None
    match step:
        case Disconnect():
            await _disconnect(step, call)
            return None
        case Wait():
            await _open_stream(call)
            await call.service.pause(step.seconds)
            return None
        case OutlastCancellation():
            return await _outlast_cancellation(step.seconds, call)
        case _:
            return await notify(step, call)


async def _open_stream(call: Call) -> None:
    if call.exchange.channel is not None:
        await call.exchange.channel.open()


async def _disconnect(step: Disconnect, call: Call) -> None:
    exchange = call.exchange
    require_revision(exchange.entry.version, PRIMING_VERSION, "streams that the server closes early")
    if exchange.session is None or not isinstance(exchange.channel, ResumableChannel) or exchange.entry.batch:
        raise CannotHonour("Only a stream of a session on Streamable HTTP can be resumed. Send initialize first.")
    await exchange.channel.disconnect(step)


async def _outlast_cancellation(seconds: float, call: Call) -> bool:
    exchange = call.exchange
    if call.is_modern and exchange.session is None:
        raise CannotHonour(
            "Over modern HTTP a client cancels by closing the stream, which leaves no way to send a late reply. "
            "Use stdio or the legacy era."
        )
    if exchange.session is None:
        raise CannotHonour("With no session, a cancellation cannot be tied to this call. Send initialize first.")
    await _open_stream(call)
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as waiting:
            exchange.in_place_of_cancel = lambda: None if waiting.expired() else waiting.reschedule(0)
            try:
                await call.service.pause(seconds)
            finally:
                exchange.in_place_of_cancel = None
    if waiting.expired() and exchange.entry.state == "open":
        exchange.entry.state = "cancelled"
    return waiting.expired()
