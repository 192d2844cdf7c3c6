"""What a plain host does on an endpoint: greet, listen, list, read the view, call the tool."""

import asyncio
from collections import Counter
from contextlib import aclosing
from functools import partial

from debug_server.backends.debug.arguments import DEFAULTS
from debug_server.client.connection import ClientConnection
from debug_server.client.exchange import ClientExchange
from debug_server.client.target import Target
from debug_server.client.tasks import follow_task
from debug_server.names import DEBUG_TOOL, SAMPLE_PROMPT, SAMPLE_URI, VIEW_URI
from debug_server.protocol.spec import LOG_LEVEL_KEY, Era, Json
from debug_server.protocol.sse import SSE_TYPE
from debug_server.protocol.tasks import TASKS_EXTENSION, created_task
from debug_server.protocol.values import list_at, member, text_at
from debug_server.show.in_process import AwaitAnswer, InProcessServer, Trip, settle
from debug_server.variants import Variant
from debug_server.variants.points import FLOW, HEADERS, REPLY, REQUEST, RESOURCES, TASK, VIEW_POINTS
from debug_server.variants.requirements import Requirement
from debug_server.variants.uses import LISTEN, Use

# A stop is one thing that a host does, which may take several requests. Both visits number their requests alike.
STOPS: tuple[str, ...] = (
    "preflight",
    "greet",
    "confirm",
    "list",
    "resources",
    "read",
    "call",
    "listen",
    "answer",
    "cancel",
    "use",
)
STOPS += ("task", "task notification")
Key = tuple[str, int]

