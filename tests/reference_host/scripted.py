"""A server that answers as each test scripts it, a view that a test speaks through, and a preview of them."""

import json
import select
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from anyio.from_thread import start_blocking_portal

from debug_server.client.target import Target
from debug_server.protocol.spec import APP_MIME_TYPE, LEGACY_VERSION, MODERN_VERSION
from debug_server.reference_host.site import running_site
from tests.support.server import wait_for

URI = "ui://scripted/view.html"
RESULT = {"content": [{"type": "text", "text": "done"}], "structuredContent": {"n": 1}, "_meta": {"private": True}}
HELLO = {"appInfo": {"name": "puppet", "version": "1"}, "appCapabilities": {}, "protocolVersion": "2026-01-26"}
PUPPET = """<!doctype html><meta charset="utf-8"><p>é € 😀</p><script>
  const got = [], waiting = new Map(), answers = { "ui/resource-teardown": {} };
  const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const ask = (method, params) => new Promise((resolve) => {
    waiting.set(`v${waiting.size}`, resolve);
    post({ id: `v${waiting.size - 1}`, method, params });
  });
  addEventListener("message", ({ data }) => {
    if (!data.method) return waiting.get(data.id)(data);
    got.push(data);
    if ("id" in data && answers[data.method]) post({ id: data.id, result: answers[data.method] });
  });
</script>"""


def tool(name, schema=None, **ui):
    return {"name": name, "inputSchema": {"type": "object", **(schema or {})}, "_meta": {"ui": ui}}


def view_contents(html=PUPPET, **fields):
    return {"contents": [{"uri": URI, "mimeType": APP_MIME_TYPE, "text": html, **fields}]}


def event(**message):
    return f"data: {json.dumps({'jsonrpc': '2.0', **message})}\n\n"


class Request(BaseHTTPRequestHandler):
    """A script gets one of these. It returns a result, or answers by itself and returns None."""

    closed_by_client = False

    def do_POST(self):
        self.message = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        self.method = self.message.get("method", "reply") if self.command == "POST" else self.command
        self.id, self.params = self.message.get("id"), self.message.get("params", {})
        self.server.requests.append(self)
        script = self.server.scripts.get(self.method, lambda _: self.raw("", 405 if self.command != "POST" else 202))
        with suppress(ConnectionError):
            if (result := script(self) if callable(script) else script) is not None:
                self.reply(result={"resultType": "complete", **result} if self.is_modern else result)

    do_GET = do_DELETE = do_POST

    @property
    def is_modern(self):
        return self.headers.get("mcp-protocol-version") == MODERN_VERSION

    def raw(self, body, status=200, kind="application/json", **headers):
        self.send_response(status)
        session = {"mcp-session-id": f"s{len(self.server.seen('initialize'))}"} if self.method == "initialize" else {}
        for name, value in {"content-type": kind, **session, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.write(body)

    def reply(self, status=200, **fields):
        self.raw(json.dumps({"jsonrpc": "2.0", "id": self.id, **fields}), status)

    def stream(self, text=""):
        self.raw(text, kind="text/event-stream")

    def write(self, text):
        self.wfile.write(text.encode())

    def hold(self):
        """Keeps the response open until the client closes it."""
        self.closed_by_client = bool(select.select([self.connection], [], [], 120)[0])

    def log_message(self, *_):
        pass


class Scripted(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.reset()

    def reset(self):
        self.requests = []
        self.capabilities = {"tools": {}, "resources": {}}
        self.tools = [
            tool("show", resourceUri=URI),
            tool("plain"),
            tool("for-app", visibility=["app"]),
            tool("for-model", visibility=["model"]),
        ]
        self.scripts = {
            "server/discover": {"supportedVersions": [MODERN_VERSION], "capabilities": self.capabilities},
            "initialize": {"protocolVersion": LEGACY_VERSION, "capabilities": self.capabilities},
            "tools/list": {"tools": self.tools},
            "tools/call": RESULT,
            "resources/list": {"resources": []},
            "resources/read": view_contents(),
        }

    def seen(self, method):
        return [request for request in self.requests if request.method == method]

    def wait_for(self, method, count=1):
        return wait_for(lambda: self.seen(method)[count - 1 :])[0]


@contextmanager
def scripted_server():
    with Scripted() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def previewing(where, headers=None, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(running_site(Target.at(where, headers), **options)) as site,
    ):
        yield site
