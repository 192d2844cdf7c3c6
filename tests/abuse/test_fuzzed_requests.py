"""Whatever a request holds, it gets an answer: no 500, no internal error, no traceback and no hang."""

import json
from urllib.parse import quote

from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.backends.debug.arguments import DEFAULTS
from tests.support.client import ERAS, HEADERS, VIEW_URI, Client, http, messages_of
from tests.support.server import run_command

METHODS = [
    "initialize",
    "server/discover",
    "ping",
    "tools/list",
    "tools/call",
    "resources/list",
    "resources/read",
    "resources/templates/list",
    "resources/subscribe",
    "prompts/list",
    "prompts/get",
    "completion/complete",
    "logging/setLevel",
    "notifications/cancelled",
    "notifications/initialized",
    "notifications/progress",
]
TOOLS = ["debug-tool", "debug-log", "debug-refresh", "debug-report", "debug-model-only"]
META_KEYS = [f"io.modelcontextprotocol/{key}" for key in ("protocolVersion", "clientInfo", "clientCapabilities")]
KEYS = ["name", "uri", "arguments", "cursor", "_meta", "requestId", "protocolVersion", "clientInfo", "capabilities"]
KEYS += ["progressToken", "level", "requestState", "inputResponses", "type", "payload", "version", *META_KEYS]

edges = st.sampled_from([2**63, -(2**64), 10**400, 1e308, -0.0, "\ud800", "\0", "", "2026-07-28", VIEW_URI, *TOOLS])
scalars = st.none() | st.booleans() | st.integers(-5, 50) | st.floats(max_value=50) | st.text(max_size=8) | edges
keys = st.sampled_from(KEYS) | st.text(max_size=3)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=8,
)
params = st.dictionaries(st.sampled_from(KEYS), values, max_size=4)
envelopes = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0")},
    optional={"method": st.sampled_from(METHODS) | values, "id": scalars, "params": params | values, "result": values},
)
paths = st.sampled_from(["/mcp", "/conformance/mcp", "/gallery/result/mcp", "/variant/era-modern-only/mcp"])
many = settings(max_examples=200)


def assert_answered(response):
    assert response.status_code < 500, response.text
    if response.content:
        assert '"code":-32603' not in response.text and '"code":0' not in response.text, response.text
        assert messages_of(response)


@many
@given(path=paths, era=st.sampled_from(ERAS), message=envelopes | values, shake_hands=st.booleans())
def test_any_message(server, path, era, message, shake_hands):
    client = Client(server.url + path, era, handshake=shake_hands and "only" not in path)
    headers = client.headers_for({"method": "tools/list"})
    assert_answered(http.post(client.url, content=json.dumps(message), headers=headers))


@many
@given(path=paths, era=st.sampled_from(ERAS), method=st.sampled_from(METHODS), given_params=params)
def test_any_params(server, path, era, method, given_params):
    client = Client(server.url + path, era, handshake=False)
    message = client.message(method)
    message["params"] |= given_params
    name = given_params.get("name") or given_params.get("uri")
    headers = client.headers_for({"method": method}) | ({"mcp-name": name} if name in (VIEW_URI, *TOOLS) else {})
    assert_answered(http.post(client.url, content=json.dumps(message), headers=headers))


@many
@given(
    era=st.sampled_from(ERAS),
    tool=st.sampled_from(TOOLS),
    arguments=st.dictionaries(st.sampled_from([*DEFAULTS, "type", "payload"]), values, max_size=3),
)
def test_any_arguments(server, era, tool, arguments):
    client = Client(f"{server.new_run()}/mcp", era, handshake=False)
    assert_answered(client.post(client.call_message(tool, **arguments)))


@given(body=st.binary(max_size=40), verb=st.sampled_from(["POST", "GET", "PUT", "DELETE", "HEAD", "OPTIONS"]))
def test_any_bytes(server, body, verb):
    assert_answered(http.request(verb, f"{server.url}/mcp", content=body, headers=HEADERS))


@many
@given(
    prefix=st.sampled_from(
        ["/", "/run/", "/variant/", "/gallery/", "/api/runs/", "/api/variants/", "/probe/", "/host?"]
    ),
    text=st.text(max_size=12),
    suffix=st.sampled_from(["", "/mcp", "/journal", "/journal/1", "/report", "/journal?since=x"]),
    header=st.sampled_from(["host", "origin", "accept", "authorization", "mcp-protocol-version", "mcp-session-id"]),
    value=st.from_regex(rb"[!-~\x80-\xff]{1,20}", fullmatch=True),
)
def test_any_path_and_header(server, prefix, text, suffix, header, value):
    response = http.get(server.url + prefix + quote(text, safe="") + suffix, headers={header: value})
    assert response.status_code < 500, response.text


def test_any_lines_on_stdio():
    messages = []

    @many
    @given(envelopes | values)
    def collect(message):
        messages.append(message)

    collect()
    last = {"jsonrpc": "2.0", "id": "last", "method": "ping"}
    done = run_command("--stdio", input="\n".join(map(json.dumps, [*messages, last])))
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr[-2000:]
    assert "itself failed" not in done.stdout
    assert {"jsonrpc": "2.0", "id": "last", "result": {}} in map(json.loads, done.stdout.split("\n")[:-1])