_MOST_PAGES = 12
MOST_ROUNDS = 3
_SECONDS_WORTH_CANCELLING = 10
_FROM_A_BROWSER = {"origin": "http://localhost:6274"}
_LIST_CHANGES = {"toolsListChanged": True, "resourcesListChanged": True}
_FOR_FLOWS: Json = {"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}}
_PLAIN_PARAMS: dict[str, Json] = {
    "logging/setLevel": {"level": "info"},
    "resources/subscribe": {"uri": SAMPLE_URI},
    "resources/unsubscribe": {"uri": SAMPLE_URI},
}
_ANSWERS: dict[str, Json] = {
    "elicitation/create": {"action": "decline"},
    "sampling/createMessage": {"role": "assistant", "content": {"type": "text", "text": "Hello."}, "model": "none"},
    "roots/list": {"roots": [{"uri": "file:///project", "name": "project"}]},
}


class PlainVisit:
    """The same requests go to the variant's endpoint and to the known-good one, so that the replies compare."""

    def __init__(self, server: InProcessServer, variant: Variant, era: Era, *, known_good: bool, capable: bool) -> None:
        # By stop and by the count of earlier requests for that stop, in the order sent.
        self.trips: dict[Key, Trip] = {}
        # The first trip of a stop, by the trip that repeats it.
        self.repeats: dict[Key, Key] = {}
        self.has_output_schema = self.is_asked_for_more = False
        self.stateful_methods = server.service.stateful_methods
        self._server, self._variant, self._known_good = server, variant, known_good
        self._tool_name = DEBUG_TOOL if known_good else variant.tool
        self._counts: Counter[str] = Counter()
        self._stop = "greet"
        url = server.address + ("/mcp" if known_good else variant.path)
        target = Target(url, headers=_FROM_A_BROWSER if HEADERS in variant.changes else {})
        self._client = client = ClientConnection(target, era, apps=capable, listener=self._answer, http=server)
        client.client_info = {"name": "curl", "version": "1"}
        client.further_capabilities = _FOR_FLOWS if capable and FLOW in variant.changes else {}
        self._has_tasks = capable and TASK in variant.changes
        if self._has_tasks:
            extensions: Json = {"extensions": {TASKS_EXTENSION: {}}} if era == "modern" else {}
            client.further_capabilities = {"elicitation": {"form": {}}, **extensions}
        assert client.http is not None
        self._http = client.http
        self._http.pause = lambda seconds: settle()

    async def run(self) -> None:
        self._server.on_trip = self._keep
        async with aclosing(self._client):
            if HEADERS in self._variant.changes or self._variant.method == "OPTIONS":
                asking = {"access-control-request-method": "POST", "access-control-request-headers": "content-type"}
                await self._http.probe("OPTIONS", _FROM_A_BROWSER | asking, self._client.target.timeout)
            await self._client.open()
            if self._client.is_open:
                await self._look_and_call()
            if self._variant.method == "DELETE":
                self._stop = "use"
                await self._http.probe("DELETE", self._client.headers, self._client.target.timeout, has_body=True)
            self._server.on_trip = lambda trip: None

    async def _look_and_call(self) -> None:
        changes, method, is_modern = self._variant.changes, self._variant.method, self._client.era == "modern"
        if self._variant.uses:
            await self._use_all()
            return
        if is_modern and HEADERS in changes:
            await self._client.notify("notifications/cancelled", {"requestId": STOPS.index("greet")})
        stops = {"tools/list": ("list", self._list)}
        if REPLY in changes and method not in (
            *stops,
            "resources/read",
            *(trip.method for trip in self.trips.values()),
        ):
            await self._send_once(method)
        if RESOURCES in changes:
            await self._request("resources", "resources/list")
        if not VIEW_POINTS.isdisjoint(changes) or method == "resources/read":
            stops["resources/read"] = ("read", self._read)
        stops["tools/call"] = ("call", self._call)
        listening = None if {REQUEST, FLOW}.isdisjoint(changes) else asyncio.create_task(self._listen())
        await settle(4 if listening else 0)
        for _, make_stop in stops.values():
            await make_stop()
        if listening:
            await settle(4)
            listening.cancel()
            await asyncio.wait([listening])
        for asked, (stop, make_stop) in stops.items():
            if asked in self.stateful_methods:
                self.repeats[stop, self._counts[stop]] = (stop, 0)
                await make_stop()
        # A modern client cancels by closing the stream, after which there is nothing to show.
        if not is_modern and FLOW in changes and self.trips["call", 0].seconds >= _SECONDS_WORTH_CANCELLING:
            await self._cancel(self.trips["call", 0].message["params"])

    async def _send_once(self, method: str) -> None:
        """For a user's own variant, which may name any method."""
        self._stop = "use"
        if method.startswith("notifications/"):
            await self._client.notify(method)
        else:
            await self._request("use", method, _PLAIN_PARAMS.get(method))

    async def _use_all(self) -> None:
        streams = []
        for use in self._variant.uses:
            if use.method == LISTEN:
                for uri in use.params["notifications"].get("resourceSubscriptions", ()):
                    if self._client.era == "legacy":
                        await self._request("use", "resources/subscribe", {"uri": uri})
                streams.append(asyncio.create_task(self._listen(use.params["notifications"])))
            elif use.method == "tools/call":
                await self._call()
            elif not use.is_notification:
                await self._use(use)
            await settle(4 if streams else 0)
        for stream in streams:
            stream.cancel()
            await asyncio.wait([stream])

    async def _use(self, use: Use) -> None:
        params = use.params | ({"name": SAMPLE_PROMPT} if self._known_good and use.method == "prompts/get" else {})
        while (cursor := (await self._request("use", use.method, params)).get("nextCursor")) is not None:
            params = {"cursor": cursor}

    async def _listen(self, wanted: Json = _LIST_CHANGES, stop: str = "listen") -> None:
        if self._client.era == "modern":
            await self._request(stop, LISTEN, {"notifications": wanted})
        else:
            self._stop, headers = stop, {"accept": SSE_TYPE, **self._client.headers}
            await self._http.probe("GET", headers, self._client.target.timeout, has_body=True)

    async def _list(self) -> None:
        cursors: list[object] = []
        while len(cursors) < _MOST_PAGES and len(set(map(str, cursors))) == len(cursors):
            page = await self._request("list", "tools/list", {"cursor": cursors[-1]} if cursors else {})
            tools = (tool for tool in list_at(page, "tools") if text_at(tool, "name") == self._tool_name)
            self.has_output_schema |= any("outputSchema" in tool for tool in tools)
            if page.get("nextCursor") is None:
                return
            cursors.append(page["nextCursor"])

    async def _read(self) -> None:
        await self._request("read", "resources/read", {"uri": VIEW_URI if self._known_good else self._variant.view_uri})

    async def _call(self) -> None:
        given = self._variant.arguments
        arguments = {name: value for name, value in given.items() if name in DEFAULTS or not self._known_good}
        params: Json = {"name": self._tool_name, "arguments": arguments}
        if FLOW in self._variant.changes:
            logging = {LOG_LEVEL_KEY: "debug"} if self._client.era == "modern" and self._client.apps else {}
            params["_meta"] = {"progressToken": "progress-1", **logging}
        if self._has_tasks and self._client.era == "legacy":
            params["task"] = {}
        for _ in range(MOST_ROUNDS):
            result = await self._request("call", "tools/call", params)
            if task := created_task(result, self._client.era):
                await self._follow(task)
            asked, state = member(result, "inputRequests"), result.get("requestState")
            self.is_asked_for_more = result.get("resultType") == "input_required" and bool(asked or state)
            if not self.is_asked_for_more:
                return
            params = params | {
                "inputResponses": {key: _ANSWERS.get(text_at(asked[key], "method"), {}) for key in asked}
            }
            params |= {"requestState": state} if state else {}

    async def _follow(self, task: Json) -> None:
        async def pause(seconds: float) -> bool:
            if Requirement.CANCEL in self._variant.requirement:
                return False
            self._server.service.polls.put_nowait(None)
            await settle()
            return True

        notifies = any(each.plan.notifies for each in self._server.service.tasks)
        listening = (
            asyncio.create_task(self._listen({"taskIds": [task["taskId"]]}, "task notification")) if notifies else None
        )
        await settle(4)
        await follow_task(task, self._client.era, partial(self._send, "task"), pause, self._answer)
        if listening:
            listening.cancel()
            await asyncio.wait([listening])

    async def _cancel(self, params: Json) -> None:
        """Calls again, and cancels as soon as the server waits. The stream is read to its end, for a late reply."""
        self._server.service.is_waiting.clear()
        calling = asyncio.create_task(self._request("cancel", "tools/call", params))
        await self._server.service.is_waiting.wait()
        await self._client.notify("notifications/cancelled", {"requestId": STOPS.index("cancel")})
        await calling

    def _answer(self, message: Json) -> Json | None:
        if "id" in message:
            parts = self.trips[self._stop, self._counts[self._stop] - 1].parts
            # Questions that were sent together are awaited together.
            parts += [] if isinstance(parts[-1], AwaitAnswer) else [AwaitAnswer()]
        return _ANSWERS.get(message["method"])

    async def _request(self, stop: str, method: str, params: Json | None = None) -> Json:
        return (await self._send(stop, method, params)).result or {}

    async def _send(self, stop: str, method: str, params: Json | None) -> ClientExchange:
        message, headers = self._client.prepare(method, params)
        self._stop, message["id"] = stop, STOPS.index(stop) + 10 * self._counts[stop]
        return await self._client.send(message, headers)

    def _keep(self, trip: Trip) -> None:
        stop = self._stop
        if trip.verb == "OPTIONS":
            stop = "preflight"
        elif "last-event-id" in trip.headers:
            # A client that has cancelled has no reason to come back.
            stop = "" if stop == "cancel" else "resume"
        elif trip.message and not trip.method:
            stop = "answer"
        elif stop == "greet" and trip.method.startswith("notifications/"):
            stop = "confirm"
        # The rest of a loop of redirects shows nothing new.
        if stop and sum(each.status == 307 and each.message == trip.message for each in self.trips.values()) < 2:
            self.trips[stop, self._counts[stop]] = trip
            self._counts[stop] += 1
