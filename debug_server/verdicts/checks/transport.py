"""HTTP headers, sessions and the JSON-RPC envelope."""

import re
from base64 import b64encode
from functools import lru_cache

from debug_server.spec import HEADER_MISMATCH, LEGACY_VERSION, VERSION_KEY, core_clause
from debug_server.verdicts.registry import (
    Finding,
    broken,
    fact,
    held,
    inapplicable,
    of_client,
    of_each_request,
    quote,
)
from debug_server.verdicts.requests import Request, was_answered
from debug_server.verdicts.seen import Seen

each_request, client = of_each_request("Transport"), of_client("Transport")

HTTP = "basic/transports/streamable-http"
SESSIONS = core_clause("basic/transports#session-management", LEGACY_VERSION)

_STDIO = inapplicable("stdio has no headers.")
_NOT_MODERN_HTTP = inapplicable("Only the modern era on HTTP has this header.")
_LONE_SURROGATE = re.compile(rb"\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]", re.IGNORECASE)
_NO_SESSIONS = inapplicable("Only the legacy era on HTTP has sessions.")
_META_KEY = re.compile(
    r"(?:(?:{0}\.)*{0}/)?(?:[^\W_](?:[\w.-]*[^\W_])?)?".format(r"[a-zA-Z][a-zA-Z0-9-]*+(?<!-)"), re.A
)
_is_meta_key = lru_cache(maxsize=256)(_META_KEY.fullmatch)


@each_request("header-accept", "Accepts both JSON and event streams", "must", core_clause(f"{HTTP}#sending-messages"))
def accept(request: Request) -> Finding | None:
    if not request.entry.verb:
        return _STDIO
    wanted = {"POST": ("application/json", "text/event-stream"), "GET": ("text/event-stream",)}.get(request.entry.verb)
    if wanted is None:
        return None
    header = request.headers.get("accept")
    if all(kind in (header or "").lower() for kind in wanted):
        return held("Accept lists the types that the spec asks for.")
    return broken(f"On {request.label}, Accept is {quote(header)}; it must list {' and '.join(wanted)}.")


@each_request(
    "header-version",
    "Sends the protocol version in a header",
    "must",
    core_clause(f"{HTTP}#protocol-version-header"),
)
def version_header(request: Request) -> Finding | None:
    entry, header = request.entry, request.headers.get("mcp-protocol-version")
    if not entry.verb:
        return _STDIO
    if request.is_modern:
        wanted = request.meta.get(VERSION_KEY)
    elif entry.version < "2025-06-18":
        return inapplicable(f"Protocol {entry.version} has no such header.")
    else:
        # In the legacy era any version will do: that it is the negotiated one is only a SHOULD.
        wanted = (header or entry.version) if entry.connection and entry.method != "initialize" else None
    if wanted is None:
        return None
    if header == wanted:
        return held(f"MCP-Protocol-Version is {header}.")
    return broken(f"On {request.label}, MCP-Protocol-Version is {quote(header)}, not {quote(wanted)}.")


@each_request(
    "header-method", "Mirrors the method in Mcp-Method", "must", core_clause(f"{HTTP}#standard-request-headers")
)
def method_header(request: Request) -> Finding | None:
    if not (request.is_modern and request.is_post):
        return _NOT_MODERN_HTTP
    if request.entry.request_id is None or not request.entry.method:
        return None
    header = request.headers.get("mcp-method")
    if header is not None and header[:200] == request.entry.method:
        return held("Mcp-Method matches the body.")
    return broken(f"On {request.label}, Mcp-Method is {quote(header)}.")


@each_request(
    "header-name", "Mirrors the name or URI in Mcp-Name", "must", core_clause(f"{HTTP}#standard-request-headers")
)
def name_header(request: Request) -> Finding | None:
    if not request.is_modern or not request.is_post:
        return _NOT_MODERN_HTTP
    name = request.params.get("uri" if request.entry.method == "resources/read" else "name")
    if request.entry.method not in ("tools/call", "resources/read", "prompts/get") or not isinstance(name, str):
        return None
    if _mirrors_name(request, name):
        return held("Mcp-Name matches the body.")
    return broken(f"On {request.label} of {quote(name)}, Mcp-Name is {quote(request.headers.get('mcp-name'))}.")


def _mirrors_name(request: Request, name: str) -> bool:
    header = request.headers.get("mcp-name")
    return header == name or header == f"=?base64?{b64encode(name.encode()).decode()}?="


@of_each_request("Transport", "tools/call")(
    "header-params",
    "Mirrors x-mcp-header parameters",
    "must",
    core_clause(f"{HTTP}#custom-headers-from-tool-parameters"),
    needs="a modern call of a tool with an x-mcp-header parameter",
)
def param_headers(request: Request) -> Finding | None:
    if not request.is_modern or not request.is_post:
        return _NOT_MODERN_HTTP
    entry = request.entry
    if (
        entry.status == 400
        and b"%d" % HEADER_MISMATCH in entry.response.excerpt
        and b"Mcp-Param" in entry.response.excerpt
    ):
        return broken("A call was refused because an Mcp-Param header was missing or differed from the body.")
    if entry.variants and was_answered(entry) and b"mcp-param-" in entry.request_headers:
        return held("The Mcp-Param headers match the body.")
    return None


