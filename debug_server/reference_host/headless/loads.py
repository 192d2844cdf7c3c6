"""What a page cannot see of its own requests: the status, CORS, and why no connection was made."""

import asyncio
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import httpx2

from debug_server.addresses import reaches_this_machine
from debug_server.protocol.csp import address_of
from debug_server.reference_host.headless.gate import Endpoint, Gate, Refused
from debug_server.reference_host.headless.mount import DECORATION, Blocked, Load, ViewRun

if TYPE_CHECKING:
    from playwright.async_api import ConsoleMessage, Page, Request, Response, WebSocket

_MOST_LISTED = 50
_MOST_ASKED_AGAIN = 5
_ASK_SECONDS = 3
_CORS = re.compile(r"Access to .*? at '([^']+)'.*? blocked by CORS policy: (.{1,300}?)(?:\.\s|\.?$)", re.DOTALL)
_WRONG_TYPE = re.compile(r"""MIME type (?:of |\()["']([^"']*)["']""")
# The view or its policy gave these up; the sandbox reports the second.
_NO_FAILURE = ("net::ERR_ABORTED", "csp", "net::ERR_BLOCKED_BY_CSP")
_NEVER_END = ("eventsource", "media")


class LoadLog:
    def __init__(self, page: "Page", gate: Gate) -> None:
        self._gate = gate
        self._open: dict[Request, float] = {}
        self._failed: dict[str, Load] = {}
        self._started: dict[str, float] = {}
        self._got_data = False
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_end)
        page.on("websocket", self._on_socket)
        page.on("console", self._on_console)

    @property
    def is_busy(self) -> bool:
        return bool(self._open)

    def forget_open(self) -> None:
        """A frame that is removed does not end its requests."""
        self._open.clear()

    async def write_to(self, mount: ViewRun) -> None:
        mount.got_own_data |= self._got_data
        for load in self._failed.values():
            endpoint = _endpoint(load.url)
            if why := self._gate.refused.get(endpoint):
                mount.blocked.append(Blocked(load.url, load.type, why))
                if load.type not in DECORATION:
                    mount.hindered_at = min(mount.hindered_at or time.time(), self._started[load.url])
                continue
            if why := self._gate.failed.get(endpoint):
                load.reason, load.is_out_of_reach = why, not reaches_this_machine(endpoint[0])
            mount.failed_loads.append(load)
        hidden = [load for load in mount.failed_loads if _hides_its_status(load)]
        await asyncio.gather(*map(self._ask_again, hidden[:_MOST_ASKED_AGAIN]))

    def _is_the_views(self, url: str) -> bool:
        endpoint = _endpoint(url)
        return bool(endpoint[0]) and endpoint not in self._gate.own

    def _failure(self, url: str, type: str = "", started: float | None = None) -> Load:
        """The record for this URL. Past the limit, it is one that is not kept."""
        load = self._failed.get(url) or Load(url, type)
        load.type = load.type or type
        if self._is_the_views(url) and len(self._failed) < _MOST_LISTED:
            self._failed[url] = load
            self._started.setdefault(url, started or time.time())
        return load

    def _on_request(self, request: "Request") -> None:
        if self._is_the_views(request.url) and request.resource_type not in _NEVER_END:
            self._open[request] = time.time()

    def _on_response(self, response: "Response") -> None:
        type = response.request.resource_type
        # The sandbox reports every other relative URL, but cannot see a style sheet's pictures.
        if type == "image" and response.status == 404 and _endpoint(response.url) in self._gate.own:
            if len(self._failed) < _MOST_LISTED:
                self._failed[response.url] = Load(response.url, type, is_relative=True)
        elif response.status >= 400:
            self._failure(response.url, type).status = response.status
        elif type in ("fetch", "xhr", "eventsource") and self._is_the_views(response.url):
            self._got_data = True

    def _on_end(self, request: "Request") -> None:
        started = self._open.pop(request, None)
        if request.failure and request.failure not in _NO_FAILURE:
            self._failure(request.url, request.resource_type, started).reason = request.failure

    def _on_socket(self, opened: "WebSocket") -> None:
        started = time.time()

        def on_error(reason: str) -> None:
            self._failure(opened.url, "websocket", started).reason = reason

        opened.on("socketerror", on_error)

    def _on_console(self, message: "ConsoleMessage") -> None:
        # The browser's own messages have no arguments.
        if message.type != "error" or message.args:
            return
        if found := _CORS.match(message.text):
            self._failure(found[1]).cors = found[2]
        elif found := _WRONG_TYPE.search(message.text):
            quoted = re.search(r"from '([^']+)'", message.text)
            type = "stylesheet" if "apply style" in message.text else "script"
            self._failure(quoted[1] if quoted else message.location["url"], type).content_type = found[1] or "none"

    async def _ask_again(self, load: Load) -> None:
        """A 404 page seldom has CORS headers, and then the browser tells only of those."""
        with suppress(Refused, OSError, httpx2.HTTPError, httpx2.InvalidURL):
            url = httpx2.URL(load.url)
            headers, extensions = {"host": url.netloc.decode()}, {"sni_hostname": url.host}
            async with httpx2.AsyncClient(timeout=_ASK_SECONDS, trust_env=False) as client:
                for address in await self._gate.addresses(*_endpoint(load.url)):
                    with suppress(httpx2.ConnectError):
                        pinned = url.copy_with(host=address)
                        async with client.stream("GET", pinned, headers=headers, extensions=extensions) as response:
                            load.status = response.status_code if response.is_error else 0
                            if response.headers.get("content-type", "").startswith("text/html"):
                                load.content_type = "text/html"
                            return


def _endpoint(url: str) -> Endpoint:
    address = address_of(url)
    return (address.host, address.port) if address else ("", 0)


def _hides_its_status(load: Load) -> bool:
    is_file = load.type in ("script", *DECORATION)
    return is_file and not load.status and bool(load.cors or "BLOCKED_BY_ORB" in load.reason)
