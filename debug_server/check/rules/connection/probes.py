"""Answers that the transport fixes, to requests that no host needs to show a view. So a broken MUST only warns."""

from debug_server.check.collect.observed import Visit
from debug_server.check.collect.replies import answer_to, described, is_refusal
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import (
    HEADER_MISMATCH,
    LEGACY_VERSION,
    core_clause,
)


@rule(
    Visit,
    "connection.ping",
    "warning",
    core_clause("basic/utilities/ping#behavior-requirements", LEGACY_VERSION),
    expected="Before 2026-07-28, `ping` gets an empty result.",
    fix='Answer it with "result": {}. A host that pings may treat anything else as a dead connection.',
    aside=True,
)
def ping(visit: Visit) -> Findings:
    if (probe := answer_to(visit, "ping")) and probe.result is None:
        yield Sighting(probe.summary, subject="ping")


@rule(
    Visit,
    "connection.ended-session",
    "warning",
    core_clause("basic/transports#session-management", LEGACY_VERSION),
    expected="A request with the id of an expired or closed session gets HTTP 404.",
    fix="Answer an unknown Mcp-Session-Id with 404. Only that makes a host start a new session, as after a restart.",
    aside=True,
)
def ended_session(visit: Visit) -> Findings:
    # A server that still answers has only kept the session, which it may.
    if (probe := answer_to(visit, "ended-session")) and probe.result is None and probe.status not in (None, 404):
        yield f"after a DELETE of the session, ping got {described(probe)}"


@rule(
    Visit,
    "connection.header-mismatch",
    "warning",
    core_clause("basic/transports/streamable-http#server-validation"),
    expected=f"In 2026-07-28, a request whose headers contradict its body gets HTTP 400 and error {HEADER_MISMATCH}.",
    fix="Refuse a request with HTTP 400 and error -32020 when MCP-Protocol-Version, Mcp-Method or Mcp-Name "
    "differs from the body. A gateway trusts the headers.",
    aside=True,
)
def header_mismatch(visit: Visit) -> Findings:
    if (probe := answer_to(visit, "header-mismatch")) and not is_refusal(probe, HEADER_MISMATCH, 400):
        yield f"{probe.method} with another method in Mcp-Method got {described(probe)}"
