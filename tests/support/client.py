"""A minimal MCP client that shows the bytes. It shares no code with the product."""

import itertools
import json
import re
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx2

from tests.support.forked import Forked

ERAS = ("legacy", "modern")
MODERN = "2026-07-28"
APPS = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}}
HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
VIEW_URI = "ui://debug-tool/mcp-app.html"
# The servers of `running_server` have this token.
TOKEN = "token-of-the-tests"


def _with_token(request):
    if request.url.path.startswith("/api/runs"):
        request.headers.setdefault("authorization", f"Bearer {TOKEN}")
    return request


# Give `auth=None` to ask as a stranger.
http = httpx2.Client(auth=_with_token, timeout=60, trust_env=False, limits=httpx2.Limits(max_connections=None))


def sse_messages(text):
    events = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).split("\n\n")[:-1]
    data = ("\n".join(re.findall(r"^data: ?(.*)$", event, re.MULTILINE)) for event in events)
    return [json.loads(payload) for payload in data if payload]


def messages_of(response):
    is_stream = response.headers.get("content-type", "").startswith("text/event-stream")
    return sse_messages(response.content.decode()) if is_stream else [response.json()]


def text_of(result):
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")


class Speaker:
    """What the HTTP and the stdio client share. A legacy one shakes hands unless `handshake` is false."""

    def __init__(self, era, *, version=None, capabilities=APPS, name="test-client", handshake=True):
        self.era = era
        self.version = version or (MODERN if era == "modern" else "2025-11-25")
        self.capabilities = capabilities
        self.info = {"name": name, "version": "1.0"}
        self._ids = itertools.count(1)
        if era == "legacy" and handshake:
            self.discovery = self.result("initialize", self.initialize_params)
            self.notify("notifications/initialized")

    @property
    def initialize_params(self):
        return {"protocolVersion": self.version, "capabilities": self.capabilities, "clientInfo": self.info}

    def message(self, method, params=None, meta=None):
        params, meta = dict(params or {}), dict(meta or {})
        if self.era == "modern":
            meta["io.modelcontextprotocol/protocolVersion"] = self.version
            meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities
            meta["io.modelcontextprotocol/clientInfo"] = self.info
        if meta:
            params["_meta"] = meta
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}

    def call_message(self, tool="debug-tool", /, meta=None, **arguments):
        return self.message("tools/call", {"name": tool, "arguments": arguments}, meta)

    def reply(self, method, params=None):
        return self.exchange(self.message(method, params))[-1]

    def result(self, method, params=None):
        reply = self.reply(method, params)
        assert "result" in reply, reply
        return reply["result"]

    def call(self, tool="debug-tool", /, **arguments):
        return self.result("tools/call", {"name": tool, "arguments": arguments})

    def refusal(self, **arguments):
        """The text of the tool error that these arguments draw."""
        result = self.call(**arguments)
        assert result["isError"] is True and "structuredContent" not in result, result
        return text_of(result)

    def tools(self):
        return {tool["name"]: tool for tool in self.result("tools/list")["tools"]}

    def read(self, uri=VIEW_URI):
        return self.result("resources/read", {"uri": uri})

    def read_linked_view(self, tool="debug-tool"):
        return self.read(self.tools()[tool]["_meta"]["ui"]["resourceUri"])


class Client(Speaker):
    session = None

    def __init__(self, url, era="modern", **options):
        self.url = url
        super().__init__(era, **options)

    def headers_for(self, message):
        headers = dict(HEADERS)
        if self.era == "modern":
            headers |= {"mcp-protocol-version": self.version, "mcp-method": message["method"]}
            params = message.get("params", {})
            if name := params.get("name") or params.get("uri") or params.get("taskId"):
                headers["mcp-name"] = name
        elif self.session:
            headers |= {"mcp-protocol-version": self.version, "mcp-session-id": self.session}
        return headers

    def post(self, message, headers=None):
        response = http.post(self.url, content=json.dumps(message), headers=self.headers_for(message) | (headers or {}))
        self.session = response.headers.get("mcp-session-id", self.session)
        return response

    def exchange(self, message):
        """Every message that comes back, the reply last."""
        return messages_of(self.post(message))

    def notify(self, method, params=None):
        return self.post({"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})})

    @contextmanager
    def stream(self, message=None):
        """The messages of a POST's stream, or of the legacy GET stream, as they come."""
        verb, content = ("POST", json.dumps(message)) if message else ("GET", None)
        with http.stream(verb, self.url, content=content, headers=self.headers_for(message)) as response:
            assert response.headers["content-type"].startswith("text/event-stream"), response.read()
            yield (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data: {"))

    @contextmanager
    def listening(self):
        """Change notifications, by whichever way the era has."""
        wanted = {"notifications": {"toolsListChanged": True, "resourcesListChanged": True}}
        with self.stream(self.message("subscriptions/listen", wanted) if self.era == "modern" else None) as messages:
            if self.era == "modern":
                assert next(messages)["method"] == "notifications/subscriptions/acknowledged"
            yield messages

    def request_bytes(self, message, **more_headers):
        address, body = urlsplit(self.url), json.dumps(message).encode()
        headers = self.headers_for(message) | {"host": address.netloc, "content-length": len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in (headers | more_headers).items())
        return f"POST {address.path} HTTP/1.1\r\n{head}\r\n".encode() + body

    def send_on_socket(self, message):
        """A bare socket that has sent the message, for replies that an HTTP library would tidy up."""
        address = urlsplit(self.url)
        connection = socket.create_connection((address.hostname, address.port), timeout=60)
        connection.sendall(self.request_bytes(message, connection="close"))
        return connection

    def raw(self, message):
        with self.send_on_socket(message) as connection:
            return RawResponse.parse(connection.makefile("rb").read())


@dataclass
class RawResponse:
    status: int
    headers: dict
    # One for each write of a chunked response.
    chunks: list
    is_complete: bool

    @property
    def body(self):
        return b"".join(self.chunks)

    @classmethod
    def parse(cls, data):
        head, _, rest = data.partition(b"\r\n\r\n")
        status_line, *lines = head.decode("latin-1").split("\r\n")
        status, headers = int(status_line.split()[1]), dict(line.split(": ", 1) for line in lines)
        if headers.get("transfer-encoding") != "chunked":
            return cls(status, headers, [rest], len(rest) == int(headers.get("content-length", 0)))
        chunks = []
        while rest and not rest.startswith(b"0\r\n"):
            size, _, rest = rest.partition(b"\r\n")
            chunks.append(rest[: int(size, 16)])
            rest = rest[int(size, 16) + 2 :]
        return cls(status, headers, chunks, bool(rest))


class StdioClient(Speaker):
    def __init__(self, process, era, **options):
        self.process = process
        super().__init__(era, **options)

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def line(self):
        return self.process.stdout.readline()

    def exchange(self, message):
        self.send(message)
        messages = [json.loads(self.line())]
        while "method" in messages[-1]:
            messages.append(json.loads(self.line()))
        return messages

    def notify(self, method, params=None):
        self.send({"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})})


@contextmanager
def stdio_client(era, *flags, **options):
    pipe = subprocess.PIPE
    with Forked(["--stdio", *flags], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            yield StdioClient(process, era, **options)
            _, errors = process.communicate(timeout=30)
            assert b"Traceback" not in errors and process.returncode == 0, errors.decode()
        finally:
            process.kill()
