"""A view's saved state goes to neither the server nor the model."""

import json

import pytest

from debug_server.variants.families.view_state import SAMPLE_STATE, STATE_MARKER
from tests.support.client import Client, http
from tests.support.verdicts import Verdicts

SAVE = {"method": "ui/set-view-state", "subject": "100", "outcome": "result", "reply": {}}


class Host:
    def __init__(self, server):
        self.run = server.new_run()
        self.client = Client(f"{self.run}/variant/view-state/mcp")
        self.client.call()

    def mounts(self, name, state=None):
        greeting = {"hostCapabilities": {"viewState": {"maxBytes": 1000}}, "hostContext": {"viewState": state}}
        report = {"clues": {"mount": name, "variant": "view-state"}, "greeting": greeting, "asked": [SAVE]}
        self.client.call("debug-log", type="view-report", payload=report)

    def asks_model(self, text):
        url = self.client.url.removesuffix("mcp") + "model/v1/chat/completions"
        http.post(url, json={"model": "m", "messages": [{"role": "user", "content": text}]}).raise_for_status()

    @property
    def verdicts(self):
        verdicts = Verdicts(self.run)
        return verdicts["state-kept-from-server"], verdicts["state-kept-from-model"]


def test_the_marker_is_not_in_the_html(server):
    assert STATE_MARKER not in str(Host(server).client.read_linked_view())


@pytest.mark.parametrize(("text", "verdict"), [("Hello", "pass"), (json.dumps(SAMPLE_STATE), "warn")])
def test_the_scripted_model_decides_only_after_the_save(server, text, verdict):
    host = Host(server)
    host.asks_model("Hello")
    assert host.verdicts == ("not-observed", "not-observed")
    host.mounts("a")
    assert host.verdicts == ("pass", "not-observed")
    host.asks_model(text)
    assert host.verdicts == ("pass", verdict)


def test_a_real_model_that_quotes_the_marker(server):
    host = Host(server)
    host.client.call("debug-report", markers=STATE_MARKER)
    assert host.verdicts == ("not-observed", "warn")


def test_a_state_in_a_request(server):
    host = Host(server)
    host.client.post(host.client.call_message(meta=SAMPLE_STATE))
    assert host.verdicts[0] == "warn"


def test_a_restored_view_may_tell_of_its_own_state(server):
    host = Host(server)
    host.mounts("a", SAMPLE_STATE)
    host.asks_model(json.dumps(SAMPLE_STATE))
    assert host.verdicts == ("pass", "not-observed")
