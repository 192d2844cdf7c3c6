"""Whether a server keeps its sessions, and keeps them apart."""

import re

from debug_server.check.collect.observed import Visit
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.exchange import ClientExchange
from debug_server.client.http import SESSION_HEADER
from debug_server.protocol.spec import LEGACY_VERSION, core_clause
from debug_server.protocol.values import counted

SESSIONS = core_clause("basic/transports#session-management", LEGACY_VERSION)

_TAKEN = re.compile(rb"already (?:been )?(?:initiali[sz]ed|connected|started)|cannot be reused", re.IGNORECASE)
_STATELESS = "Or run statelessly, and send no Mcp-Session-Id."


def _is_refused(probe: ClientExchange | None) -> bool:
    return bool(probe and probe.result is None and probe.status not in (401, 403, 429, 502, 503, 504))


@rule(
    Visit,
    "connection.session-id",
    "warning",
    SESSIONS,
    expected="A session id contains only visible ASCII characters.",
    fix="Make the session id a UUID or a hex string.",
    aside=True,
)
def session_id(visit: Visit) -> Findings:
    if not re.fullmatch(r"[!-~]*", visit.hello.headers.get(SESSION_HEADER, "")):
        yield "Mcp-Session-Id contains a space or a character outside ASCII"


@rule(
    Visit,
    "connection.one-session",
    "error",
    SESSIONS,
    expected="Each client that connects gets a session of its own. Hosts open several, and reconnect.",
    fix="Create a new transport and a new server object for each client, instead of one for the whole process, "
    "and find them again by session id.",
)
def one_session(visit: Visit) -> Findings:
    second, first = visit.probes.get("second-session"), visit.probes.get("first-session")
    if not visit.is_open:
        is_over_http = visit.hello.status or visit.hello.post
        if is_over_http and (_TAKEN.search(visit.hello.body_start) or _is_refused(second)):
            yield "only the first client that connected was served; each later `initialize` is refused"
    elif second and _is_refused(second):
        # A plain refusal may be a limit that the server sets on purpose.
        is_meant = 400 <= (second.status or 0) < 500 and not _TAKEN.search(second.body_start)
        said = f"while one session was open, a second `initialize` got {second.summary}"
        yield Sighting(said, severity="warning" if is_meant else None)
    elif first and _is_refused(first):
        yield f"after a second client connected, a ping from the first got {first.summary}"


@rule(
    Visit,
    "connection.session-lost",
    "warning",
    SESSIONS,
    expected="A session that has just begun is still known at the next request.",
    fix=f"Keep each session after `initialize`, where every instance can find it. {_STATELESS}",
)
def session_lost(visit: Visit) -> Findings:
    if not visit.lost_sessions:
        return
    lost, pings, bare = visit.lost_sessions[0], visit.session_pings, visit.probes["no-session"]
    said, answered = f"{lost.method} got {lost.summary}", sum(ping.result is not None for ping in pings)
    if SESSION_HEADER not in visit.hello.headers:
        yield Sighting(
            f"the reply to `initialize` had no Mcp-Session-Id, and then {said}",
            f"Send that header with the reply, and let any proxy or gateway pass it on. {_STATELESS}",
        )
    elif answered:
        yield Sighting(
            f"{said}; yet {answered} of {counted(len(pings), 'ping')} with its id worked, as with several instances",
            f"Share the sessions between the instances, or route by Mcp-Session-Id, or run one worker. {_STATELESS}",
        )
    elif visit.lost_sessions[0].method == "tools/list" and (bare.status, bare.body_start) == (
        pings[-1].status,
        pings[-1].body_start,
    ):
        yield Sighting(
            f"{said}; a request with the session's id is refused exactly like one without it",
            "Let any proxy or gateway pass the Mcp-Session-Id header to the server, and store each new session "
            f"under its id. {_STATELESS}",
        )
    else:
        yield f"{lost.method} needed a new session: {lost.summary}"