def _uses_sessions(seen: Seen) -> bool:
    return any(request.entry.verb and not request.is_modern for request in seen.requests)


@client("session-id", "Returns the session id", "must", SESSIONS)
def session_id(seen: Seen) -> Finding | None:
    if not _uses_sessions(seen):
        return _NO_SESSIONS
    finding, given = None, set()
    for request in seen.requests:
        entry = request.entry
        if entry.method == "initialize":
            if b"mcp-session-id" in entry.response_headers:
                given.add(entry.endpoint)
        elif entry.endpoint in given and not request.is_modern:
            if "mcp-session-id" not in request.headers:
                return broken(f"{request.label} came without the Mcp-Session-Id that the server gave.", entry.seq)
            finding = held("Each request after initialize has Mcp-Session-Id.", entry.seq)
    return finding


@client("session-renewal", "Starts a new session after a 404", "must", SESSIONS, needs="a session that expires")
def session_renewal(seen: Seen) -> Finding | None:
    if not _uses_sessions(seen):
        return _NO_SESSIONS
    finding = None
    expired: dict[str, Request] = {}
    for request in seen.requests:
        entry, session = request.entry, request.headers.get("mcp-session-id")
        refusal = expired.get(entry.endpoint)
        if refusal and entry.method == "initialize":
            if session:
                return broken("After a 404, initialize still carried the old session id.", entry.seq)
            finding = held("After a 404 it sent initialize with no session id.", entry.seq)
            del expired[entry.endpoint]
        elif session and request.is_post and entry.status == 404 and not request.is_modern:
            # A request that was already on its way does not count.
            is_later = refusal is not None and entry.started > refusal.entry.started + 1
            if refusal and is_later and session == refusal.headers["mcp-session-id"]:
                return broken(f"After a 404, {request.label} used the same session again.", entry.seq)
            expired.setdefault(entry.endpoint, request)
    return finding


@client("session-delete", "Ends its session with DELETE", "fact", SESSIONS, needs="a disconnection")
def session_delete(seen: Seen) -> Finding | None:
    if not _uses_sessions(seen):
        return _NO_SESSIONS
    ends = [request.entry.seq for request in seen.requests if request.entry.verb == "DELETE"]
    return fact("It ended a session with DELETE.", ends[-1]) if ends else None


@each_request("jsonrpc-envelope", "Sends one JSON-RPC 2.0 message at a time", "must", core_clause("basic#messages"))
def envelope(request: Request) -> Finding | None:
    entry, message = request.entry, request.message
    # The body of a request that is over the limit is never read, and masking can break a body's syntax.
    if entry.verb not in ("POST", "") or not entry.request.is_whole or entry.request.masked or entry.status == 413:
        return None
    if request.is_batch:
        return (
            None if entry.version == "2025-03-26" else broken(f"It sent a batch, which {entry.version} does not have.")
        )
    if not message:
        # JSON's grammar allows half a surrogate pair, though this server's parser does not.
        is_unread = entry.method or _LONE_SURROGATE.search(entry.request.excerpt)
        return None if is_unread else broken("It sent a body that is not a JSON-RPC message.")
    if message.get("jsonrpc") != "2.0":
        return broken(f'On {request.label}, jsonrpc is {quote(message.get("jsonrpc"))}, not "2.0".')
    if not entry.method and (request.is_modern or not ("result" in message or "error" in message)):
        return broken("It sent a message that is neither a request, a notification, nor a reply that its era has.")
    if not isinstance(message.get("params", {}), dict):
        return broken(f"On {request.label}, params is not an object.")
    return held("Each message is one JSON-RPC 2.0 object.")


@client("jsonrpc-request-ids", "Gives each request a valid id of its own", "must", core_clause("basic#requests"))
def request_ids(seen: Seen) -> Finding | None:
    finding, used = None, set()
    for request in seen.requests:
        entry = request.entry
        if not entry.method or "id" not in request.message:
            continue
        request_id = request.message["id"]
        if entry.method.startswith("notifications/"):
            return broken(f"The notification {entry.method} has an id.", entry.seq)
        if not isinstance(request_id, str) and not (type(request_id) in (int, float) and request_id % 1 == 0):
            return broken(f"The id of {request.label} is neither a string nor an integer.", entry.seq)
        # Without a session, two requests may come from two copies of the client.
        if not request.is_modern and (entry.connection or not entry.verb):
            if (entry.connection, request_id) in used:
                return broken(f"The id {quote(request_id)} was used twice in one session.", entry.seq)
            used.add((entry.connection, request_id))
        finding = entry.seq
    return held("Ids are strings or integers, and none repeats within a session.", finding) if finding else None


@each_request(
    "jsonrpc-meta-keys",
    "Names its _meta keys as the spec allows",
    "must",
    core_clause("basic#meta"),
    "a request with _meta",
)
def meta_keys(request: Request) -> Finding | None:
    for key in request.meta:
        if not _is_meta_key(key):
            return broken(f"On {request.label}, {quote(key)} is not a valid _meta key.")
    return held("Each _meta key is valid.") if request.meta else None
