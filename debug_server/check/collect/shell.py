"""Finds the variables of this shell that a stdio server needs, since a host would not pass them on."""

import os
import re
from contextlib import aclosing
from dataclasses import replace

from debug_server.check.collect.observed import SeenCall, Survey, Visit
from debug_server.check.collect.survey import CALL_TIMEOUTS
from debug_server.client.connection import ClientConnection
from debug_server.client.environment import host_environment
from debug_server.client.exchange import ClientExchange
from debug_server.protocol.values import dig, list_at, text_at

# Enough to halve 256 variables down to one.
_MAX_STARTS = 8
# A server that hangs costs a whole wait at each start, so the wait follows what it took with the variables.
_PATIENCE = 5
_LEAST_WAIT_SECONDS = 5


async def find_needed_variables(survey: Survey) -> None:
    target = survey.target
    if not target.command:
        return
    if target.origin:
        said = " ".join([*(visit.hello.detail for visit in survey.visits if not survey.open_visits), *_errors(survey)])
        survey.needed_variables = _named_in(said, os.environ.keys() - (target.environment or {}).keys())
    elif survey.open_visits and (target.environment is None or target.given):
        await _try_without_them(survey, survey.open_visits[0])


async def _try_without_them(survey: Survey, visit: Visit) -> None:
    small = host_environment() | dict(survey.target.given)
    suspects = sorted(os.environ.keys() - small.keys())

    async def failure_with(names: list[str]) -> str:
        return await _failure(survey, visit, small | {name: os.environ[name] for name in names})

    if not suspects or not (failure := await failure_with([])):
        return
    named = _named_in(failure, set(suspects))
    if named and not await failure_with(named):
        suspects = named
    elif await failure_with(suspects):
        # It fails now with all of them too, so they were not the cause.
        return
    else:
        for _ in range(_MAX_STARTS):
            first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
            if first and not await failure_with(first):
                suspects = first
            elif first and not await failure_with(second):
                suspects = second
            else:
                break
    survey.needed_variables, survey.failure_without_them = suspects, failure


async def _failure(survey: Survey, visit: Visit, environment: dict[str, str]) -> str:
    """What goes worse than in `visit` when the server has this environment, or nothing."""
    wait = min(survey.target.timeout, max(_LEAST_WAIT_SECONDS, _PATIENCE * visit.hello.seconds))
    async with aclosing(
        ClientConnection(replace(survey.target, environment=environment, timeout=wait), visit.era)
    ) as link:
        hello, *_ = await link.open()
        if not link.is_open:
            return hello.summary
        if visit.tools.arrived:
            listing = await link.request("tools/list", timeout=survey.target.timeout)
            if listing.result is None:
                return f"tools/list fails: {listing.summary}"
            if len(list_at(listing.result, "tools")) < len(list_at(visit.tools.pages[0].result, "tools")):
                return "it lists fewer tools"
        for call in filter(_can_be_compared, visit.calls):
            params = {"name": call.subject, "arguments": call.arguments}
            again = await link.request("tools/call", params, timeout=CALL_TIMEOUTS * survey.target.timeout)
            if said := _error_of(again):
                return f"{call.subject} fails: {said}"
    return ""


def _can_be_compared(call: SeenCall) -> bool:
    return call.tool.is_repeatable and call.is_finished and len(call.rounds) == 1 and not _error_of(call.exchange)


def _errors(survey: Survey) -> list[str]:
    return [_error_of(call.exchange) for visit in survey.visits for call in visit.calls]


def _error_of(exchange: ClientExchange) -> str:
    if exchange.result is None:
        return exchange.summary
    is_error = dig(exchange.result, "isError") is True
    return (text_at(exchange.result, "content", 0, "text") or "isError is true") if is_error else ""


def _named_in(text: str, names: set[str]) -> list[str]:
    return sorted(name for name in names & set(re.findall(r"\w{3,}", text)) if not name.islower())
