"""What a plain host does on an endpoint: greet, listen, list, read the view, call the tool."""

from collections import Counter
from contextlib import nullcontext
from urllib.parse import urljoin, urlsplit

from debug_server.backends.debug.arguments import DEFAULTS
from debug_server.names import DEBUG_TOOL, VIEW_URI
from debug_server.protocol.headers import mirrored_headers
from debug_server.protocol.spec import (
    APP_MIME_TYPE,
    APPS_EXTENSION,
    CLIENT_CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    LEGACY_VERSION,
    LEGACY_VERSIONS,
    LOG_LEVEL_KEY,
    MODERN_VERSION,
    VERSION_KEY,
    Era,
    Json,
)
from debug_server.show.in_process import Stage, Trip
from debug_server.variants import Variant
from debug_server.variants.context import member
from debug_server.variants.points import FLOW, HEADERS, REQUEST, RESOURCES, VIEW_POINTS
from debug_server.variants.steps import JSON_TYPE, SSE_TYPE

# A stop is one thing that a host does, which may take several requests. Both visits number their requests alike.
STOPS = ("preflight", "greet", "confirm", "list", "resources", "read", "call", "listen", "answer", "cancel")
Key = tuple[str, int]

_MOST_PAGES = 12
MOST_ROUNDS = 3
_SECONDS_WORTH_CANCELLING = 10
_BROWSER_ORIGIN = "http://localhost:6274"
_FOR_FLOWS: Json = {"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}}
_ANSWERS: dict[str, Json] = {
    "elicitation/create": {"action": "decline"},
    "sampling/createMessage": {"role": "assistant", "content": {"type": "text", "text": "Hello."}, "model": "none"},
    "roots/list": {"roots": [{"uri": "file:///project", "name": "project"}]},
}


class Visit:
    """The same requests go to the variant's endpoint and to the known-good one, so that the replies compare."""

    def __init__(self, stage: Stage, variant: Variant, era: Era, *, known_good: bool, capable: bool) -> None:
        # By stop and by the count of earlier requests for that stop, in the order sent.
        self.trips: dict[Key, Trip] = {}
        # The first trip of a stop, by the trip that repeats it.
        self.repeats: dict[Key, Key] = {}
        self.tool: Json = {}
        self.stateful_methods = stage.stateful_methods
        self._stage, self._variant, self._era, self._known_good = stage, variant, era, known_good
        self._url = stage.address + ("/mcp" if known_good else variant.path)
        self._tool_name = DEBUG_TOOL if known_good else variant.tool
        self._counts: Counter[str] = Counter()
        self._session: dict[str, str] = {}
        self._capabilities: Json = {}
        if capable:
            self._capabilities = dict(_FOR_FLOWS) if FLOW in variant.changes else {}
            self._capabilities["extensions"] = {APPS_EXTENSION: {"mimeTypes": [APP_MIME_TYPE]}}

    async def run(self) -> None:
        if HEADERS in self._variant.changes:
            asking = {"access-control-request-method": "POST", "access-control-request-headers": "content-type"}
            await self._send("preflight", self._trip("OPTIONS", asking))
        if not await self._greet():
            return
        stops = {"tools/list": ("list", self._list)}
        if RESOURCES in self._variant.changes:
            await self._request("resources", "resources/list")
        if not VIEW_POINTS.isdisjoint(self._variant.changes):
            stops["resources/read"] = ("read", self._read)
        stops["tools/call"] = ("call", self._call)
        listens = not {REQUEST, FLOW}.isdisjoint(self._variant.changes)
        async with self._stage.holding(self._listener()) if listens else nullcontext():
            for _, make_stop in stops.values():
                await make_stop()
        for method, (stop, make_stop) in stops.items():
            if method in self.stateful_methods:
                self.repeats[stop, self._counts[stop]] = (stop, 0)
                await make_stop()
        call = self.trips["call", 0]
        # A modern client cancels by closing the stream, after which there is nothing to show.
        if self._era == "legacy" and FLOW in self._variant.changes and call.seconds >= _SECONDS_WORTH_CANCELLING:
            again = self._message("cancel", "tools/call", (call.message or {})["params"])
            trips = [self._keep("cancel", self._post(message)) for message in (again, _cancellation(again["id"]))]
            await self._stage.interrupt(*trips)

    async def _greet(self) -> bool:
        if self._era == "modern":
            discovery = await self._request("greet", "server/discover")
            if HEADERS in self._variant.changes:
                await self._send("confirm", self._post(_cancellation(STOPS.index("greet"))))
            return bool(discovery.result)
        hello = {"protocolVersion": LEGACY_VERSION, "capabilities": self._capabilities, "clientInfo": _client_info()}
        trip = await self._request("greet", "initialize", hello)
        if trip.result.get("protocolVersion") not in LEGACY_VERSIONS:
            return False
        self._session = {"mcp-protocol-version": trip.result["protocolVersion"]}
        if session_id := trip.header("mcp-session-id"):
            self._session["mcp-session-id"] = session_id
        await self._send("confirm", self._post({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        return True

    def _listener(self) -> Trip:
        if self._era == "legacy":
            trip = self._trip("GET", {"accept": SSE_TYPE, **self._session})
        else:
            wanted = {"notifications": {"toolsListChanged": True, "resourcesListChanged": True}}
            trip = self._post(self._message("listen", "subscriptions/listen", wanted))
        return self._keep("listen", trip)

    async def _list(self) -> None:
        cursors: list[object] = []
        while len(cursors) < _MOST_PAGES and len(set(map(str, cursors))) == len(cursors):
            page = (await self._request("list", "tools/list", {"cursor": cursors[-1]} if cursors else {})).result
            tools = page.get("tools")
            for tool in tools if isinstance(tools, list) else ():
                if isinstance(tool, dict) and tool.get("name") == self._tool_name:
                    self.tool = self.tool or tool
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
            logging = {LOG_LEVEL_KEY: "debug"} if self._era == "modern" and self._capabilities else {}
            params["_meta"] = {"progressToken": "progress-1", **logging}
        for _ in range(MOST_ROUNDS):
            result = (await self._request("call", "tools/call", params)).result
            if not invites_retry(result):
                return
            asked = member(result, "inputRequests")
            params = params | {"inputResponses": {key: _ANSWERS.get(asked[key].get("method"), {}) for key in asked}}
            if "requestState" in result:
                params["requestState"] = result["requestState"]

    async def _answer(self, request: Json) -> None:
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": _ANSWERS.get(request["method"], {})}
        await self._send("answer", self._post(answer))

    async def _request(self, stop: str, method: str, params: Json | None = None) -> Trip:
        return await self._send(stop, self._post(self._message(stop, method, params or {})))

    async def _send(self, stop: str, trip: Trip) -> Trip:
        await self._stage.send(self._keep(stop, trip), self._answer)
        onward = urljoin(trip.url, trip.header("location"))
        if trip.status not in (307, 308) or not onward.startswith(f"{self._stage.address}/"):
            return trip
        followed = Trip(trip.verb, onward, trip.headers, trip.message)
        await self._stage.send(self._keep(stop, followed), self._answer)
        return followed

    def _keep(self, stop: str, trip: Trip) -> Trip:
        self.trips[stop, self._counts[stop]] = trip
        self._counts[stop] += 1
        return trip

    def _message(self, stop: str, method: str, params: Json) -> Json:
        if self._era == "modern":
            envelope = {
                VERSION_KEY: MODERN_VERSION,
                CLIENT_INFO_KEY: _client_info(),
                CLIENT_CAPABILITIES_KEY: self._capabilities,
            }
            params = params | {"_meta": member(params, "_meta") | envelope}
        request_id = STOPS.index(stop) + 10 * self._counts[stop]
        return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}

    def _post(self, message: Json) -> Trip:
        headers = {"content-type": JSON_TYPE, "accept": f"{JSON_TYPE}, {SSE_TYPE}", "accept-encoding": "gzip"}
        headers |= self._session
        if self._era == "modern":
            headers["mcp-protocol-version"] = MODERN_VERSION
            headers |= mirrored_headers(message["method"], message["params"], self.tool.get("inputSchema"))
        return self._trip("POST", headers, message)

    def _trip(self, verb: str, headers: dict[str, str], message: Json | None = None) -> Trip:
        origin = {"origin": _BROWSER_ORIGIN} if HEADERS in self._variant.changes else {}
        trip = Trip(verb, self._url, {"host": urlsplit(self._url).netloc, **origin, **headers}, message)
        if message is not None:
            trip.headers["content-length"] = str(len(trip.request_body))
        return trip


def invites_retry(result: Json) -> bool:
    return result.get("resultType") == "input_required" and bool(result.keys() & {"inputRequests", "requestState"})


def _cancellation(request_id: int) -> Json:
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request_id}}


def _client_info() -> Json:
    return {"name": "curl", "version": "1"}
