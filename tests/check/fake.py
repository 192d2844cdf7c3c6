"""A small server in both eras, written apart from ours, that a test can break in any one way."""

import copy
import json
import threading
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

URI = "ui://weather/view.html"
MIME = "text/html;profile=mcp-app"
BRIDGE = (
    'post({id: 1, method: "ui/initialize", params: {appInfo, appCapabilities}});'
    'post({method: "ui/notifications/initialized"}); post({method: "ui/notifications/size-changed"});'
)
CORS = {"access-control-allow-origin": "*", "access-control-allow-headers": "*", "access-control-expose-headers": "*"}
DROP = object()


def page(markup="", script=BRIDGE):
    return f"<!DOCTYPE html><html><body>{markup}<script>{script}</script></body></html>"


GOOD = {
    "greeting": {
        "capabilities": {"tools": {}, "resources": {}, "extensions": {"io.modelcontextprotocol/ui": {}}},
        "serverInfo": {"name": "weather", "version": "1.0.0"},
    },
    "tools": [
        {
            "name": "forecast",
            "description": "The weather.",
            "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}},
            "annotations": {"readOnlyHint": True},
            "_meta": {"ui": {"resourceUri": URI}},
        }
    ],
    "resources": [{"uri": URI, "name": "view", "mimeType": MIME}],
    "templates": [],
    "prompts": [{"name": "plan", "arguments": [{"name": "city"}]}],
    "prompt": {"messages": [{"role": "user", "content": {"type": "text", "text": "Plan a walk."}}]},
    "completion": {"values": ["Oslo"]},
    "read": {"contents": [{"uri": URI, "mimeType": MIME, "text": page()}]},
    "result": {"content": [{"type": "text", "text": '{"degrees": 21}'}], "structuredContent": {"degrees": 21}},
}
SHORT = {
    "tool": "tools.0",
    "schema": "tools.0.inputSchema",
    "item": "read.contents.0",
    "ui": "read.contents.0._meta.ui",
}


@dataclass
class Raw:
    """An HTTP reply. A body that is not bytes is an iterable of them, sent with no length."""

    body: object = b""
    status: int = 200
    type: str = "application/json"
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    verb: str
    path: str
    headers: dict
    message: dict
    body: bytes = b""

    @property
    def method(self):
        return self.message.get("method", self.verb)

    @property
    def params(self):
        return self.message.get("params", {})

    @property
    def modern(self):
        return self.headers.get("mcp-protocol-version") == "2026-07-28"


def as_json(value, **options):
    return Raw(json.dumps(value).encode(), **options)


def events(*messages):
    return Raw(b"".join(b"data: %s\n\n" % json.dumps(each).encode() for each in messages), type="text/event-stream")


def error(request, code=-32603, message="It broke", **more):
    return {"jsonrpc": "2.0", "id": request.message["id"], "error": {"code": code, "message": message, **more}}


def _refusal(request):
    version = request.headers.get("mcp-protocol-version", "")
    if version > "2026-07-28":
        return as_json(error(request, -32022, data={"supported": ["2026-07-28"]}), status=400)
    if request.modern and request.headers["mcp-method"] != request.method:
        return as_json(error(request, -32020), status=400)
    if request.modern and "io.modelcontextprotocol/clientCapabilities" not in request.params["_meta"]:
        return as_json(error(request, -32602), status=400)
    return None


class Fake:
    """`changes` maps dotted paths in GOOD to new values. `on` maps a method to `(request, good reply) -> reply`."""

    def __init__(self, changes=None, on=None):
        self.data, self.on, self.requests = copy.deepcopy(GOOD), on or {}, []
        self.change(changes or {})

    def change(self, changes):
        for path, value in changes.items():
            first, *rest = path.split(".")
            *steps, last = [*SHORT.get(first, first).split("."), *rest]
            holder = self.data
            for step in steps:
                holder = holder[int(step)] if isinstance(holder, list) else holder.setdefault(step, {})
            key = int(last) if isinstance(holder, list) else last
            if value is DROP:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(value)

    def called(self, method):
        return [request for request in self.requests if request.method == method]

    def answer(self, request):
        self.requests.append(request)
        reply = self._good(request)
        if change := self.on.get(request.method, self.on.get("*")):
            reply = change(request, reply)
        return reply if isinstance(reply, Raw) else as_json(reply)

    def _good(self, request):
        if "invalid" in request.headers.get("origin", ""):
            return Raw(status=403)
        if "id" not in request.message:
            return Raw(status={"GET": 405, "POST": 202}.get(request.verb, 204))
        if refusal := _refusal(request):
            return refusal
        data = self.data
        result = {
            "initialize": {"protocolVersion": "2025-11-25", **data["greeting"]},
            "server/discover": {"supportedVersions": ["2026-07-28"], **data["greeting"]},
            "tools/list": {"tools": data["tools"]},
            "resources/list": {"resources": data["resources"]},
            "resources/templates/list": {"resourceTemplates": data["templates"]},
            "prompts/list": {"prompts": data["prompts"]},
            "prompts/get": data["prompt"],
            "completion/complete": {"completion": data["completion"]},
            "logging/setLevel": {},
            "resources/read": data["read"],
            "tools/call": data["result"],
            "ping": {},
        }.get(request.method)
        if result is None:
            return as_json(error(request, -32601), status=404 if request.modern else 200)
        if request.method == "resources/read" and request.params["uri"] != URI:
            return error(request, -32602, "No such resource")
        hints = {"ttlMs": 0, "cacheScope": "private"} if request.method != "tools/call" else {}
        modern = {"resultType": "complete", **hints} if request.modern else {}
        return {"jsonrpc": "2.0", "id": request.message["id"], "result": {**modern, **result}}


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        named = (self.server.fakes.get(part) for part in self.path.partition("?")[0].split("/"))
        latest = next(reversed(self.server.fakes.values())) if self.path.startswith("/.well-known/") else None
        fake = next(filter(None, named), latest) or Fake(on={"*": lambda *_: Raw(status=404)})
        message = {} if "form" in headers.get("content-type", "") else json.loads(body or b"{}")
        reply = fake.answer(Request(self.command, self.path, headers, message, body))
        whole = isinstance(reply.body, bytes)
        length = {"content-length": len(reply.body)} if whole else {}
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"content-type": reply.type, **CORS, **length, **reply.headers}.items():
                if value is not DROP:
                    self.send_header(name, value)
            self.end_headers()
            for chunk in [reply.body] if whole else reply.body:
                self.wfile.write(chunk)

    do_POST = do_GET = do_OPTIONS = do_DELETE = handle_any

    def log_message(self, *_):
        pass


@contextmanager
def serving_fakes():
    """Gives a function that puts a Fake on a real socket and returns its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as listener:
        listener.fakes = {}
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()

        def serve(fake):
            listener.fakes[name := uuid.uuid4().hex] = fake
            return f"http://127.0.0.1:{listener.server_port}/{name}/mcp"

        yield serve
        listener.shutdown()
