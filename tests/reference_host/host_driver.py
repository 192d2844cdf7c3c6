"""Drives the reference host's page."""

import json

from playwright.sync_api import expect

from tests.reference_host.scripted import HELLO


class Host:
    def __init__(self, page, site=None):
        self.page, self.site, self.errors = page, site, []
        self.root = page.locator("html")
        # The host's own scripts must never throw. A view's errors come from the sandbox's address.
        page.on("pageerror", lambda error: "/host?" in (error.stack or "") and self.errors.append(error))

    def open(self, **query):
        self.page.goto(self.site.url(**query))
        return self

    def call(self, tool="plain", arguments=None, **query):
        return self.open(tool=tool, arguments=json.dumps(arguments or {}), call="1", **query)

    def expect(self, **statuses):
        for name, value in statuses.items():
            expect(self.root).to_have_attribute(f"data-{name}", value)
        return self

    def click(self, testid):
        self.page.get_by_test_id(testid).click()

    def shows(self, testid, text):
        expect(self.page.get_by_test_id(testid)).to_contain_text(text)

    @property
    def state(self):
        return self.page.evaluate("window.referenceHost")

    @property
    def view(self):
        inner = self.page.frame_locator("[data-testid=sandbox]").locator("iframe")
        return inner.element_handle().content_frame()

    def ask(self, method, params=None):
        return self.view.evaluate("([method, params]) => ask(method, params)", [method, params or {}])

    def tell(self, method, params=None):
        self.view.evaluate("message => post(message)", {"method": method, "params": params or {}})

    def shake_hands(self, **capabilities):
        self.expect(handshake="loaded")
        self.hello = self.ask("ui/initialize", {**HELLO, "appCapabilities": capabilities})["result"]
        self.tell("ui/notifications/initialized")
        return self.expect(view="ready")

    def received(self):
        """All that the view has been sent. The answer to a ping comes after whatever was on its way."""
        self.ask("ping")
        return self.view.evaluate("got")

    def wait_for(self, method):
        found = self.view.wait_for_function(
            "method => got.findLast((each) => each.method === method)", arg=method, polling=20
        )
        return found.json_value()["params"]
