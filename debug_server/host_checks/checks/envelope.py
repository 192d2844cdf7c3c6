"""The JSON-RPC envelope of what a client sends."""

from debug_server.host_checks.registry import (
    Assessment,
    broken,
    inapplicable,
    of_client,
    of_each_request,
    passed,
    quote,
)
from debug_server.host_checks.requests import Request
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.values import is_id, is_meta_key
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import member

each_request, client = of_each_request("Transport"), of_client("Transport")


@each_request("jsonrpc-envelope", "Sends one JSON-RPC 2.0 message at a time", "must", core_clause("basic#messages"))
def envelope(request: Request) -> Assessment | None:
    entry, message = request.entry, request.message
    # The body of a request that is over the limit is never read.
    if entry.verb not in ("POST", "") or not entry.request.is_whole or entry.status == 413:
        return None
    if request.is_batch:
        # With no session and no header, the spec has a server assume 2025-03-26, the one version with batches.
        is_known = request.has_session or "mcp-protocol-version" in request.headers
        has_none = is_known and entry.version != "2025-03-26"
        return broken(f"It sent a batch, which {entry.version} does not have.") if has_none else None
    if entry.batch and entry.method == "initialize":
        return broken("It sent initialize inside a batch.")
    if not message:
        # On stdio, `stdin-framing` reports it.
        return (
            broken("It sent a body that is not a JSON-RPC message.") if request.is_unreadable and entry.verb else None
        )
    if message.get("jsonrpc") != "2.0":
        return broken(f'On {request.label}, jsonrpc is {quote(message.get("jsonrpc"))}, not "2.0".')
    if not entry.method and (request.is_modern or not ("result" in message or "error" in message)):
        return broken("It sent a message that is neither a request, a notification, nor a reply that its era has.")
    if not entry.method and "error" in message:
        error = member(message, "error")
        if "result" in message:
            return broken("It sent a reply with both a result and an error.")
        if type(error.get("code")) is not int or not isinstance(error.get("message"), str):
            return broken(f"It replied with the error {quote(message['error'])}, which lacks a code or a message.")
    if not isinstance(message.get("params", {}), dict):
        return broken(f"On {request.label}, params is not an object.")
    return passed("Each message is one JSON-RPC 2.0 object.")


@client("jsonrpc-request-ids", "Gives each request a valid id of its own", "must", core_clause("basic#requests"))
def request_ids(seen: Seen) -> Assessment | None:
    finding, used = None, dict[object, Request]()
    for request in seen.requests:
        entry = request.entry
        if not entry.method or "id" not in request.message:
            continue
        request_id = request.message["id"]
        if entry.method.startswith("notifications/"):
            return broken(f"The notification {entry.method} has an id.", entry.seq)
        if not is_id(request_id):
            return broken(f"The id of {request.label} is neither a string nor an integer.", entry.seq)
        if request.has_session:
            # The modern era frees an id once it is answered.
            earlier = used.get(key := (entry.connection, request_id))
            if earlier and (not request.is_modern or request.clashes_with(earlier)):
                return broken(f"The id {quote(request_id)} was used twice in one session.", entry.seq)
            if not request.may_come_again:
                used[key] = request
        finding = entry.seq
    return passed("Ids are strings or integers, and none repeats within a session.", finding) if finding else None


@each_request(
    "jsonrpc-meta-keys",
    "Names its _meta keys as the spec allows",
    "must",
    core_clause("basic#meta"),
    "a request with _meta",
    revisions=("milder",),
)
def meta_keys(request: Request) -> Assessment | None:
    if request.meta and request.entry.version < "2025-06-18":
        return inapplicable(f"Protocol {request.entry.version} has no rule for these keys.")
    for key in request.meta:
        if not is_meta_key(key):
            return broken(f"On {request.label}, {quote(key)} is not a valid _meta key.")
    return passed("Each _meta key is valid.") if request.meta else None
