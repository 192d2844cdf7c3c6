"""`/api/runs`: what was recorded under each run, and its pin."""

import json
import secrets
import time
from collections.abc import AsyncIterator, Callable, Collection

import anyio.lowlevel
import orjson
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse

from debug_server import __version__
from debug_server.backends.debug.judging import in_thread
from debug_server.dashboard.bodies import readable_bodies
from debug_server.dashboard.replies import PRIVATE, Refusal, json_reply
from debug_server.host_checks import clients, journeys, judge
from debug_server.host_checks.login_attempts import login_attempts
from debug_server.journal.entries import AnyEntry, Event, LoginTraffic, ModelTraffic
from debug_server.journal.outputs import entry_json
from debug_server.journal.store import Run
from debug_server.names import DEFAULT_RUN
from debug_server.protocol.spec import JSON_TYPE, Json
from debug_server.report.model import Report
from debug_server.server.service import Service
from debug_server.text import nearest

_ENTRIES_AT_A_TIME = 100


class Runs:
    def __init__(self, service: Service) -> None:
        self._service = service
        # Revisions count from 0 again after a restart, which a poller can tell by this.
        self._instance = secrets.token_hex(4)

    def named_in(self, request: Request) -> Run:
        name, runs = request.path_params["run"], self._service.journal.runs
        run = self._service.journal.find(name)
        if name in runs or run.was_forgotten or name == DEFAULT_RUN or name in self._service.pins.by_run:
            return run
        close = nearest(name, runs)
        hint = f"The closest names are {', '.join(close)}." if close else "/api/runs lists the runs."
        raise Refusal(404, f"Nothing is recorded under a run named {name[:128]!r}. {hint}")

    async def server(self, request: Request) -> Response:
        """What the page shows without the token. It asks at each poll, since a restart may change any of it."""
        variant, public_url = self._service.fixed_variant, self._service.settings.public_url
        facts = {"version": __version__, "instance": self._instance, "publicUrl": public_url}
        return json_reply(facts | {"variant": variant and variant.id})

    async def listing(self, request: Request) -> Response:
        runs = self._service.journal.runs
        names = dict.fromkeys([*reversed(runs), *self._service.pins.by_run, DEFAULT_RUN])
        if self._service.journal.find(also := request.query_params.get("also", "")).was_forgotten:
            names[also] = None
        return json_reply([self._describe(self._service.journal.find(name)) for name in names])

    async def journal(self, request: Request) -> Response:
        run = self.named_in(request)
        since = _whole_number(request.query_params.get("since", "0"), "since")
        render = _summary_json if _is_on(request, "summary") else entry_json
        facts = self._progress(run) | {"oldest": run.entries[0].seq if run.entries else None}
        changed = [entry for entry in run.entries if entry.revision > since]
        return StreamingResponse(_journal_json(facts, changed, render), headers=PRIVATE, media_type=JSON_TYPE)

    async def entry(self, request: Request) -> Response:
        run, seq = self.named_in(request), _whole_number(request.path_params["seq"], "An entry's seq")
        entry = next((entry for entry in reversed(run.entries) if entry.seq == seq), None)
        if entry is None:
            raise Refusal(404, f"Run {run.name} has no entry {seq}. It has dropped its oldest {run.dropped:,}.")
        whole = entry_json(entry)
        if _is_on(request, "readable"):
            whole = b'%b,"readable":%b}' % (whole.removesuffix(b"}"), orjson.dumps(readable_bodies(entry)))
        return json_reply(whole)

    async def calls(self, request: Request) -> Response:
        last = _last(request)
        also = {_whole_number(seq, "also") for seq in request.query_params.get("also", "").split(",") if seq}
        return await self._worked_out(request, lambda run: _json(_calls(run, last, also)))

    async def report(self, request: Request) -> Response:
        client, last = request.query_params.get("client"), _last(request)
        match request.query_params.get("format", "json").lower():
            case "json":
                return await self._worked_out(request, lambda run: _json(_report(run, client, last)))
            case "html":
                return await self._worked_out(request, lambda run: _page(_judged(run, client)))
            case other:
                raise Refusal(400, f"format is json or html, not {other[:40]!r}.")

    async def _worked_out(self, request: Request, work: Callable[[Run], Response]) -> Response:
        return await in_thread(self._service, self.named_in(request), work)

    async def unpin(self, request: Request) -> Response:
        run = self.named_in(request)
        self._service.pins.set(run.name, None)
        return json_reply(self._describe(run))

    def _describe(self, run: Run) -> Json:
        pin = self._service.pins.by_run.get(run.name)
        pinned = pin and {"variant": pin.variant.id, "secondsLeft": max(0, round(pin.ends_at - time.time()))}
        return {"name": run.name, "entries": len(run.entries), **self._progress(run), "pin": pinned}

    def _progress(self, run: Run) -> Json:
        revision = max((entry.revision for entry in run.entries), default=0)
        return {
            "dropped": run.dropped,
            "forgotten": run.was_forgotten,
            "revision": revision,
            "instance": self._instance,
        }


