"""An ordinary Firefox, driven by WebDriver BiDi. Playwright needs a build of its own."""

import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import websocket

from tests.support.server import wait_for

# Firefox otherwise contacts its maker's services. With no DNS, it can reach only addresses such as 127.0.0.1.
QUIET = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
}


class Firefox:
    """One tab. `depth` picks a frame: 0 is the page, 1 its last frame, 2 that frame's last frame."""

    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": 1280, "height": 1600})

    def send(self, method, **params):
        """The result. It is empty if the frame has just gone."""
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv())).get("id") != number:
            if message.get("params", {}).get("type") == "javascript":
                self.errors.append(message["params"]["text"])
        assert message.get("error") in (None, "no such frame"), message
        return message.get("result", {})

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def frame(self, depth):
        frames = self.send("browsingContext.getTree", root=self.tab)["contexts"]
        for _ in range(depth):
            frames = frames[-1]["children"] if frames else []
        return frames[-1]["context"] if frames else "gone"

    def evaluate(self, expression, depth=0):
        """The value as BiDi describes it."""
        target = {"context": self.frame(depth)}
        outcome = self.send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert outcome.get("type") != "exception", outcome
        return outcome.get("result", {})

    def expect_text(self, selector, text, depth=0):
        found = f"document.querySelector({json.dumps(selector)})?.textContent"
        wait_for(lambda: text in self.evaluate(found, depth).get("value", ""), 90)

    def press(self, selector, depth=0):
        """With the Enter key, since a click can miss while the host is still resizing the frame."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()", depth)
        keys = [{"type": kind, "value": "\ue007"} for kind in ("keyDown", "keyUp")]
        actions = [{"type": "key", "id": "keyboard", "actions": keys}]
        self.send("input.performActions", context=self.frame(depth), actions=actions)


@contextmanager
def running_firefox():
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "run tests/support/install-firefox.sh"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, Path(home, "log").open("w") as log:
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in QUIET.items())
        Path(home, "user.js").write_text("\n".join(lines))
        command = [path, "--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0", "about:blank"]
        environment = {"HOME": home, "PATH": os.environ["PATH"], "MOZ_CRASHREPORTER_DISABLE": "1"}
        with subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
            try:
                address = wait_for(lambda: re.search(r"listening on (ws://\S+)\n", Path(log.name).read_text()), 120)[1]
                with closing(websocket.create_connection(f"{address}/session", 120, suppress_origin=True)) as socket:
                    yield Firefox(socket)
            finally:
                process.terminate()
