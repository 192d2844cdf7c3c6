"""Visits a server as hosts would, and keeps what it sent. It judges nothing."""

import asyncio
import itertools
import time
from contextlib import aclosing
from functools import partial

from debug_server.check.analysis.links import is_view_uri
from debug_server.check.collect import diagnosis
from debug_server.check.collect.as_claude import visit_as_claude
from debug_server.check.collect.listing import Listing
from debug_server.check.collect.observed import (
    ELICITATION,
    MAX_DEPTH,
    OldTransport,
    SeenCall,
    Stage,
    Survey,
    Tool,
    View,
    Visit,
)
from debug_server.check.collect.offers import MAX_PROMPTS, further_requests
from debug_server.check.collect.probes import probe_endpoint, probe_required_answers
from debug_server.check.collect.replies import has_lost_session
from debug_server.check.collect.tasks import SeenTask, allows_task, watch
from debug_server.client.connection import ClientConnection
from debug_server.client.exchange import ClientExchange
from debug_server.protocol.spec import Json
from debug_server.protocol.sse import SSE_TYPE
from debug_server.protocol.tasks import TASKS_EXTENSION, created_task, declares_tasks
from debug_server.protocol.values import dig, list_at, text_at, values_at
from debug_server.schemas.defaults import with_defaults

# Each is a multiple of the timeout for one reply.
CALL_TIMEOUTS = 3
LISTING_TIMEOUTS = 3
SURVEY_TIMEOUTS = 12

MAX_SURVEY_BYTES = 128 * 2**20
MAX_LISTED = 50_000
MAX_PAGES = 10_000
MAX_BARREN_PAGES = 50
MAX_CALL_ROUNDS = 5
_MAX_UNLINKED_VIEWS = 20
_MAX_SECOND_READS = 5
_MAX_HUNG_READS = 2
_DISCOVER_GRACE_SECONDS = 3


async def survey_server(survey: Survey) -> None:
    async with aclosing(_Surveyor(survey)) as surveyor:
        await surveyor.run()
    for visit in survey.failed_visits:
        await diagnosis.diagnose_handshake(survey.target, visit)
    if surveyor.may_probe:
        await visit_as_claude(survey)


