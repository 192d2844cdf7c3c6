"""A host page on the official `AppBridge`, with the real TypeScript client and the spec's default CSP."""

import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.paths import PEERS

FOLDER = Path(__file__).parent
DEFAULT_CSP = (
    "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; media-src 'self' data:; object-src 'none'; connect-src 'none'"
)


class _Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        if self.path == "/sandbox.html":
            self.send_header("Content-Security-Policy", DEFAULT_CSP)
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def _serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def appbridge_site():
    """Bundles and serves the host page, and yields its URL. The view's frame gets a second origin."""
    with tempfile.TemporaryDirectory() as folder:
        bundle = [FOLDER / "host.js", "--bundle", "--format=esm", "--minify", "--log-level=error", f"--outdir={folder}"]
        subprocess.run([PEERS / ".bin" / "esbuild", *bundle], check=True)
        for page in FOLDER.glob("*.html"):
            shutil.copy(page, folder)
        with _serving(folder) as host, _serving(folder) as sandbox:
            yield f"{host}/host.html?sandbox={sandbox}"


def _is_violation(line):
    """The view's probes break the policy on purpose, in a frame of their own."""
    is_probe = line.location["url"] == "about:srcdoc" or "/probe/" in line.text or line.text.startswith("Framing")
    return "Content Security Policy" in line.text and not is_probe


class AppBridgeHost:
    """Drives `host.js` in a Playwright page. Options go to its `mount` and `newBridge`."""

    def __init__(self, page, site):
        self.page = page
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error.message))
        page.on("console", lambda line: _is_violation(line) and self.errors.append(line.text))
        page.goto(site)
        self.view = page.frame_locator("iframe[name=view]")

    @property
    def frame(self):
        return self.page.query_selector("iframe[name=view]").content_frame()

    def connect(self, url, era="legacy"):
        self.page.evaluate("options => host.connect(options)", {"url": url, "era": era})
        return self

    def open(self, arguments=None, tool="debug-tool", **options):
        """Mounts the tool's view and starts the call; returns the view."""
        self.page.evaluate("options => host.open(options)", {"tool": tool, "args": arguments or {}, **options})
        return self.view

    def mount(self, html, **options):
        """Mounts a document with no call; returns the view."""
        self.page.evaluate("options => host.mount(options)", {"html": html, **options})
        return self.view

    def result(self):
        """What the client got for the call that `open` started."""
        return self.page.evaluate("host.finished")

    def resource(self):
        """What the client read for the view that `open` mounted."""
        return self.page.evaluate("host.resource")

    def post(self, message):
        """Sends the view anything, past the bridge and its validation."""
        self.page.evaluate("message => host.post(message)", message)

    def notify(self, method, params):
        self.post({"jsonrpc": "2.0", "method": method, "params": params})

    def received(self, method=None):
        """The raw messages from the view so far: all, or those of one method."""
        return [message for message in self.page.evaluate("host.received") if method in (None, message.get("method"))]

    def wait_for(self, method, number=1):
        """The view's `number`th message of that method."""
        found = "([method, number]) => host.received.filter(message => message.method === method)[number - 1]"
        return self.page.wait_for_function(found, arg=[method, number], polling=20).json_value()
