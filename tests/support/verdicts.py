"""Reads a run's verdicts as a user does, and drives the reference host with or without a fault."""

import json
import time
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

from debug_server.documents import link, script
from tests.support.client import http

DECIDED = ("pass", "warn", "fail", "info")


class Verdicts:
    def __init__(self, run_url, client=None):
        address, _, name = run_url.rpartition("/run/")
        response = http.get(f"{address}/api/runs/{name}/report", params={"client": client} if client else None)
        self.report = response.json()
        self.by_id = {result["id"]: result for result in self.report["results"]}
        self.journeys = self.report["journeys"]

    def __getitem__(self, check):
        return self.by_id[check]["verdict"]

    def evidence(self, check):
        return self.by_id[check]["evidence"]

    def having(self, *verdicts):
        return {check: result["evidence"] for check, result in self.by_id.items() if result["verdict"] in verdicts}

    @property
    def problems(self):
        return self.having("fail", "warn", "error")


def journal_of(url):
    """`url` is the run's, or that of any endpoint in it."""
    address, _, path = url.rpartition("/run/")
    return http.get(f"{address}/api/runs/{path.partition('/')[0]}/journal").json()["entries"]


def expect_report(view, state="sent"):
    expect(view.locator("html")).to_have_attribute("data-report", state)


_POST = "this.frame.contentWindow?.postMessage(message, SANDBOX_ORIGIN);"
_RECEIVE = "#receive(message) {"


def sending(label, change):
    """A patch: `change` may edit `m`, a message of this label on its way to the view, or call `post` and return."""
    post = "const post = (each) => this.frame.contentWindow?.postMessage(each, SANDBOX_ORIGIN);"
    fault = f"if (label === {json.dumps(label)}) {{ {change} }}"
    return _POST, f"{{ const m = structuredClone(message); {post} {fault}; {{ const message = m; {_POST} }} }}"


def receiving(method, change):
    """A patch: `change` may edit `m`, a message of this method from the view, or return to drop it."""
    return _RECEIVE, f"{_RECEIVE} if (message.method === {json.dumps(method)}) {{ const m = message; {change} }}"


class ReferenceHost:
    """The reference host on a run of its own. A patch replaces text in its page, or its sandbox's page and CSP."""

    def __init__(self, page, server, patches=(), sandbox_patches=()):
        self.page, self.server, self.run = page, server, server.new_run()
        self.view = page.frame_locator("[data-testid=sandbox]").frame_locator("iframe")
        self.unused = {*patches, *sandbox_patches}
        if patches:
            page.route(lambda url: "/host?" in url, lambda route: self._patch(route, patches))
        if sandbox_patches:
            page.route(lambda url: "signature=" in url, lambda route: self._patch(route, sandbox_patches))

    def _patch(self, route, patches):
        # The page starts a call unasked only if a person, and no other site, opened it.
        response = route.fetch(headers=route.request.headers | {"sec-fetch-site": "none"})
        parts = [response.text(), response.headers["content-security-policy"]]
        # A patch quotes the source, so it needs the code as it was before it was minified.
        for entry in ("host/main.js", "sandbox/proxy.js"):
            parts[0] = parts[0].replace(script(entry), link(entry))
        for old, new in patches:
            if any(old in part for part in parts):
                self.unused.discard((old, new))
            parts = [part.replace(old, new) for part in parts]
        route.fulfill(body=parts[0], headers={"content-type": "text/html", "content-security-policy": parts[1]})

    def open(self, arguments=None, *, path="/mcp", tool="debug-tool", era="modern"):
        endpoint = urlsplit(self.run).path + path
        query = {"endpoint": endpoint, "tool": tool, "arguments": json.dumps(arguments or {}), "era": era, "call": 1}
        self.page.goto(f"{self.server.url}/host?{urlencode(query)}")
        expect(self.view.locator("#step-handshake")).to_have_attribute("data-state", "done")
        assert not self.unused, "the host no longer has the text that these patches replace"
        return self

    def call_again(self, arguments=None):
        reports = len(self.mounts())
        self.page.get_by_test_id("arguments").fill(json.dumps(arguments or {}))
        self.click("call")
        self.until(lambda _: len(self.mounts()) > reports)
        return self

    def click(self, testid):
        self.page.get_by_test_id(testid).click()

    def mounts(self):
        events = [entry for entry in journal_of(self.run) if entry.get("type") == "view-report"]
        return {event["payload"]["clues"]["mount"] for event in events}

    def until(self, condition):
        """The verdicts, once they meet the condition. Playwright serves its routes only while it is called."""
        deadline = time.monotonic() + 45
        while not condition(verdicts := Verdicts(self.run)):
            assert time.monotonic() < deadline, verdicts.problems
            self.page.wait_for_timeout(150)
        return verdicts

    def settled(self):
        """The verdicts once the view has had its result, and has reported all that it saw."""
        self.until(
            lambda verdicts: verdicts["output-sent"] == "pass" or verdicts.journeys[-1]["differences"] is not None
        )
        expect_report(self.view)
        return Verdicts(self.run)
