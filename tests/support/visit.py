"""A willing host for any variant: it answers every question, and keeps whatever comes back, however broken."""

import gzip
import itertools
import json
import re
import subprocess
import tempfile
from base64 import b64encode
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, IncompleteRead
from urllib.parse import urlsplit

from tests.support.client import APPS, Client, StdioClient, sse_messages
from tests.support.forked import Forked

EVERY_CAPABILITY = APPS | {"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}}
NOT_JSON = "not JSON"

_ANSWERS = {
    "elicitation/create": {"action": "decline"},
    "sampling/createMessage": {"role": "assistant", "content": {"type": "text", "text": "Red"}, "model": "none"},
    "roots/list": {"roots": []},
    "ping": {},
}
_MOST_ROUNDS = 30


@dataclass
class Heard:
    """What came back for one request."""

    method: str
    messages: list
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""

    @property
    def reply(self):
        return self.messages[-1] if self.messages else None

    @property
    def result(self):
        result = self.reply.get("result") if isinstance(self.reply, dict) else None
        return result if isinstance(result, dict) else {}

    @property
    def refusal(self):
        """The server's reason for not honouring a call. A simulated error has a marker, and a refusal has none."""
        match self.result:
            case {"isError": True, "content": [{"type": "text", "text": str(text)}], **rest}:
                if "[TEXT-" not in text and "structuredContent" not in rest:
                    return text
        return None


def _parsed(data):
    try:
        return json.loads(data.decode())
    except ValueError:
        return NOT_JSON


def _events(data):
    """The messages among the complete events of a stream."""
    return sse_messages(re.sub(r"event: (?!message)\w+\n.*\n\n", "", data.decode(errors="ignore")))


def _is_question(message):
    return isinstance(message, dict) and "method" in message and "id" in message


def _answer_to(question):
    return {"jsonrpc": "2.0", "id": question["id"], "result": _ANSWERS[question["method"]]}


class _Host:
    """The steps that both transports share. Each is kept in `heard`."""

    def greet(self):
        self.heard = []
        if self.era == "modern":
            return self.ask("server/discover")
        self.version = self.ask("initialize", self.initialize_params).result.get("protocolVersion", self.version)
        return self.notify("notifications/initialized")

    def ask(self, method, params=None, meta=None, **options):
        self.heard.append(self.hear(self.message(method, params, meta), **options))
        return self.heard[-1]

    def number_from(self, first_id):
        """Equal calls with equal ids get equal replies, even broken ones."""
        self._ids = itertools.count(first_id)

    def use(self, tool="debug-tool", arguments=None, **options):
        """Calls the tool, through every round of questions."""
        call, meta = {"name": tool, "arguments": arguments or {}}, {"progressToken": "progress"}
        params = call
        for _ in range(_MOST_ROUNDS):
            heard = self.ask("tools/call", params, meta, **options)
            questions, state = heard.result.get("inputRequests", {}), heard.result.get("requestState")
            if not questions and not state:
                break
            answers = {key: _ANSWERS[question["method"]] for key, question in questions.items()}
            params = call | {"inputResponses": answers} | ({"requestState": state} if state else {})
        return heard

    def look_around(self, tool="debug-tool"):
        """Lists tools and resources, and reads the tool's view. Returns the tool, its view's entry, and the read."""
        tools, params = [], {}
        while not any(listed["name"] == tool for listed in tools):
            page = self.ask("tools/list", params).result
            tools += page.get("tools", [])
            if "nextCursor" not in page:
                break
            params = {"cursor": page["nextCursor"]}
        self.descriptor = next((listed for listed in tools if listed["name"] == tool), {})
        uri = self.descriptor.get("_meta", {}).get("ui", {}).get("resourceUri")
        resources = self.ask("resources/list").result.get("resources", [])
        entry = next((resource for resource in resources if resource["uri"] == uri), None)
        return self.descriptor, entry, uri and self.ask("resources/read", {"uri": uri})


class HttpHost(_Host, Client):
    """Keeps to one connection for as long as the server does."""

    def __init__(self, url, era, capabilities=EVERY_CAPABILITY):
        super().__init__(url, era, capabilities=capabilities, handshake=False)
        self.address, self.descriptor = urlsplit(url), {}
        self.connection = HTTPConnection(self.address.netloc, timeout=120)

    def notify(self, method, params=None):
        self.heard.append(self.hear({"jsonrpc": "2.0", "method": method, "params": params or {}}))

    def knock(self):
        """What a call does not show: the head of the legacy listening stream, or the fate of a modern notification."""
        if self.era == "modern":
            self.notify("notifications/cancelled", {"requestId": 0})
            return
        self.connection.request("GET", self.address.path, headers=self.headers_for({}))
        response = self.connection.getresponse()
        self.heard.append(Heard("GET", [], response.status, {"content-type": response.getheader("content-type")}))
        self.connection.close()

    def hear(self, message, *, leaves_early=False):
        headers = self.headers_for(message) | self._mirrored(message)
        headers |= {"origin": f"http://{self.address.netloc}", "accept-encoding": "gzip"}
        self.connection.request("POST", self.address.path, json.dumps(message), headers)
        response = self.connection.getresponse()
        heard = Heard(message["method"], [], response.status, dict(response.getheaders()))
        self.session = heard.headers.get("mcp-session-id", self.session)
        is_stream = heard.headers.get("content-type", "").startswith("text/event-stream")
        is_whole = False
        with suppress(IncompleteRead):
            while not (leaves_early and heard.messages) and (chunk := response.read1(1 << 20)):
                heard.body += chunk
                if is_stream:
                    self._take_events(heard)
            is_whole = not leaves_early and not response.length
        response.close()
        if not is_whole:
            self.connection.close()
        if not is_stream and "id" in message and (heard.body or heard.status == 200):
            is_zipped = heard.headers.get("content-encoding") == "gzip"
            heard.messages = [_parsed(gzip.decompress(heard.body) if is_zipped else heard.body)]
        return heard

    def _take_events(self, heard):
        for message in _events(heard.body)[len(heard.messages) :]:
            heard.messages.append(message)
            if _is_question(message):
                self.post(_answer_to(message))

    def _mirrored(self, message):
        arguments = message.get("params", {}).get("arguments", {})
        properties = self.descriptor.get("inputSchema", {}).get("properties", {})
        return {
            f"mcp-param-{schema['x-mcp-header']}": f"=?base64?{b64encode(arguments[name].encode()).decode()}?="
            for name, schema in properties.items()
            if name in arguments and isinstance(schema, dict) and str(schema.get("x-mcp-header", " ")).isalpha()
        }


class StdioHost(_Host, StdioClient):
    def __init__(self, process, era):
        super().__init__(process, era, capabilities=EVERY_CAPABILITY, handshake=False)

    def hear(self, message, *, leaves_early=False):
        self.send(message)
        heard = Heard(message["method"], [])
        while True:
            heard.messages.append(self._next_message())
            if _is_question(heard.reply):
                self.send(_answer_to(heard.reply))
            elif not isinstance(heard.reply, dict) or "method" not in heard.reply:
                return heard

    def drain(self):
        """Reads past whatever a variant wrote after its reply."""
        self.send(self.message("resources/templates/list") | {"id": "drained"})
        while self._next_message().get("id") != "drained":
            pass

    def _next_message(self):
        line = self.line()
        assert line, "the server has exited"
        return _parsed(line)


@contextmanager
def on_stdio(era, *flags):
    # The log goes to a file, since a long visit would fill a pipe that nobody reads.
    with tempfile.TemporaryFile() as log:
        pipe = subprocess.PIPE
        with Forked(["--stdio", *flags], stdin=pipe, stdout=pipe, stderr=log) as process:
            try:
                host = StdioHost(process, era)
                host.greet()
                yield host
            finally:
                process.kill()
        log.seek(0)
        assert b"Traceback" not in log.read()