def _json(value: Json) -> Response:
    # What a view reported may hold lone surrogates, which orjson refuses.
    return json_reply(json.dumps(value).encode())


def _page(report: Report) -> Response:
    from debug_server.report.html import render_html

    download = {"content-disposition": 'attachment; filename="report.html"'}
    return HTMLResponse(render_html(report).encode(errors="backslashreplace"), headers=PRIVATE | download)


def _judged(run: Run, client: str | None) -> Report:
    if client is not None and client not in (known := clients(run)):
        others = f"It has {', '.join(map(repr, known[:20]))}." if known else "It has none yet."
        raise Refusal(404, f"Run {run.name} has no client named {client[:200]!r}. {others}")
    return judge(run, client)


def _report(run: Run, client: str | None, last: int | None) -> Json:
    return _judged(run, client).model_dump() | {"clients": clients(run)} | _calls(run, last)


def _calls(run: Run, last: int | None, also: Collection[int] = ()) -> Json:
    found = journeys(run)
    first = 0 if last is None else len(found) - last
    shown = [journey for index, journey in enumerate(found) if index >= first or journey.seq in also]
    attempts = login_attempts(run)
    logins = [
        each for index, each in enumerate(attempts) if last is None or index >= len(attempts) - last or each.seq in also
    ]
    return {
        "calls": len(found),
        "journeys": [journey.describe() for journey in shown],
        **({"loginCount": len(attempts), "logins": [each.describe() for each in logins]} if attempts else {}),
    }


def _is_on(request: Request, name: str) -> bool:
    return request.query_params.get(name, "0") not in ("0", "false")


def _last(request: Request) -> int | None:
    return _whole_number(request.query_params["last"], "last") if "last" in request.query_params else None


async def _journal_json(
    facts: Json, entries: list[AnyEntry], render: Callable[[AnyEntry], bytes]
) -> AsyncIterator[bytes]:
    """In parts, so that reading a full journal neither holds up the hosts nor copies it whole."""
    yield b'{"entries":['
    for start in range(0, len(entries), _ENTRIES_AT_A_TIME):
        yield b"," * bool(start) + b",".join(map(render, entries[start : start + _ENTRIES_AT_A_TIME]))
        await anyio.lowlevel.checkpoint()
    yield b"]," + orjson.dumps(facts).removeprefix(b"{")


def _summary_json(entry: AnyEntry) -> bytes:
    """An entry with no headers and no bodies."""
    summary: Json = {
        "seq": entry.seq,
        "revision": entry.revision,
        "started": entry.started,
        "client": entry.client,
        "endpoint": entry.endpoint,
        "variant": ",".join(entry.variants) or None,
    }
    if isinstance(entry, Event):
        return orjson.dumps(summary | {"kind": "event", "type": entry.type, "size": entry.payload.size})
    summary |= {
        "verb": entry.verb,
        "status": entry.status,
        "state": entry.state,
        "size": entry.response.size,
        "durationMs": entry.duration_ms,
    }
    if isinstance(entry, LoginTraffic):
        return orjson.dumps(summary | {"kind": "login", "step": entry.step, "problem": entry.problem})
    if isinstance(entry, ModelTraffic):
        return orjson.dumps(summary | {"kind": "model", "api": entry.api, "answer": entry.answer})
    summary |= {
        "kind": "exchange",
        "era": entry.era,
        "method": entry.method,
        "name": entry.name,
        "problem": entry.problem,
        "transport": entry.transport,
        "batch": entry.batch,
        "resumes": entry.resumes,
    }
    return orjson.dumps(summary)


def _whole_number(text: str, name: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise Refusal(400, f"{name} must be a whole number, not {text[:40]!r}.")
    return int(text)
