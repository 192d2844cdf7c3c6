"""The legacy era's sessions on HTTP."""

from collections import Counter

from debug_server.host_checks.registry import Assessment, broken, fact, inapplicable, of_client, passed
from debug_server.host_checks.requests import Request
from debug_server.host_checks.seen import Seen
from debug_server.journal.entries import header_fields
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.spec import LEGACY_VERSION, core_clause

client = of_client("Transport")

SESSIONS = core_clause("basic/transports#session-management", LEGACY_VERSION)

_NO_SESSIONS = inapplicable("Only the legacy era on Streamable HTTP has sessions.")


@client("session-id", "Returns the session id", "must", SESSIONS)
def session_id(seen: Seen) -> Assessment | None:
    if not seen.uses_legacy_http:
        return _NO_SESSIONS
    finding, given = None, set()
    for request in seen.requests:
        entry = request.entry
        if entry.method == "initialize":
            if "mcp-session-id" in header_fields(entry.response_headers):
                given.add(entry.endpoint)
        elif entry.endpoint in given and not request.is_modern:
            if entry.verb == "GET" and "mcp-session-id" not in request.headers and entry.variants:
                # A client that a variant has put off may be trying the older HTTP+SSE transport.
                continue
            if "mcp-session-id" not in request.headers:
                return broken(f"{request.label} was sent without the Mcp-Session-Id that the server gave.", entry.seq)
            finding = passed("Each request after initialize has Mcp-Session-Id.", entry.seq)
    return finding


@client("session-renewal", "Starts a new session after a 404", "must", SESSIONS, needs="a session that expires")
def session_renewal(seen: Seen) -> Assessment | None:
    if not seen.uses_legacy_http:
        return _NO_SESSIONS
    finding = None
    # By session id, the first 404. Several copies of a host may each have one.
    refusals: dict[str, Request] = {}
    not_renewed: Counter[str] = Counter()
    last_start = max((request.entry.seq for request in seen.sent("initialize")), default=0)
    for request in seen.requests:
        entry, session = request.entry, request.headers.get("mcp-session-id")
        if entry.method == "initialize":
            if session in refusals:
                return broken("After a 404, initialize still carried the old session id.", entry.seq)
            if not_renewed[entry.endpoint]:
                finding = passed("After a 404 it sent initialize with no session id.", entry.seq)
                not_renewed[entry.endpoint] -= 1
        elif session and request.is_post and entry.status == 404 and not request.is_modern:
            refusal = refusals.setdefault(session, request)
            not_renewed[entry.endpoint] += refusal is request
            # A request that was already on its way does not count, nor does tidying up after a renewal.
            is_tidying = entry.request_id is None and not not_renewed[entry.endpoint]
            # A driver makes its next call only when the first has ended. And a host that is done will not renew.
            has_given_up = entry.name == MODEL_ONLY_TOOL or last_start < refusal.entry.seq
            is_later = entry.started > refusal.entry.started + 1 or (
                seen.is_over and has_given_up and refusal is not request
            )
            if is_later and not is_tidying:
                return broken(f"After a 404, {request.label} used the same session again.", entry.seq)
    return finding


@client("session-delete", "Ends its session with DELETE", "fact", SESSIONS, needs="a disconnection")
def session_delete(seen: Seen) -> Assessment | None:
    if not seen.uses_legacy_http:
        return _NO_SESSIONS
    ends = [request.entry.seq for request in seen.requests if request.entry.verb == "DELETE"]
    return fact("It ended a session with DELETE.", ends[-1]) if ends else None
