"""Judges a run in a thread. A full journal takes nearly half a second, which other requests must not wait for."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import anyio.to_thread

from debug_server.backends.debug.own_evidence import report_for
from debug_server.journal.store import Run
from debug_server.report.evidence import why_unusable
from debug_server.report.model import Report, Result
from debug_server.server.call import Call
from debug_server.server.service import Service

Outcome = TypeVar("Outcome")


async def in_thread(service: Service, run: Run, study: Callable[[Run], Outcome]) -> Outcome:
    """One at a time, and on a copy of the run, since entries come and go meanwhile."""
    async with service.judging:
        return await anyio.to_thread.run_sync(study, replace(run, entries=run.entries.copy()))


async def judge_caller(call: Call, mount: str | None = None) -> Report:
    """The verdicts on the caller's client, with only the evidence that this caller may read."""
    service, entry = call.service, call.exchange.entry
    report = await in_thread(service, service.journal.find(entry.run), lambda run: report_for(run, entry, mount))
    # A model and a view are shown results alone.
    if reason := why_unusable(report):
        about = {"id": "journal", "title": "The run's journal is complete", "group": "This run"}
        loss = about | {"verdict": "error", "evidence": f"This run does not count: {reason}."}
        report.results.insert(0, Result.model_validate(loss))
    return report