class _Surveyor:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._target = survey.target
        self._connections: list[ClientConnection] = []
        self._deadline = time.monotonic() + SURVEY_TIMEOUTS * survey.target.timeout
        self._bytes_left = MAX_SURVEY_BYTES
        # What hung or overflowed once is not asked for again in the next visit.
        self._given_up: set[tuple[str, str]] = set()
        self._has_broken_off = False
        self._called: set[int] = set()
        self._progress_tokens = (f"check-{number}" for number in itertools.count(1))

    @property
    def may_probe(self) -> bool:
        return not self._given_up and not self._has_broken_off and time.monotonic() < self._deadline

    async def run(self) -> None:
        visits = [Visit(era, apps) for apps in (True, False) for era in self._survey.eras]
        started = await self._start_processes(visits) if self._target.command else {}
        for visit in visits:
            with_apps = self._survey.visit(visit.era)
            if with_apps and not with_apps.is_open:
                continue
            # The modern era is stateless, so one process serves both of its visits, unless it may have ended.
            owner = with_apps if with_apps and visit.era == "modern" and not self._has_broken_off else visit
            connection = started.get(id(owner)) or self._connection(visit)
            self._declare(visit, connection)
            if not visit.handshake:
                await self._open(visit, connection)
            self._survey.visits.append(visit)
            if visit.is_open:
                await self._explore(visit, connection)
            elif visit.hello.failure in ("unreachable", "tls"):
                return
            else:
                await diagnosis.diagnose_old_endpoint(visit, connection)
            if not started:
                # Some servers keep one session at a time.
                await self.aclose()

    async def aclose(self) -> None:
        """Closes the connections together, since a process that ignores the end of its input is waited for."""
        connections, self._connections = self._connections, []
        async with asyncio.TaskGroup() as group:
            for connection in connections:
                group.create_task(connection.aclose())

    def _connection(self, visit: Visit) -> ClientConnection:
        connection = ClientConnection(self._target, visit.era, listener=_cancel_forms)
        self._declare(visit, connection)
        self._connections.append(connection)
        return connection

    def _declare(self, visit: Visit, connection: ClientConnection) -> None:
        connection.apps = visit.apps
        connection.further_capabilities = {"elicitation": {"form": {}}} if visit.apps else {}
        if visit.era == "legacy" and not visit.apps:
            # It offers no kind of task, so none may come unless a call asks for one.
            connection.further_capabilities["tasks"] = {}

    async def _open(self, visit: Visit, connection: ClientConnection) -> None:
        visit.handshake = await connection.open()
        visit.is_open = connection.is_open
        if fallback := connection.fallback:
            opening = fallback.opening
            is_silent = opening.failure == "timeout" and opening.content_type in (SSE_TYPE, "")
            if fallback.announced is not None or (is_silent and visit.hello.status != 400 and not visit.hello.error):
                visit.old_transport = OldTransport(opening, fallback.announced)
        prune(visit, visit.hello)

    async def _start_processes(self, visits: list[Visit]) -> dict[int, ClientConnection]:
        """Starts a process for each visit that needs its own, all at once, since starting is most of the wait."""
        own = [visit for visit in visits if visit.apps or visit.era == "legacy"]
        connections = {id(visit): self._connection(visit) for visit in own}
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self._open(visit, connections[id(visit)])) for visit in own]
            await tasks[0]
            if own[0].is_open and own[0].era == "legacy" and own[1].era == "modern":
                # A legacy server may never answer `server/discover`.
                await asyncio.wait([tasks[1]], timeout=_DISCOVER_GRACE_SECONDS + own[0].hello.seconds)
                if tasks[1].cancel():
                    own[1].handshake = [
                        ClientExchange({"method": "server/discover"}, failure="timeout", detail="no answer")
                    ]
        if 0 < sum(visit.hello.failure == "cut" for visit in own) < len(own):
            # The copies may have fought over a port or a lock, so each visit gets the machine to itself instead.
            await self.aclose()
            for visit in own:
                visit.handshake, visit.is_open = [], False
            return {}
        return connections

    async def _explore(self, visit: Visit, connection: ClientConnection) -> None:
        if visit.era == "modern" and visit.apps and declares_tasks(visit.capabilities, "modern"):
            connection.further_capabilities["extensions"] = {TASKS_EXTENSION: {}}
        await self._list(visit, connection, visit.tools)
        if visit.apps:
            if "resources" in visit.capabilities:
                await self._list(visit, connection, visit.resources)
            await self._read_views(visit, connection)
        await self._call_tools(visit, connection)
        if visit.calls and visit.apps and visit.era == "modern" and visit.tools.is_whole:
            await self._list(visit, connection, visit.relisting)
        if visit.apps:
            await self._ask_for_the_rest(visit, connection)
        if self._given_up or self._has_broken_off:
            self._survey.leave_out("connection", "no more probes were sent after a reply failed to arrive")
        elif visit.apps:
            await probe_endpoint(visit, connection)
        # Last in each era, since a frail server may not outlive a bad request.
        elif self._may_ask("connection", "probes") and not await probe_required_answers(visit, connection):
            self._survey.leave_out("connection", f"in the {visit.era} era, probing ended at a request with no answer")

    async def _ask_for_the_rest(self, visit: Visit, connection: ClientConnection) -> None:
        """What the server declares besides tools and views. It comes last, since a frail server may not outlive it."""
        for listing, capability in ((visit.prompts, "prompts"), (visit.templates, "resources")):
            if capability in visit.capabilities and self._may_go_on(listing.method):
                await self._list(visit, connection, listing)
        if len(visit.prompts.by_name) > MAX_PROMPTS:
            self._survey.leave_out("listing", f"only the first {MAX_PROMPTS} prompts were fetched")
        for method, params in further_requests(visit):
            if not self._may_go_on(method):
                return
            visit.further.append(await self._ask(visit, connection, method, params))

    def _may_go_on(self, method: str) -> bool:
        if self._given_up or self._has_broken_off:
            self._survey.leave_out("connection", "no more probes were sent after a reply failed to arrive")
            return False
        return self._may_ask("listing", method)

    async def _ask(self, visit: Visit, connection: ClientConnection, method: str, params: Json) -> ClientExchange:
        timeout = self._target.timeout * (CALL_TIMEOUTS if method in ("tools/call", "tasks/result") else 1)
        exchange = await connection.request(method, params, timeout=timeout)
        if has_lost_session(visit, exchange) and not visit.old_transport:
            if not visit.lost_sessions:
                await diagnosis.diagnose_lost_session(visit, connection)
            visit.lost_sessions.append(exchange)
            await connection.open()
            exchange = await connection.request(method, params, timeout=timeout)
        if exchange.failure in ("timeout", "cut") or (exchange.status or 0) >= 500:
            await diagnosis.diagnose_failed_request(visit, connection)
        self._bytes_left -= exchange.size if exchange.response else 0
        if exchange.failure in ("timeout", "too-large"):
            self._given_up.add((method, params.get("name") or params.get("uri") or ""))
        self._has_broken_off |= exchange.failure in ("cut", "unreachable")
        prune(visit, exchange)
        return exchange

    def _may_ask(self, stage: Stage, method: str, name: str = "") -> bool:
        if (method, name) in self._given_up:
            self._survey.leave_out(stage, f"{f'{method} {name}'.strip()} was not tried again after it failed")
        elif self._bytes_left < 0:
            self._survey.leave_out(
                stage, f"stopped after {MAX_SURVEY_BYTES // 2**20} MiB of replies; --era halves them"
            )
        elif time.monotonic() > self._deadline:
            self._survey.leave_out(stage, "stopped at the time limit for the whole check; --timeout raises it")
        else:
            return True
        return False

    async def _list(self, visit: Visit, connection: ClientConnection, listing: Listing) -> None:
        method = listing.method
        deadline = time.monotonic() + LISTING_TIMEOUTS * self._target.timeout
        params: Json = {}
        cursors: set[str] = set()
        names: set[str] = set()
        barren_pages = 0
        while self._may_ask("listing", method):
            page = await self._ask(visit, connection, method, params)
            listing.pages.append(page)
            items, cursor = list_at(page.result, listing.key), dig(page.result, "nextCursor")
            new_names = {listing.name_of(item) for item in items} - names
            names |= new_names
            barren_pages += not new_names
            # A page that only repeats earlier ones is the loop's doing, not a second set of duplicate names.
            listing.items += items if new_names or not isinstance(cursor, str) else []
            if not isinstance(cursor, str):
                return
            if cursor in cursors:
                listing.stopped = "loop"
                return
            too_many = len(listing.items) > MAX_LISTED or len(listing.pages) >= MAX_PAGES
            if too_many or barren_pages >= MAX_BARREN_PAGES or time.monotonic() > deadline or self._bytes_left < 0:
                listing.stopped = "endless"
                self._given_up.add((method, ""))
                return
            cursors.add(cursor)
            params = {"cursor": cursor}

    async def _read_views(self, visit: Visit, connection: ClientConnection) -> None:
        linked: dict[str, list[Tool]] = {}
        for tool in visit.described_tools:
            if tool.link and tool.link.uri:
                linked.setdefault(tool.link.uri, []).append(tool)
        unlinked = [uri for uri in visit.resources.by_name if is_view_uri(uri)][:_MAX_UNLINKED_VIEWS]
        for uri in linked or unlinked:
            if sum(method == "resources/read" for method, _ in self._given_up) >= _MAX_HUNG_READS:
                self._survey.leave_out(
                    "view", f"no more views were read after {_MAX_HUNG_READS} timed out or were too large"
                )
                return
            if not self._may_ask("view", "resources/read", uri):
                continue
            read = await self._ask(visit, connection, "resources/read", {"uri": uri})
            view = View(self._survey, visit, uri, read, linked.get(uri, []))
            is_cheap = read.seconds < 1 and len(visit.views) < _MAX_SECOND_READS
            if view.html and is_cheap and visit is self._survey.open_visits[0]:
                view.second_read = await connection.request("resources/read", {"uri": uri})
            visit.views.append(view)

    async def _call_tools(self, visit: Visit, connection: ClientConnection) -> None:
        tools = {tool.subject: tool for tool in reversed(visit.described_tools)}
        for index, (name, given) in enumerate(self._survey.wanted_calls):
            if name not in tools:
                continue
            if index in self._called and not tools[name].is_repeatable:
                continue
            if not self._may_ask("result", "tools/call", name):
                continue
            arguments = with_defaults(given, tools[name].descriptor.get("inputSchema"))
            has_views = self._survey.wants_browser and any(each.views for each in self._survey.visits)
            if has_views and not given and not tools[name].opens_a_view and (missing := tools[name].missing(arguments)):
                self._survey.left_to_views[name] = missing
                continue
            self._called.add(index)
            visit.calls.append(await self._call(visit, connection, tools[name], arguments))

    async def _call(self, visit: Visit, connection: ClientConnection, tool: Tool, arguments: Json) -> SeenCall:
        ask, started = partial(self._ask, visit, connection), time.monotonic()
        meta = {"progressToken": next(self._progress_tokens)}
        params: Json = {"name": tool.subject, "arguments": arguments, "_meta": meta}
        asks_for_task = allows_task(visit.era, visit.capabilities, tool.descriptor, is_eager=visit.apps)
        if asks_for_task and visit.era == "legacy":
            params["task"] = {}
        call = SeenCall(self._survey, visit, tool, arguments, [await ask("tools/call", params)], asks_for_task)
        while call.wants_input and len(call.rounds) < MAX_CALL_ROUNDS:
            state = text_at(call.exchange.result, "requestState")
            if not state or dig(call.exchange.result, "inputRequests"):
                break
            call.rounds.append(await ask("tools/call", {**params, "requestState": state}))
        if asks_for_task and (created := created_task(call.exchange.result, visit.era)) is not None:
            call.task = SeenTask(visit.era, created)
            await watch(call.task, ask, _cancel_forms, started, CALL_TIMEOUTS * self._target.timeout)
        return call


def prune(visit: Visit, exchange: ClientExchange) -> None:
    deep = values_at([exchange.response, exchange.others], MAX_DEPTH + 1)
    if containers := [item for item in deep if isinstance(item, dict | list)]:
        visit.too_deep.append(exchange)
        for container in containers:
            container.clear()


def _cancel_forms(message: Json) -> Json | None:
    """As a user who closes the form. To accept one could start something that was not asked for."""
    return {"action": "cancel"} if message["method"] == ELICITATION else None
